"""Tables that no constant was set on. In the simulated ones, most results are low and a few far higher.

A seed draws a new simulated table. The others are real: grids of scikit-learn's settings, and wines graded
by tasters (Cortez et al. 2009).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.problems.standard import Table, from_file


def _lines(rows: list, results: np.ndarray) -> list[list]:
    header = [*(f"x{column}" for column in range(len(rows[0]))), "result"]
    return [header, *([*row, result] for row, result in zip(rows, results.tolist()))]


def reagents(seed: int) -> list[list]:
    """Each reagent multiplies the yield, two of them interact, and the poorest third give nothing."""
    rng, counts = np.random.default_rng([seed, 1]), (12, 9, 7)
    levels = np.array(list(product(*map(range, counts))))
    logs = sum(0.6 * rng.normal(size=count)[column] for count, column in zip(counts, levels.T))
    logs += 0.6 * rng.normal(size=counts[:2])[tuple(levels.T[:2])] + 0.3 * rng.normal(size=len(levels))
    yields = np.maximum(np.exp(logs) - np.exp(np.quantile(logs, 1 / 3)), 0)
    return _lines([[f"r{level}" for level in row] for row in levels], yields)


def enzyme(seed: int) -> list[list]:
    """Activity needs three conditions near their marks, and rises with the fourth."""
    rng = np.random.default_rng([seed, 2])
    x = np.array(list(product(*(np.linspace(0, 1, count) for count in (5, 4, 4, 3)))))
    window = np.exp(-(((x[:, :3] - rng.random(3)) / 0.3) ** 2).sum(1))
    return _lines(x.tolist(), (0.02 + window * (0.3 + x[:, 3])) * rng.lognormal(0, 0.35, len(x)))


def alloys(seed: int) -> list[list]:
    """Mixtures of five metals, in which some pairs work together."""
    rng = np.random.default_rng([seed, 3])
    x = np.array([each for each in product(range(9), repeat=5) if sum(each) == 8]) / 8
    logs = x @ rng.normal(size=5) + np.einsum("ni,ij,nj->n", x, 4 * np.triu(rng.normal(size=(5, 5)), 1), x)
    return _lines(x.tolist(), np.exp(1.2 * logs / logs.std()) * rng.lognormal(0, 0.25, len(x)))


def grid(name: str, *axes: list) -> Callable[[int], list[list]]:
    @cache
    def lines() -> list[list]:
        from benchmarks.problems import tuning

        rows = list(product(*axes))
        return _lines(rows, getattr(tuning, name)(np.array(rows)))

    return lambda seed: lines()


def wines(path: Path) -> Callable[[int], list[list]]:
    def some(seed: int) -> list[list]:
        header, *lines = from_file(path)(seed)
        return [header, *(lines[row] for row in np.random.default_rng(seed).permutation(len(lines))[:600])]

    return some


def unseen_tables(folder: Path) -> list[Table]:
    def steps(low: float, high: float, count: int) -> list[float]:
        return np.linspace(low, high, count).tolist()

    cancer = steps(-2, 4, 7), steps(-5, 0, 6), steps(-1, 1, 3), [4, 12, 20, 29]
    return [
        Table("rare-reagents", reagents, -1, 40),
        Table("rare-enzyme", enzyme, -1, 30),
        Table("rare-alloys", alloys, -1, 40),
        Table("svr-grid", grid("diabetes_svr", steps(-1, 4, 8), steps(-4, 1, 8), steps(-1, 2, 5)), +1, 30),
        Table("svc-grid", grid("cancer_svc", *cancer), +1, 30),
        Table("wines", wines(folder / "wine_ratings.csv"), -1, 40),
    ]
