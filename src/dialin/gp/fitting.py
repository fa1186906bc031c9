"""Hyperparameters by the evidence, with Newton steps on the average information.

Gilmour, Thompson and Cullis 1995: the curvature comes from products that the gradient needs anyway, and
a few steps do the work of dozens of quasi-Newton ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from dialin.gp.kernels import Kernel
from dialin.gp.linalg import Array, add_diagonal, cholesky, column_squares, inverse_factor, solve
from dialin.gp.process import Mean
from dialin.gp.propagation import LOG_ROOT_2PI, Sites, dense_solver, propagate
from dialin.gp.statements import Statements
from dialin.lazy import cached_property

_LONGEST_STEP, _WIDEST = 2.0, 25.0
# Places in `Hyper.others`, after the noises.
OFFSET, SHARE = -2, -1


@dataclass(frozen=True)
class Hyper:
    """Between two groups the kernel counts only by its `share`. Each group has an `offset` variance too."""

    kernel: Kernel
    # The logs of each channel's noise variance, of the offset variance, and of the odds of the share.
    others: Array

    @property
    def noise(self) -> Array:
        return np.asarray(np.exp(self.others[:OFFSET]))

    @property
    def offset(self) -> float:
        return float(np.exp(self.others[OFFSET]))

    @property
    def share(self) -> float:
        return float(expit(self.others[SHARE]))

    @property
    def logs(self) -> Array:
        return np.concatenate([self.kernel.logs, self.others])

    def with_logs(self, logs: Array) -> Self:
        split = len(self.kernel.logs)
        return type(self)(self.kernel.with_logs(logs[:split]), logs[split:])


@dataclass(frozen=True)
class Hyperprior:
    """Gaussian, over `Hyper.logs`."""

    centre: Array
    precision: Array


class Evidence:
    """The log evidence of fixed sites at some hyperparameters, and its derivatives."""

    def __init__(self, hyper: Hyper, data: Statements, mean: Array, sites: Sites | None = None) -> None:
        self.hyper, self._data = hyper, data
        self._kernel, self._slopes = hyper.kernel.differentiate(data.x)
        self._same = data.group[:, None] == data.group if data.group.any() else None
        if self._same is None:
            self._times, of_points = None, self._kernel.copy()
        else:
            self._times = np.where(self._same, 1.0, hyper.share)
            of_points = self._kernel * self._times + hyper.offset * self._same
        covariance = data.covariance(of_points, hyper.noise)
        self.sites = sites or propagate(data, dense_solver(mean, covariance))
        factor = cholesky(add_diagonal(covariance, self.sites.v))
        residual = self.sites.y - mean
        self._factor, self.alpha = factor, solve(factor, residual)
        spread = np.log(np.diagonal(factor)).sum() + len(data) * LOG_ROOT_2PI
        self.value = float(self.sites.correction - 0.5 * residual @ self.alpha - spread)

    def left_out(self) -> Array:
        """How far each measurement is from what all the others foretell, in standard deviations."""
        return np.asarray(self.alpha / np.sqrt(column_squares(inverse_factor(self._factor))))

    @cached_property
    def derivatives(self) -> tuple[Array, Array]:
        """The gradient, and the average information, which stands in for minus the Hessian."""
        data, hyper = self._data, self.hyper
        inverse = inverse_factor(self._factor)
        a, root = data.spread(self.alpha), data.spread(inverse.T)
        weights = a[:, None] * a
        weights -= root @ root.T
        count = len(hyper.kernel.logs)
        traces, products = np.zeros(count + len(hyper.others)), np.zeros((len(a), count + len(hyper.others)))
        traces[:count], products[:, :count] = self._slopes(weights, a, self._times)
        noise = data.exposure * hyper.noise
        traces[count:OFFSET], products[:, count:OFFSET] = np.diagonal(weights) @ noise, a[:, None] * noise
        if self._same is not None:
            by_share = self._kernel * ~self._same * (hyper.share * (1 - hyper.share))
            for index, slope in ((OFFSET, hyper.offset * self._same), (SHARE, by_share)):
                traces[index], products[:, index] = np.vdot(weights, slope), slope @ a
        whitened = root.T @ products
        return 0.5 * traces, 0.5 * whitened.T @ whitened


@dataclass(frozen=True)
class Fit:
    hyper: Hyper
    # The log evidence, less the hyperprior's penalty.
    score: float
    evidence: Evidence
    prior: Hyperprior

    @cached_property
    def marginal(self) -> float:
        """The score with the hyperparameters integrated out (Laplace), which compares across hyperpriors."""
        before, after = (cholesky(self.prior.precision + each) for each in (0, self.evidence.derivatives[1]))
        return self.score + float(np.log(np.diagonal(before) / np.diagonal(after)).sum())


def fit(
    start: Hyper,
    prior: Hyperprior,
    data: Statements,
    mean: Mean,
    steps: int = 12,
    enough: float = 0.03,
    bar: float = -np.inf,
) -> Fit:
    """Climbs until a step promises less than `enough`, or there is no hope of a score above `bar`."""
    means = data.contrast(mean(data.x))

    def at(hyper: Hyper, sites: Sites | None) -> Fit:
        evidence, away = Evidence(hyper, data, means, sites), hyper.logs - prior.centre
        return Fit(hyper, evidence.value - 0.5 * away @ prior.precision @ away, evidence, prior)

    best = at(start, None)
    if not len(data.ordinal):
        return _climb(best, at, prior, steps, enough, bar)
    for _ in range(max(steps // 4, 1)):  # sites hold only near the hyperparameters that they were found at
        climbed = _climb(best, at, prior, 3, enough, bar)
        if climbed is best:
            break
        best = at(climbed.hyper, None)
    return best


def _climb(
    best: Fit, at: Callable[[Hyper, Sites], Fit], prior: Hyperprior, steps: int, enough: float, bar: float
) -> Fit:
    for _ in range(steps):
        logs = best.hyper.logs
        gradient, information = best.evidence.derivatives
        gradient = gradient - prior.precision @ (logs - prior.centre)
        # Extra curvature where the slope is steep keeps one runaway parameter from stalling the rest.
        curvature = add_diagonal(information + prior.precision, abs(gradient) / (2 * _LONGEST_STEP))
        step = solve(cholesky(curvature), gradient)
        promised = 0.5 * step @ gradient
        if promised < enough or best.score + 3 * promised + 1 < bar:
            break
        step *= min(1.0, _LONGEST_STEP / abs(step).max())
        for length in (1.0, 0.4, 0.1):
            moved = np.clip(logs + length * step, prior.centre - _WIDEST, prior.centre + _WIDEST)
            if (tried := at(best.hyper.with_logs(moved), best.evidence.sites)).score > best.score:
                break
        else:
            break
        best = tried
    return best
