"""GPyOpt's acquisitions. `_compute_acq` is higher where better, and `acquisition_function` lower."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from dialin import acquisition
from dialin.acquisition.rules import Rule
from dialin.acquisition.search import search
from dialin.errors import finite
from dialin.gp.linalg import Array
from dialin.gpyopt.errors import InvalidConfigError, choice, ignore
from dialin.gpyopt.experiment_design import fresh_seed
from dialin.gpyopt.models import BOModel, slopes
from dialin.gpyopt.parts import Cost, constant_cost_withGradients
from dialin.gpyopt.space import Design_space


class AcquisitionOptimizer:
    def __init__(self, space: Design_space, optimizer: str = "lbfgs", **keywords: Any) -> None:
        self.space, self.optimizer_name = space, choice("The acquisition's optimizer", optimizer, ["lbfgs"])
        for keyword in keywords.keys() - {"model"}:
            ignore(keyword, "dialin's search has no such setting.")

    def optimize(self, f: Callable[[Array], Array], **_: Any) -> tuple[Array, Array]:
        """The feasible point where f is lowest, in the model's columns, and f there."""
        space, region = self.space, self.space.region

        def inputs(rows: Array) -> Array:
            return space.unzip_inputs(space.from_columns(region.values(rows, space.names)))

        rng, seeds = np.random.default_rng(fresh_seed()), np.empty((0, space.dimensionality))
        rows, scores = search(lambda rows: -np.ravel(f(inputs(rows))), region, seeds, rng, breadth=2000)
        return inputs(rows[:1]), -scores[:1, None]


class AcquisitionBase:
    """A subclass gives `_compute_acq(x)`. The search needs no gradients."""

    analytical_gradient_prediction = False

    def __init__(
        self,
        model: BOModel,
        space: Design_space,
        optimizer: AcquisitionOptimizer | None = None,
        cost_withGradients: Cost | None = None,
    ) -> None:
        self.model, self.space, self.optimizer = model, space, optimizer
        self.cost_withGradients = cost_withGradients or constant_cost_withGradients

    def _compute_acq(self, x: Array) -> Array:
        raise InvalidConfigError(f"{type(self).__name__} needs a method _compute_acq(self, x).")

    def _compute_acq_withGradients(self, x: Array) -> tuple[Array, Array]:
        return self._compute_acq(x), slopes(self._compute_acq, x)

    def acquisition_function(self, x: ArrayLike) -> Array:
        x = self.space.rows(x, "x", self.space.model_dimensionality)
        worth = np.reshape(self._compute_acq(x), (len(x), 1)) / np.reshape(
            self.cost_withGradients(x)[0], (-1, 1)
        )
        return np.asarray(-worth * self.space.indicator_constraints(self.space.zip_inputs(x)))

    def acquisition_function_withGradients(self, x: ArrayLike) -> tuple[Array, Array]:
        return self.acquisition_function(x), slopes(self.acquisition_function, np.atleast_2d(x))

    def optimize(self, duplicate_manager: Any = None) -> tuple[Array, Array]:
        return (self.optimizer or AcquisitionOptimizer(self.space)).optimize(self.acquisition_function)


class _Improvement(AcquisitionBase):
    _default_jitter = 0.01

    def __init__(
        self,
        model: BOModel,
        space: Design_space,
        optimizer: AcquisitionOptimizer | None = None,
        cost_withGradients: Cost | None = None,
        jitter: float | None = None,
    ) -> None:
        super().__init__(model, space, optimizer, cost_withGradients)
        self.jitter = self._default_jitter if jitter is None else jitter

    def _score(self, score: Callable[..., Array], x: Array) -> Array:
        mean, sd = self.model.predict(x)
        return score(-mean, np.reshape(sd, np.shape(mean)), -self.model.get_fmin(), self.jitter)


class AcquisitionEI(_Improvement):
    """Expected improvement, counted from `jitter` (by default 0) under the lowest value so far."""

    _default_jitter = 0.0  # a model that knows how sure it is would not refine the best past a margin

    def _compute_acq(self, x: Array) -> Array:
        return self._score(acquisition.expected_improvement, x)


class AcquisitionMPI(_Improvement):
    """The probability of coming `jitter` (by default 0.01) under the lowest value so far."""

    def _compute_acq(self, x: Array) -> Array:
        return self._score(acquisition.probability_of_improvement, x)


class AcquisitionLCB(AcquisitionBase):
    """The mean less `exploration_weight` standard deviations."""

    def __init__(
        self,
        model: BOModel,
        space: Design_space,
        optimizer: AcquisitionOptimizer | None = None,
        cost_withGradients: Cost | None = None,
        exploration_weight: float = 2,
    ) -> None:
        super().__init__(model, space, optimizer)
        if cost_withGradients not in (None, constant_cost_withGradients):
            ignore("cost_withGradients", "A bound cannot be divided by a cost; EI and MPI can.")
        self.exploration_weight = exploration_weight

    def _compute_acq(self, x: Array) -> Array:
        mean, sd = self.model.predict(x)
        return acquisition.upper_confidence_bound(
            -mean, np.reshape(sd, np.shape(mean)), self.exploration_weight
        )


def rule_of(written: AcquisitionBase, spread: float) -> Rule | None:
    """The engine's rule, for one of the three as it comes. `spread` is the sd of the model's Y."""
    if type(written) is AcquisitionLCB:
        return acquisition.UCB(finite("acquisition_weight", written.exploration_weight))
    if type(written) is not AcquisitionEI and type(written) is not AcquisitionMPI:
        return None
    margin = finite("acquisition_jitter", written.jitter)
    if abs(spread - 1) > 1e-9:  # rounded, since each new rule needs a new study
        margin = float(f"{margin / spread:.1g}")
    return acquisition.EI(margin) if type(written) is AcquisitionEI else acquisition.PI(margin)


def get_quantiles(acquisition_par: float, fmin: float, m: Array, s: Array) -> tuple[Array, Array, Array]:
    """The normal density and distribution function at the standardised improvement, and that itself."""
    u = (fmin - m - acquisition_par) / np.maximum(s, 1e-10)
    return np.exp(-0.5 * u**2) / np.sqrt(2 * np.pi), ndtr(u), u
