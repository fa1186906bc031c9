"""What a figure is about: one person or all, one outcome, and the settings that slices pass through."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dialin import display
from dialin.errors import NotFound, label, shown, table
from dialin.feedback import Feedback
from dialin.lazy import cached_property
from dialin.records import Estimate, Prediction, Trial
from dialin.records.facts import name_or_none
from dialin.space import Category, Params, Space
from dialin.space.parameters import Array, Choice
from dialin.space.region import Region
from dialin.study import Study


def free(space: Space) -> list[str]:
    """The parameters that can vary. A long list of names makes a poor axis, so those come last."""
    varying = [name for name, each in space.parameters.items() if each.count > 1]
    return sorted(varying, key=lambda name: isinstance(space[name], Category) and space[name].count > 12)


class View:
    def __init__(
        self, study: Study, person: object = None, outcome: object = None, fixed: object = None
    ) -> None:
        self.study, self.spec, self.person = study, study.spec, name_or_none("person", person)
        self.trials = study.trials if self.person is None else study.trials_of(self.person)
        left_out = study.journal.snapshot().excluded - {self.person}
        self.trials = [trial for trial in self.trials if trial.person not in left_out]
        self.space = study.space  # read after the trials, so that it holds them all
        self.answered = [trial for trial in self.trials if trial.state == "answered"]
        self.failed = [trial for trial in self.trials if trial.state == "failed"]
        self.outcome = self.spec.objectives[0] if outcome is None else self.check_outcome("outcome", outcome)
        self.chose_outcome = outcome is not None
        self.fixed = {} if fixed is None else self.space.check_some("fixed", fixed)
        self.free = free(self.space)
        self._results: dict[str, Array] = {}

    def check_outcome(self, field: str, outcome: object) -> str:
        table(field, {(name := label(field, outcome)): None}, self.spec.signs)
        return name

    def need_answers(self) -> None:
        if not self.answered:
            whose = "" if self.person is None else f" from {shown(self.person)}"
            raise NotFound(f"There is no answer{whose} yet.")

    def need_model(self) -> None:
        self.need_answers()
        if not self.free:
            raise NotFound("Every parameter is fixed, so there is nothing to vary.")

    def quantity(self, outcome: str | None = None) -> str:
        name = display.quantity(self.spec, outcome or self.outcome)
        return name if self.spec.named else name.capitalize()

    def sign(self, outcome: str | None = None) -> int:
        """1 if more is better, -1 if less is, 0 if neither. Preferred options have the higher utility."""
        outcome = outcome or self.outcome
        return 1 if self.compares(outcome) else self.spec.signs[outcome] * (outcome not in self.spec.levels)

    def compares(self, outcome: str) -> bool:
        return self.kind(outcome).size > 1

    def kind(self, outcome: str | None = None) -> Feedback:
        return self.spec.feedback_of(outcome or self.outcome)

    def heading(self, outcome: str | None = None) -> str:
        better = {1: " (higher is better)", -1: " (lower is better)", 0: ""}[self.sign(outcome)]
        return self.quantity(outcome) + better

    @cached_property
    def best(self) -> Estimate | None:
        try:
            return self.study.best(self.person, self.fixed or None)
        except NotFound:
            return None

    @cached_property
    def anchor(self) -> Params:
        """The best settings, or else the latest, with a middling value for each absent parameter."""
        middle = {n: each.values_at(np.array([0.5])).tolist()[0] for n, each in self.space.parameters.items()}
        return (
            middle
            | self.space.flat(self.best.params if self.best else self.answered[-1].favourite)
            | self.fixed
        )

    @property
    def anchor_name(self) -> str:
        return "the best" if self.best else "the latest trial"

    def enabling(self, names: Sequence[str]) -> Params:
        """The changes to the anchor under which these parameters exist."""
        changes: Params = {}
        for name in names:
            for other, values in (self.space[name].when or {}).items():
                changes |= self.enabling([other])
                if self.anchor[other] not in values and other not in names:
                    changes[other] = values[0]
        return changes

    def values(self, name: str, most: int) -> list[Any]:
        """Values across a parameter's range, in order. Of a long list, the anchor's and those tried most."""
        each = self.space[name]
        if isinstance(each, Choice) and each.count > most:
            tried, counts = np.unique(each.positions(self.tried(name)), return_counts=True)
            order = [
                *each.positions([self.anchor[name]]),
                *tried[np.argsort(-counts)],
                *np.linspace(0, 1, most),
            ]
            positions = np.sort(list(dict.fromkeys(each.snap(np.array(order))))[:most])
        else:
            positions = each.every_position() if each.count <= most else np.linspace(0, 1, most)
        return list(dict.fromkeys(each.values_at(positions).tolist()))

    def tried(self, name: str) -> list[Any]:
        options = (self.space.flat(option) for trial in self.answered for option in trial.options)
        return [option[name] for option in options if name in option]

    def predict(self, settings: Sequence[Params], outcome: str | None = None) -> Prediction:
        return self.study.predict(settings, self.person, outcome or self.outcome)

    def result(self, trial: Trial, outcome: str | None = None) -> float:
        """The answer, if it is a figure on the same scale as the predictions; otherwise NaN."""
        outcome = outcome or self.outcome
        usual, asked = self.kind(outcome), trial.feedback
        if isinstance(trial.answer, dict):
            given, asked = trial.answer.get(outcome), asked.of(outcome) or asked
            if isinstance(given, list) and asked.size == 1:  # of the option that was chosen
                given = given[trial.feedback.preferred(trial.answer)]
            return (
                float(given)
                if given is not None and type(asked) is type(usual) and asked.size == 1
                else np.nan
            )
        same = asked.size == 1 and (asked == usual or asked.kind == usual.kind == "number")
        return float(trial.answer) if same and outcome == self.spec.objectives[0] else np.nan

    def results(self, outcome: str | None = None) -> Array:
        if (outcome := outcome or self.outcome) not in self._results:
            self._results[outcome] = np.array([self.result(trial, outcome) for trial in self.answered])
        return self._results[outcome].copy()

    def spans_decades(self, outcome: str | None = None) -> bool:
        """Whether the results would huddle at the foot of an even scale."""
        results = (results := self.results(outcome))[np.isfinite(results)]
        if not len(results) or results.min() <= 0:
            return False
        return bool(results.max() > max(1000 * results.min(), 20 * np.median(results)))

    def allowed(self, settings: Sequence[Params]) -> Array:
        """Which settings obey the constraints on parameters."""
        if not self.spec.rules:
            return np.ones(len(settings), bool)
        return Region(self.space, self.spec.rules, {}).holds(self.space.encode(settings))

    def within_limits(self) -> Array:
        """For each answer, whether it kept every constraint, on parameters and on outcomes."""
        keeps = self.allowed([trial.options[0] for trial in self.answered])
        for limit in self.spec.limits:
            results = self.results(limit.outcome)
            keeps &= ~((results < limit.low) | (results > limit.high))
        return keeps

    def rough(self) -> Array:
        """For each answer, whether it is short of the real thing."""
        return np.array([self.spec.is_rough(trial.favourite) for trial in self.answered], bool)

    def level(self, outcome: str | None = None) -> tuple[str, float] | None:
        aim = self.spec.aims[outcome or self.outcome]
        return None if isinstance(aim, str) else ("Target" if aim.kind == "target" else "Level", aim.value)

    def limits(self, outcome: str | None = None) -> dict[str, float]:
        """The outcome's limits, each by its name, such as "pain ≤ 3"."""
        limits = [limit for limit in self.spec.limits if limit.outcome == (outcome or self.outcome)]
        ends = [
            (each.outcome, sign, end) for each in limits for sign, end in zip("≥≤", (each.low, each.high))
        ]
        return {f"{name} {sign} {display.text(end)}": end for name, sign, end in ends if np.isfinite(end)}

    @cached_property
    def measured(self) -> list[str]:
        """The outcomes that have a result."""
        first = self.spec.objectives[0]
        given = {
            name for t in self.answered for name in (t.answer if isinstance(t.answer, dict) else [first])
        }
        return [outcome for outcome in self.spec.signs if outcome in given]

    def merit(self, outcome: str, values: Array) -> Array:
        """The values, turned so that more is better."""
        return np.asarray(self.spec.gain(outcome, values))


def thinned(items: Any, most: int) -> Any:
    """Evenly, so that marks do not bury what is under them."""
    return items[:: len(items) // most + 1]


def of_outcome(figure: Any, outcome: str) -> float:
    """An estimate's value, or an end of its interval."""
    return float(figure.get(outcome, np.nan) if isinstance(figure, dict) else figure)
