"""`BayesianOptimization`: the modular class, with its parts built from keywords."""

from collections.abc import Callable, Iterable, Mapping
from inspect import signature
from typing import Any

from numpy.typing import ArrayLike

from dialin.gp.linalg import Array
from dialin.gpyopt import acquisitions, parts
from dialin.gpyopt.errors import InvalidConfigError, choice, ignore, why_unknown
from dialin.gpyopt.experiment_design import initial_design
from dialin.gpyopt.models import GPModel, RFModel
from dialin.gpyopt.modular import ModularBayesianOptimization
from dialin.gpyopt.space import Design_space, bounds_to_space

__all__ = ["BayesianOptimization", "ModularBayesianOptimization"]

_EVALUATORS = {
    each.name: each
    for each in (parts.Sequential, parts.RandomBatch, parts.LocalPenalization, parts.ThompsonBatch)
}
_FOR_THE_MODEL = ["kernel", "ARD", "noise_var", "max_iters", "optimize_restarts", "mean_function"]
_ACQUISITIONS: dict[str, tuple[Callable[..., acquisitions.AcquisitionBase], str]] = {
    "EI": (acquisitions.AcquisitionEI, "acquisition_jitter"),
    "MPI": (acquisitions.AcquisitionMPI, "acquisition_jitter"),
    "LCB": (acquisitions.AcquisitionLCB, "acquisition_weight"),
}


class BayesianOptimization(ModularBayesianOptimization):
    """GPyOpt's optimiser, with its arguments in its order. The methods are `ModularBayesianOptimization`'s.

    Args:
        f: Gets one row, of shape (1, d), and returns its value. With `None`, give `X` and `Y`, and call
            `suggest_next_locations`.
        domain: The variables, as for `Design_space`.
        constraints: As for `Design_space`. They always hold.
        cost_withGradients: From rows to their costs and those costs' slopes, or `"evaluation_time"`.
        model_type: `"GP"` or `"RF"`.
        X: The first points, in place of an initial design.
        Y: Their values. Without it, `f` is called on them.
        initial_design_numdata: How many first points.
        initial_design_type: `"random"`, `"latin"`, `"sobol"` or `"grid"`.
        acquisition_type: `"EI"`, `"MPI"` or `"LCB"`.
        normalize_Y: Whether `model.predict` is on the scale of standardised results.
        exact_feval: Results have no noise.
        acquisition_optimizer_type: Only `"lbfgs"`, which stands for dialin's search.
        evaluator_type: `"sequential"`, `"random"`, `"local_penalization"` or `"thompson_sampling"`.
        batch_size: Points in each step, with an evaluator that is not sequential.
        num_cores: With batches, how many calls of `f` run at once, on threads.
        maximize: Negates `f`. Then `Y`, `fx_opt`, predictions, plots and files carry the negated value, and a
            `Y` that you pass must be negated already.
        de_duplication: Never suggest a point twice.
        model_update_interval, verbosity, verbosity_model: They have no effect.
        **keywords: `acquisition_jitter`, `acquisition_weight`, `model`, `acquisition`, and `GPModel`'s. A
            warning names any that has no effect.

    Raises:
        InvalidConfigError: An argument cannot be used, or names a part of GPyOpt that is not offered.

    Example:
        >>> import numpy as np, dialin.gpyopt as GPyOpt
        >>> np.random.seed(0)  # repeats the run
        >>> domain = [{"name": "x", "type": "continuous", "domain": (0, 1)}]
        >>> bo = GPyOpt.methods.BayesianOptimization(lambda x: (x - 0.3) ** 2, domain, exact_feval=True)
        >>> bo.run_optimization(max_iter=8)
        >>> print(bo.x_opt.round(1))
        [0.3]
    """

    def __init__(
        self,
        f: Callable[[Array], Any] | None,
        domain: Iterable[Mapping[str, Any]] | None = None,
        constraints: Iterable[Mapping[str, Any]] | None = None,
        cost_withGradients: parts.Cost | str | None = None,
        model_type: str = "GP",
        X: ArrayLike | None = None,
        Y: ArrayLike | None = None,
        initial_design_numdata: int = 5,
        initial_design_type: str = "random",
        acquisition_type: str = "EI",
        normalize_Y: bool = True,
        exact_feval: bool = False,
        acquisition_optimizer_type: str = "lbfgs",
        model_update_interval: int = 1,
        evaluator_type: str | None = "sequential",
        batch_size: int = 1,
        num_cores: int = 1,
        verbosity: bool = False,
        verbosity_model: bool = False,
        maximize: bool = False,
        de_duplication: bool = False,
        **keywords: Any,
    ) -> None:
        _check_data(f, X, Y, maximize)
        self.kwargs = dict(keywords)
        if domain is None and "bounds" in keywords:
            domain = bounds_to_space(keywords.pop("bounds"))
        if (old_spelling := keywords.pop("constrains", None)) is not None:
            constraints = [*(constraints or ()), *old_spelling]
        if domain is None:
            raise InvalidConfigError("domain must be a list, such as [{'name': 'x', 'domain': (0, 1)}].")
        space = Design_space(domain, constraints)
        self.domain, self.constraints = domain, constraints
        self.maximize, self.verbosity, self.model_type = maximize, verbosity, model_type
        self.acquisition_type, self.evaluator_type = acquisition_type, evaluator_type
        self.exact_feval, self.batch_size, self.num_cores = exact_feval, batch_size, num_cores
        self.f = parts.Negated(f) if maximize and callable(f) else f
        name = keywords.pop("objective_name", "no_name")
        at_once = 1 if batch_size == 1 else num_cores  # without batches, GPyOpt never runs two calls together
        objective = None if self.f is None else parts.SingleObjective(self.f, at_once, name)

        if (model := keywords.pop("model", None)) is None:
            if choice("model_type", model_type, ["GP", "RF"]) == "GP":
                model = GPModel(**{name: keywords.pop(name) for name in _FOR_THE_MODEL if name in keywords})
            else:
                model = RFModel()
            model.exact_feval = bool(exact_feval)
        cost = parts.CostModel(cost_withGradients)
        self.acquisition_optimizer = acquisitions.AcquisitionOptimizer(space, acquisition_optimizer_type)
        if (acquisition := keywords.pop("acquisition", None)) is None:
            kind, setting = _ACQUISITIONS[choice("acquisition_type", acquisition_type, _ACQUISITIONS)]
            given = [keywords.pop(setting)] if setting in keywords else []
            acquisition = kind(model, space, self.acquisition_optimizer, cost.cost_withGradients, *given)
        evaluator = _EVALUATORS[choice("evaluator_type", evaluator_type or "sequential", _EVALUATORS)]
        batches = (parts.Sequential if batch_size == 1 else evaluator)(acquisition, batch_size)

        own = {"acquisition_jitter": "EI and MPI", "acquisition_weight": "LCB"}
        known = [*signature(BayesianOptimization).parameters, *_FOR_THE_MODEL, *own]
        for keyword in keywords:
            for_others = f"It is for {own.get(keyword, 'another set-up')}." if keyword in known else None
            ignore(keyword, for_others or why_unknown(keyword, known))
        if verbosity_model:
            ignore("verbosity_model", "print(bo.model.model) shows the fit.")

        if X is None:
            X = initial_design(initial_design_type, space, initial_design_numdata)
        super().__init__(
            model,
            space,
            objective,
            acquisition,
            batches,
            X,
            Y,
            cost,
            normalize_Y,
            model_update_interval,
            de_duplication,
        )
        self._settle_data()


def _check_data(f: object, X: object, Y: object, maximize: bool) -> None:
    if f is None and maximize:
        raise InvalidConfigError(
            "maximize=True only negates f, and f is None. Pass Y=-Y, and leave maximize out."
        )
    if f is None and (X is None or Y is None):
        raise InvalidConfigError("With f=None, both X and Y are needed.")
    if X is None and Y is not None:
        raise InvalidConfigError("Y needs X: the points that it was measured at.")
