"""Regression in the user's units: the engine's kernels, fitting and posterior behind one call."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dialin.errors import Invalid, finite, flag, shown, whole
from dialin.gp import fitting
from dialin.gp.kernels import Kernel, Linear, Matern, Pair, Polynomial, Stationary, Sum
from dialin.gp.linalg import Array, one_thread
from dialin.gp.process import Predictive, Prior, flat
from dialin.gp.statements import Statements

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_POINTS, MAX_RESTARTS, MAX_DRAWN = 5000, 1000, 10**8
_CHUNK = 2000
# As a share of the results' variance: it keeps exact results solvable.
_NOISE_FLOOR = 1e-10
# Where the evidence is flat, this faint pull settles the logs near the data's own scales.
_PULL = 1e-3


class Regression:
    """A Gaussian process given measurements, as `fit` returns it. Each method takes points as `fit` does.

    Attributes:
        x: The points, one in each row.
        y: Their results.
        kernel: The covariance function, in the data's units.
        noise: The standard deviation of a measurement.
        mean: The prior mean.

    Example:
        >>> model = dialin.gp.fit([0, 1], [3, 5], dialin.gp.RBF(), noise=0.1, learn=False)
        >>> model.mean, model.sample([0.2, 0.4, 0.6], n=10).shape
        (4.0, (10, 3))
    """

    def __init__(self, x: Array, y: Array, kernel: Kernel, noise: float, mean: float) -> None:
        self.x, self.y, self.kernel, self.noise, self.mean = x, y, kernel, noise, mean
        self._origin, self._unit = _origin(x, kernel), _spread(y, mean)
        data = Statements.measured(x - self._origin, (y - mean) / self._unit, _NOISE_FLOOR)
        with one_thread():
            prior = Prior(_times(kernel, self._unit**-2))
            self._posterior = prior.given(data, np.array([(noise / self._unit) ** 2]))

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of y."""
        return self._posterior.log_evidence - len(self.y) * float(np.log(self._unit))

    def _at(self, points: Array) -> Predictive:
        return self._posterior.at(points - self._origin)

    def predict(self, x: ArrayLike) -> tuple[Array, Array]:
        """The mean and standard deviation of the function itself, without the noise of a measurement."""
        points = _points(x, self.x.shape[1])
        mean, sd = np.empty((2, len(points)))
        with one_thread():
            for start in range(0, len(points), _CHUNK):
                predictive = self._at(points[part := slice(start, start + _CHUNK)])
                mean[part], sd[part] = predictive.mean, predictive.sd
        return self.mean + self._unit * mean, self._unit * sd

    def covariance(self, x: ArrayLike) -> Array:
        """The function's joint covariance at these points."""
        with one_thread():
            predictive = self._at(_few(_points(x, self.x.shape[1])))
            return self._unit**2 * predictive.covariance(predictive)

    def sample(self, x: ArrayLike, n: int = 1, seed: int | np.random.Generator | None = None) -> Array:
        """`n` independent draws of the function at these points, one in each row. A `seed` repeats them."""
        points = _few(_points(x, self.x.shape[1]))
        n = whole("n", n, 1, MAX_DRAWN // len(points))
        with one_thread():
            draws = self._at(points).draws(2 * n, np.random.default_rng(seed))[:, :n]  # not their mirrors
        return self.mean + self._unit * draws.T

    def summary(self) -> str:
        """The kernel, the prior mean, the noise and the log evidence, as text."""
        rows = {
            "kernel": repr(self.kernel),
            "prior mean": f"{self.mean:.4g}",
            "noise sd": f"{self.noise:.4g}",
            "log evidence": f"{self.log_evidence:.4g}",
        }
        title = f"Gaussian process on {len(self.y)} point(s) in {self.x.shape[1]} dimension(s)"
        return "\n".join([title, *(f"  {name:<14}{text}" for name, text in rows.items())])

    def __repr__(self) -> str:
        return self.summary()

    def plot(self, ax: "Axes | None" = None, bounds: ArrayLike | None = None, samples: int = 0) -> "Figure":
        """A matplotlib `Figure`. For one input: the mean and its 95% band. For two: the mean's contours.

        Args:
            ax: The axes to draw on. By default, a new figure's.
            bounds: The low and high of each input. By default, around the data.
            samples: How many draws of the function to add, for one input.
        """
        from dialin.gp.drawing import draw

        return draw(self, ax, bounds, whole("samples", samples, 0, 100))


def fit(
    x: ArrayLike,
    y: ArrayLike,
    kernel: Kernel | None = None,
    *,
    restarts: int = 5,
    noise: float | None = None,
    noise_guess: float | None = None,
    mean: float | None = None,
    learn: bool = True,
    seed: int = 0,
) -> Regression:
    """A Gaussian process with the hyperparameters of highest marginal likelihood, all in your units.

    Where the likelihood is flat, as it often is with a few points, a faint prior (standard deviation 32 on
    each log) settles on values near the data's scales.

    Args:
        x: A row for each point. A flat list is points of one input.
        y: A result for each point.
        kernel: Its values are a starting point. By default `Matern`, with a lengthscale for each column.
        restarts: Random starts, besides the kernel's values and the data's own scales.
        noise: The standard deviation of a measurement; 0 for exact results. By default it is learned.
        noise_guess: Where a learned noise starts. By default, a tenth of the spread of `y`.
        mean: The prior mean. By default the average of `y`, or 0 if the kernel has a `Constant` or `Linear`.
        learn: `False` keeps the kernel as given, and needs `noise`.
        seed: For the restarts.

    Returns:
        A `Regression`.

    Raises:
        Invalid: The shapes do not match, a number is not finite, or there are too many points.

    Example:
        >>> model = dialin.gp.fit([0, 1, 2, 3, 4], [0, 1, 4, 9, 16], noise=0)
        >>> mean, sd = model.predict([2.5])
        >>> print(mean.round())
        [6.]
    """
    points, values = _few(_points(x)), _numbers("y", y)
    if values.shape not in ((len(points),), (len(points), 1)):
        raise Invalid(
            f"y needs one number for each of the {len(points)} rows of x; got shape {values.shape}."
        )
    values = values.ravel()
    kernel = Matern(np.ones(points.shape[1])) if kernel is None else _checked(kernel, points.shape[1])
    restarts, rng = (
        whole("restarts", restarts, 0, MAX_RESTARTS),
        np.random.default_rng(whole("seed", seed, 0)),
    )
    for field, sd in (("noise", noise), ("noise_guess", noise_guess)):
        if sd is not None and finite(field, sd) < 0:
            raise Invalid(f"{field} is a standard deviation, 0 or more; got {sd}.")
    if mean is None:
        has_level = any(isinstance(leaf, Polynomial) for leaf in _leaves(kernel))
        mean = 0.0 if has_level else float(values.mean())
    mean = finite("mean", mean)
    if not flag("learn", learn):
        if noise is None:
            raise Invalid("learn=False keeps every value as given, so it needs noise: 0 for exact results.")
        return Regression(points, values, kernel, noise, mean)

    unit = _spread(values, mean)
    inputs, scaled = points - _origin(points, kernel), (values - mean) / unit
    data = Statements.measured(inputs, scaled, _NOISE_FLOOR + ((noise or 0) / unit) ** 2)
    data.exposure[:] = noise is None
    natural = fitting.Hyper(_natural(kernel, inputs, scaled), np.array([np.log(0.01), 0.0, 0.0]))
    guess = np.log(((noise_guess or 0.1 * unit) / unit) ** 2)
    written = np.r_[_times(kernel, unit**-2).logs, guess, 0.0, 0.0]
    doubts = np.r_[np.full(len(kernel.logs), 1.5), 3.0, 0.0, 0.0]
    starts = [natural.logs, np.clip(written, natural.logs - 12, natural.logs + 12)]
    starts += list(natural.logs + doubts * rng.standard_normal((restarts, len(doubts))))
    prior = fitting.Hyperprior(natural.logs, _PULL * np.eye(len(doubts)))
    with one_thread():
        fits = (fitting.fit(natural.with_logs(logs), prior, data, flat, 100, 1e-5) for logs in starts)
        hyper = max(fits, key=lambda each: each.score).hyper
    found = unit * float(np.sqrt(hyper.noise[0])) if noise is None else noise
    return Regression(points, values, _times(hyper.kernel, unit**2), found, mean)


def _numbers(field: str, written: ArrayLike) -> Array:
    try:
        values = np.array(written, float)
    except (TypeError, ValueError):
        raise Invalid(f"{field} must hold numbers, in rows of one length; got {shown(written)}.") from None
    if (wrong := ~(abs(values) < 1e150)).any():
        row = np.argwhere(np.atleast_1d(wrong))[0][0]
        raise Invalid(f"{field} must be finite and under 1e150; got {values[wrong][0]} at index {row}.")
    return values


def _points(x: ArrayLike, width: int | None = None) -> Array:
    """A flat list is points of one input, or the one point of a model that has several inputs."""
    points = _numbers("x", x)
    if points.ndim < 2:
        points = points.reshape(1, -1) if width and width > 1 else points.reshape(-1, 1)
    if points.ndim > 2 or points.shape[1] != (width or max(points.shape[1], 1)):
        raise Invalid(f"x needs a row for each point, of {width or 'its'} input(s); got shape {np.shape(x)}.")
    return points


def _few(points: Array) -> Array:
    if not 0 < len(points) <= MAX_POINTS:
        raise Invalid(f"x needs 1 to {MAX_POINTS:,} points; got {len(points):,}.")
    return points


def _leaves(kernel: Kernel) -> list[Kernel]:
    return [*_leaves(kernel.left), *_leaves(kernel.right)] if isinstance(kernel, Pair) else [kernel]


def _checked(kernel: object, width: int) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise Invalid(f"kernel must be from dialin.gp, like gp.RBF() + gp.Constant(); got {shown(kernel)}.")
    for leaf in _leaves(kernel):
        if isinstance(leaf, Stationary) and len(leaf.lengthscale) not in (1, width):
            raise Invalid(f"{leaf!r} needs one lengthscale, or one for each of the {width} column(s) of x.")
    return kernel


def _origin(x: Array, kernel: Kernel) -> Array:
    """Distances lose their digits far from 0, as with timestamps. Only a linear kernel minds a shift."""
    return np.asarray(x.mean(0) * all(not isinstance(leaf, Linear) for leaf in _leaves(kernel)))


def _spread(y: Array, mean: float) -> float:
    return max(float(y.std()), 1e-6 * float(abs(y - mean).max())) or 1.0


def _times(kernel: Kernel, factor: float) -> Kernel:
    if isinstance(kernel, Pair):
        right = _times(kernel.right, factor) if isinstance(kernel, Sum) else kernel.right
        return type(kernel)(_times(kernel.left, factor), right)
    return kernel.with_logs(np.r_[kernel.logs[0] + np.log(factor), kernel.logs[1:]])


def _natural(kernel: Kernel, x: Array, y: Array) -> Kernel:
    """The same kind of kernel, on the scales of the data."""
    if isinstance(kernel, Pair):
        right = _natural(kernel.right, x, y if isinstance(kernel, Sum) else np.ones(1))
        return type(kernel)(_natural(kernel.left, x, y), right)
    if isinstance(kernel, Stationary):
        spreads = x.std(0) * np.sqrt(x.shape[1]) if len(kernel.logs) > 2 else np.linalg.norm(x.std(0))
        return kernel.with_logs(np.log(np.r_[1.0, np.where(spreads > 0, spreads, 1.0)]))
    size = np.mean(kernel.with_logs(0 * kernel.logs).diagonal(x)) or 1.0
    return kernel.with_logs(0 * kernel.logs + np.log(max(np.mean(y**2), 1.0) / size))
