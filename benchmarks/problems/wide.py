"""The first half of the wider problems: a change to the engine is kept only if it also holds on these.

The BBOB functions (Hansen, Finck, Ros and Auger, 2009) are instance 1 in their usual box.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import ioh
import numpy as np

from benchmarks.problems.standard import Problem
from benchmarks.problems.tuning import diabetes_svr, digits_svc


def bbob(name: str, number: int, dim: int, budget: int, noise: float = 0.0) -> Problem:
    source = ioh.get_problem(number, instance=1, dimension=dim)

    def function(x: np.ndarray) -> np.ndarray:
        return np.asarray(source(x.tolist()))

    return Problem(name, function, [(-5, 5)] * dim, source.optimum.x.tolist(), budget, noise, slide=False)


def gully(x: np.ndarray) -> np.ndarray:
    """A slanting valley that falls, ever more steeply, to where the first axis ends."""
    across = x[..., 1:] - 0.35 - 0.3 * x[..., :1]
    return np.sqrt(0.1 + x[..., 0]) + (1 - np.cos(4 * across)).sum(-1)


def gains(x: np.ndarray) -> np.ndarray:
    """Gains that multiply, each with a ripple on its way up, so the best is a corner."""
    rise = x + 0.1 * np.sin(4 * np.pi * x)
    return -(1 + np.linspace(0.3, 1.5, x.shape[-1]) * rise).prod(-1)


def fading(x: np.ndarray) -> np.ndarray:
    """Every axis matters, each a fifth less than the one before."""
    return (0.8 ** np.arange(x.shape[-1]) * np.log1p(4 * x**2)).sum(-1)


def styblinski_tang(x: np.ndarray) -> np.ndarray:
    return (x**4 - 16 * x**2 + 5 * x).sum(-1) / 2


def recipe(x: np.ndarray) -> np.ndarray:
    """Each of four methods has a best dose of its own, and some are better than others at it."""
    method, passes = np.rint(x[..., 0]).astype(int), np.rint(x[..., 1])
    dose = x[..., 2] - np.array([0.3, 0.75, 0.55, 0.2])[method]
    handicap = np.array([0.4, 0, 0.6, 0.15])[method]
    return handicap + 3 * dose**2 + np.log((1 + passes) / 4) ** 2 / 2 + (x[..., 3] - 0.8 + dose / 2) ** 2


def task(name: str, error: Any, bounds: list, best: list[float], kinds: str = "") -> Problem:
    """`best` is the best that differential evolution found."""
    return Problem(name, error, bounds, best, 30, slide=False, floor=2e-3, kinds=kinds, samples=31)


def judged(problem: Problem, budget: int) -> Problem:
    return replace(problem, budget=budget, noise=0.05)


WIDE = [
    bbob("gallagher-2d", 21, 2, 30),
    bbob("rotated-ellipsoid-3d", 10, 3, 30),
    bbob("different-powers-5d", 14, 5, 30),
    bbob("rastrigin-3d-noisy", 15, 3, 30, 0.1),
    bbob("sector-4d-noisy", 6, 4, 30, 0.05),
    bbob("sphere-20d", 1, 20, 40),
    Problem("edge-3d", gully, [(0, 1)] * 3, [0, 0.35, 0.35], 25, slide=False),
    Problem("corner-5d-noisy", gains, [(0, 1)] * 5, [1] * 5, 25, 0.05, slide=False),
    Problem("fading-50d", fading, [(-1, 1)] * 50, [0] * 50, 40),
    Problem(
        "heavy-tails-2d", styblinski_tang, [(-4, 4)] * 2, [-2.903534] * 2, 30, 0.05, slide=False, tails=2
    ),
    Problem(
        "recipe-mixed-4d",
        recipe,
        [(0, 3), (0, 9), (0, 1), (0, 1)],
        [1, 3, 0.75, 0.8],
        30,
        0,
        False,
        kinds="cirr",
    ),
    task("svr-diabetes-3d", diabetes_svr, [(-1, 4), (-4, 1), (-1, 2)], [2.128, -1.718, 1.474]),
    task("svc-digits-mixed-3d", digits_svc, [(-2, 3), (-5, 0), (0, 2)], [1.672, -1.535, 0], "rrc"),
]
WIDE_CHOICES = [judged(WIDE[0], 24), judged(WIDE[2], 40), judged(WIDE[6], 30), judged(WIDE[7], 30)]
