"""Things to tune by eye or ear, and simulated people who have a look in mind.

A person's regret is a weighted mean absolute difference between renderings: 0 at the favourite, and 1 at a
typical setting. They feel its square root, with normal noise, and 5% of their answers are careless. None of
that is the ideal-point model's own form, and a description gets the rendering without the person's weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dialin

Array = NDArray[np.float64]

NOISE, CARELESS = 0.06, 0.05
PLACES: dict[str, list[Any]] = {
    "slider": np.linspace(0, 1, 31).tolist(),
    "plane": list(product(np.linspace(0, 1, 5).tolist(), repeat=2)),
}


def shadow(x: Array) -> Array:
    """Across a box's edge: offset, spread, blur and opacity."""
    offset, spread, blur, opacity = x.T[:, :, None]
    past = abs(np.linspace(-2, 2, 48) - 0.5 * offset) - 0.6 - 0.5 * spread
    return np.asarray((0.2 + 0.8 * opacity) / (1 + np.exp(past / (0.04 + 0.3 * blur))))


def gradient(x: Array) -> Array:
    """Three stops, each with a lightness, a chroma and a hue."""
    light, chroma, hue = x.reshape(-1, 3, 3).transpose(1, 0, 2)
    stops = np.stack([light, 0.5 * chroma * np.cos(4 * hue), 0.5 * chroma * np.sin(4 * hue)], axis=1)
    blend = np.maximum(1 - abs(np.linspace(0, 2, 16) - np.arange(3)[:, None]), 0)
    return np.asarray(stops @ blend).reshape(len(x), -1)


def outline(x: Array) -> Array:
    """A closed shape's radius by angle, from eight harmonics that weaken."""
    order = np.arange(1, 9)[:, None]
    angles = order * np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return np.asarray(np.exp((x - 0.5) @ np.vstack([np.cos(angles) / order, np.sin(angles) / order])))


def mix(x: Array) -> Array:
    """Loudness by band, from faders on 32 tracks whose spectra overlap."""
    rng = np.random.default_rng(7)
    pitch, width, power = rng.random((3, 32, 1))
    spectra = 10 ** (2 * power) * np.exp(-(((np.linspace(0, 1, 40) - pitch) / (0.05 + 0.2 * width)) ** 2))
    return np.asarray((10 ** (2 * x) @ spectra) ** 0.3)


@dataclass(frozen=True)
class Look:
    """With `second`, another look is liked nearly as well: that much regret, and a peak of its own."""

    name: str
    render: Callable[[Array], Array]
    size: int
    budget: int
    second: float = np.inf


LOOKS = [
    Look("shadow-4d", shadow, 4, 20),
    Look("two-shadows-4d", shadow, 4, 20, second=0.15),
    Look("gradient-9d", gradient, 9, 30),
    Look("outline-16d", outline, 16, 30),
    Look("mix-32d", mix, 32, 30),
]


class Viewer:
    def __init__(self, look: Look, seed: int) -> None:
        self._look, self._rng = look, np.random.default_rng([seed, look.size])
        self._wanted = look.render(self._rng.random((2, look.size)))
        self._weights, self._typical = self._rng.lognormal(0, 0.8, self._wanted.shape[1]), 1.0
        self._typical = float(np.median(self._distances(self._rng.random((400, look.size)))[:, 0]))

    def _distances(self, x: Array) -> Array:
        return np.asarray(abs(self._look.render(x)[:, None] - self._wanted) @ self._weights / self._typical)

    def regrets(self, settings: list[dict[str, Any]]) -> Array:
        distances = self._distances(np.array([params["x"] for params in settings]))
        return np.asarray(np.minimum(distances[:, 0], distances[:, 1] + self._look.second))

    def answer(self, trial: dialin.Trial) -> Any:
        places = PLACES.get(trial.feedback.kind)
        regrets = self.regrets([trial.at(place) for place in places] if places else trial.options)
        felt = np.sqrt(regrets) * (self._rng.random() > CARELESS) + NOISE * self._rng.normal(
            size=len(regrets)
        )
        return places[felt.argmin()] if places else int(felt.argmin())
