"""A study from a bare table."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dialin.errors import Invalid, shown
from dialin.space import Candidates, Params
from dialin.space.candidates import MAX_ROWS as MAX_CANDIDATES
from dialin.study import MAX_ADDED, Study
from dialin.tables.columns import setting_values
from dialin.tables.files import Source
from dialin.tables.layout import folded
from dialin.tables.reading import Choices, Reading
from dialin.tables.relations import by_titles
from dialin.tables.rows import Rows
from dialin.tables.sheet import REMARKS, Format, read_sheet
from dialin.tables.template import Template

MAX_ROWS = 20_000


@dataclass(frozen=True)
class Inferred:
    """What `study_from_table` made of a table."""

    # In memory, with the table's rows as its trials.
    study: Study
    # The table's columns in order, and what was made of them.
    header: list[str]
    notes: list[str]
    template: Template
    reading: Reading

    @cached_property
    def _unanswered(self) -> dict[tuple[Any, ...], int]:
        reading = self.reading
        rows = reversed(reading.unanswered) if reading.chooses else ()
        return {tuple(reading.values[name][row] for name in reading.space): row for row in rows}

    def place_of(self, params: Params) -> int | None:
        """Where rows are chosen, the one that has these settings, as a spreadsheet numbers it."""
        row = self._unanswered.get(tuple(params.values()))
        return None if row is None else self.reading.sheet.row_numbers[row]

    def own_row(self, params: Params) -> Params:
        """Where rows are chosen, that row's cells, with its name and its notes."""
        row, sheet = self._unanswered.get(tuple(params.values())), self.reading.sheet
        cells = {} if row is None else dict(zip(sheet.header, sheet.rows[row]))
        return {name: cell for name, cell in cells.items() if name not in self.reading.goal}


def read_candidates(path: str | os.PathLike[str]) -> Candidates:
    """Every row of a CSV or xlsx file is a setting, and every column but occasional notes a parameter."""
    sheet = read_sheet(path, (), Format(), MAX_CANDIDATES)
    titles = [
        title
        for column, title in enumerate(sheet.header)
        if title
        and (cells := set(sheet.cells(column))) != {""}
        and not ("" in cells and folded(title) in REMARKS)
    ]
    return Candidates.from_columns({t: setting_values(sheet, sheet.column(t), False) for t in titles})


def study_from_table(
    path: Source,
    goal: Mapping[str, Any],
    *,
    form: Format = Format(),  # noqa: B008
    **choices: Any,
) -> Inferred:
    """A study of a table's rows, with a space inferred from its columns. Nothing is stored.

    Args:
        path: A CSV or xlsx file. A row whose outcomes are empty is pending.
        goal: By outcome column, as `Study` takes it.
        form: The sheet, encoding or decimal mark, where the file does not tell.
        **choices: Where the table should be read otherwise: the fields of `Choices`.

    Raises:
        Invalid: A cell cannot be used, or a column is unknown; the message names it.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = (path := pathlib.Path(folder, "runs.csv")).write_text("heat,taste\\n180,4\\n220,7\\n")
        ...     study_from_table(path, {"taste": "maximize"}).study.space["heat"].step
        10.0
    """
    return infer(Reading(read_sheet(path, goal, form, MAX_ADDED), Choices(goal, **choices)))


def infer(reading: Reading) -> Inferred:
    """The study of a table that has been read."""
    sheet, choices = reading.sheet, reading.choices
    for problem in reading.problems.values():
        raise Invalid(problem)
    if not reading.goal:
        raise Invalid("Choose the column of results, as an outcome.")
    if not reading.space:
        raise Invalid(
            f"{sheet.path.name} has no column of settings beside {shown([*reading.goal, *reading.left_out])}."
        )
    used = reading.used_rows
    if len(used) > MAX_ROWS:
        raise Invalid(f"{sheet.path.name} is too large: at most {MAX_ROWS:,} rows, or as many with results.")
    rules = [
        *(each.rule for each in reading.mixtures),
        *(by_titles(r, sheet, reading.links) for r in choices.constraints),
    ]
    space = Candidates.from_columns(reading.candidates) if reading.chooses else reading.covering
    study = Study(
        space,
        goal=reading.goal,
        feedback=reading.feedback,
        constraints=rules,
        seed=choices.seed,
        name=sheet.path.stem[:200],
    )
    template = Template.of(reading)
    reader = Rows(sheet, study.spec, ignore=template.ignore) if used else None
    rows = [
        reader.facts(row) | {"params": {name: reading.values[name][row] for name in reading.space}}
        for row in used
        if reader
    ]
    study.add_many(rows, [sheet.where(row) for row in used])
    for name, ends in reading.narrowed.items():
        study.set_range(name, *ends)
    notes = [*sheet.notes, *reading.notes(), *(reader.notes() if reader else [])]
    return Inferred(study, template.columns, notes, template, reading)
