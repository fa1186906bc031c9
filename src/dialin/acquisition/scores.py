"""Scores of one point at a time, from the mean and standard deviation there."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx, log_ndtr, ndtr

from dialin.errors import Invalid, finite
from dialin.gp.linalg import Array

if TYPE_CHECKING:
    from dialin.gp.regression import Regression

_ROOT_2PI = np.sqrt(2 * np.pi)


def _check(mean: ArrayLike, sd: ArrayLike) -> None:
    # A column beside a row would broadcast to a square without complaint.
    if np.size(mean) != 1 and np.size(sd) != 1 and np.shape(mean) != np.shape(sd):
        raise Invalid(f"mean and sd must have the same shape; got {np.shape(mean)} and {np.shape(sd)}.")
    if (least := np.asarray(sd).min(initial=0)) < 0:
        raise Invalid(f"sd must be 0 or more; got {least}.")


def _standardised(mean: ArrayLike, sd: ArrayLike, threshold: ArrayLike) -> tuple[Array, Array]:
    gap = np.subtract(mean, threshold)
    spread = np.maximum(sd, 1e-100 * np.maximum(np.abs(gap), 1e-100))
    return gap / spread, spread


def log_expected_improvement(mean: ArrayLike, sd: ArrayLike, best: ArrayLike, margin: float = 0.0) -> Array:
    """It keeps a slope where the improvement itself rounds to 0 (Ament et al. 2023)."""
    z, spread = _standardised(mean, sd, np.add(best, margin))
    below = np.abs(z)
    near = np.minimum(below, 1e4)
    # log(φ(z) + z Φ(z)) at −|z|, through the Mills ratio. At +|z| the improvement is |z| more.
    tail = (
        np.log1p(-near * erfcx(near / np.sqrt(2)) * (_ROOT_2PI / 2)) - 0.5 * below * below - np.log(_ROOT_2PI)
    )
    return np.asarray(np.log(spread) + np.where(z > 0, np.log(below + np.exp(tail) + 1e-300), tail))


def expected_improvement(mean: ArrayLike, sd: ArrayLike, best: ArrayLike, margin: float = 0.0) -> Array:
    """E max(f − best − margin, 0), for a Gaussian f. To minimise, negate `mean` and `best`.

    Args:
        mean: The mean of f at each point.
        sd: Its standard deviation there.
        best: The value to beat.
        margin: By how much, in the units of `mean`.

    Returns:
        An array with a score for each point.

    Raises:
        Invalid: `mean` and `sd` differ in shape, or an `sd` is below 0.

    Example:
        >>> print(dialin.acquisition.expected_improvement([0, 2], [1, 0], best=0).round(3))
        [0.399 2.   ]
    """
    _check(mean, sd)
    z, spread = _standardised(mean, sd, np.add(best, finite("margin", margin)))
    return np.asarray(spread * np.maximum(z * ndtr(z) + np.exp(-0.5 * z * z) / _ROOT_2PI, 0))


def log_probability_of_improvement(mean: ArrayLike, sd: ArrayLike, best: float, margin: float = 0.0) -> Array:
    return np.asarray(log_ndtr(_standardised(mean, sd, best + margin)[0]))


def probability_of_improvement(mean: ArrayLike, sd: ArrayLike, best: float, margin: float = 0.0) -> Array:
    """P(f > best + margin), for a Gaussian f. Arguments, result and errors are `expected_improvement`'s.

    Example:
        >>> print(dialin.acquisition.probability_of_improvement([0, 1], [1, 1], best=0).round(2))
        [0.5  0.84]
    """
    _check(mean, sd)
    z = _standardised(mean, sd, best + finite("margin", margin))[0]
    return np.where(np.equal(sd, 0), z > 0, ndtr(z))


def upper_confidence_bound(mean: ArrayLike, sd: ArrayLike, weight: float = 1.0) -> Array:
    """mean + weight · sd at each point, as an array. A higher `weight` explores more.

    Raises:
        Invalid: `mean` and `sd` differ in shape, or an `sd` is below 0.

    Example:
        >>> print(dialin.acquisition.upper_confidence_bound([1, 2], [3, 0], weight=2))
        [7. 2.]
    """
    _check(mean, sd)
    return np.asarray(np.add(mean, np.multiply(finite("weight", weight), sd)))


def thompson_draw(model: "Regression", x: ArrayLike, seed: int | np.random.Generator | None = None) -> Array:
    """One function that the model finds plausible. Each point is its highest as often as it is the best.

    Args:
        model: From `dialin.gp.fit`.
        x: The points.
        seed: Repeats the draw.

    Returns:
        An array with the function's value at each point.

    Example:
        >>> model = dialin.gp.fit([0, 1, 2], [0, 5, 1], noise=0)
        >>> int(dialin.acquisition.thompson_draw(model, [0, 1, 2]).argmax())
        1
    """
    return np.asarray(model.sample(x, 1, seed)[0])
