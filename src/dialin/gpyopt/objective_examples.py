"""The test functions that GPyOpt's tutorials use. `f` takes rows and gives a column; `sd` adds noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import cos, exp, pi, sin, sqrt
from numpy.typing import ArrayLike

from dialin.gp.linalg import Array
from dialin.gpyopt.errors import InvalidConfigError

Bounds = Sequence[tuple[float, float]]


class Example:
    bounds: Bounds
    min: Any
    fmin: float
    _takes_any_width = False

    def __init__(self, bounds: Bounds | None = None, sd: float | None = None) -> None:
        self.bounds = list(self.bounds if bounds is None else bounds)
        self.input_dim, self.sd, self.name = len(self.bounds), sd or 0, type(self).__name__

    def _of(self, x: Array) -> Any:
        """x has a row for each input."""
        raise NotImplementedError

    def f(self, X: ArrayLike) -> Array:
        width = np.shape(X)[1] if self._takes_any_width and np.ndim(X) == 2 else self.input_dim
        if np.size(X) % width or (np.ndim(X) == 2 and width not in (1, np.shape(X)[1])):
            raise InvalidConfigError(f"{self.name} takes rows of {width}; got shape {np.shape(X)}.")
        values = np.reshape(self._of(np.array(X, float).reshape(-1, width).T), (-1, 1))
        return values + np.random.normal(0, self.sd, values.shape) if self.sd else values

    def plot(self, bounds: Bounds | None = None) -> None:
        from dialin.gpyopt import plotting

        if self.input_dim > 2:
            raise InvalidConfigError(f"plot draws 1 or 2 inputs; this {self.name} has {self.input_dim}.")
        plotting.objective(self.f, list(bounds or self.bounds), self.name)


class forrester(Example):
    bounds, min, fmin = ((0, 1),), 0.757249, -6.020740

    def __init__(self, sd: float | None = None) -> None:
        super().__init__(None, sd)

    def _of(self, x: Array) -> Any:
        return (6 * x - 2) ** 2 * sin(12 * x - 4)


class branin(Example):
    bounds, min, fmin = ((-5, 10), (1, 15)), ((-pi, 12.275), (pi, 2.275), (3 * pi, 2.475)), 0.397887

    def _of(self, x: Array) -> Any:
        valley = x[1] - 5.1 * (x[0] / (2 * pi)) ** 2 + 5 * x[0] / pi - 6
        return valley**2 + 10 * (1 - 1 / (8 * pi)) * cos(x[0]) + 10


class sixhumpcamel(Example):
    bounds, min, fmin = ((-2, 2), (-1, 1)), ((0.089842, -0.712656), (-0.089842, 0.712656)), -1.0316285

    def _of(self, x: Array) -> Any:
        a, b = x
        return 4 * a**2 - 2.1 * a**4 + a**6 / 3 + a * b - 4 * b**2 + 4 * b**4


class rosenbrock(Example):
    bounds, min, fmin = ((-0.5, 3), (-1.5, 2)), ((1, 1),), 0

    def _of(self, x: Array) -> Any:
        return (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2


class goldstein(Example):
    bounds, min, fmin = ((-2, 2), (-2, 2)), ((0, -1),), 3

    def _of(self, x: Array) -> Any:
        s, t = x[0] + x[1], 2 * x[0] - 3 * x[1]
        return (1 + (s + 1) ** 2 * (19 - 14 * s + 3 * s**2)) * (30 + t**2 * (18 - 16 * t + 3 * t**2))


class cosines(Example):
    bounds, min, fmin = ((0, 1), (0, 1)), ((0.3125, 0.3125),), -1.6

    def _of(self, x: Array) -> Any:
        u = 1.6 * x - 0.5
        return (u**2 - 0.3 * cos(3 * pi * u)).sum(0) - 1


class mccormick(Example):
    bounds, min, fmin = ((-1.5, 4), (-3, 4)), ((-0.547198, -1.547198),), -1.913223

    def _of(self, x: Array) -> Any:
        return sin(x[0] + x[1]) + (x[0] - x[1]) ** 2 - 1.5 * x[0] + 2.5 * x[1] + 1


class powers(Example):
    bounds, min, fmin = ((-1, 1), (-1, 1)), ((0, 0),), 0

    def _of(self, x: Array) -> Any:
        return x[0] ** 2 + abs(x[1]) ** 3


class eggholder(Example):
    bounds, min, fmin = ((-512, 512), (-512, 512)), ((512, 404.2319),), -959.6407

    def _of(self, x: Array) -> Any:
        a, b = x[0], x[1] + 47
        return -b * sin(sqrt(abs(b + a / 2))) - a * sin(sqrt(abs(a - b)))


class beale(Example):
    bounds, min, fmin = ((-4.5, 4.5), (-4.5, 4.5)), ((3, 0.5),), 0

    def _of(self, x: Array) -> Any:
        return sum((c - x[0] + x[0] * x[1] ** power) ** 2 for power, c in enumerate((1.5, 2.25, 2.625), 1))


class dropwave(Example):
    bounds, min, fmin = ((-1, 1), (-1, 1)), ((0, 0),), -1

    def _of(self, x: Array) -> Any:
        squares = (x**2).sum(0)
        return -(1 + cos(12 * sqrt(squares))) / (squares / 2 + 2)


class _AnyWidth(Example):
    _ends: tuple[float, float]
    _at, fmin, _takes_any_width = 0.0, 0.0, True

    def __init__(self, input_dim: int, bounds: Bounds | None = None, sd: float | None = None) -> None:
        super().__init__([self._ends] * input_dim if bounds is None else bounds, sd)
        self.input_dim, self.min = input_dim, [self._at] * input_dim


class alpine1(_AnyWidth):
    _ends = (-10, 10)

    def _of(self, x: Array) -> Any:
        return abs(x * (sin(x) + 0.1)).sum(0)


class alpine2(_AnyWidth):
    _ends, _at = (1, 10), 7.917053

    def __init__(self, input_dim: int, bounds: Bounds | None = None, sd: float | None = None) -> None:
        super().__init__(input_dim, bounds, sd)
        self.fmin = -(2.808131**input_dim)

    def _of(self, x: Array) -> Any:
        return -(sqrt(x) * sin(x)).prod(0)


class ackley(_AnyWidth):
    _ends = (-32.768, 32.768)

    def _of(self, x: Array) -> Any:
        return 20 * (1 - exp(-0.2 * sqrt((x**2).mean(0)))) + np.e - exp(cos(2 * pi * x).mean(0))


class gSobol(_AnyWidth):
    _ends, _at, _takes_any_width = (-4, 6), 0.5, False

    def __init__(self, a: ArrayLike, bounds: Bounds | None = None, sd: float | None = None) -> None:
        self.a = np.ravel(a)
        super().__init__(len(self.a), bounds, sd)
        self.fmin = float((self.a / (1 + self.a)).prod())

    def _of(self, x: Array) -> Any:
        return ((abs(4 * x.T - 2) + self.a) / (1 + self.a)).prod(1)
