"""What a study asks of each participant: its stages and its conditions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from dialin.errors import Invalid, finite, flag, label, listed, one_of, shown, table, whole
from dialin.protocol.forms import text_of
from dialin.protocol.stages import EACH, MAX_QUESTIONS, TUNING, Stage, stages_from
from dialin.records import History, Spec
from dialin.space import Params

MAX_CONDITIONS = 12
# Designs that need no definition: the person's own result, and everyone's.
OWN, POPULATION = "best", "population"


@dataclass(frozen=True)
class Protocol:
    """The keys of `[page]` that decide what a participant does. docs/user-studies.md describes them.

    Example:
        >>> tune, hand = {"kind": "tune", "questions": 9}, {"kind": "hand"}
        >>> stages = [tune | {"conditions": "a"}, hand | {"conditions": "b"}]
        >>> keys = {"conditions": {"a": {}, "b": {}}, "within": True, "stages": stages}
        >>> protocol = Protocol.from_keys(keys)
        >>> [(stage.kind, condition) for stage, condition in protocol.route(["b", "a"])]
        [('hand', 'b'), ('tune', 'a')]
    """

    consent: str | None = None
    questions: int | None = None
    completion_code: str | None = None
    undo: bool = True
    skip: bool = True
    # What the preview's task reports.
    measures: Sequence[str] = ()
    stages: Sequence[Stage] = ()
    conditions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    within: bool = False
    # Fewer would pool more, but a permutation test of few cohorts can show little.
    cohorts: int = 12
    drop_out_minutes: float = 30
    designs: Mapping[str, Params] = field(default_factory=dict)

    @classmethod
    def from_keys(cls, written: Mapping[str, Any]) -> "Protocol":
        """From `[page]`'s keys, of which it takes its own.

        Raises:
            Invalid: One of them cannot be used.
        """
        protocol = cls(
            **{key: _CHECKS[key](key, written[key]) for key in KEYS if written.get(key) is not None}
        )
        stages, names = protocol.stages, list(protocol.conditions)
        if stages and protocol.questions:
            raise Invalid("With stages, questions goes in each tune stage.")
        if not (stages or protocol.questions) and (names or protocol.completion_code):
            raise Invalid(
                "Conditions and a completion_code need a study with an end; set questions or stages."
            )
        if protocol.within and not names:
            raise Invalid("within needs [page.conditions].")
        if names and not stages:
            stages = [Stage("tune", "tune", questions=protocol.questions or 1)]
        protocol = replace(protocol, stages=[_with_conditions(stage, names) for stage in stages])
        if protocol.within and not any(stage.conditions for stage in protocol.stages):
            raise Invalid("within needs a stage with conditions.")
        return protocol

    @classmethod
    def stored(cls, history: History) -> "Protocol":
        """The one that the study was last served with."""
        return cls.from_keys(history.protocol)

    @property
    def end(self) -> Stage:
        last = self.stages[-1] if self.stages and self.stages[-1].kind == "end" else Stage("end", "end")
        return replace(last, code=last.code or self.completion_code)

    @property
    def orders(self) -> list[list[str]]:
        """What a person can be assigned. Within people, each condition follows each other equally often."""
        names, count = list(self.conditions), len(self.conditions)
        if not self.within:
            return [[name] for name in names] or [[]]
        # Williams's Latin square: 0, 1, n - 1, 2, ..., shifted. An odd n needs the mirror images too.
        first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
        rows = [[names[(each + shift) % count] for each in first] for shift in range(count)]
        return rows + [row[::-1] for row in rows if count % 2]

    def route(self, order: Sequence[str]) -> list[tuple[Stage, str | None]]:
        """The stages of a person with these conditions, each with the one that they are then in."""
        stages = [stage for stage in self.stages if stage.kind != "end"]
        marked = [index for index, stage in enumerate(stages) if stage.conditions]
        first, last = (marked[0], marked[-1] + 1) if self.within else (0, len(stages))
        repeated = [
            (stage, condition)
            for condition in order or [None]  # type: ignore[list-item]
            for stage in stages[first:last]
            if condition in (stage.conditions or [condition])
        ]
        return [
            *((each, None) for each in stages[:first]),
            *repeated,
            *((each, None) for each in stages[last:]),
        ]

    def cohort_count(self, spec: Spec) -> int | None:
        """People who share a model are not independent, so conditions pool within cohorts, if at all."""
        pools = any(options.get("pool", spec.pool) for options in self.conditions.values())
        return self.cohorts if pools else None

    def design(self, spec: Spec, name: str) -> Params | None:
        """One that the file defines. Unless it does, the default is the study's first start."""
        return self.designs.get(name) or (spec.start[0] if name == "default" and spec.start else None)


KEYS = [each.name for each in fields(Protocol)]


def _with_conditions(stage: Stage, names: list[str]) -> Stage:
    if list(stage.conditions) == [EACH] or (stage.kind in TUNING and not stage.conditions):
        return replace(stage, conditions=names)
    for name in stage.conditions:
        one_of(f"The conditions of the stage {stage.name}", name, names)
    return stage


def _conditions(key: str, written: object) -> dict[str, Mapping[str, Any]]:
    if not 2 <= len(named := table(key, written)) <= MAX_CONDITIONS:
        raise Invalid(
            f"conditions needs 2 to {MAX_CONDITIONS} names, like {{ dialin = {{}}, control = {{}} }}."
        )
    if taken := named.keys() & {OWN, POPULATION, EACH}:
        raise Invalid(f"{shown(min(taken))} has a meaning of its own; give the condition another name.")
    options = ["acquisition", "feedback", "pool", "fixed"]
    return {label("A condition", name): table(name, each, options) for name, each in named.items()}


def _minutes(key: str, written: object) -> float:
    if (minutes := finite(key, written)) <= 0:
        raise Invalid(f"{key} must be above 0; got {minutes:g}.")
    return minutes


_CHECKS: dict[str, Any] = {
    "consent": text_of,
    "questions": lambda key, written: whole(key, written, 1, MAX_QUESTIONS),
    "completion_code": label,
    **dict.fromkeys(["undo", "skip", "within"], flag),
    "measures": lambda key, written: [label("A measure", each) for each in listed(key, written, 50)],
    "stages": lambda _, written: stages_from(written),
    "conditions": _conditions,
    "cohorts": lambda key, written: whole(key, written, 1, 100),
    "drop_out_minutes": _minutes,
    "designs": table,
}


def as_stored(written: Mapping[str, Any]) -> dict[str, Any]:
    """The protocol's keys as the log holds them."""
    keys = {key: written[key] for key in KEYS if written.get(key) is not None}
    return dict(json.loads(json.dumps(keys, default=lambda each: each.to_json())))
