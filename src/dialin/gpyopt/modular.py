"""GPyOpt's run and its attributes. Every proposal comes from `Study.ask`, through the bridge."""

import math
import time
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dialin.acquisition.rules import Random, Thompson
from dialin.errors import finite, shown, whole
from dialin.gp.linalg import Array
from dialin.gpyopt import files
from dialin.gpyopt.acquisitions import AcquisitionBase, rule_of
from dialin.gpyopt.bridge import Bridge, Setup
from dialin.gpyopt.errors import FullyExploredOptimizationDomainError, InvalidConfigError, ignore, why_unknown
from dialin.gpyopt.experiment_design import fresh_seed
from dialin.gpyopt.files import File
from dialin.gpyopt.models import BOModel, GPModel
from dialin.gpyopt.parts import (
    Cost,
    CostModel,
    EvaluatorBase,
    RandomBatch,
    SingleObjective,
    ThompsonBatch,
    constant_cost_withGradients,
)
from dialin.gpyopt.space import Design_space

Context = Mapping[str, Any] | None


class ModularBayesianOptimization:
    """GPyOpt's optimiser, built from parts.

    Args:
        model: A `GPModel`, an `RFModel`, or your own subclass of `BOModel`.
        space: A `Design_space`.
        objective: A `SingleObjective`, or `None` where points are evaluated elsewhere.
        acquisition: Taken from `evaluator`, which holds it.
        evaluator: `Sequential`, `RandomBatch`, `LocalPenalization` or `ThompsonBatch`.
        X_init, Y_init, cost: As `X`, `Y` and `cost_withGradients` are for `BayesianOptimization`.
        normalize_Y, model_update_interval, de_duplication: As for `BayesianOptimization`.

    Attributes:
        X: Every point so far, one in each row.
        Y: Their values, as a column.

    Example:
        >>> import dialin.gpyopt as GPyOpt
        >>> space, model = GPyOpt.Design_space([{"name": "x", "domain": (0, 1)}]), GPyOpt.models.GPModel()
        >>> rule = GPyOpt.acquisitions.AcquisitionLCB(model, space)
        >>> parts = model, space, None, rule, GPyOpt.core.evaluators.Sequential(rule)
        >>> bo = GPyOpt.methods.ModularBayesianOptimization(*parts, [[0.1], [0.9]], [[3], [5]])
        >>> bo.suggest_next_locations().shape
        (1, 1)
    """

    def __init__(
        self,
        model: BOModel,
        space: Design_space,
        objective: SingleObjective | None,
        acquisition: AcquisitionBase,
        evaluator: EvaluatorBase,
        X_init: ArrayLike,
        Y_init: ArrayLike | None = None,
        cost: Cost | CostModel | str | None = None,
        normalize_Y: bool = True,
        model_update_interval: int = 1,
        de_duplication: bool = False,
    ) -> None:
        if model_update_interval != 1:
            ignore("model_update_interval", "The model takes in each result, and spaces out its own refits.")
        self.model, self.space, self.objective, self.evaluator = model, space, objective, evaluator
        self.cost = cost if isinstance(cost, CostModel) else CostModel(cost)
        self.normalize_Y, self.de_duplication = normalize_Y, de_duplication
        self.X = space.rows(X_init)
        self.Y: Any = None if Y_init is None else self._results(Y_init)
        self.initial_design_numdata = len(self.X)
        self.num_acquisitions, self.cum_time, self.max_iter, self.eps = 0, 0.0, 0.0, 1e-8
        self.context: Context = None
        self._bridge = Bridge(space, fresh_seed())
        self._seconds: dict[int, float] = {}
        # How many results there were at each pass of the latest run.
        self._passes: list[int] = []

    @property
    def acquisition(self) -> AcquisitionBase:
        """The acquisition. Replacing it changes the proposals."""
        return self.evaluator.acquisition

    @acquisition.setter
    def acquisition(self, acquisition: AcquisitionBase) -> None:
        self.evaluator.acquisition = acquisition

    def _results(self, Y: ArrayLike) -> Array:
        try:
            return np.array(Y, float).reshape(len(self.X), 1)
        except (TypeError, ValueError):
            got = f"shape {Y.shape}" if isinstance(Y, np.ndarray) else shown(Y)
            raise InvalidConfigError(
                f"Y needs a number for each of X's {len(self.X)} rows; got {got}."
            ) from None

    def _evaluate(self, rows: Array, first: int) -> Array:
        if self.objective is None:
            raise InvalidConfigError(
                "There is no f to evaluate. Give X and Y, and call suggest_next_locations."
            )
        values, seconds = self.objective.evaluate(rows)
        self._seconds.update(enumerate(seconds, first))
        return values

    def _settle_data(self) -> None:
        self.X = self.space.rows(self.X)
        self.Y = self._results(self._evaluate(self.X, 0) if self.Y is None else self.Y)

    def _costs(self) -> Array:
        if self.cost.cost_type == "evaluation_time":
            return np.array([self._seconds.get(index, np.nan) for index in range(len(self.X))])
        for cost in (self.acquisition.cost_withGradients, self.cost.cost_withGradients):
            if cost is not constant_cost_withGradients and len(self.X):
                costs = np.ravel(cost(self.space.unzip_inputs(self.X))[0]) + np.zeros(len(self.X))
                if not (costs >= 0).all():
                    raise InvalidConfigError(
                        f"cost_withGradients must give costs of 0 or more; got {costs.min()}."
                    )
                return np.asarray(costs)
        return np.full(len(self.X), np.nan)

    def _model_data(self, count: int | None = None) -> tuple[Array, Array, float, float]:
        """The first rows as the model sees them, and the centre and spread that were taken from Y."""
        usable = abs(self.Y[:count, 0]) < 1e150
        X, Y = self.space.unzip_inputs(self.X[:count][usable]), self.Y[:count][usable]
        centre, spread = (Y.mean(), Y.std() or 1.0) if self.normalize_Y and len(Y) else (0.0, 1.0)
        return X, (Y - centre) / spread, centre, spread

    def _update_model(self, normalization_type: str = "stats") -> None:
        self._settle_data()
        model, own = self.model, self.acquisition
        X, Y, centre, spread = self._model_data()
        if len(Y):
            for each in {model, getattr(own, "model", model)}:
                each.updateModel(X, Y, None, None)
        rule = None
        if isinstance(model, GPModel) and model.follows_engine and len(Y):
            assert model.model is not None
            model.model.engine = self._bridge, centre, spread
            if getattr(own, "model", None) is model:
                rule = rule_of(own, float(Y.std()) or 1.0)
            if rule and isinstance(self.evaluator, ThompsonBatch):
                rule = Thompson()
        setup = Setup(rule or own, getattr(model, "exact_feval", False), getattr(model, "surrogate", None))
        self._bridge.follow(setup, self.X, self.Y, self._costs())

    def _suggest(self, context: Context, avoid: Array) -> Array:
        size, at_random = self.evaluator.batch_size, isinstance(self.evaluator, RandomBatch)
        rows = self._bridge.suggest(1 if at_random else size, context, avoid, self.de_duplication)
        if at_random and size > 1:
            chance = Bridge(self.space, fresh_seed())
            chance.follow(Setup(Random(), False, None), self.X[:0], self.Y[:0], self.Y[:0])
            taken = np.vstack([rows, avoid, self.X[: None if self.de_duplication else 0]])
            try:
                return np.vstack([rows, chance.suggest(size - 1, context, taken, False)])
            except FullyExploredOptimizationDomainError:
                return rows
        return rows

    def suggest_next_locations(
        self, context: Context = None, pending_X: ArrayLike | None = None, ignored_X: ArrayLike | None = None
    ) -> Array:
        """The next batch, as rows. It is neither evaluated nor stored.

        Args:
            context: Values to hold fixed, by variable.
            pending_X: Points that are being evaluated. They are avoided, with their surroundings.
            ignored_X: Other points to avoid.

        Raises:
            FullyExploredOptimizationDomainError: With `de_duplication`, no new point is left.
        """
        given = {"pending_X": pending_X, "ignored_X": ignored_X}
        avoid = np.vstack([self.space.rows([] if x is None else x, name) for name, x in given.items()])
        self._update_model()
        try:
            return self._suggest(context, avoid)
        except FullyExploredOptimizationDomainError:
            if self.de_duplication:
                raise
        return self._bridge.suggest_again(self.evaluator.batch_size, context, avoid)

    def run_optimization(
        self,
        max_iter: float | None = 0,
        max_time: float | None = math.inf,
        eps: float | None = 1e-8,
        context: Context = None,
        verbosity: bool = False,
        save_models_parameters: bool = True,
        report_file: File | None = None,
        evaluations_file: File | None = None,
        models_file: File | None = None,
        **keywords: Any,
    ) -> None:
        """Evaluate more points, a batch at each step. If none is left, it ends early with a warning.

        Args:
            max_iter: The most steps.
            max_time: Seconds after which no step starts.
            eps: It ends once the last two points differ, but by no more than this.
            context: Values to hold fixed, by variable.
            verbosity: Print a line at each step.
            save_models_parameters: It has no effect: they are worked out when they are read.
            report_file, evaluations_file, models_file: Where to call each `save_` method at the end.

        Raises:
            InvalidConfigError: There is no `f`.
        """
        for keyword in keywords:
            ignore(keyword, why_unknown(keyword, ["max_iter", "max_time", "verbosity"]))
        if self.objective is None:
            raise InvalidConfigError("run_optimization needs f. With f=None, call suggest_next_locations.")
        steps = math.inf if max_iter in (None, math.inf) else whole("max_iter", max_iter, 0)
        seconds = math.inf if max_time in (None, math.inf) else finite("max_time", max_time)
        self.max_iter = 0 if max_iter is None and max_time is None else steps
        self.eps, self.context = -1.0 if eps is None else finite("eps", eps), context
        began = time.perf_counter()
        self._update_model()
        self.num_acquisitions, self.cum_time, self._passes = 0, 0.0, [len(self.X)]
        while self.num_acquisitions < self.max_iter and self.cum_time < seconds:
            try:
                self.suggested_sample = self._suggest(context, self.X[:0])
            except FullyExploredOptimizationDomainError:
                warnings.warn(
                    f"Stopped at {len(self.X)} evaluations: no allowed point is left.", stacklevel=2
                )
                break
            self._take(self.suggested_sample)
            self._update_model()
            self._passes.append(len(self.X))
            self.num_acquisitions, self.cum_time = self.num_acquisitions + 1, time.perf_counter() - began
            if verbosity:
                print(f"num acquisition: {self.num_acquisitions}, time elapsed: {self.cum_time:.2f}s")
            # The very same point again is a measurement of the noise, and no sign of convergence.
            if len(self.X) > 1 and 0 < np.linalg.norm(self.X[-1] - self.X[-2]) <= self.eps:
                break
        saving = self.save_evaluations, self.save_report, self.save_models
        for path, save in zip((evaluations_file, report_file, models_file), saving):
            if path is not None:
                save(path)

    def _take(self, batch: Array) -> None:
        """Each result is kept as it comes, in case f raises."""
        for rows in [batch] if getattr(self.objective, "n_procs", 1) > 1 else batch[:, None]:
            values = self._evaluate(rows, len(self.X))
            self.X, self.Y = np.vstack([self.X, rows]), np.vstack([self.Y, values])
        self.Y_new = self.Y[-len(batch) :]

    def _counted(self) -> Array:
        """Y, with infinity where f failed or earlier data break a constraint."""
        self._settle_data()
        counts = np.isfinite(self.Y) & (self.space.indicator_constraints(self.X) > 0)
        return np.where(counts, self.Y, np.inf)[:, 0]

    @property
    def Y_best(self) -> Array:
        """The lowest value so far, after each evaluation."""
        return np.minimum.accumulate(self._counted())

    @property
    def fx_opt(self) -> np.float64:
        """The lowest value that is finite and feasible."""
        return np.float64(self._counted().min(initial=np.inf))

    @property
    def x_opt(self) -> Array:
        """The point of `fx_opt`."""
        if self.fx_opt == np.inf:
            raise InvalidConfigError("There is no x_opt yet: no evaluation is both finite and feasible.")
        return np.array(self.X[self._counted().argmin()])

    @property
    def model_parameters_iterations(self) -> Array:
        """A row for each pass of the latest run, fitted now."""
        if not isinstance(self.model, GPModel) or self.model.model is None:
            raise InvalidConfigError("There is no fitted GPModel to save. Call run_optimization first.")
        return files.parameters(self.model, [self._model_data(n)[:2] for n in self._passes or [len(self.X)]])

    def get_evaluations(self) -> tuple[Array, Array]:
        """Copies of `X` and `Y`."""
        self._settle_data()
        return self.X.copy(), self.Y.copy()

    def save_evaluations(self, evaluations_file: File) -> None:
        """Write every point and its value, separated by tabs."""
        X, Y = self.get_evaluations()
        files.write_table(
            evaluations_file, ["Y", *(f"var_{i + 1}" for i in range(X.shape[1]))], np.hstack([Y, X])
        )

    def save_models(self, models_file: File) -> None:
        """Write the model's hyperparameters at each step of the latest run, separated by tabs."""
        rows = self.model_parameters_iterations
        assert isinstance(self.model, GPModel)
        files.write_table(models_file, self.model.get_model_parameters_names(), rows)

    def save_report(self, report_file: File) -> None:
        """Write the set-up and the best point, as text."""
        files.write_report(report_file, self)

    def plot_acquisition(
        self, filename: File | None = None, label_x: str | None = None, label_y: str | None = None
    ) -> None:
        """Draw the model, the acquisition and the next point, for 1 or 2 variables. A `filename` saves it."""
        from dialin.gpyopt import plotting

        if self.space.dimensionality > 2:
            warnings.warn("plot_acquisition draws only domains of 1 or 2 variables.", stacklevel=2)
            return
        following = self.suggest_next_locations(self.context)
        plotting.acquisition(self, following, filename, label_x, label_y)

    def plot_convergence(self, filename: File | None = None) -> None:
        """Draw the distance between points, and the best value so far. A `filename` saves it."""
        from dialin.gpyopt import plotting

        plotting.convergence(self.X, self.Y_best, filename)
