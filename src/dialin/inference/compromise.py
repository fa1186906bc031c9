"""The population's utility, where its people fall into camps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dialin.gp.linalg import Array
from dialin.gp.process import Predictive, Process
from dialin.models.model import Model
from dialin.models.pooling import Population


class Compromise(Population):
    """Comparisons do not say how much more one person minds than another, so camps count by size alone.

    A camp's regret is 0 at its best and 1 at an average setting. The utility falls with the mean squared
    regret, so it prefers what all can live with to what some love and others hate.
    """

    name = "a hierarchical Gaussian process for each camp, joined by their mean squared regret"

    @classmethod
    def of(cls, camps: Sequence[Model], sizes: Sequence[int]) -> "Compromise":
        frame, promising = camps[0].frame, np.vstack([each.promising for each in camps])
        anywhere = frame.space.snap(np.random.default_rng(0).random((256, len(frame.space.names))))
        means = np.array([each.posterior(np.vstack([anywhere, promising])).mean for each in camps])
        tops, shares = means.max(1), np.array(sizes) / sum(sizes)
        leads = np.maximum(tops - means[:, : len(anywhere)].mean(1), 1e-6)
        process = _Regrets([each.process for each in camps], tops, leads, shares * (shares @ leads))
        count = sum(each.count for each in camps)
        return cls.refining(camps[0], process=process, promising=promising, count=count)


@dataclass(frozen=True)
class _Regrets(Process):
    camps: list[Process]
    tops: Array
    leads: Array
    weights: Array

    def at(self, x: Array) -> Predictive:
        parts = [each.at(x) for each in self.camps]
        regrets = (self.tops[:, None] - [each.mean for each in parts]) / self.leads[:, None]
        # Never flat, so that a camp's doubt counts at its own best too.
        slopes = np.maximum(2 * regrets, 1) * (self.weights / self.leads)[:, None]
        return _Sum(-self.weights @ (regrets * abs(regrets)), parts, slopes)


@dataclass
class _Sum(Predictive):
    """Its spread is that of the camps' utilities, each times its slope."""

    mean: Array
    parts: list[Predictive]
    slopes: Array

    @property
    def variance(self) -> Array:
        return np.asarray((self.slopes**2 * [each.variance for each in self.parts]).sum(0))

    def covariance(self, other: Predictive) -> Array:
        assert isinstance(other, _Sum)
        each = zip(self.parts, other.parts, self.slopes, other.slopes)
        return np.asarray(sum(a.covariance(b) * np.outer(along, across) for a, b, along, across in each))
