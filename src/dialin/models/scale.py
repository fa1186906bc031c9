"""From the user's numbers to the model's: higher is better, the spread is 1, and a long tail is pulled in."""

from dataclasses import dataclass, replace

import numpy as np

from dialin.gp.linalg import Array


@dataclass(frozen=True)
class Scale:
    sign: int
    # With a bend, the model sees the log of the distance from `pole`, which lies just beyond the results:
    # beyond the best for a bend of -1, which suits a bowl, and beyond the worst for +1, which suits a peak.
    bend: int = 0
    pole: float = 0.0
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, values: Array, sign: int, warp: float = 0.0, least_spread: float = 0.0) -> "Scale":
        """`warp` is the bend times the pole's distance, in gaps between the median and the nearer extreme."""
        scale, gains = cls(sign), np.sort(sign * values)
        extreme = gains[-1] if warp < 0 else gains[0]
        gap = abs(extreme - gains[len(gains) // 2]) or gains[-1] - gains[0]
        if warp and gap > 1e-12 * abs(extreme):
            scale, least_spread = cls(sign, int(np.sign(warp)), extreme - warp * gap), 0.0
        bent = scale.forward(values)
        centre = float(bent.mean())
        spread = max(float(np.hypot.reduce(bent - centre) / np.sqrt(len(bent))), least_spread)
        return replace(
            scale,
            centre=centre,
            spread=spread if spread > 1e-14 * abs(centre) + 1e-305 else abs(centre) or 1.0,
        )

    def _distance(self, values: Array) -> Array:
        return np.asarray(np.maximum(self.bend * (self.sign * values - self.pole), 1e-300))

    def forward(self, values: Array) -> Array:
        bent = self.bend * np.log(self._distance(values)) if self.bend else self.sign * values
        return np.asarray((bent - self.centre) / self.spread)

    def slope(self, values: Array) -> Array:
        """The size of `forward`'s derivative."""
        return 1 / (self.spread * (self._distance(values) if self.bend else np.ones(len(values))))

    def back(self, latent: Array) -> Array:
        bent = latent * self.spread + self.centre
        gains = self.pole + self.bend * np.exp(np.minimum(self.bend * bent, 340)) if self.bend else bent
        return np.asarray(self.sign * gains)
