"""A preview that runs a task: what is left to ask the person, and how its measurements join their answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from dialin.errors import Invalid, finite, listed, shown, table
from dialin.feedback import ByOutcome, Feedback, Number
from dialin.records import Spec, Trial


def _kinds(spec: Spec, feedback: Feedback) -> Mapping[str, Feedback]:
    """By outcome, what an answer of this kind holds. A plain judgement has no room for a measurement."""
    if isinstance(feedback, ByOutcome):
        return feedback.outcomes
    return dict.fromkeys(spec.signs, feedback) if isinstance(feedback, Number) else {}


def check(spec: Spec, measures: Sequence[str], feedback: Feedback) -> None:
    if measures and feedback.geometry.axes:
        raise Invalid("A task is done with one setting at a time, so measures goes with no slider or plane.")
    for name in spec.signs.keys() & measures:
        if not isinstance(_kinds(spec, feedback).get(name), Number):
            raise Invalid(f'{name} is measured, so give feedback by outcome, with {name} = "number".')


def left_to_ask(spec: Spec, measures: Sequence[str], trial: Trial) -> dict[str, Any]:
    """The feedback for the page's widget, as JSON. Its kind is "task" if the measurements are all."""
    kinds = _kinds(spec, trial.feedback)
    if kinds.keys().isdisjoint(measures):
        return trial.feedback.to_json()
    if not (rest := {name: kind for name, kind in kinds.items() if name not in measures}):
        return {"kind": "task"}
    is_one_widget = len(rest) == 1 or isinstance(trial.feedback, Number)
    return (next(iter(rest.values())) if is_one_widget else ByOutcome(rest)).to_json()


def joined(
    spec: Spec, measures: Sequence[str], trial: Trial, answer: Any, tags: Any, measured: Any
) -> tuple[Any, Any]:
    """The answer, checked, and its tags. A measure that is no outcome of this answer becomes a tag."""
    if measured is None and not measures:
        return trial.feedback.check_labelled(answer), tags
    values, kinds = _by_name(measures, trial, measured), _kinds(spec, trial.feedback)
    if outcomes := {name: values.pop(name) for name in kinds if name in values}:
        if len(rest := kinds.keys() - outcomes) == 1 and not isinstance(answer, Mapping):
            answer = {rest.pop(): answer}
        answer = {**table("The answer", answer or {}), **outcomes} if spec.named else outcomes.popitem()[1]
    return trial.feedback.check_labelled(answer), {**table("tags", tags or {}), **values} or None


def _by_name(measures: Sequence[str], trial: Trial, measured: Any) -> dict[str, Any]:
    """A number for each measure, or where several options were tried, a list with one for each."""
    reports = [table("A measurement", each, measures) for each in listed("measured", measured or [])]
    if len(reports) != len(trial.options) or any(set(each) != set(measures) for each in reports):
        raise Invalid(
            f"measured needs a number for each of {shown(measures)}, for each option; got {shown(measured)}."
        )
    values = {name: [finite(name, each[name]) for each in reports] for name in measures}
    return values if len(reports) > 1 else {name: each[0] for name, each in values.items()}
