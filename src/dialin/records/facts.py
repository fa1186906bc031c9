"""A caller's input, checked and turned into the facts of an event."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dialin.details import DETAILS
from dialin.errors import Invalid, identifier, listed, one_of, shown, table
from dialin.feedback import MAX_OPTIONS, ByOutcome, Feedback, Number
from dialin.records.history import History
from dialin.space import Category, Params
from dialin.space.parameters import Parameter, Range
from dialin.space.region import region_of

_STATES = ["answered", "failed", "skipped", "pending"]


def name_or_none(field: str, value: object) -> str | None:
    return None if value is None else identifier(field, value)


def check_state(state: object, known: list[str]) -> str:
    return "answered" if state is None else one_of("state", state, known)


def result_facts(
    history: History,
    options: list[Params],
    feedback: Feedback,
    state: str,
    answer: object,
    details: Mapping[str, Any],
) -> dict[str, Any]:
    spec = history.spec
    given = {
        name: v for name, v in table("The details", details, [*DETAILS, "params"]).items() if v is not None
    }
    facts: dict[str, Any] = {"state": state}
    if state == "answered":
        facts["answer"] = spec.check_answer(feedback, answer)
    elif answer is not None:
        raise Invalid(f"A {state} trial has no answer; got {shown(answer)}.")
    if "params" in given:
        changes = _one_for_each_option("params", given["params"], feedback)
        used = [
            _as_run(history, {**old, **table("params", new)}, facts) for old, new in zip(options, changes)
        ]
        if used != options:
            facts["options"] = options = used
    for name in given.keys() & DETAILS:
        if (
            DETAILS[name].needs_a_number
            and not isinstance(feedback, Number)
            and not (name == "sd" and isinstance(feedback, ByOutcome))
        ):
            raise Invalid(f"{name} goes with a number; this trial's feedback is {feedback}.")
        facts[name] = DETAILS[name].check(given[name], spec, options[0])
    return facts


def added_facts(
    history: History, settings: object, answer: object, keywords: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The facts of the question and of its result."""
    details = dict(table("add", keywords, ["person", "feedback", "block", "key", "state", *DETAILS]))
    written, state = details.pop("feedback", None), check_state(details.pop("state", None), _STATES)
    feedback = history.spec.feedback if written is None else history.spec.check_feedback(written)
    question: dict[str, Any] = {
        name: name_or_none(name, details.pop(name, None)) for name in ("person", "block", "key")
    }
    options = [
        _as_run(history, each, question) for each in _one_for_each_option("params", settings, feedback)
    ]
    question |= {"options": options, "feedback": None if written is None else feedback.to_json()}
    return question, result_facts(history, options, feedback, state, answer, details)


def _as_run(history: History, params: object, facts: dict[str, Any]) -> Params:
    """Settings that were really used. They may lie outside the ranges, and then the facts say so."""
    space = history.space
    try:
        return space.check("params", params)
    except Invalid:
        beyond = {
            name: (each.check_beyond(name, value),) * 2
            for name, value in space.by_column("params", params).items()
            if isinstance(each := history.intended[name], Range) and not _holds(space[name], name, value)
        }
    facts["outside"] = True
    return space.covering(beyond).check("params", params)


def _holds(parameter: Parameter, name: str, value: object) -> bool:
    try:
        parameter.check(name, value)
    except Invalid:
        return False
    return True


def range_facts(history: History, name: str, low: object, high: object, person: str | None) -> dict[str, Any]:
    parameter = history.space[name]
    if isinstance(parameter, Range):
        ends = parameter.check_ends(name, low, high)
    else:
        ends = (parameter.check(name, low), parameter.check(name, high))
        first, last = parameter.positions(ends)
        if isinstance(parameter, Category) and last - first not in (0, 1):
            raise Invalid(
                f"{name} has no order: lock it with equal ends, or free it with its first and last values."
            )
        if first > last:
            raise Invalid(
                f"low must not be above high for {name}; got {shown(ends[0])} and {shown(ends[1])}."
            )
    try:
        space = history.space.covering({name: ends})
    except Invalid as error:
        raise Invalid(f"Parameter {name}: {error}") from None
    ranges = history.ranges(person) | {name: ends}
    region_of(space, history.spec.rules, ranges).sample(1, np.random.default_rng(0))
    return {"name": name, "low": ends[0], "high": ends[1], "person": person}


def _one_for_each_option(field: str, settings: object, feedback: Feedback) -> list[Any]:
    options = [settings] if isinstance(settings, Mapping) else listed(field, settings, MAX_OPTIONS)
    if len(options) != feedback.size:
        raise Invalid(f"{feedback} goes with {feedback.size} option(s); {field} has {len(options)}.")
    return options
