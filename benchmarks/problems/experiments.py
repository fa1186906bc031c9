"""Standard problems with limits, several objectives, mixed spaces, gradients and costs.

Every outcome named f is minimised, and every one named c must be at most 0.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dialin
from benchmarks.problems import standard
from benchmarks.problems.standard import hartmann6, rosenbrock

Array = NDArray[Any]


@dataclass(frozen=True)
class Problem:
    name: str
    space: dict[str, Any]
    # From the parameters' values and a point in [-1, 1]^6 that differs by seed, to the f's and then the c's.
    function: Callable[[Any, Array], list[float]]
    # The lowest value; with a reference point, the highest hypervolume.
    optimum: float
    trials: int
    limits: int = 0
    reference: list[float] = field(default_factory=list)
    # Regrets under this count as equal.
    floor: float = 1e-3

    @property
    def objectives(self) -> int:
        return len(self.reference) or 1

    def outcomes(self, params: dict[str, Any], seed: int) -> list[float]:
        shift = np.random.default_rng(seed).uniform(-1, 1, 6)
        return self.function(np.array([params[name] for name in self.space]), shift)

    def regrets(self, results: Array) -> Array:
        """After each trial, of the best that has been seen. Until one is within its limits, 3."""
        if self.reference:
            volumes = [hypervolume(results[: n + 1], np.array(self.reference)) for n in range(len(results))]
            return self.optimum - np.array(volumes)
        regrets = np.where((results[:, 1:] <= 0).all(1), results[:, 0].real - self.optimum, np.inf)
        return np.nan_to_num(np.minimum.accumulate(regrets), posinf=3)


def hypervolume(points: Array, reference: Array) -> float:
    """By slices along the last axis."""
    points = points[(points < reference).all(1)]
    points = points[np.argsort(points[:, -1])]
    depths = np.diff(np.append(points[:, -1], reference[-1]))
    if len(reference) == 2:
        return float(depths @ (reference[0] - np.minimum.accumulate(points[:, 0])))
    return sum(depth * hypervolume(points[: n + 1, :-1], reference[:-1]) for n, depth in enumerate(depths))


def box(count: int, low: float = 0, high: float = 1) -> dict[str, Any]:
    return {f"x{index}": dialin.Real(low, high) for index in range(count)}


def branin(x: Array) -> float:
    """Over the unit square."""
    return standard.branin(15 * x - [5, 0])


def ackley(x: Array) -> float:
    """With its optimum at 0."""
    return 20 + np.e + standard.ackley(x)


def gramacy(x: Array, _: Array) -> list[float]:
    wavy = 1.5 - x[0] - 2 * x[1] - 0.5 * np.sin(2 * np.pi * (x[0] ** 2 - 2 * x[1]))
    return [x.sum(), wavy, x @ x - 1.5]


def branin_currin(x: Array, _: Array) -> list[float]:
    ratio = np.polyval([2300, 1900, 2092, 60], x[0]) / np.polyval([100, 500, 4, 20], x[0])
    return [branin(x), (1 - np.exp(-0.5 / max(x[1], 1e-12))) * ratio]


def zdt1(x: Array, _: Array) -> list[float]:
    g = 1 + 9 * x[1:].mean()
    return [x[0], g - np.sqrt(g * x[0])]


def dtlz2(x: Array, shift: Array) -> list[float]:
    """The front is moved off the centre, which dialin tries first."""
    radius, (a, b) = 1 + np.sum((x[2:] - 0.5 - 0.3 * shift[2 : len(x)]) ** 2), x[:2] * np.pi / 2
    return [radius * np.cos(a) * np.cos(b), radius * np.cos(a) * np.sin(b), radius * np.sin(a)]


def vehicle_safety(x: Array, _: Array) -> list[float]:
    a, b, c, d, e = x
    mass = 1640.2823 + x @ [2.3573285, 2.3220035, 4.5688768, 7.7213633, 4.4559504]
    jolt = 6.5856 + a * (1.15 - 0.3695 * d + 0.0861 * e - 0.1106 * a) + b * (0.3628 * d - 1.0427)
    jolt += c * (0.9738 - 0.3437 * c) + d * (0.8364 + 0.1764 * d)
    dent = -0.0551 + a * (0.0181 - 0.0073 * b) + b * (0.1024 + 0.024 * c - 0.0118 * d - 0.0241 * b)
    return [mass, jolt, dent + c * (0.0421 - 0.0204 * d - 0.008 * e) + 0.0109 * d**2]


def func_2c(values: Array, _: Array) -> list[float]:
    """After Ru et al. 2020: each of two categories picks one of three functions, and they are added."""
    a, b = x = 2 * values[2:]
    camel = (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2
    beale = sum((level - a + a * b**power) ** 2 for power, level in enumerate([1.5, 2.25, 2.625], 1))
    parts = [rosenbrock(x) / 300, camel / 10, beale / 50]
    return [sum(parts[min(int(pick), 2)] for pick in values[:2])]


def mixed_ackley(x: Array, shift: Array) -> list[float]:
    """A category's values are shuffled, so that their order says nothing."""
    hidden = np.argsort(shift[:5])[int(x[0])]
    return [ackley(np.r_[hidden, x[1:3] - np.rint(3 * shift[1:3]), x[3:] - 3 * shift[3:5]])]


_FUNC_2C = {"first": dialin.Category([0, 1, 2]), "second": dialin.Category([0, 1, 2, 3, 4])} | box(2, -1, 1)
_ACKLEY = {"kind": dialin.Category([0, 1, 2, 3, 4]), "m": dialin.Integer(-5, 5), "n": dialin.Integer(-5, 5)}
_VEHICLE_REFERENCE = [1864.72022, 11.81993945, 0.2903999384]

BESIDE_OPTUNA = {
    "limits": [
        Problem("gramacy", box(2), gramacy, 0.599788, 30, limits=2),
        Problem("hartmann-ball", box(6), lambda x, _: [hartmann6(x), x @ x - 1], -3.32237, 40, limits=1),
    ],
    "two objectives": [
        Problem("branin-currin", box(2), branin_currin, 59.3601, 30, reference=[18, 6]),
        Problem("zdt1", box(4), zdt1, 120 + 2 / 3, 30, reference=[11, 11]),
    ],
    "three objectives": [
        Problem("dtlz2", box(5), dtlz2, 1.1**3 - np.pi / 6, 30, reference=[1.1] * 3),
        Problem("vehicle-safety", box(5, 1, 3), vehicle_safety, 246.8161, 30, reference=_VEHICLE_REFERENCE),
    ],
    "mixed": [
        Problem("func-2c", _FUNC_2C, func_2c, -0.206326, 36),
        Problem("mixed-ackley", _ACKLEY | box(2, -5, 5), mixed_ackley, 0, 36),
    ],
}
_HARTMANN = Problem("hartmann", box(6), lambda x, _: [hartmann6(x)], -3.32237, 40)
WITH_GRADIENTS = [
    _HARTMANN,
    Problem("rosenbrock", box(6, -2, 2), lambda x, shift: [rosenbrock(x - shift / 2)], 0, 40),
    Problem("ackley", box(6, -5, 5), lambda x, shift: [ackley(x - 3 * shift)], 0, 40),
]
WITH_COSTS = [Problem("branin", box(2), lambda x, _: [branin(x)], 0.397887, 20), _HARTMANN]
