"""A table into a study: every row or none, and no row twice."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dialin.errors import Invalid
from dialin.records import History
from dialin.records.facts import added_facts
from dialin.study import MAX_ADDED, Study
from dialin.tables.files import Source
from dialin.tables.matching import digest
from dialin.tables.merging import Merge
from dialin.tables.rows import Rows, expected_columns
from dialin.tables.sheet import Format, Sheet, read_sheet
from dialin.tables.template import Template


@dataclass
class Imported:
    """How many of a table's rows did what, and notes on how the table was read."""

    added: int = 0
    # Pending trials that a row gave a result for.
    completed: int = 0
    already_there: int = 0
    notes: list[str] = field(default_factory=list)
    # Trials whose row was mended since it was imported.
    corrected: int = 0


def import_table(
    study: Study,
    path: Source | Sheet,
    *,
    answer: str | None = None,
    ignore: Collection[str] = (),
    person: str | None = None,
    form: Format = Format(),  # noqa: B008
    edited: bool | None = None,
    template: Template | None = None,
) -> Imported:
    """Add a table's rows to a study: all or none, and each once however often it is imported.

    Args:
        study: Where the rows go.
        path: A CSV or xlsx file.
        answer: The column of answers, where its name does not tell.
        ignore: Columns to leave out.
        person: Whose rows these are, where they name nobody.
        form: The sheet, encoding or decimal mark, where the file does not tell.
        edited: For a table that is partly like an earlier one. True: it is that table, and its changed
            rows are corrections. False: its rows are new trials.
        template: How the table that the study was made from was read.

    Raises:
        Invalid: A row cannot be used; the message names it.
        Conflict: A row contradicts the study, or `edited` is needed.

    Example:
        >>> import dialin, pathlib, tempfile
        >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = (path := pathlib.Path(folder, "runs.csv")).write_text("x,answer\\n0.2,7\\n")
        ...     import_table(study, path).added, import_table(study, path).added
        (1, 0)
    """
    if template and template.decimal == ",":
        form = replace(form, decimal=form.decimal or ",")
    expected = [*expected_columns(study.spec), *filter(None, [answer])]
    sheet = path if isinstance(path, Sheet) else read_sheet(path, expected, form, MAX_ADDED)
    ignore = [*ignore, *(name for name in (template.ignore if template else ()) if name in sheet.header)]
    reader, indices = Rows(sheet, study.spec, answer, ignore), list(range(len(sheet.rows)))
    history = study.journal.snapshot()
    if template and study.space.candidates is not None:  # its other rows are candidates, and not under way
        indices = [i for i in indices if reader.facts(i)["state"] != "pending"]
    places = [sheet.where(index) for index in indices]
    rows = [_checked(history, {"person": person} | reader.facts(i), sheet.where(i)) for i in indices]
    merge = Merge(rows, places, _origin(study, sheet.path, sheet.form.sheet, person), edited)
    merge.run(study.trials, [(reader.text(i, "id"), reader.text(i, "asked_at")) for i in indices])
    # A batch is asked for nobody, and the sheet may come back saying who ran it, and on which day.
    replaced = merge.replaced(study.trials) if template else {}
    endings = [{"trial": trial.id, "state": "skipped"} for trial in replaced.values()]
    study.add_many(
        [*merge.changes.values(), *endings], [places[index] for index in [*merge.changes, *replaced]]
    )
    added, completed, corrected = (merge.counts[name] for name in ("added", "completed", "corrected"))
    notes = [*sheet.notes, *reader.notes(), *merge.notes] if rows else []
    return Imported(added, completed, len(rows) - len(merge.changes), notes, corrected)


def _origin(study: Study, path: Path, sheet: str | None, person: str | None) -> str:
    """Where the table is. From the database's folder, so that the two can move together."""
    home = study.storage.resolve().parent if isinstance(study.storage, Path) else None
    path = path.resolve()
    place = path.relative_to(home) if home and path.is_relative_to(home) else path
    return digest([place.with_suffix("").as_posix(), sheet, person])


def _checked(history: History, row: dict[str, Any], place: str) -> dict[str, Any]:
    """The row as the study would store it. Every row is checked before any is written."""
    keywords = {name: value for name, value in row.items() if name not in ("params", "answer")}
    try:
        question, result = added_facts(history, row["params"], row.get("answer"), keywords)
    except Invalid as error:
        raise Invalid(f"{place}: {error}") from None
    return row | result | {"params": question["options"], "person": question["person"]}
