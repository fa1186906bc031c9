"""The problems of trials/peers.py: functions to minimise over the unit cube, and real tables.

A seed picks one instance of a function: its box is slid so that the optimum may lie
anywhere inside, and its axes are shuffled and mirrored, so no place is worth guessing.
Values are scaled so that the optimum is 0 and a typical point (the median) is 1;
a contender sees them stretched and shifted by amounts that it is not told.
"""

from __future__ import annotations

import csv
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Problem:
    name: str
    function: Callable[[np.ndarray], np.ndarray]  # (..., dim) -> (...)
    bounds: Sequence[tuple[float, float]]
    optimum: Sequence[float]
    budget: int
    noise: float = 0.0  # in units of (median - optimum)
    slide: bool = True  # False where the optimum depends on the box
    tails: float | None = None  # degrees of freedom, for Student's t noise in place of normal
    floor: float = 1e-4  # a regret below this is of no use to anyone
    kinds: str = ""  # a letter an axis: real, integer or category. The last two run from 0 to their bound
    samples: int = 4096  # for the median

    def instance(self, seed: int) -> Instance:
        return Instance(self, seed)


class Instance:
    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem, self.dim = problem, len(problem.bounds)
        self.rng = rng = np.random.default_rng([seed, zlib.crc32(problem.name.encode())])
        low, high = np.array(problem.bounds, float).T
        optimum = np.array(problem.optimum, float)
        self._width = high - low
        self._low = optimum - rng.uniform(0.05, 0.95, self.dim) * self._width if problem.slide else low
        self._order, self._mirror = rng.permutation(self.dim), rng.random(self.dim) < 0.5
        self._best = problem.function(optimum)
        self._typical = np.median(self._raw(rng.random((problem.samples, self.dim)))) - self._best
        self._stretch, self._shift = 10 ** rng.uniform(-1, 2), rng.uniform(-3, 3)
        kinds = problem.kinds or "r" * self.dim
        self.domain = [(kinds[axis], round(high[axis])) for axis in np.argsort(self._order)]

    def _raw(self, x: np.ndarray) -> np.ndarray:
        x = np.where(self._mirror, 1 - x, x)[..., self._order]
        return self.problem.function(self._low + x * self._width)

    def regret(self, x: np.ndarray) -> np.ndarray:
        return (self._raw(np.asarray(x, float)) - self._best) / self._typical

    def measure(self, x: np.ndarray) -> float:
        """What an instrument reads at x."""
        error = self.rng.standard_t(self.problem.tails) if self.problem.tails else self.rng.normal()
        noisy = self.regret(x) + self.problem.noise * error
        return float(self._stretch * (noisy + self._shift))

    def choose(self, options: np.ndarray) -> int:
        """Which option a simulated person picks: a logit choice, and 3% careless clicks."""
        if self.rng.random() < 0.03:
            return int(self.rng.integers(len(options)))
        felt = -self.regret(options) + self.problem.noise * self.rng.gumbel(size=len(options))
        return int(np.argmax(felt))


@dataclass(frozen=True)
class Table:
    """A finished experiment, replayed: the last column is the outcome, repeats are averaged."""

    name: str
    read: Callable[[int], list[list]]  # from a seed to the lines, with the header first
    sign: int  # +1 to minimise the outcome, -1 to maximise it
    budget: int
    floor = 1e-2

    def instance(self, seed: int) -> TableInstance:
        return TableInstance(self, seed)


class TableInstance:
    def __init__(self, table: Table, seed: int) -> None:
        header, *lines = table.read(seed)
        repeats: dict[tuple, list[float]] = {}
        for *inputs, outcome in lines:
            repeats.setdefault(tuple(map(_cell, inputs)), []).append(float(outcome))
        rows = list(repeats)
        rows = [rows[i] for i in np.random.default_rng(seed).permutation(len(rows))]
        self.domain = [dict(zip(header, row)) for row in rows]
        self._values = table.sign * np.array([np.mean(repeats[row]) for row in rows])

    def regret(self, row: int) -> float:
        best = self._values.min()
        return (self._values[row] - best) / (np.median(self._values) - best)

    def measure(self, row: int) -> float:
        return float(self._values[row])


@cache
def _lines(path: Path) -> list[list]:
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def from_file(path: Path) -> Callable[[int], list[list]]:
    return lambda seed: _lines(path)


def _cell(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def sine_bowl(x: np.ndarray) -> np.ndarray:
    return 0.2 * (x[..., 0] - 0.3) ** 2 - 0.4 * np.sin(15 * x[..., 0])


def two_waves(x: np.ndarray) -> np.ndarray:
    return np.cos(2 * np.pi * x[..., 0]) - np.sin(4 * np.pi * x[..., 0])


def branin(x: np.ndarray) -> np.ndarray:
    a, b = x[..., 0], x[..., 1]
    valley = b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def goldstein_price(x: np.ndarray) -> np.ndarray:
    a, b = x[..., 0], x[..., 1]
    left = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    right = 18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2
    return left * (30 + (2 * a - 3 * b) ** 2 * right)


def _hartmann(x: np.ndarray, widths: list[list[float]], centres: list[list[int]]) -> np.ndarray:
    squared = np.array(widths) * (x[..., None, :] - 1e-4 * np.array(centres)) ** 2
    return -np.exp(-squared.sum(-1)) @ np.array([1, 1.2, 3, 3.2])


def hartmann3(x: np.ndarray) -> np.ndarray:
    widths = [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    return _hartmann(x[..., :3], widths, centres)


def hartmann6(x: np.ndarray) -> np.ndarray:
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return _hartmann(x[..., :6], widths, centres)


def rosenbrock(x: np.ndarray) -> np.ndarray:
    return (100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (1 - x[..., :-1]) ** 2).sum(-1)


def ackley(x: np.ndarray) -> np.ndarray:
    funnel = -20 * np.exp(-0.2 * np.sqrt((x**2).mean(-1)))
    return funnel - np.exp(np.cos(2 * np.pi * x).mean(-1))


def bowl(x: np.ndarray) -> np.ndarray:
    """A tilted bowl with coupled axes, the usual model of a wearer's effort."""
    coupled = x + 0.5 * np.roll(x, 1, axis=-1)
    return (coupled**2 * np.linspace(1, 4, x.shape[-1])).sum(-1)


def likeness(x: np.ndarray) -> np.ndarray:
    """Perceived distance from a target look: sharp near it, saturating far from it."""
    return 1 - np.exp(-np.sqrt(bowl(x) / x.shape[-1]))


def slope(x: np.ndarray) -> np.ndarray:
    """Better all the way to the edge along two axes, with a valley along the rest."""
    return np.exp(-2 * x[..., 0]) + 0.5 * x[..., 1] + bowl(x[..., 2:] - 0.2) / 3


H3 = [0.114589, 0.555649, 0.852547]
H6 = [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573]

NUMBERS = [
    Problem("sine-bowl-1d", sine_bowl, [(0, 1)], [0.105584], 15),
    Problem("two-waves-1d-noisy", two_waves, [(0.08, 0.92)], [0.601042], 20, 0.06),
    Problem("branin-2d", branin, [(-5, 10), (0, 15)], [np.pi, 2.275], 30),
    Problem("goldstein-price-2d", goldstein_price, [(-2, 2)] * 2, [0, -1], 30),
    Problem("hartmann-3d-noisy", hartmann3, [(0, 1)] * 3, H3, 40, 0.1),
    Problem("bowl-4d-noisy", bowl, [(-1, 1)] * 4, [0] * 4, 40, 0.2),
    Problem("slope-4d-noisy", slope, [(0, 1)] * 4, [1, 0, 0.2, 0.2], 30, 0.05, slide=False),
    Problem("rosenbrock-4d", rosenbrock, [(-2, 2)] * 4, [1] * 4, 40),
    Problem("ackley-5d", ackley, [(-8, 8)] * 5, [0] * 5, 50),
    Problem("hartmann-6d", hartmann6, [(0, 1)] * 6, H6, 50),
    Problem("hartmann-3d-in-12d", hartmann3, [(0, 1)] * 12, H3 + [0.5] * 9, 40),
]

CHOICES = [
    Problem("branin-2d", branin, [(-5, 10), (0, 15)], [np.pi, 2.275], 24, 0.05),
    Problem("likeness-3d", likeness, [(-1, 1)] * 3, [0] * 3, 30, 0.05),
    Problem("hartmann-3d", hartmann3, [(0, 1)] * 3, H3, 30, 0.08),
    Problem("bowl-6d", bowl, [(-1, 1)] * 6, [0] * 6, 40, 0.05),
]


def tables(folder: Path) -> list[Table]:
    return [
        Table(name, from_file(folder / f"{file}.csv"), sign, budget)
        for name, file, sign, budget in [
            ("crossed-barrel", "crossed_barrel", -1, 50),
            ("silver-nanoparticles", "silver_nanoparticles", +1, 30),
            ("polymer-blend", "polymer_blend", -1, 30),
            ("direct-arylation", "direct_arylation", -1, 50),
        ]
    ]


def screens(folder: Path) -> list[Table]:
    return [
        Table(name, from_file(folder / f"{file}.csv"), sign, 40)
        for name, file, sign in [
            ("buchwald-a", "buchwald_a", -1),
            ("suzuki", "suzuki_edbo", -1),
            ("oer-3496", "oer_plate_3496", +1),
            ("photo-pce10", "photo_pce10", +1),
            ("lipid-particles", "lnp3", -1),
        ]
    ]
