"""Tidy tables for analysis: a row for each question, a row for each person and condition, and a codebook.

Each column is declared where it is filled, with its meaning, so the codebook cannot miss one.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from string import ascii_uppercase as LABELS
from typing import Any

from dialin.errors import NotFound, one_of
from dialin.evaluation.comparison import scores
from dialin.evaluation.records import Record, records_of
from dialin.protocol import Protocol, asides, views
from dialin.protocol.roster import STATUSES, last_seen
from dialin.protocol.stages import BLIND
from dialin.protocol.steps import Step, of_kind, stages_of_trials, visit_of
from dialin.records import History, Trial
from dialin.records.trial import State
from dialin.space import Params
from dialin.study import Study

TABLES = ["trials", "people", "codebook"]
# By column: its meaning, and the value.
Row = dict[str, tuple[str, Any]]


def tidy_table(study: Study, which: str) -> list[list[Any]]:
    """A table that loads in pandas or R as it is.

    Args:
        study: The study.
        which: "trials", "people", or the "codebook" of both.

    Returns:
        The header, then the rows. None is a missing value, and 1 and 0 are yes and no.

    Example:
        >>> import dialin
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.YesNo())
        >>> _ = study.add({"x": 0.2}, True, person="ann")
        >>> dict(zip(*tidy_table(study, "trials")))["option.x"]
        0.2
    """
    history = study.journal.snapshot()
    everyone = records_of(history, Protocol.stored(history))
    makers: dict[str, Callable[[], list[Row]]] = {
        "trials": lambda: [
            row for each in everyone for row in _questions(study, history, each, which == "trials")
        ],
        "people": lambda: [row for each in everyone for row in _person(study, history, each)],
    }
    if one_of("table", which, TABLES) == "codebook":
        columns = [[name, *column] for name, make in makers.items() for column in _columns(make()).items()]
        return [["table", "column", "meaning"], *columns]
    header = list(_columns(rows := makers[which]()))
    return [header, *([_cell(row[name][1]) if name in row else None for name in header] for row in rows)]


def _columns(rows: Sequence[Row]) -> dict[str, str]:
    columns = {name: meaning for row in rows for name, (meaning, _) in row.items()}
    # Those with one prefix stay together, whichever row had them first.
    prefixes = list(dict.fromkeys(name.partition(".")[0] for name in columns))
    ordered = sorted(columns, key=lambda name: prefixes.index(name.partition(".")[0]))
    return {name: columns[name] for name in ordered} or {"person": "The participant's id."}


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return int(value) if isinstance(value, bool) else value


def _spread(column: str, meaning: str, value: Any) -> Row:
    """A list of numbers gets a column for each."""
    if isinstance(value, list) and all(isinstance(each, int | float) for each in value):
        return {f"{column}.{n}": (f"{meaning} Item {n}.", each) for n, each in enumerate(value, 1)}
    return {column: (meaning, value)}


def _settings(history: History, prefix: str, whose: str, params: Params | None) -> Row:
    row: Row = {}
    values = history.space.flat(params) if params else {}
    for name, each in history.space.parameters.items():
        column = f"{prefix}.{name.replace('[', '.').removesuffix(']')}"  # R would rename a vector's w[0]
        row[column] = f"{name}{f', in {each.unit},' * bool(each.unit)} of {whose}.", values.get(name)
    return row


def _who(record: Record, condition: str | None) -> Row:
    row: Row = {"person": ("The participant's id.", record.person)}
    if record.protocol.conditions:
        row["condition"] = "The condition; missing in a stage that belongs to none.", condition
    if record.protocol.within:
        position = record.order.index(condition) + 1 if record.order and condition else None
        row["position"] = "Where the condition came in this person's order, from 1.", position
    if record.cohort:
        row["cohort"] = "People of one cohort shared a model, so treat it as a cluster.", record.cohort
    return row | {"excluded": ("1 if the researcher excluded the person.", record.status == "excluded")}


def _questions(study: Study, history: History, record: Record, with_best: bool) -> Iterator[Row]:
    met = dict(stages_of_trials(record.steps, history.ids_by_person.get(record.person, ())))
    tuned = [trial for trial in history.ended.values() if trial.id in met]
    timed: list[tuple[float, Step | None, Row]] = []
    counted: dict[Any, set[int]] = {}
    view = views.restricted(study, lambda _: so_far, {})
    for trial in tuned:
        condition, best = (met[trial.id] or {}).get("condition"), None
        (so_far := counted.setdefault(condition, set())).add(trial.id)
        if with_best:
            with contextlib.suppress(NotFound):
                best = view.best(
                    record.person, record.protocol.conditions.get(condition or "", {}).get("fixed")
                ).params
        row = {"trial": ("The trial's id in the study; missing where no model learned from it.", trial.id)}
        whose = "the best so far, by this person's own answers in this condition"
        at = trial.answered_at.timestamp() if trial.answered_at else 0
        timed.append(
            (
                at,
                met[trial.id],
                row | _answer(history, trial, "tune") | _settings(history, "best", whose, best),
            )
        )
    for step, question in record.judged():
        state: State = "answered" if "answer" in step else "skipped"
        trial = replace(
            history.question(0, question), state=state, answer=step.get("answer"), tags=step.get("tags")
        )
        timed.append(
            (step["at"], step, _answer(history, trial, record.kind_of(step)) | _aside(step, question))
        )
    in_stage: dict[Any, int] = {}
    for number, (at, place, facts) in enumerate(sorted(timed, key=lambda each: each[0]), 1):
        stage, condition = visit = visit_of(place) if place else (None, None)
        in_stage[visit] = in_stage.get(visit, 0) + 1
        yield _who(record, condition) | {
            "stage": ("The stage's name.", stage),
            "kind": ("The stage's kind.", record.kind_of(place) if place else "tune"),
            "number": ("The person's question number, from 1, over all stages and with skips.", number),
            "number_in_stage": ("The same, within the stage.", in_stage[visit]),
            "answered_at": ("When, in UTC.", f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}"),
            **facts,
        }


def _answer(history: History, trial: Trial, kind: str | None) -> Row:
    tags = dict(trial.tags or {})
    row: Row = {
        "state": ("answered, skipped or failed.", trial.state),
        "seconds": (
            "From the options being drawn to the answer, by the browser's clock.",
            tags.pop("seconds", None),
        ),
    }
    for label, option in zip(LABELS, trial.options):
        is_alone = len(trial.options) == 1
        row |= _settings(
            history, "option" if is_alone else label, "the option" if is_alone else f"option {label}", option
        )
    answer = None if trial.answer is None else trial.feedback.labelled(trial.answer)
    if isinstance(answer, Mapping):
        for name, value in answer.items():
            row |= _spread(f"answer.{name}", f"The outcome {name}.", value)
    elif kind == "rate":
        row["rating"] = "The blind rating.", answer
    elif kind not in ("compare", "check") and answer is not None:
        # A column holds one kind of answer, so that it has one type.
        usual = trial.feedback.kind == history.spec.feedback.kind
        column = "answer" if usual else f"answer.{trial.feedback.kind.replace('-', '_')}"
        row |= _spread(column, f"The answer: {trial.feedback.asked_for}.", answer)
    for name, value in tags.items():
        if name in history.protocol.get("measures", ()):
            row |= _spread(f"measured.{name}", f"The task's measure {name}.", value)
    return row


def _aside(step: Step, question: Mapping[str, Any]) -> Row:
    row: Row = {}
    if len(names := question.get("designs", ())) == 1:
        row["design"] = "The design that was rated.", names[0]
    elif names:
        answer = step.get("answer")
        row = {
            f"design.{label}": (f"The design shown as {label}.", name) for label, name in zip(LABELS, names)
        }
        row["chosen"] = (
            "The design that was chosen, or tie.",
            names[answer] if isinstance(answer, int) else answer,
        )
    if "repeats" in question:
        row["repeats"] = "The trial that this question repeats.", question["repeats"]
    if "passed" in step:
        row["passed"] = "1 if a check was passed, or a repeat was answered as before.", step["passed"]
    return row


def _person(study: Study, history: History, record: Record) -> Iterator[Row]:
    steps, protocol, checks, repeats = record.steps, record.protocol, record.checks, record.passed("repeat")
    trials, began = history.trials_of(record.person), of_kind(steps, "assign")
    met = dict(stages_of_trials(steps, [trial.id for trial in trials]))
    entered = {visit_of(step): step["at"] for step in of_kind(steps, "enter")}
    for condition in record.order or [None]:
        answers = [
            t for t in trials if t.state == "answered" and (met[t.id] or {}).get("condition") == condition
        ]
        row = _who(record, condition) | {
            "reason": ("Why they were excluded.", record.exclusion),
            "status": (f"One of: {', '.join(STATUSES)}.", record.status if steps else None),
            "stage": ("The last stage that they entered.", record.whereabouts),
            "minutes": (
                "From their first step to their last.",
                round((last_seen(steps) - began[0]["at"]) / 60, 2) if began else None,
            ),
            "answers": ("How many tuning questions they answered in this condition.", len(answers)),
            "checks": ("How many attention checks they met, in the whole study.", len(checks)),
            "checks_passed": ("How many of those they passed.", sum(checks)),
            "repeats": ("How many questions were repeated, in the whole study.", len(repeats)),
            "repeats_consistent": ("How many of those they answered as before.", sum(repeats)),
        }
        best = asides.result(steps, condition)
        if not protocol.stages and answers:
            best = study.best(record.person).params
        row |= _settings(history, "best", "what they arrived at, by tuning or by hand", best)
        left = {s["stage"]: s for s in of_kind(steps, "leave") if s.get("condition") in (None, condition)}
        for stage in (each for each in protocol.stages if each.kind != "end"):
            step = left.get(stage.name, {})
            spent = round(step["at"] - entered[visit_of(step)], 1) if step else None
            row[f"seconds.{stage.name}"] = f"The time spent in the stage {stage.name}.", spent
            for item in stage.items:
                span = f" From {item.scale[0]} to {item.scale[1]}" if item.scale else ""
                span += f" ({' to '.join(item.ends)})." if span and item.ends else "." * bool(span)
                row[f"form.{item.name}"] = item.question + span, step.get("answers", {}).get(item.name)
            if stage.kind in BLIND:
                what = "mean rating" if stage.kind == "rate" else "share of choices won, with a tie as half,"
                given = scores(record, stage.name, step.get("condition"))
                for name in stage.designs:
                    row[f"score.{stage.name}.{name}"] = f"The {what} of the design {name}.", given.get(name)
        for link in of_kind(steps, "link"):
            row |= {
                f"link.{n}": (f"The URL parameter {n} of their link.", v)
                for n, v in link["parameters"].items()
            }
        yield row
