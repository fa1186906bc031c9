"""What every goal has: the settings that were measured, which of them may be used, and their figures."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from dialin.errors import NotFound, shown
from dialin.feasibility import Request
from dialin.feedback import Number
from dialin.gp.linalg import Array
from dialin.inference import Findings
from dialin.lazy import cached_property
from dialin.models.frame import clear_of
from dialin.models.measurements import outcome_of
from dialin.models.model import Model
from dialin.models.modelling import Modeller
from dialin.records import Estimate, History, Trial
from dialin.records.trial import copied
from dialin.space import Params, Space
from dialin.tuned import TUNED

ENOUGH_FOR_A_MODEL = 4


@dataclass(frozen=True)
class Setting:
    params: Params
    # The numbers measured there, by outcome.
    results: dict[str, list[Trial]]


class Pick(NamedTuple):
    """Settings to recommend. If `trusted`, their results stand for the objectives."""

    row: Array
    params: Params
    results: dict[str, list[Trial]]
    tried: bool
    trusted: bool = False


class Goal(ABC):
    """For one person, or without one for the population."""

    def __init__(self, history: History, request: Request, modeller: Modeller) -> None:
        self._history, self._modeller = history, modeller
        if name := history.spec.fidelity:  # only the real thing is recommended
            highest = modeller.frame.region(history.ranges(request.person)).highest(name)
            request = replace(request, fixed={name: highest} | request.fixed)
        self._request, self._frame, self._spec = request, modeller.frame, history.spec
        self._history, person = history, request.person
        self._answers = {
            outcome: [t for t in history.answered(outcome, person) if person in (None, t.person)]
            for outcome in self._spec.signs
        }
        if not all(self._answers[outcome] for outcome in self._spec.objectives):
            raise NotFound("There is no answer yet" + ("." if person is None else f" from {shown(person)}."))
        self._trials = self._answers[self._spec.objectives[0]]
        self._findings = cache(partial(Findings, history, modeller))
        self.model_of = cache(lambda outcome: self._findings(outcome).model(person))
        conditions = modeller.conditions(history, person, population=person is None)
        self._models = replace(conditions, objectives=list(map(self.model_of, self._spec.objectives)))
        self._model = self._models.objectives[0]
        self._one_block = len({trial.block for trial in self._trials}) == 1
        self._region = modeller.frame.region(history.ranges(person, request.fixed))
        self._rows = modeller.frame.all_rows(self._trials)
        self._rng = np.random.default_rng(self._spec.seed)

    @abstractmethod
    def _pick(self) -> Pick: ...

    def best(self) -> Estimate:
        return self._estimate(self._pick())

    def conclusion(self) -> tuple[Params, bool]:
        """The best's `params` and `settled`. Those seldom need the slow test of an effect."""
        pick = self._pick()
        return copied(pick.params), self._is_settled(pick.row)

    @abstractmethod
    def describe(self) -> str:
        """For a paper's methods."""

    def pareto(self) -> list[Estimate]:
        return [self.best()]

    def may_recommend(self, row: Array) -> bool:
        """Whether these settings are sure enough to keep the limits."""
        return True

    def _is_settled(self, row: Array) -> bool:
        with_effect, without = self._settled(row), self._all_known and self._model.proven
        return with_effect if with_effect == without or self._effect else without

    @property
    def _effect(self) -> bool:
        return any(map(self._has_effect, self._spec.objectives))

    def _settled(self, row: Array) -> bool:
        return self._all_known

    @cached_property
    def _all_known(self) -> bool:
        """Whether every allowed setting has an exact result."""
        everything = self._region.everything
        return everything is not None and self._model.exact and not clear_of(everything, self._rows).any()

    @cached_property
    def _settings(self) -> list[Setting]:
        """Those at which a number was measured; on a front, also those that were judged."""
        settings: dict[tuple[Any, ...], dict[str, list[Trial]]] = {}
        for outcome, trials in self._answers.items():
            for trial in trials:
                if type(trial.feedback) is Number:
                    results = settings.setdefault(tuple(Space.flat(trial.options[0]).items()), {})
                    results.setdefault(outcome, []).append(trial)
                elif len(self._spec.objectives) > 1 or (self._spec.limits and trial.feedback.size == 1):
                    for option in trial.options:
                        settings.setdefault(tuple(Space.flat(option).items()), {})
        return [Setting(self._frame.space.folded(dict(key)), results) for key, results in settings.items()]

    def _rows_of(self, settings: Sequence[Setting]) -> Array:
        return self._frame.space.encode([each.params for each in settings])

    def _trusts_results(self, model: Model) -> bool:
        """Whether a result stands for itself, so that no model is needed."""
        steady = self._one_block and not self._spec.drift
        few = len(self._trials) < ENOUGH_FOR_A_MODEL and (not model.informed or model.population)
        return (model.exact and steady) or (few and all(type(t.feedback) is Number for t in self._trials))

    def _values(self, settings: Sequence[Setting], outcome: str) -> Array:
        model, results = self.model_of(outcome), seen(settings, outcome)
        if self._trusts_results(model) and not np.isnan(results).any():
            return results
        predicted = model.predict(self._rows_of(settings)).mean
        return np.where(np.isnan(results), predicted, results) if self._trusts_results(model) else predicted

    def _gains(self, settings: Sequence[Setting]) -> Array:
        spec = self._spec
        return np.column_stack([spec.gain(name, self._values(settings, name)) for name in spec.objectives])

    def _feasible(self) -> list[Setting]:
        """The measured settings that are allowed now and within the limits. If none ever was, it raises."""
        settings = self._settings
        keeps = np.ones(len(settings), bool)
        for limit in self._spec.limits:
            model, results = self.model_of(limit.outcome), seen(settings, limit.outcome)
            values = self._values(settings, limit.outcome)
            keeps &= (
                (values >= limit.low)
                & (values <= limit.high)
                & ~(results < limit.low)
                & ~(results > limit.high)
            )
            if (unmeasured := np.isnan(results)).any():  # the model must vouch for those
                chances = (
                    model.log_chance_within(limit, self._rows_of(settings), True) if model.count else -np.inf
                )
                keeps &= ~unmeasured | (chances > np.log(TUNED.chance_if_unmeasured if model.scale else 0.5))
        if self._spec.limits and not keeps.any():
            raise self._nothing_feasible()
        keeps &= self._region.allows(self._rows_of(settings))
        return [setting for setting, kept in zip(settings, keeps) if kept]

    def _nothing_feasible(self) -> NotFound:
        rules = f" and the constraints {shown(self._spec.constraints)}" if self._spec.constraints else ""
        return NotFound(f"No result so far is within the ranges{rules}.")

    def _of_setting(self, setting: Setting, trusted: bool = False) -> Pick:
        return Pick(self._rows_of([setting]), setting.params, setting.results, True, trusted)

    def _estimate(self, pick: Pick) -> Estimate:
        row, params, results, tried, trusted = pick
        figures = {}
        for outcome in self._spec.signs:
            if not (model := self.model_of(outcome)).count:
                continue
            predicted = model.predict(row)
            value, low, high = (float(each[0]) for each in (predicted.mean, predicted.low, predicted.high))
            stands = self._trusts_results(model) or (trusted and outcome in self._spec.objectives)
            if stands and (trials := results.get(outcome)):
                stated = all(t.sd == 0 or getattr(t.feedback, "noise", None) == 0 for t in trials)
                value, margin = _pooled(trials, outcome), 0.0 if stated else (high - low) / 2
                low, high = value - margin, value + margin
            if outcome in self._spec.objectives and high > low and not self._has_effect(outcome):
                typical = self._typical(model)
                low, high = min(low, typical), max(high, typical)
            figures[outcome] = value, low, high
        by_outcome = [{name: each[index] for name, each in figures.items()} for index in range(3)]
        stated_as = by_outcome if self._spec.named else figures[self._spec.objectives[0]]
        settled, effect = self._is_settled(row), self._effect
        return Estimate(copied(params), stated_as[0], stated_as[1], stated_as[2], tried, settled, effect)

    def _has_effect(self, outcome: str) -> bool:
        return self._findings(outcome).effect(self._request.person, self.model_of(outcome).informed)

    def _typical(self, model: Model) -> float:
        """What any setting would give, if none differed."""
        if self._spec.feedback_of(model.outcome).size > 1:
            return 0.0
        trials = self._answers[model.outcome]
        return float(model.predict(self._frame.all_rows(trials[:: len(trials) // 256 + 1])).mean.mean())


def seen(settings: Sequence[Setting], outcome: str) -> Array:
    """Each setting's mean result; NaN where it has none."""
    return np.array(
        [_pooled(each.results[outcome], outcome) if outcome in each.results else np.nan for each in settings]
    )


def _pooled(trials: list[Trial], outcome: str) -> float:
    """The mean of results at one setting, weighed by their precision where each states one."""
    values = [outcome_of(trial.answer, outcome) for trial in trials]
    if len(values) == 1:
        return values[0]
    sds = np.array([outcome_of(trial.sd, outcome) for trial in trials])
    return float(np.average(values, weights=(sds.min() / sds) ** 2 if (sds > 0).all() else None))
