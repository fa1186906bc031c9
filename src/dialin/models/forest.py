"""A scikit-learn ensemble in place of the GP: its members stand for draws of the function."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from dialin.errors import Invalid, shown
from dialin.gp.linalg import Array, squared_distances
from dialin.gp.process import Predictive, Process
from dialin.models.answers import Answers
from dialin.models.model import Model

# Members agree too well far from any result, so the sd grows by this much over a whole range's distance.
_UNEXPLORED = 3.0
# Some members, such as those that hold out results, cannot be fitted to fewer than this.
_ENOUGH_FOR_ANY = 25


def check_surrogate(surrogate: Any) -> str:
    """Its name."""
    names = {each.__name__ for each in type(surrogate).__mro__}
    if not names & {"ForestRegressor", "BaggingRegressor"}:
        raise Invalid(
            "surrogate must be a scikit-learn ensemble of independent regressors, such as "
            f"RandomForestRegressor() or BaggingRegressor(MLPRegressor()); got {shown(surrogate)}."
        )
    return type(surrogate).__name__


class Ensemble(Process):
    def __init__(self, surrogate: Any, x: Array, y: Array, seed: int) -> None:
        from sklearn.base import clone
        from sklearn.exceptions import ConvergenceWarning

        fitted = clone(surrogate)
        if fitted.random_state is None:  # under one seed, each bootstrap would leave out the same results
            fitted.set_params(random_state=(seed + len(y)) % 2**32)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted.fit(x, y)
        columns = getattr(fitted, "estimators_features_", [slice(None)] * len(fitted.estimators_))
        self._members, self._x = list(zip(fitted.estimators_, columns)), x
        self.at(x[:1])  # some members refuse too few results only now

    def at(self, x: Array) -> Predictive:
        draws = np.empty((len(x), len(self._members)))
        for index, (member, columns) in enumerate(self._members if len(x) else ()):
            draws[:, index] = _predicted(member, x[:, columns])
        distance = np.sqrt(squared_distances(x, self._x).min(1) / x.shape[1])
        return _EnsemblePredictive(x, draws, _UNEXPLORED * distance)


def _predicted(member: Any, x: Array) -> Any:
    if hasattr(member, "tree_"):  # a tree's checks take longer than its prediction
        return member.predict(np.ascontiguousarray(x, np.float32), check_input=False)
    return member.predict(x)


class _EnsemblePredictive(Predictive):
    def __init__(self, x: Array, draws: Array, unexplored: Array) -> None:
        self.mean, self._x, self._unexplored = draws.mean(1), x, unexplored
        self._spread = (draws - self.mean[:, None]) / np.sqrt(draws.shape[1])

    @property
    def variance(self) -> Array:
        return np.asarray((self._spread**2).sum(1) + self._unexplored**2)

    def covariance(self, other: Predictive) -> Array:
        assert isinstance(other, _EnsemblePredictive)
        near = np.exp(-50 * squared_distances(self._x, other._x))
        return np.asarray(
            self._spread @ other._spread.T + near * np.outer(self._unexplored, other._unexplored)
        )


@dataclass(frozen=True)
class Forest(Model):
    name = "a scikit-learn ensemble"

    def describe(self) -> str:
        return f"a scikit-learn {self.frame.spec.surrogate}, whose members stood for draws of the function"


def fit_forest(surrogate: Any, answers: Answers, usual: Model) -> Model:
    """Members cannot tell noise from detail, so the usual model still judges the noise."""
    numbers = answers.numbers
    assert numbers is not None
    tame = numbers.without(usual.outliers)
    scale, levelled = tame.scale(answers.sign), tame.values - (tame.baselines() - tame.values.mean())
    try:
        process = Ensemble(surrogate, tame.x, scale.forward(levelled), answers.frame.spec.seed)
    except ValueError as error:
        if len(tame) < _ENOUGH_FOR_ANY and not isinstance(error, TypeError):  # a bad setting is both kinds
            return usual
        raise Invalid(f"surrogate cannot be fitted: {error}") from error
    return Forest.refining(usual, process=process, scale=scale)
