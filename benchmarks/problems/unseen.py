"""The second half of the wider problems, fixed before any result on them was seen.

They are a test only while no change to the engine is kept or dropped for its result here.
"""

from __future__ import annotations

import numpy as np

from benchmarks.problems.standard import Problem
from benchmarks.problems.tuning import cancer_svc, diabetes_neighbours
from benchmarks.problems.wide import bbob, judged, task


def levy(x: np.ndarray) -> np.ndarray:
    w = 1 + (x - 1) / 4
    middle = (w[..., :-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[..., :-1] + 1) ** 2)
    last = (w[..., -1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[..., -1]) ** 2)
    return np.sin(np.pi * w[..., 0]) ** 2 + middle.sum(-1) + last


def camel(x: np.ndarray) -> np.ndarray:
    a, b = x[..., 0], x[..., 1]
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def window(x: np.ndarray) -> np.ndarray:
    """A yield that needs every axis near its mark, and rises all the way along the first."""
    return -np.sqrt(0.2 + x[..., 0]) / (1 + 8 * (x[..., 1:] - 0.3 - 0.4 * x[..., :1]) ** 2).prod(-1)


def chain(x: np.ndarray) -> np.ndarray:
    """Every axis matters, and each is tied to the next."""
    return np.sqrt(1 + (x**2).sum(-1) + (np.diff(x) ** 2).sum(-1))


def layout(x: np.ndarray) -> np.ndarray:
    """Two choices that suit each other more or less, a count, and two sizes that depend on it."""
    font, theme, columns = (np.rint(x[..., axis]).astype(int) for axis in range(3))
    clash = np.array([[0.5, 0.2, 0.9], [0.3, 0.6, 0.4], [0.7, 0, 0.5]])[font, theme]
    sizes = np.abs(x[..., 3] - 0.9 + 0.1 * columns) ** 1.5 + (x[..., 4] - 0.25 - 0.1 * theme) ** 2
    return clash + 0.04 * (columns - 2) ** 2 + 2 * sizes


_LAYOUT = [(0, 2), (0, 2), (0, 6), (0, 1), (0, 1)]
UNSEEN = [
    bbob("gallagher-21-peaks-3d", 22, 3, 40),
    bbob("ellipsoid-4d", 2, 4, 30),
    bbob("sharp-ridge-4d", 13, 4, 40),
    bbob("corner-slope-10d", 5, 10, 30),
    bbob("schaffer-2d-noisy", 17, 2, 30, 0.05),
    bbob("step-ellipsoid-5d-noisy", 7, 5, 40, 0.1),
    Problem("camel-2d", camel, [(-2, 2), (-1, 1)], [0.089842, -0.712656], 24),
    Problem("edge-window-4d-noisy", window, [(0, 1)] * 4, [1, 0.7, 0.7, 0.7], 30, 0.1, slide=False),
    Problem("chain-30d", chain, [(-1, 1)] * 30, [0] * 30, 50),
    Problem("heavy-tails-levy-3d", levy, [(-5, 5)] * 3, [1] * 3, 30, 0.05, tails=2),
    Problem("layout-mixed-5d", layout, _LAYOUT, [2, 1, 2, 0.7, 0.35], 36, slide=False, kinds="ccirr"),
    task(
        "knn-diabetes-mixed-11d",
        diabetes_neighbours,
        [(0, 39), *[(0, 1)] * 10],
        [6, 0.419, 0.47, 0.771, 0.31, 0.276, 0.106, 0.296, 0.077, 0.75, 0.081],
        "i" + "r" * 10,
    ),
    task(
        "svc-cancer-mixed-4d",
        cancer_svc,
        [(-2, 4), (-5, 0), (-1, 1), (0, 29)],
        [2.188, -2.857, 0.492, 29],
        "rrri",
    ),
]
UNSEEN_CHOICES = [
    judged(UNSEEN[2], 30),
    judged(UNSEEN[6], 24),
    judged(UNSEEN[7], 30),
    judged(Problem("chain-8d", chain, [(-1, 1)] * 8, [0] * 8, 40), 40),
]
