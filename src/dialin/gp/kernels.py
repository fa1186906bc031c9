"""Covariance functions. Each is immutable, and is fitted through the logs of its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from dialin.errors import Invalid, shown
from dialin.gp.linalg import Array, column_squares, squared_distances

# Given a symmetric W, a vector a, and a matrix M or None, with D = M * dK/d(log parameter):
# sum(W * D) for each parameter, and D @ a as one column for each.
Slopes = Callable[[Array, Array, Array | None], tuple[Array, Array]]


def _positive(field: str, value: ArrayLike, most_axes: int = 0) -> Array:
    values = np.asarray(value)
    numeric = values.dtype.kind in "iuf" and values.size and values.ndim <= most_axes
    if not numeric or not 0 < values.min() <= values.max() < np.inf:
        raise Invalid(
            f"{field} must be a number above 0{', or a list of them' * most_axes}; got {shown(value)}."
        )
    return values


class Kernel(ABC):
    """A covariance function. Call it on two arrays of rows for their matrix. They combine with `+` and `*`.

    Example:
        >>> dialin.gp.RBF(2) * dialin.gp.Linear() + dialin.gp.Constant(3)
        RBF(lengthscale=2, variance=1) * Linear(variance=1) + Constant(variance=3)
    """

    logs: Array

    def with_logs(self, logs: Array) -> Self:
        kernel = object.__new__(type(self))
        vars(kernel).update(vars(self), logs=logs)
        return kernel

    @abstractmethod
    def __call__(self, a: Array, b: Array) -> Array:
        """A new matrix, which the caller may change."""

    @abstractmethod
    def diagonal(self, x: Array) -> Array: ...

    @abstractmethod
    def differentiate(self, x: Array) -> tuple[Array, Slopes]: ...

    def __add__(self, other: "Kernel") -> "Kernel":
        return Sum(self, other)

    def __mul__(self, other: "Kernel") -> "Kernel":
        return Product(self, other)


class Stationary(Kernel):
    """One lengthscale, one for each column, or one for each of the `groups` that the columns belong to."""

    def __init__(
        self, lengthscale: ArrayLike = 1.0, variance: float = 1.0, groups: Array | None = None
    ) -> None:
        self.logs = np.log(
            np.append(_positive("variance", variance), _positive("lengthscale", lengthscale, 1))
        )
        self.groups = groups

    def __repr__(self) -> str:
        scales = ", ".join(f"{each:.4g}" for each in self.lengthscale)
        scales = scales if len(self.logs) == 2 else f"[{scales}]"
        return f"{type(self).__name__}(lengthscale={scales}, variance={self.variance:.4g})"

    @property
    def variance(self) -> float:
        return float(np.exp(self.logs[0]))

    @property
    def lengthscale(self) -> Array:
        return np.asarray(np.exp(self.logs[1:]))

    @abstractmethod
    def _profile(self, squares: Array) -> Array:
        """The covariance at these squared distances, which it may overwrite."""

    @abstractmethod
    def _profile_and_slope(self, squares: Array) -> tuple[Array, Array]:
        """Also -2 times its derivative in the squared distance."""

    def scaled(self, x: Array) -> Array:
        return np.asarray(x / np.exp(self.logs[1:] if self.groups is None else self.logs[1:][self.groups]))

    def __call__(self, a: Array, b: Array) -> Array:
        return self._profile(squared_distances(self.scaled(a), self.scaled(b)))

    def diagonal(self, x: Array) -> Array:
        return np.full(len(x), self.variance)

    def differentiate(self, x: Array) -> tuple[Array, Slopes]:
        z = self.scaled(x)
        matrix, slope = self._profile_and_slope(squared_distances(z, z))

        def slopes(weights: Array, a: Array, times: Array | None) -> tuple[Array, Array]:
            # For a lengthscale D = slope * (z_i - z_j)². Expanding the square leaves two matrix products.
            k, g = (matrix, slope) if times is None else (matrix * times, slope * times)
            weighted, squares, width = weights * g, z * z, z.shape[1]
            traces = 2 * (weighted.sum(1) @ squares - np.einsum("ij,ij->j", z, weighted @ z))
            moments = g @ (np.hstack([z, squares, np.ones((len(z), 1))]) * a[:, None])
            products = squares * moments[:, -1:] - 2 * z * moments[:, :width] + moments[:, width:-1]
            if width != len(self.logs) - 1:
                members = np.eye(len(self.logs) - 1)[
                    np.zeros(width, int) if self.groups is None else self.groups
                ]
                traces, products = traces @ members, products @ members
            return np.append(np.vdot(weights, k), traces), np.column_stack([k @ a, products])

        return matrix, slopes


class RBF(Stationary):
    """For very smooth functions: variance · exp(−r² / 2), where r is the distance in lengthscales.

    Args:
        lengthscale: One number above 0, or a list with one for each column.
        variance: Of the function at any one point, above 0.
        groups: For each column, the index of its lengthscale, where columns share them.

    Example:
        >>> import numpy as np
        >>> print(dialin.gp.RBF(lengthscale=2)(np.array([[0.0]]), np.array([[0.0], [2.0]])).round(3))
        [[1.    0.607]]
    """

    def _profile(self, squares: Array) -> Array:
        squares *= -0.5
        squares += self.logs[0]
        return np.asarray(np.exp(np.maximum(squares, -80, out=squares), out=squares))  # denormals are slow

    def _profile_and_slope(self, squares: Array) -> tuple[Array, Array]:
        matrix = self._profile(squares)
        return matrix, matrix


class Matern(Stationary):
    """Matérn 5/2: variance · (1 + √5 r + 5 r² / 3) · exp(−√5 r). Its arguments are `RBF`'s.

    Example:
        >>> dialin.gp.Matern([1, 10], variance=4)
        Matern(lengthscale=[1, 10], variance=4)
    """

    def _profile(self, squares: Array) -> Array:
        squares *= 5 / 3
        s = np.sqrt(squares)
        s *= -np.sqrt(3)
        squares -= s
        squares += 1
        s += self.logs[0]
        squares *= np.exp(s, out=s)
        return squares

    def _profile_and_slope(self, squares: Array) -> tuple[Array, Array]:
        squares *= 5
        s = np.sqrt(squares)
        decay = np.exp(self.logs[0] - s)
        s += 1
        s *= decay
        return s + squares * decay / 3, 5 / 3 * s


class Polynomial(Kernel):
    """The sum of variance · (a·b)^power, for a dict from power to variance."""

    def __init__(self, variances: Mapping[int, float]) -> None:
        self.powers = list(variances)
        self.logs = np.log(list(variances.values()))

    def __repr__(self) -> str:
        variances = ", ".join(f"{each:.4g}" for each in np.exp(self.logs))
        return f"{type(self).__name__}(variance={variances})"

    def _of(self, dots: Array) -> Array:
        variances = dict(zip(self.powers, np.exp(self.logs).tolist()))
        total = np.full(dots.shape, variances[max(self.powers)])
        for power in reversed(range(max(self.powers))):
            total *= dots
            total += variances.get(power, 0.0)
        return total

    def __call__(self, a: Array, b: Array) -> Array:
        return self._of(a @ b.T)

    def diagonal(self, x: Array) -> Array:
        return self._of(column_squares(x.T))

    def differentiate(self, x: Array) -> tuple[Array, Slopes]:
        dots = x @ x.T

        def slopes(weights: Array, a: Array, times: Array | None) -> tuple[Array, Array]:
            terms = [dots**power if times is None else dots**power * times for power in self.powers]
            variances = np.exp(self.logs)
            traces = np.array([np.vdot(weights, term) for term in terms])
            return traces * variances, np.array([term @ a for term in terms]).T * variances

        return self._of(dots), slopes


class Constant(Polynomial):
    """An unknown offset, with this `variance`.

    Example:
        >>> dialin.gp.fit([0, 1, 2], [7, 7, 7], dialin.gp.Constant()).predict([50])[0].round().tolist()
        [7.0]
    """

    def __init__(self, variance: float = 1.0) -> None:
        super().__init__({0: float(_positive("variance", variance))})


class Linear(Polynomial):
    """An unknown slope through the origin: `variance` · x·x′.

    Example:
        >>> dialin.gp.fit([1, 2, 3], [2, 4, 6], dialin.gp.Linear()).predict([10])[0].round().tolist()
        [20.0]
    """

    def __init__(self, variance: float = 1.0) -> None:
        super().__init__({1: float(_positive("variance", variance))})


class Trend(Kernel):
    """Smooth shapes that a few results can pin down, for inputs centred on 0 with a range of 1.

    The variances are those of: a level; slopes; a bowl's depth; any quadratic; and waves along each of
    the first `ordered` columns on its own.
    """

    _FREQUENCIES, _HEIGHTS = (
        np.pi * np.arange(2, 6, dtype=np.float32)[:, None],
        np.array([1.5, 1.0, 0.7, 0.5]),
    )

    def __init__(self, variances: Sequence[float], columns: int, ordered: int) -> None:
        self.logs, self._ordered = np.log(variances), ordered
        terms = np.repeat([0, 1, 2, 4], [1, columns, 1, ordered * len(self._HEIGHTS)])
        self._shares = np.eye(5)[terms]
        self._shares[terms == 4, 4] = np.repeat(self._HEIGHTS**2, ordered)
        # A fit or a search comes back to the same points many times. Copies with other logs share this.
        self._recent: list[tuple[Array, Array]] = []

    def _features(self, x: Array) -> Array:
        recent = self._recent.copy()  # other threads replace it
        found = [each for each in recent if each[0] is x] or [(x, self._new_features(x))]
        self._recent[:] = [*found, *(each for each in recent if each[0] is not x)][:3]
        return found[0][1]

    def _new_features(self, x: Array) -> Array:
        features, ordered = np.ones((len(x), len(self._shares))), x[:, : self._ordered]
        features[:, 1 : x.shape[1] + 1] = x
        features[:, x.shape[1] + 1] = column_squares(ordered.T) - self._ordered / 12
        waves = np.cos((ordered + 0.5).astype(np.float32)[:, None] * self._FREQUENCIES)  # ten times as fast
        features[:, x.shape[1] + 2 :] = waves.reshape(len(x), self._ordered * len(self._HEIGHTS))
        return features

    def __call__(self, a: Array, b: Array) -> Array:
        variances, left = np.exp(self.logs), self._features(a)
        matrix = np.square((a * variances[3] ** 0.5) @ b.T)
        matrix += (left * (self._shares @ variances)) @ self._features(b).T
        return np.asarray(matrix)

    def diagonal(self, x: Array) -> Array:
        variances = np.exp(self.logs)
        return np.asarray(
            self._features(x) ** 2 @ (self._shares @ variances) + variances[3] * column_squares(x.T) ** 2
        )

    def differentiate(self, x: Array) -> tuple[Array, Slopes]:
        variances, features = np.exp(self.logs), self._features(x)
        shares, quadratic = self._shares * variances, np.square((x * variances[3] ** 0.5) @ x.T)

        def slopes(weights: Array, a: Array, times: Array | None) -> tuple[Array, Array]:
            weights = weights if times is None else weights * times
            traces = np.einsum("ij,ij->j", features, weights @ features) @ shares
            products = (
                features * (a @ features if times is None else times @ (features * a[:, None]))
            ) @ shares
            traces[3], products[:, 3] = (
                np.vdot(weights, quadratic),
                (quadratic if times is None else quadratic * times) @ a,
            )
            return traces, products

        return quadratic + (features * shares.sum(1)) @ features.T, slopes


class Pair(Kernel):
    def __init__(self, left: Kernel, right: Kernel) -> None:
        if not isinstance(right, Kernel):
            raise Invalid(f"A kernel combines with another kernel, such as Constant(2); got {shown(right)}.")
        self.left, self.right = left, right
        self.logs = np.concatenate([left.logs, right.logs])

    def with_logs(self, logs: Array) -> Self:
        split = len(self.left.logs)
        return type(self)(self.left.with_logs(logs[:split]), self.right.with_logs(logs[split:]))


class Sum(Pair):
    def __repr__(self) -> str:
        return f"{self.left!r} + {self.right!r}"

    def __call__(self, a: Array, b: Array) -> Array:
        matrix = self.left(a, b)
        matrix += self.right(a, b)
        return matrix

    def diagonal(self, x: Array) -> Array:
        return np.asarray(self.left.diagonal(x) + self.right.diagonal(x))

    def differentiate(self, x: Array) -> tuple[Array, Slopes]:
        (left, of_left), (right, of_right) = self.left.differentiate(x), self.right.differentiate(x)
        return left + right, lambda w, a, times: _joined(of_left(w, a, times), of_right(w, a, times))


class Product(Pair):
    def __repr__(self) -> str:
        return " * ".join(f"({k!r})" if isinstance(k, Sum) else repr(k) for k in (self.left, self.right))

    def __call__(self, a: Array, b: Array) -> Array:
        return np.asarray(self.left(a, b) * self.right(a, b))

    def diagonal(self, x: Array) -> Array:
        return np.asarray(self.left.diagonal(x) * self.right.diagonal(x))

    def differentiate(self, x: Array) -> tuple[Array, Slopes]:
        (left, of_left), (right, of_right) = self.left.differentiate(x), self.right.differentiate(x)

        def slopes(weights: Array, a: Array, times: Array | None) -> tuple[Array, Array]:
            outer = 1.0 if times is None else times
            return _joined(of_left(weights, a, right * outer), of_right(weights, a, left * outer))

        return left * right, slopes


def _joined(left: tuple[Array, Array], right: tuple[Array, Array]) -> tuple[Array, Array]:
    return np.concatenate([left[0], right[0]]), np.concatenate([left[1], right[1]], axis=1)
