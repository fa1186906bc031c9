"""Simulated observers: the chance of yes over the unit cube. A seed moves each one's boundary."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

from benchmarks.measure import Array

Surface = Callable[[Array], Array]
LAPSE = 0.02


@dataclass(frozen=True)
class Observer:
    name: str
    dim: int
    budget: int
    # From a generator to the observer's sensitivity, in standard deviations of their noise.
    draw: Callable[[np.random.Generator], Surface]
    guess: float = 0.0
    level: float = 0.75

    def chance(self, seed: int) -> Surface:
        sensitivity = self.draw(np.random.default_rng([seed, self.dim]))
        return lambda x: self.guess + (1 - self.guess) * (LAPSE / 2 + (1 - LAPSE) * ndtr(sensitivity(x)))


def detection(rng: np.random.Generator) -> Surface:
    middle, width = rng.uniform(0.15, 0.85), rng.uniform(0.04, 0.15)
    return lambda x: (x[:, 0] - middle) / width


def audiogram(rng: np.random.Generator) -> Surface:
    """Pitch and level: a loss towards high pitches, with a notch."""
    floor, loss, notch, place = rng.uniform([0.15, 0, 0, 0.4], [0.35, 0.45, 0.2, 0.8])
    return lambda x: (
        (x[:, 1] - floor - loss * x[:, 0] ** 2 - notch * np.exp(-(((x[:, 0] - place) / 0.15) ** 2))) / 0.05
    )


def flicker(rng: np.random.Generator) -> Surface:
    """Contrast, rate and size. Sensitivity peaks at some rate, and grows with size."""
    best, floor = rng.uniform([0.2, 0.25], [0.6, 0.45])
    return lambda x: (x[:, 0] - floor - 1.2 * (x[:, 1] - best) ** 2 + 0.25 * (np.sqrt(x[:, 2]) - 0.7)) / 0.09


def comfort(rng: np.random.Generator) -> Surface:
    """A region of four settings that is acceptable, with no axis along which yes only grows."""
    centre, axes = rng.uniform(0.3, 0.7, 4), rng.uniform(0.6, 1.4, 4)
    return lambda x: (0.62 - np.linalg.norm((x - centre) * axes, axis=1)) / 0.08


def _quadratic(x: Array) -> Array:
    z = np.column_stack([np.ones(len(x)), 2 * x - 1])
    return np.column_stack(
        [z[:, i] * z[:, j] for i, j in combinations_with_replacement(range(z.shape[1]), 2)]
    )


@cache
def _contrast_weights(table: Path) -> Array:
    """A probit with a floor of one half, on quadratic features, with a ridge."""
    data = np.loadtxt(table, delimiter=",", skiprows=1)
    features, correct = (
        _quadratic((data[:, :6] - data[:, :6].min(0)) / np.ptp(data[:, :6], axis=0)),
        data[:, 6],
    )

    def loss(weights: Array) -> float:
        chance = 0.5 + 0.5 * (LAPSE / 2 + (1 - LAPSE) * ndtr(features @ weights))
        return float(0.25 * weights @ weights - np.log(np.where(correct, chance, 1 - chance)).sum())

    return np.round(minimize(loss, np.zeros(features.shape[1])).x, 2)


def observers(data: Path | None) -> list[Observer]:
    """The first three were used to set the engine's priors. The last needs Letham et al.'s (2022) table."""
    found = [
        Observer("detection-1d", 1, 30, detection),
        Observer("audiogram-2d", 2, 50, audiogram),
        Observer("flicker-3d", 3, 60, flicker, guess=0.5),
        Observer("comfort-4d", 4, 60, comfort),
    ]
    if data is not None:
        weights = _contrast_weights(data / "contrast_sensitivity.csv")
        found.append(Observer("contrast-6d", 6, 80, lambda _: lambda x: _quadratic(x) @ weights, guess=0.5))
    return found
