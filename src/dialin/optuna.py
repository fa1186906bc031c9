"""An Optuna sampler. It copies Optuna's trials into a `Study` in memory, and asks that."""

import json
import secrets
import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from dialin.acquisition.rules import Rule, rule_from
from dialin.errors import Exhausted, Invalid, whole
from dialin.feedback import Number
from dialin.records import Trial
from dialin.space import Category, Integer, Params, Real
from dialin.space.parameters import MAX_VALUES, Parameter
from dialin.study import Study

try:
    import optuna
except ModuleNotFoundError as error:
    raise ImportError('This needs Optuna. In your clone of dialin, run: pip install ".[optuna]"') from error

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

Distributions = Mapping[str, BaseDistribution]

# A trial's proposal is stored with it, so that other processes know of values that it has yet to draw.
_PROPOSAL = "dialin:proposal"
# The longest attribute that Optuna's database takes.
_ATTRIBUTE_LENGTH = 2000
_KEPT_MIRRORS = 32


class Sampler(optuna.samplers.BaseSampler):
    """Lets any Optuna study use dialin's search. Optuna keeps the trials, so it can join at any point.

    Args:
        seed: With one worker, the same seed and values give the same trials.
        acquisition: As for `Study`: a name, or an object from `dialin.acquisition`.
        deterministic_objective: Results are exact, so no setting is tried twice while others are left.
        constraints_func: From a trial to numbers that are at most 0 where it is feasible.

    Raises:
        Invalid: The seed or the acquisition cannot be used.

    Example:
        >>> import optuna
        >>> study = optuna.create_study(sampler=dialin.optuna.Sampler(seed=0))
        >>> study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 2) ** 2, n_trials=10)
        >>> round(study.best_params["x"])
        2
    """

    def __init__(
        self,
        seed: int | None = None,
        *,
        acquisition: str | Rule = "auto",
        deterministic_objective: bool = False,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
    ) -> None:
        self._seed = secrets.randbits(32) if seed is None else whole("seed", seed, 0, 2**64)
        self._rule, self._feedback = rule_from(acquisition), Number(0 if deterministic_objective else None)
        self._constraints_func = constraints_func
        self._lock = threading.Lock()
        self._mirrors: dict[object, _Mirror] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_mirrors": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return _shared(_trials(study))

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._propose(study, trial, search_space) if search_space else {}

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        """A parameter that only some trials have is modelled from those, with all that they share."""
        own = {param_name: param_distribution}
        having = [t for t in _trials(study) if t.state == TrialState.COMPLETE and _within(t.params, own)]
        if _modelled(param_distribution) and (having or trial.number == 0):
            space = _shared(having)
            space |= {n: d for n, d in trial.distributions.items() if n in space and _modelled(d)} | own
            return self._propose(study, trial, space)[param_name]
        return self._at_random(study, trial, param_name, param_distribution)

    def _at_random(self, study: optuna.Study, trial: FrozenTrial, name: str, values: BaseDistribution) -> Any:
        seed = zlib.crc32(f"{self._seed} {trial.number} {name!r}".encode())
        return optuna.samplers.RandomSampler(seed).sample_independent(study, trial, name, values)

    def after_trial(
        self, study: optuna.Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if self._constraints_func is not None:
            optuna.samplers._base._process_constraints_after_trial(
                self._constraints_func, study, trial, state
            )

    def _propose(self, study: optuna.Study, trial: FrozenTrial, space: Distributions) -> Params:
        with self._lock:
            trials = _trials(study)
            limits = next(filter(None, map(_constraints, reversed(trials))), {})
            identity = study.study_name, trials[0].datetime_start if trials else None
            steps = _steps(trials)
            key = identity, repr(sorted(space.items())), frozenset(limits), steps  # choices may be unhashable
            mirror = self._mirrors.pop(key, None) or self._mirror(study, space, sorted(limits), steps)
            self._mirrors[key] = mirror
            if len(self._mirrors) > _KEPT_MIRRORS:
                del self._mirrors[next(iter(self._mirrors))]
            mirror.catch_up([each for each in trials if each.number != trial.number])
            try:
                proposal = mirror.ask(trial)
            except Exhausted:  # Optuna needs a value all the same
                return {name: self._at_random(study, trial, name, each) for name, each in space.items()}
        text = json.dumps({name: space[name].to_internal_repr(value) for name, value in proposal.items()})
        if len(text) <= _ATTRIBUTE_LENGTH:
            study._storage.set_trial_system_attr(trial._trial_id, f"{_PROPOSAL}:{mirror.label}", text)
        return proposal

    def _mirror(
        self, study: optuna.Study, space: Distributions, limits: list[str], steps: range
    ) -> "_Mirror":
        space = dict(sorted(space.items()))
        goal = {f"y{i}": direction.name.lower() for i, direction in enumerate(study.directions)}
        effort = {"steps": Integer(1, len(steps))} if steps else {}
        copy = Study(
            {f"x{i}": _parameter(each) for i, each in enumerate(space.values())} | effort,
            goal=goal | {f"c{i}": "track" for i in range(len(limits))},
            constraints=[f"c{i} <= 0" for i in range(len(limits))],
            feedback=self._feedback,
            acquisition=self._rule,
            fidelity="steps" if steps else None,
            seed=self._seed,
        )
        return _Mirror(copy, space, limits, steps)


class _Mirror:
    """The trials that have all of some parameters. Names may be any text there, so these are numbered."""

    def __init__(self, study: Study, space: Distributions, limits: list[str], steps: range) -> None:
        self._study, self._space, self._limits, self._steps = study, space, limits, steps
        # Only the pruner makes a trial rough, so each is asked in full.
        self._full = {"steps": len(steps)} if steps else {}
        self.label = zlib.crc32(repr(space).encode())
        self._open: dict[int, Trial] = {}
        self._done: set[int] = set()

    def _encoded(self, params: Params) -> Params:
        return self._full | {
            f"x{i}": _inward(each, params[name])
            for i, (name, each) in enumerate(self._space.items())
            if _within(params, {name: each})
        }

    def ask(self, trial: FrozenTrial) -> Params:
        fixed = self._encoded(trial.system_attrs.get("fixed_params", {}) | trial.params)
        asked = self._open.get(trial.number)
        if asked is None or not fixed.items() <= asked.params.items():
            if asked is not None:
                self._study.skip(self._open.pop(trial.number))
            asked = self._open[trial.number] = self._study.ask(fixed=fixed)
        return {
            name: _outward(each, v) for (name, each), v in zip(self._space.items(), asked.params.values())
        }

    def catch_up(self, trials: list[FrozenTrial]) -> None:
        for trial in trials:
            if trial.state.is_finished() and trial.number not in self._done:
                self._finish(trial)
                self._done.add(trial.number)
        for trial in trials:
            if trial.state == TrialState.RUNNING and trial.number not in self._open:
                stored = json.loads(trial.system_attrs.get(f"{_PROPOSAL}:{self.label}", "{}"))
                params = {name: self._space[name].to_external_repr(v) for name, v in stored.items()}
                if _within(params := params | trial.params, self._space):
                    self._open[trial.number] = self._study.add(self._encoded(params), None, state="pending")

    def _finish(self, trial: FrozenTrial) -> None:
        params, ours = self._encoded(trial.params), self._open.pop(trial.number, None)
        if ours is not None:
            self._study.skip(ours)
        constraints, complete = _constraints(trial), trial.state == TrialState.COMPLETE
        if len(params) < len(self._space) + len(self._full):
            return
        if complete and not constraints.keys() >= set(self._limits):
            return
        limited = {f"c{i}": float(constraints[n]) for i, n in enumerate(self._limits) if n in constraints}
        reports = trial.intermediate_values if self._steps and trial.state != TrialState.FAIL else {}
        rows = []
        # The same settings at two steps show what more steps do, apart from what the settings do.
        for step in sorted({min(reports), max(reports)} if reports else ()):
            if not (complete and step == max(reports)):
                rough = params | {"steps": self._steps.index(step) + 1}
                block = step if step != self._steps[-1] else None  # each step has a baseline of its own
                rows.append({"params": rough, "answer": {"y0": reports[step]} | limited, "block": block})
        if complete:
            rows.append(
                {"params": params, "answer": {f"y{i}": y for i, y in enumerate(trial.values)} | limited}
            )
        with suppress(Invalid):  # Optuna allows infinity
            if self._study.add_many(rows):
                return
        self._study.add(params, None, state="failed")  # were it left out, it would be proposed again


def _steps(trials: list[FrozenTrial]) -> range:
    """The steps of a full trial, counted from 0 or 1. There are none until a trial is pruned with a value."""
    reported = [each for each in trials if each.state.is_finished() and each.intermediate_values]
    if all(each.state != TrialState.PRUNED for each in reported):
        return range(0)
    first = min(1, *(min(each.intermediate_values) for each in reported))
    return range(first, max(max(each.intermediate_values) for each in reported) + 1)


def _trials(study: optuna.Study) -> list[FrozenTrial]:
    """All of them, also where Hyperband would show only one bracket's."""
    return study._storage.get_all_trials(study._study_id, deepcopy=False)


def _constraints(trial: FrozenTrial) -> Mapping[str, float]:
    if hasattr(FrozenTrial, "constraints"):  # from Optuna 5
        return trial.constraints
    return {str(i): value for i, value in enumerate(trial.system_attrs.get("constraints") or ())}


def _shared(trials: list[FrozenTrial]) -> dict[str, BaseDistribution]:
    return {n: d for n, d in optuna.search_space.intersection_search_space(trials).items() if _modelled(d)}


def _modelled(distribution: BaseDistribution) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return 1 < len(distribution.choices) <= MAX_VALUES
    try:
        _parameter(distribution)
    except Invalid:  # past a study's limits, as a range of 64-bit seeds is
        return False
    return not distribution.single()


def _within(params: Params, space: Distributions) -> bool:
    try:
        return all(
            name in params and d._contains(d.to_internal_repr(params[name])) for name, d in space.items()
        )
    except ValueError:  # not among the choices
        return False


def _stepped(distribution: FloatDistribution | IntDistribution) -> float | None:
    """The step, where the engine counts steps in place of values."""
    return None if distribution.log else distribution.step


def _parameter(distribution: Any) -> Parameter:
    if isinstance(distribution, CategoricalDistribution):
        return Category(range(len(distribution.choices)))
    if _stepped(distribution):
        return Integer(0, _inward(distribution, distribution.high))
    kind = Integer if isinstance(distribution, IntDistribution) else Real
    return kind(distribution.low, distribution.high, distribution.log)


def _inward(distribution: Any, value: Any) -> Any:
    number = distribution.to_internal_repr(value)
    if isinstance(distribution, CategoricalDistribution):
        return int(number)
    return round((number - distribution.low) / step) if (step := _stepped(distribution)) else number


def _outward(distribution: Any, number: Any) -> Any:
    if not isinstance(distribution, CategoricalDistribution) and (step := _stepped(distribution)):
        number = min(distribution.low + number * step, distribution.high)
    return distribution.to_external_repr(number)
