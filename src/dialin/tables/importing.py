"""A table into a study: every row or none, and no row twice."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dialin.errors import Conflict, Invalid
from dialin.records import History, Trial
from dialin.records.facts import added_facts
from dialin.study import MAX_ADDED, Study
from dialin.study.recording import how_it_ended
from dialin.tables.cells import spelling
from dialin.tables.rows import Rows, expected_columns
from dialin.tables.sheet import Format, read_sheet

# A row's key is this, its table's name, and its content. A trial that a row completed has the key as a tag.
_MARK = "table"


@dataclass
class Imported:
    added: int = 0
    # Pending trials that a row gave a result for.
    completed: int = 0
    already_there: int = 0
    notes: list[str] = field(default_factory=list)


def import_table(
    study: Study,
    path: str | os.PathLike[str],
    *,
    answer: str | None = None,
    ignore: Collection[str] = (),
    person: str | None = None,
    form: Format = Format(),  # noqa: B008
) -> Imported:
    """Add a CSV or xlsx table's rows. `answer` names a column; `person` is for rows that name nobody."""
    sheet = read_sheet(path, [*expected_columns(study.spec), *filter(None, [answer])], form, MAX_ADDED)
    reader, trials = Rows(sheet, study.spec, answer, ignore), study.trials
    places = [sheet.where(index) for index in range(len(sheet.rows))]
    history = History()
    history.spec, history.space = study.spec, study.space
    rows = [_checked(history, {"person": person} | reader.facts(i), place) for i, place in enumerate(places)]
    keys = _keys(Path(path), rows, trials)
    known = {_key_of(trial) for trial in trials}
    exported = {(str(trial.id), _stamp(trial)): trial for trial in trials}
    unanswered = defaultdict(list)
    for trial in trials:
        if trial.state != "answered" and trial.key not in keys:
            unanswered[_rounded([trial.options, trial.person]), trial.state].append(trial)

    new: dict[str, dict[str, Any]] = {}
    completed: set[int] = set()
    endings: dict[str, dict[str, Any]] = {}
    for index, (row, key) in enumerate(zip(rows, keys)):
        same = exported.get((reader.text(index, "id") or "", reader.text(index, "asked_at") or ""))
        if same is None and key not in known:
            question = _rounded([row["params"], row["person"]])
            alike = unanswered[question, row["state"]] or unanswered[question, "pending"]
            while alike and alike[0].id in completed:
                alike.pop(0)
            if not alike:
                new[places[index]] = row | {"key": key}
                continue
            same, row = alike.pop(0), row | {"tags": (row.get("tags") or {}) | {_MARK: key}}
        if same is not None and row["state"] != "pending":
            _check_agrees(same, row, places[index], completed)
            if same.state == "pending":
                completed.add(same.id)
                endings[places[index]] = _ending(same, row)

    study.add_many([*new.values(), *endings.values()], [*new, *endings])
    notes = [*sheet.notes, *reader.notes()] if rows else []
    return Imported(len(new), len(completed), len(rows) - len(new) - len(completed), notes)


def _checked(history: History, row: dict[str, Any], place: str) -> dict[str, Any]:
    """The row as the study would store it. Every row is checked before any is written."""
    keywords = {name: value for name, value in row.items() if name not in ("params", "answer")}
    try:
        question, result = added_facts(history, row["params"], row.get("answer"), keywords)
    except Invalid as error:
        raise Invalid(f"{place}: {error}") from None
    return row | result | {"params": question["options"]}


def _key_of(trial: Trial) -> str | None:
    return (trial.tags or {}).get(_MARK) or trial.key


def _stamp(trial: Trial) -> str:
    return trial.asked_at.isoformat(timespec="milliseconds") if trial.asked_at else ""


def _rounded(value: Any) -> str:
    """JSON that is the same after a spreadsheet has kept fewer digits."""
    plain = json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.9g}"))
    return json.dumps(plain, sort_keys=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _keys(path: Path, rows: list[dict[str, Any]], trials: list[Trial]) -> dict[str, None]:
    """One for each row, in order. The second of two equal rows gets a key of its own.

    A table is one that was imported before if it has that one's name, or all of that one's results.
    Equal rows in different tables are separate trials, as two days' ratings of one setting are.
    """
    seen: Counter[str] = Counter()
    contents = []
    for row in rows:
        content = _digest(
            _rounded([row.get(name) for name in ("params", "answer", "state", "person", "block")])
        )
        seen[content] += 1
        contents.append(f"{content}.{seen[content]}")
    earlier: dict[str, set[str]] = defaultdict(set)
    for trial in trials:
        mark, _, rest = str(_key_of(trial)).partition(":")
        if mark == _MARK and trial.state != "pending":
            table, _, content = rest.partition(":")
            earlier[table].add(content)
    own, here = _digest(spelling(path.stem)), set(contents)
    tables = {c: table for table, had in earlier.items() if table == own or had <= here for c in had}
    return dict.fromkeys(f"{_MARK}:{tables.get(content, own)}:{content}" for content in contents)


def _check_agrees(trial: Trial, row: dict[str, Any], place: str, completed: Collection[int]) -> None:
    if trial.id in completed:
        raise Invalid(
            f"{place}: trial {trial.id} is in the table twice. Clear the id of a row that is a repeat."
        )
    answers = map(_rounded, [trial.answer, *trial.earlier_answers])
    if trial.state != "pending" and _rounded(row.get("answer")) not in answers:
        raise Conflict(
            f"{place}: trial {trial.id} is already {how_it_ended(trial)}. Use dialin correct to change it."
        )


def _ending(trial: Trial, row: dict[str, Any]) -> dict[str, Any]:
    kept = ("state", "answer", "params", "sd", "gradient", "cost", "tags", "reason")
    return {"trial": trial.id} | {name: row.get(name) for name in kept}
