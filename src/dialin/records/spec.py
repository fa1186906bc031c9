"""A study's options, checked. The JSON form has the keys of a study file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from dialin.acquisition.rules import Auto, Custom, Rule, rule_from
from dialin.errors import Invalid, finite, flag, label, listed, one_of, shown, table, whole
from dialin.feedback import Feedback, Number, feedback_from
from dialin.space import Candidates, Category, Params, Space
from dialin.space.constraints import MAX_CONSTRAINTS, parse
from dialin.space.region import region_of

SOLE_OUTCOME = "value"
MAX_OUTCOMES, MAX_OBJECTIVES, MAX_STARTS = 50, 6, 10_000
_SIGNS = {"maximize": 1, "minimize": -1, "track": 0}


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
    pool: bool = True
    drift: bool = False
    seed: int = 0


OPTIONS = [each.name for each in fields(Options)]


class Spec(Options):
    """A space and its options, each in its plain form."""

    def __init__(self, space: Space, **options: Any) -> None:
        super().__init__(**options)
        self.space, checked = space, vars(self)
        checked["goal"] = goal = _goal(self.goal, space)
        # Whether answers are dicts by outcome.
        self.named = isinstance(goal, dict)
        goals = goal if isinstance(goal, dict) else {SOLE_OUTCOME: goal or "maximize"}
        self.signs = {outcome: _SIGNS[each] for outcome, each in goals.items()}
        self.objectives = [outcome for outcome, sign in self.signs.items() if sign]
        if not 0 < len(self.objectives) <= MAX_OBJECTIVES:
            raise Invalid(f"goal needs 1 to {MAX_OBJECTIVES} outcomes to minimize or maximize; got {goal}.")
        checked.update(
            acquisition=rule_from(self.acquisition),
            constraints=listed("constraints", self.constraints, MAX_CONSTRAINTS),
            start=[space.check("Each start", params) for params in listed("start", self.start, MAX_STARTS)],
            max_step=self._max_step(self.max_step),
            pool=flag("pool", self.pool),
            drift=flag("drift", self.drift),
            seed=whole("seed", self.seed, 0, 2**64),
        )
        checked["feedback"] = self.check_feedback(self.feedback)
        self.rules, self.limits = parse(self.constraints, space, self.signs if self.named else ())
        self.rule_texts = tuple(dict.fromkeys(rule.text for rule in self.rules))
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
        """What that outcome's figures are in. A judgement is about the first objective."""
        return self.feedback if outcome == self.objectives[0] else Number()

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
        elif len(self.objectives) > 1:
            raise Invalid(f"With several objectives the feedback must be numbers; got {feedback}.")
        if feedback.geometry.axes and self.space.candidates is not None:
            name = type(feedback).__name__
            raise Invalid(f"A {name} needs settings in between, which Candidates lacks. Use BestOf(k).")
        return feedback

    def check_answer(self, feedback: Feedback, answer: object) -> Any:
        answer = feedback.check(answer)
        if not isinstance(feedback, Number):
            return answer
        if not self.named:
            if isinstance(answer, dict):
                raise Invalid(f"The answer must be one number; got {shown(answer)}. Name outcomes in goal.")
            return answer
        needed = list(dict.fromkeys([*self.objectives, *(limit.outcome for limit in self.limits)]))
        if not isinstance(answer, dict) and len(needed) == 1:
            return {needed[0]: answer}
        if missing := [name for name in needed if name not in table("The answer", answer, self.signs)]:
            raise Invalid(f"The answer needs a number for {shown(missing)} too; got {shown(answer)}.")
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


def _goal(written: object, space: Space) -> str | dict[str, str] | None:
    if written is None:
        return None
    if not isinstance(written, Mapping):
        return _direction("goal", written, ["minimize", "maximize"])
    if len(written) > MAX_OUTCOMES:
        raise Invalid(f"goal takes at most {MAX_OUTCOMES} outcomes; got {len(written)}.")
    for name in written:
        if label("An outcome's name", name) in {*space.parameters, *space.vectors}:
            raise Invalid(f"{name} is both a parameter and an outcome; rename one of them.")
    return {name: _direction(f"The goal for {name}", each, list(_SIGNS)) for name, each in written.items()}


def _direction(field: str, written: object, known: list[str]) -> str:
    direction = written.lower().replace("mise", "mize") if isinstance(written, str) else ""
    return direction if direction in known else one_of(field, written, known)
