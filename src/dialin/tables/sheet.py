"""The table in a file's rows: its columns by name, and its rows without titles, units or totals."""

import io
import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dialin.errors import Invalid, NotFound, hint, shown
from dialin.tables.files import Cells, Source, Upload, check_shape, check_size, path_of, read_csv
from dialin.tables.header import HEADER_WITHIN, UNIT, bare, count_filled, header_row, is_word, with_unit
from dialin.tables.layout import folded
from dialin.tables.workbook import UNSAVED, read_workbook

REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "date", "timestamp", "description"}
_LABEL_WORDS = {"id", "run", "trial", "no", "nr", "index", "row", "sample", "experiment", "exp", "test", "#"}
_LABEL_WORDS |= {"entry", "name", "number", "order"}
_NUMBER_LIKE = re.compile(r"\W{0,2}\d(?!/[a-z])")  # 1/min is a unit
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|avg|median|std ?dev):?", re.IGNORECASE)


@dataclass(frozen=True)
class Format:
    """What a file cannot always say about itself."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None


@dataclass
class Sheet:
    """A cell is trimmed text, empty where there is nothing, or a workbook's number, boolean or date."""

    path: Path
    # None for a workbook.
    separator: str | None
    form: Format
    header: list[str]
    rows: list[list[Any]] = field(default_factory=list)
    # As a spreadsheet numbers them.
    row_numbers: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By column, the first row whose cell is merged into another.
    merged: dict[int, int] = field(default_factory=dict)

    def where(self, row: int) -> str:
        return f"{self.path.name}, row {self.row_numbers[row]}"

    def cells(self, column: int) -> list[Any]:
        return [row[column] for row in self.rows]

    def find(self, name: str) -> int | None:
        """The column of that name; failing that, in any letter case; failing that, with a unit after it."""
        forms: list[Callable[[str], str]] = [str, folded, bare, with_unit]
        for form in forms:
            wanted = folded(name) if form is bare else form(name)
            found = [column for column, title in enumerate(self.header) if title and form(title) == wanted]
            if len(found) > 1:
                raise Invalid(f"{self.path.name} has {len(found)} columns for {name}. Rename all but one.")
            if found:
                return found[0]
        return None

    def column(self, name: str) -> int:
        if (column := self.find(name)) is None:
            titles = filter(None, self.header)
            raise Invalid(f"{self.path.name} has no column {shown(name)}. {hint(name, titles)}")
        return column

    def names_rows(self, column: int) -> bool:
        """Whether the column only names or numbers the rows."""
        words = set(folded(self.header[column]).strip("_").split("_"))
        if words <= {"number", "order"}:  # alone, these are as likely to be settings
            return False
        named_so = words <= _LABEL_WORDS or "unnamed:" in words or "id" in words
        return named_so and len(set(self.cells(column))) == len(self.rows)

    def check_unmerged(self, column: int) -> None:
        """One setting or person may span rows, but one result cannot be several trials'."""
        if column in self.merged:
            raise Invalid(
                f"{self.where(self.merged[column])}: {self.header[column]} is merged with another cell. "
                "Unmerge them, and give each row its own result or none."
            )

    def unit(self, column: int) -> str | None:
        return match[1].strip() if (match := UNIT.search(self.header[column])) else None


def read_sheet(source: Source, expected: Collection[str], form: Format, max_rows: int) -> Sheet:
    """The `expected` column names tell the header from a title, and the separator from a decimal comma."""
    path, names = path_of(source), {folded(name) for name in expected}
    if form.decimal not in (None, ".", ","):
        raise Invalid(f'decimal must be "." or ","; got {shown(form.decimal)}.')
    cells = _read(source, names, form, max_rows)
    rows = cells.rows
    if not any(map(count_filled, rows[:HEADER_WITHIN])):
        raise Invalid(f"{path.name} is empty. It needs a row of column names, then a row for each trial.")
    top = header_row(rows[:HEADER_WITHIN], names)
    sheet = Sheet(path, cells.separator, form, [" ".join(str(cell).split()) for cell in rows[top]])
    _fill(sheet, rows, top)
    check_shape(path, len(sheet.rows), len(sheet.header), max_rows)
    _check_cells(sheet, cells)
    return sheet


def _read(source: Source, names: Collection[str], form: Format, max_rows: int) -> Cells:
    path = path_of(source)
    if not isinstance(source, Upload) and not path.is_file():
        raise NotFound(f"There is no table {path}.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".xlsb"):
        raise Invalid(f"{path.name}: dialin reads .xlsx and CSV. Save the table as one of those.")
    with io.BytesIO(source.content) if isinstance(source, Upload) else path.open("rb") as file:
        check_size(path, file.seek(0, os.SEEK_END))
        file.seek(0)
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return read_workbook(path, file, names, form.sheet, max_rows)
        return read_csv(path, file, names, form.encoding, max_rows)


def _check_cells(sheet: Sheet, cells: Cells) -> None:
    is_export = "asked_at" in sheet.header
    for index, (row, number) in enumerate(zip(sheet.rows, sheet.row_numbers)):
        if sheet.separator is None and UNSAVED in row:
            raise Invalid(
                f"{sheet.where(index)}: {sheet.header[row.index(UNSAVED)] or 'a cell'} is a formula with no "
                "saved value. Open the workbook in a spreadsheet program, and save it."
            )
        if sheet.separator and not is_export and _swallows_rows(row, sheet.separator):
            raise Invalid(
                f"{sheet.where(index)}: a quote opens here and closes only in a later row, so the rows "
                "between read as one cell. Close or remove it. If that is one cell, save the table as .xlsx."
            )
        for column in range(len(row)) if cells.merged else ():
            if (number - 1, column) in cells.merged:
                sheet.merged.setdefault(column, index)


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether a cell of several lines has a row's worth of separators for each, with numbers between."""
    return any(
        cell.count(separator) >= max(len(row) - 1, 1) * len(re.findall(r"\n+", cell))
        and any(_NUMBER_LIKE.match(part) for part in re.split(f"[\n{separator}]", cell))
        for cell in row
        if "\n" in cell
    )


def _fill(sheet: Sheet, rows: list[list[Any]], top: int) -> None:
    width = len(sheet.header)
    for number, row in enumerate(rows[top + 1 :], top + 2):
        filled = count_filled(row)
        if not filled or row == rows[top]:
            continue
        if _is_comment(row, width):
            sheet.notes.append(f"Left out row {number}, which is a comment.")
            continue
        if sheet.separator and len(row) > width and count_filled(row[width:]):
            raise Invalid(
                f"{sheet.path.name}, row {number} has {len(row)} cells under {width} column names. "
                f"Put quotes around a cell that holds a {sheet.separator!r}."
            )
        sheet.rows.append(row if len(row) == width else (row + [""] * width)[:width])
        sheet.row_numbers.append(number)
    if len(sheet.rows) > 1 and _is_units(sheet):
        sheet.notes.append(f"Left out row {sheet.row_numbers.pop(0)}, which holds units.")
        sheet.rows.pop(0)
    if sheet.names_rows(0):  # rows that were numbered in advance
        while sheet.rows and width > 2 and not count_filled(sheet.rows[-1][1:]):
            del sheet.rows[-1], sheet.row_numbers[-1]
    while len(sheet.rows) > 1 and _is_footer(sheet):
        sheet.notes.append(f"Left out row {sheet.row_numbers.pop()}, which is a summary or a note.")
        sheet.rows.pop()


def _is_comment(row: list[Any], width: int) -> bool:
    """A row numbered "# 2" has its other cells too."""
    short = count_filled(row) == 1 < width or (len(row) < width and all(map(is_word, row)))
    return short and str(row[0]).startswith(("# ", "```"))


def _is_units(sheet: Sheet) -> bool:
    """A first row with no number at all, though the next has two or more."""
    first, second = ([bool(_NUMBER_LIKE.match(str(cell))) for cell in row] for row in sheet.rows[:2])
    return not any(first) and sum(second) >= 2


def _is_footer(sheet: Sheet) -> bool:
    last = sheet.rows[-1]
    column = next((index for index, cell in enumerate(last) if cell != ""), None)
    if column is None:
        return True
    if not isinstance(first := last[column], str) or any(row[column] == first for row in sheet.rows[:-1]):
        return False
    # "mean" may be a setting too: then the row is as complete as the others, and follows them directly.
    apart = sheet.row_numbers[-1] > sheet.row_numbers[-2] + 1
    among_numbers = not any(is_word(row[column]) for row in sheet.rows[:5] if row is not last)
    if _SUMMARY.fullmatch(first):
        return apart or among_numbers or "total" in first.lower()
    return (
        count_filled(last) == 1 < len(sheet.header)
        and " " in first
        and is_word(first)
        and (apart or among_numbers)
    )
