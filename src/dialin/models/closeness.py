"""How near an outcome is to its target, as something to maximise."""

import numpy as np
from scipy.special import erf

from dialin.acquisition.scores import expected_improvement
from dialin.gp.linalg import Array
from dialin.gp.process import Predictive


class Closeness(Predictive):
    """Of −|gap|, where the gap between f and its level is normal."""

    def __init__(self, f: Predictive, gap: Array, gap_sd: Array) -> None:
        self._f, self.gap, self.gap_sd = f, gap, gap_sd
        z = gap / gap_sd
        # Its expected slope in f, which by Stein's lemma carries a covariance over.
        self._slope = -erf(z / np.sqrt(2))
        self.mean = gap * self._slope - gap_sd * np.sqrt(2 / np.pi) * np.exp(-0.5 * z * z)

    @property
    def variance(self) -> Array:
        return np.asarray(np.maximum(self.gap**2 + self.gap_sd**2 - self.mean**2, 0.36 * self.gap_sd**2))

    def covariance(self, other: Predictive) -> Array:
        assert isinstance(other, Closeness)
        return np.asarray(self._f.covariance(other._f) * np.outer(self._slope, other._slope))

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        return np.asarray(-abs(self._f.draws(count, rng) + (self.gap - self._f.mean)[:, None]))


def expected_excess(utility: Predictive, edges: Array) -> Array:
    """Edges by points: E max(utility − edge, 0)."""
    if not isinstance(utility, Closeness):
        return expected_improvement(utility.mean, utility.sd, edges[:, None])
    # A tent over the level is three ramps. The side away from the level keeps its digits.
    ramps = np.minimum(edges, 0)[:, None, None] * np.array([1, 0, -1])[:, None]
    return np.asarray(
        np.maximum([1, -2, 1] @ expected_improvement(-abs(utility.gap), utility.gap_sd, ramps), 0)
    )
