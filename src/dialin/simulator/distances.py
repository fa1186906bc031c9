"""A Gaussian process of a simulator's distance, and the chance that a simulation comes within a threshold.

| symbol | meaning |
|---|---|
| d | a distance as the user gave it |
| y | a power of d, chosen so that its noise is about Gaussian |
| f | the process. Where it is bent, y = √f: a distance is a cone around its best fit, and its square a bowl |

The bend is handled by Gauss-Newton steps: near a fitted value, y is linear in f, and so a measurement of it.
"""

from dataclasses import dataclass, replace

import numpy as np

from dialin.gp import fitting
from dialin.gp.kernels import Matern, Polynomial
from dialin.gp.linalg import Array
from dialin.gp.process import Posterior, Predictive, Prior, flat
from dialin.gp.statements import Statements

# The power, and whether to bend: for a norm, for a sum of squares, and for distances that span decades.
_FORMS = [(1.0, True), (0.5, True), (0.2, False)]
_LEAST_NOISE, _FARTHEST = 1e-8, 1e6


@dataclass(frozen=True)
class Scale:
    """From d to y to f, and back. Under `knee` the bend goes on as a straight line, so every f has a y."""

    zero: float
    unit: float
    power: float
    knee: float

    @classmethod
    def of(cls, distances: Array, power: float, bent: bool) -> "Scale":
        least, middle = distances.min(), np.median(distances)
        zero = 0.0 if least >= 0 else least - 0.1 * (middle - least)
        scale = cls(zero, float(np.quantile(distances, 0.9) - zero or np.ptp(distances) or 1), power, 0)
        y = scale.y(distances)
        return replace(scale, knee=float(max(np.quantile(y, 0.15), 0.01) if bent else y.max() + 1))

    def y(self, distances: Array) -> Array:
        shares = (distances - self.zero) / self.unit
        return np.asarray(np.sign(shares) * np.minimum(abs(shares) ** self.power, _FARTHEST))

    def distance(self, y: Array) -> Array:
        return np.asarray(self.zero + self.unit * np.maximum(y, 0) ** (1 / self.power))

    def log_slope(self, distances: Array) -> float:
        """Of y in d, summed. A distance of 0 would make it infinite, so the lowest count as a little more."""
        y = np.maximum(y := self.y(distances), max(np.quantile(y, 0.05), 1e-6**self.power))
        return float(np.sum(np.log(self.power / self.unit) + (1 - 1 / self.power) * np.log(y)))

    def steepness(self, y: Array) -> Array:
        """Of f in y."""
        return np.asarray(2 * np.maximum(y, self.knee) / (1 + self.knee))

    def f(self, y: Array) -> Array:
        return np.asarray((y**2 - np.minimum(y - self.knee, 0) ** 2 + self.knee**2) / (1 + self.knee))

    def unbent(self, f: Array) -> Array:
        squares = f * (1 + self.knee) - self.knee**2
        root = np.sqrt(np.maximum(squares, self.knee**2))
        return np.asarray((squares / root + root) / 2)

    def linearised(self, x: Array, y: Array, fitted: Array) -> Statements:
        """Part of the noise is even, and part grows away from the best fit, where detail matters less."""
        slope = self.steepness(fitted)
        data = Statements.measured(
            x, self.f(fitted) + slope * (y - fitted), _LEAST_NOISE * slope**2, channels=2
        )
        data.exposure[:] = slope[:, None] ** 2
        data.exposure[:, 1] *= np.maximum(fitted - np.quantile(fitted, 0.1), 0) ** 2
        return data


@dataclass(frozen=True)
class Tuning:
    scale: Scale
    hyper: fitting.Hyper

    def given(self, x: Array, y: Array) -> tuple[Posterior, Array]:
        """Also the fitted y at each point."""
        fitted = y
        for _ in range(3):
            posterior = Prior(self.hyper.kernel).given(self.scale.linearised(x, y, fitted), self.hyper.noise)
            fitted = self.scale.unbent(posterior.at(x).mean)
        return posterior, fitted


def _start(groups: Array, noise: float) -> tuple[fitting.Hyper, fitting.Hyperprior]:
    count = int(groups.max()) + 1
    kernel = Matern(np.full(count, 0.5 * np.sqrt(count)), 0.1, groups) + Polynomial({0: 1, 1: 3, 2: 10})
    hyper = fitting.Hyper(kernel, np.log([noise, 0.01, 1, 1]))
    doubts = np.r_[3, np.full(count, 0.8), 2, 2, 2, 3, 2, 1, 1]
    return hyper, fitting.Hyperprior(hyper.logs, np.diag(doubts**-2.0))


def tune(x: Array, groups: Array, distances: Array) -> Tuning:
    """The form and hyperparameters of highest evidence."""
    options = []
    for power, bent in _FORMS:
        scale = Scale.of(distances, power, bent)
        fitted = y = scale.y(distances)
        hyper, prior = _start(groups, noise=0.003)
        for _ in range(2):
            _, fitted = Tuning(scale, hyper).given(x, y)
            fit = fitting.fit(hyper, prior, scale.linearised(x, y, fitted), flat, steps=8, enough=0.1)
            hyper = fit.hyper
        score = fit.score + np.log(scale.steepness(fitted)).sum() + scale.log_slope(distances)
        options.append((score, Tuning(scale, hyper)))
    return max(options, key=lambda option: option[0])[1]


def failure_model(x: Array, groups: Array, failed: Array) -> Posterior:
    """Its mean is the chance of failing, whether that is so in one region or now and then anywhere."""
    hyper, prior = _start(groups, noise=0.03)
    data = Statements.measured(x, failed.astype(float), 0.01, channels=2)
    hyper = fitting.fit(hyper, prior, data, flat, steps=4).hyper
    return Prior(hyper.kernel).given(data, hyper.noise)


class Distances:
    """What the results so far say about the distance at any features x."""

    def __init__(self, tuning: Tuning, x: Array, distances: Array) -> None:
        self.scale, self._noise = tuning.scale, tuning.hyper.noise
        self._process, self.fitted = tuning.given(x, self.scale.y(distances))
        self.lowest = max(float(self.fitted.min()), 0.0)
        self.noise = float(np.sqrt(self._noise[0] + _LEAST_NOISE))

    def expect(self, x: Array) -> None:
        """As if simulations that are still running had given what the model foretells."""
        y = self.scale.unbent(self._process.at(x).mean)
        self._process = self._process.given(self.scale.linearised(x, y, y), self._noise)

    def f(self, x: Array) -> Predictive:
        return self._process.at(x)

    def noise_of(self, f: Array) -> Array:
        """The variance of one run as a measurement of f, near the best fit."""
        return np.asarray((self.noise * self.scale.steepness(self.scale.unbent(f))) ** 2)

    def at(self, x: Array, sds: list[float]) -> Array:
        """A row for each of `sds`: the typical y, if the process is that many standard deviations off."""
        belief = self._process.at(x)
        return self.scale.unbent(belief.mean + np.array(sds)[:, None] * belief.sd)
