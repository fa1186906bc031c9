"""A preview that runs a task: what is left to ask the person, and how its measurements join their answer."""

from collections.abc import Sequence
from typing import Any

from dialin.errors import Invalid, finite, listed, shown, table
from dialin.records import Spec, Trial


def left_to_ask(spec: Spec, measures: Sequence[str], trial: Trial) -> dict[str, Any]:
    """The feedback for the page's widget, as JSON. Its kind is "task" if the measurements are all."""
    if trial.feedback.kind == "number" and measures and set(spec.signs) <= set(measures):
        return {"kind": "task"}
    return trial.feedback.to_json()


def joined(
    spec: Spec, measures: Sequence[str], trial: Trial, answer: Any, tags: Any, measured: Any
) -> tuple[Any, Any]:
    """The answer, checked, and its tags. A measure that is no outcome of this answer becomes a tag."""
    if measured is None and not measures:
        return trial.feedback.check_labelled(answer), tags
    values = _by_name(measures, trial, measured)
    if trial.feedback.kind == "number" and (
        outcomes := {n: values.pop(n) for n in spec.signs if n in values}
    ):
        answer = {**table("The answer", answer or {}), **outcomes} if spec.named else outcomes.popitem()[1]
    return trial.feedback.check_labelled(answer), {**table("tags", tags or {}), **values} or None


def _by_name(measures: Sequence[str], trial: Trial, measured: Any) -> dict[str, Any]:
    """A number for each measure, or where several options were tried, a list with one for each."""
    reports = [table("A measurement", each, measures) for each in listed("measured", measured or [])]
    if len(reports) not in (1, len(trial.options)) or any(set(each) != set(measures) for each in reports):
        raise Invalid(
            f"measured needs a number for each of {shown(measures)}, for each option; got {shown(measured)}."
        )
    values = {name: [finite(name, each[name]) for each in reports] for name in measures}
    return values if len(reports) > 1 else {name: each[0] for name, each in values.items()}
