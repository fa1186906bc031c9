"""A study's options, checked. The JSON form has the keys of a study file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from dialin.acquisition.rules import Auto, Custom, Rule, rule_from
from dialin.errors import Invalid, finite, flag, listed, one_of, shown, table, whole
from dialin.feedback import ByOutcome, Feedback, Graded, Number, feedback_from
from dialin.records.aims import SIGNS, Level, Threshold, goal_from
from dialin.space import Candidates, Category, Params, Space
from dialin.space.constraints import MAX_CONSTRAINTS, parse
from dialin.space.region import region_of

SOLE_OUTCOME = "value"
MAX_OBJECTIVES, MAX_STARTS = 6, 10_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Options:
    """`Study` describes each. One that a stored study lacks takes its default."""

    goal: Any = None
    feedback: Feedback = field(default=Number())
    constraints: Sequence[str] = ()
    start: Sequence[Params] = ()
    max_step: Any = None
    acquisition: Rule = field(default=Auto())
    # The name of its class. Like an acquisition function, it is code, which a log cannot hold.
    surrogate: str | None = None
    cautious: bool | None = None
    pool: bool = True
    drift: bool = False
    fidelity: str | None = None
    seed: int = 0


OPTIONS = [each.name for each in fields(Options)]


class Spec(Options):
    """A space and its options, each in its plain form."""

    def __init__(self, space: Space, **options: Any) -> None:
        super().__init__(**options)
        self.space, checked = space, vars(self)
        goal, feedback = goal_from(self.goal), feedback_from(self.feedback)
        if isinstance(feedback, ByOutcome):  # the first is the objective, unless goal names others
            first, *_ = names = list(feedback.outcomes)
            if goal is None and isinstance(feedback.outcomes[first], Number):
                raise Invalid(f"goal is needed, as {first} is a number: {{{first!r}: 'minimize'}}, say.")
            named = goal if isinstance(goal, dict) else {first: goal or "maximize"}
            goal = goal_from(named | {name: "track" for name in names if name not in named})
        # Whether answers are dicts by outcome.
        checked["goal"], self.named = goal, isinstance(goal, dict)
        self.aims = goal if isinstance(goal, dict) else {SOLE_OUTCOME: goal or "maximize"}
        if self.named and (both := self.aims.keys() & {*space.parameters, *space.vectors}):
            raise Invalid(f"{min(both)} is both a parameter and an outcome; rename one of them.")
        # The outcomes with a target or a threshold. Their models take them as they are, with a sign of 1.
        self.levels = {name: aim.value for name, aim in self.aims.items() if isinstance(aim, Level)}
        self.has_threshold = any(isinstance(aim, Threshold) for aim in self.aims.values())
        self.signs = {name: SIGNS[aim] if isinstance(aim, str) else 1 for name, aim in self.aims.items()}
        self.objectives = [outcome for outcome, sign in self.signs.items() if sign]
        if not 0 < len(self.objectives) <= MAX_OBJECTIVES:
            raise Invalid(f"goal needs 1 to {MAX_OBJECTIVES} outcomes to minimize or maximize; got {goal}.")
        if self.has_threshold and len(self.objectives) > 1:
            raise Invalid(f'A threshold is the only objective, so the others must be "track"; got {goal}.')
        checked.update(
            feedback=feedback,
            cautious=None if self.cautious is None else flag("cautious", self.cautious),
            acquisition=rule_from(self.acquisition),
            constraints=listed("constraints", self.constraints, MAX_CONSTRAINTS),
            start=[space.check("Each start", params) for params in listed("start", self.start, MAX_STARTS)],
            max_step=self._max_step(self.max_step),
            pool=flag("pool", self.pool),
            drift=flag("drift", self.drift),
            seed=whole("seed", self.seed, 0, 2**64),
        )
        self.check_feedback(feedback)
        self.rules, self.limits = parse(self.constraints, space, self.signs if self.named else ())
        for limit in self.limits:
            if self.feedback_of(limit.outcome).size > 1:
                raise Invalid(f"A comparison has no units, so {limit.outcome} cannot have a limit.")
        self.rule_texts = tuple(dict.fromkeys(rule.text for rule in self.rules))
        if self.fidelity is not None:
            each = space[one_of("fidelity", self.fidelity, space.names)]
            if isinstance(each, Category) or each.when or each.wraps:
                raise Invalid(
                    "fidelity needs a parameter that always exists and has a highest value, the real thing; "
                    f"{self.fidelity} is not one. For text, use Levels, or ordered = true in a study file."
                )
        if self.surrogate and not isinstance(self.feedback, Number):
            raise Invalid(f"surrogate is for numbers; the feedback is {self.feedback}.")
        if isinstance(self.acquisition, Custom) and self.feedback.size > 1:
            raise Invalid(f"An acquisition function scores one option; the feedback is {self.feedback}.")

    @classmethod
    def from_json(cls, keys: Mapping[str, Any]) -> "Spec":
        keys = dict(keys)
        written = (
            Candidates.from_columns(keys.pop("candidates")) if "candidates" in keys else keys.pop("space")
        )
        return cls(Space(written), **keys)

    def options(self) -> dict[str, Any]:
        return {name: _written(getattr(self, name)) for name in OPTIONS}

    def to_json(self) -> dict[str, Any]:
        return self.space.to_json() | self.options()

    def feedback_of(self, outcome: str) -> Feedback:
        """What that outcome's figures are in. A judgement that names none is about the first objective."""
        is_first = outcome == self.objectives[0] and not isinstance(self.feedback, ByOutcome)
        return self.feedback if is_first else self.feedback.of(outcome) or Number()

    def gain(self, outcome: str, values: Any) -> Any:
        """That outcome's figures, turned so that higher is better."""
        if outcome in self.levels:
            return -abs(values - self.levels[outcome])
        return values * (1 if self.feedback_of(outcome).size > 1 else self.signs[outcome] or 1)

    def is_cautious(self, person: str | None) -> bool:
        on_a_person = bool(self.start or self.max_step or person is not None)
        return bool(self.limits) and (on_a_person if self.cautious is None else self.cautious)

    def is_rough(self, params: Params) -> bool:
        """Whether a result at these settings is short of the real thing."""
        if self.fidelity is None:
            return False
        each = self.space[self.fidelity]
        return bool(each.positions([self.space.flat(params)[self.fidelity]]) < each.snap(np.ones(1)) - 1e-9)

    def check_feasible(self) -> None:
        region = region_of(self.space, self.rules, self.space.ranges())
        if self.rules:
            region.sample(1, np.random.default_rng(0))
        for params in self.start:
            if not region.allows(self.space.encode([params]))[0]:
                raise Invalid(f"The start {shown(params)} breaks the constraints {shown(self.constraints)}.")

    def check_feedback(self, written: object) -> Feedback:
        feedback = feedback_from(written)
        if isinstance(feedback, Number):
            if self.goal is None:
                raise Invalid('goal is needed when the answer is a number: "minimize" or "maximize".')
        elif isinstance(feedback, ByOutcome):
            table("feedback", feedback.outcomes, self.signs if self.named else ())
        elif len(self.objectives) > 1:
            raise Invalid(
                f"With several objectives the feedback must be numbers, or by outcome; got {feedback}."
            )
        kinds = feedback.outcomes if isinstance(feedback, ByOutcome) else {self.objectives[0]: feedback}
        for outcome, kind in kinds.items():
            self._check_kind(outcome, kind)
        if feedback.geometry.axes and self.space.candidates is not None:
            name = type(feedback).__name__
            raise Invalid(f"A {name} needs settings in between, which Candidates lacks. Use BestOf(k).")
        return feedback

    def _check_kind(self, outcome: str, kind: Feedback) -> None:
        usual = self.feedback_of(outcome)
        # Only a plain objective can mix kinds: a level or a limit is in the units of one.
        if (outcome in self.levels or outcome != self.objectives[0]) and type(kind) is not type(usual):
            raise Invalid(f"The answers for {outcome} are {usual.asked_for}; got {kind}.")
        if (level := self.levels.get(outcome)) is not None and not isinstance(kind, Number):
            if not isinstance(kind, Graded):
                raise Invalid(f"A comparison has no units, so {outcome} cannot have a target or a threshold.")
            low, high = kind.lowest + kind.guessed, kind.lowest + len(kind.cuts)
            if not low < level < high:
                raise Invalid(f"The level for {outcome} must be between {low:g} and {high}; got {level:g}.")

    def check_answer(self, feedback: Feedback, answer: object) -> Any:
        answer = feedback.check(answer)
        if not isinstance(feedback, Number):
            return answer
        if not self.named:
            if isinstance(answer, dict):
                raise Invalid(f"The answer must be one number; got {shown(answer)}. Name outcomes in goal.")
            return answer
        needed = {*self.objectives, *(limit.outcome for limit in self.limits)}
        if not isinstance(answer, dict) and len(needed) == 1:
            return {self.objectives[0]: answer}
        if not table("The answer", answer, self.signs):
            raise Invalid(f"The answer needs a number for one or more of {shown(list(self.signs))}.")
        for outcome in answer:
            self._check_kind(outcome, feedback)
        return answer

    def _max_step(self, written: object) -> dict[str, float]:
        if written is None:
            return {}
        ordered = [name for name, each in self.space.parameters.items() if not isinstance(each, Category)]
        by_name = written if isinstance(written, Mapping) else dict.fromkeys(ordered, written)
        shares = {column: share for name, share in by_name.items() for column in self.space.columns(name)}
        steps = {}
        for name, share in table("max_step", shares, ordered).items():
            steps[name] = share = finite("max_step", share)
            if not 0 < share <= 1:
                raise Invalid(f"max_step is a share of the range, above 0 and at most 1; got {share}.")
            gap = self.space[name].beside(np.zeros(1), np.ones(1))[0]  # the widest, on a log scale too
            if self.space[name].count > 1 and share < gap - 1e-9:
                raise Invalid(
                    f"With max_step={share}, {name} could never move: its values are up to {gap:.3g} "
                    "of its range apart. Give max_step as a dict, with a share for each parameter."
                )
        return steps


def _written(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _written(each) for name, each in value.items()} or None
    return value.to_json() if hasattr(value, "to_json") else value
