"""A Gaussian process, before and after statements. Conditioning gives a new process, so it chains."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dialin.gp.kernels import Kernel
from dialin.gp.linalg import Array, add_diagonal, cholesky, column_squares, solve, whiten
from dialin.gp.propagation import LOG_ROOT_2PI, Sites, dense_solver, propagate
from dialin.gp.statements import Statements
from dialin.lazy import cached_property

Mean = Callable[[Array], Array]
_TINY = 1e-14


class Predictive(ABC):
    """What a process says of f at some points. The variance is worked out only if it is read."""

    mean: Array

    @property
    @abstractmethod
    def variance(self) -> Array: ...

    @abstractmethod
    def covariance(self, other: "Predictive") -> Array:
        """With another predictive of the same process. A new matrix."""

    @property
    def sd(self) -> Array:
        return np.asarray(np.sqrt(np.maximum(self.variance, _TINY)))

    def sd_against(self, one: "Predictive") -> Array:
        """Of the difference from a predictive at a single point."""
        return np.asarray(
            np.sqrt(np.maximum(self.variance + one.variance - 2 * self.covariance(one)[:, 0], _TINY))
        )

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """Points by draws, in mirrored pairs."""
        covariance = self.covariance(self)
        factor = cholesky(add_diagonal(covariance, 1e-9 * np.diagonal(covariance).max() + _TINY))
        half = factor @ rng.standard_normal((len(factor), (count + 1) // 2))
        return np.asarray(self.mean[:, None] + np.hstack([half, -half])[:, :count])


class Process(ABC):
    @abstractmethod
    def at(self, x: Array) -> Predictive: ...

    def given(self, data: Statements, noise: Array) -> "Posterior":
        """`noise` is the variance of each of the data's channels."""
        return Posterior(self, data, noise)


def flat(x: Array) -> Array:
    return np.zeros(len(x))


@dataclass(frozen=True)
class Prior(Process):
    kernel: Kernel
    mean: Mean = flat

    def at(self, x: Array) -> "PriorPredictive":
        return PriorPredictive(self.kernel, x, self.mean(x))


@dataclass
class PriorPredictive(Predictive):
    kernel: Kernel
    x: Array
    mean: Array

    @property
    def variance(self) -> Array:
        return self.kernel.diagonal(self.x)

    def covariance(self, other: Predictive) -> Array:
        assert isinstance(other, PriorPredictive)
        return self.kernel(self.x, other.x)


class Posterior(Process):
    def __init__(self, prior: Process, data: Statements, noise: Array) -> None:
        self.prior, self.data, self.before = prior, data, prior.at(data.x)
        mean = data.contrast(self.before.mean)
        covariance = data.covariance(self.before.covariance(self.before), noise)
        self.sites: Sites = propagate(data, dense_solver(mean, covariance))
        self.factor = cholesky(add_diagonal(covariance, self.sites.v))
        self.alpha = solve(self.factor, self.sites.y - mean)
        # How far each statement was from what the ones before it foretold, in standard deviations.
        self.surprises = whiten(self.factor, self.sites.y - mean)

    @property
    def log_evidence(self) -> float:
        terms = 0.5 * self.surprises**2 + np.log(np.diagonal(self.factor)) + LOG_ROOT_2PI
        return float(self.sites.correction - terms.sum())

    def at(self, x: Array) -> "PosteriorPredictive":
        return PosteriorPredictive(self, self.prior.at(x))


class PosteriorPredictive(Predictive):
    def __init__(self, posterior: Posterior, before: Predictive) -> None:
        self._posterior, self._before = posterior, before
        self._cross = posterior.data.contrast(posterior.before.covariance(before))
        self.mean = before.mean + posterior.alpha @ self._cross

    @cached_property
    def _explained(self) -> Array:
        return whiten(self._posterior.factor, self._cross)

    @cached_property
    def variance(self) -> Array:
        return np.asarray(self._before.variance - column_squares(self._explained))

    def covariance(self, other: Predictive) -> Array:
        assert isinstance(other, PosteriorPredictive)
        matrix = self._before.covariance(other._before)
        matrix -= self._explained.T @ other._explained
        return matrix

    def with_effects(self, shared: Array, variance: Array) -> tuple[Array, Array]:
        """The mean and variance of f(x) + e, points by e, for some sums e of the effects.

        `shared` is the prior covariance of the statements with each e, and `variance` that of e.
        """
        explained = whiten(self._posterior.factor, shared)
        total = (
            self.variance[:, None] + variance - column_squares(explained) - 2 * self._explained.T @ explained
        )
        return self.mean[:, None] + self._posterior.alpha @ shared, np.maximum(total, _TINY)
