"""Trials begun and ended within one transaction. What comes back is the caller's own copy."""

from collections.abc import Mapping, Sequence
from typing import Any

from dialin.errors import Conflict, Invalid, shown, table, whole
from dialin.records import History, Trial
from dialin.records.facts import added_facts, check_state, result_facts
from dialin.study.journal import Entry


def find(history: History, which: Trial | int) -> Trial:
    if not isinstance(which, Trial):
        return history.trial(whole("The trial's id", which))
    trial = history.trial(which.id)
    if which.asked_at != trial.asked_at and which.options not in (trial.options, trial.suggested):
        raise Invalid(f"Trial {which.id} comes from another study.")
    return trial


def begin(entry: Entry, **facts: object) -> Trial:
    return entry.history.trial(_begin(entry, facts)).detached()


def _begin(entry: Entry, facts: Mapping[str, object]) -> int:
    entry.append("trial", id=entry.history.last_id + 1, **facts)
    return entry.history.last_id


def end(
    entry: Entry,
    which: Trial | int,
    state: str,
    answer: Any,
    details: Mapping[str, Any],
    correcting: bool = False,
) -> Trial:
    trial = find(entry.history, which)
    facts = result_facts(entry.history, trial.options, trial.feedback, state, answer, details)
    if correcting and trial.state == "pending":
        raise Conflict(f"Trial {trial.id} has no answer to correct yet; use tell.")
    if all(getattr(trial, name, value) == value for name, value in facts.items()):
        return trial.detached()
    if not correcting and trial.state != "pending":
        raise Conflict(
            f"Trial {trial.id} is already {how_it_ended(trial)}. Use correct or undo to change it."
        )
    entry.append("result", id=trial.id, **facts)
    return entry.history.trial(trial.id).detached()


def how_it_ended(trial: Trial) -> str:
    return trial.state if trial.answer is None else f"answered {shown(trial.feedback.labelled(trial.answer))}"


def add(entry: Entry, settings: object, answer: object, keywords: Mapping[str, Any]) -> Trial:
    history = entry.history
    question, result = added_facts(history, settings, answer, keywords)
    if question["key"] in history.ids_by_key:
        return history.trial(history.ids_by_key[question["key"]]).detached()
    trial_id = _begin(entry, question)
    if result["state"] != "pending":
        entry.append("result", id=trial_id, **result)
    return history.trial(trial_id).detached()


def add_rows(entry: Entry, rows: Sequence[object], names: Sequence[str] | None) -> list[Trial]:
    if names is not None and len(names) != len(rows):
        raise Invalid(f"names needs one name for each of the {len(rows):,} rows; got {len(names):,}.")
    trials = []
    for index, row in enumerate(rows):
        try:
            trials.append(_add_row(entry, dict(table("Each row", row))))
        except (Invalid, Conflict) as error:
            raise type(error)(f"{names[index] if names else f'Row {index + 1}'}: {error}") from None
    return trials


def _add_row(entry: Entry, row: dict[str, Any]) -> Trial:
    answer, pending = row.pop("answer", None), row.pop("trial", None)
    if pending is None:
        return add(entry, row.pop("params", None), answer, row)
    state = check_state(row.pop("state", None), ["answered", "failed", "skipped"])
    return end(entry, pending, state, answer, row, correcting=bool(row.pop("correct", False)))
