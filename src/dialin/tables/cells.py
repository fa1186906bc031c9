"""Cells as values. Numbers are read a column at a time, since one cell alone can be ambiguous."""

import math
import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

from dialin.errors import Invalid, shown
from dialin.feedback import YesNo
from dialin.space import Parameter
from dialin.space.parameters import Choice
from dialin.tables.files import Percent
from dialin.tables.sheet import Sheet

_MISSING = {"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "tbd", "pending"}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_PARTS = re.compile(r"([+-]?)([$€£¥]?) ?([+-]?)([\d.,][\d.,' ]*?(?:[eE][+-]?\d+)?) ?([%$€£¥]?)", re.ASCII)
_AS_ASCII = str.maketrans("−–\xa0\u202f\u2009’０１２３４５６７８９．－", "--   '0123456789.-")
_WRITTEN = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(\d?(,\d\d)+(?=,))?([{group}' ]\d{{3}})+)([{mark}]\d*)?([eE].*)?")
    for mark, group in [(".", ","), (",", ".")]
}


def is_missing(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lower() in _MISSING


def _plain(text: str) -> float:
    return int(text) if text.lstrip("+-").isdigit() and len(text) < 16 else float(text)


def _readings(cell: Any) -> tuple[dict[str, float], str]:
    """What the cell means with each decimal mark that it could have, and its percent or currency sign."""
    if isinstance(cell, Percent):
        return dict.fromkeys(".,", cell.value), "%"
    if not isinstance(cell, str):
        return dict.fromkeys(".,", cell) if type(cell) in (int, float) else {}, ""
    text = cell.translate(_AS_ASCII)
    if not (parts := _PARTS.fullmatch(f"-{text[1:-1]}" if text[:1] + text[-1:] == "()" else text)):
        return {}, ""
    readings = {}
    for mark, pattern in _WRITTEN.items():
        digits = parts[1] + parts[3] + re.sub(rf"[^\deE+\-{mark}]", "", parts[4]).replace(",", ".")
        if pattern.fullmatch(parts[4]) and _PLAIN.fullmatch(digits) and math.isfinite(float(digits)):
            readings[mark] = _plain(digits)
    return readings, parts[2] + parts[5]


def looks_numeric(cell: Any) -> bool:
    return bool(_readings(cell)[0])


def _marks_in(cells: Iterable[Any]) -> set[str]:
    """The decimal marks that some of these cells must have."""
    return {next(iter(found)) for cell in set(cells) if len(found := _readings(cell)[0]) == 1}


def numbers(sheet: Sheet, column: int, unit: str | None = None) -> list[Any]:
    """The column, with each cell that is a number as a number, and the others as they are."""
    cells = sheet.cells(column)
    if unit:
        cells = [cell.removesuffix(unit).strip() if isinstance(cell, str) else cell for cell in cells]
    usual = sheet.form.decimal or ("." if sheet.separator != ";" else None)
    distinct = {cell for cell in cells if isinstance(cell, str)}
    if sheet.separator and sheet.form.decimal != "," and all(map(_PLAIN.fullmatch, distinct)):
        dotted = [cell for cell in distinct if "." in cell]
        if not dotted or not all(map(_WRITTEN[","].fullmatch, (cell.lstrip("+-") for cell in dotted))):
            return list(map(_plain, cells))
    read = {cell: _readings(cell) for cell in set(cells)}
    signs = {sign for found, sign in read.values() if any(found.values())}
    if len(signs) > 1 and ("%" in signs or len(signs - {""}) > 1):
        odd = next(row for row, cell in enumerate(cells) if cell in read and read[cell][1] == max(signs))
        raise Invalid(
            f"{sheet.where(odd)}: {sheet.header[column]} is {shown(cells[odd])}, but not every number in "
            f"that column has a {max(signs)}. Write them all alike."
        )
    if unclear := {cell for cell, (found, _) in read.items() if len(set(found.values())) > 1}:
        marks = set(sheet.form.decimal or "") or _marks_in(distinct) or _marks_in(_text_cells(sheet))
        if not marks and usual and not any("," in cell for cell in unclear):
            marks = {usual}
        if len(marks) != 1:
            row = next(row for row, cell in enumerate(cells) if cell in unclear)
            either, other = read[cells[row]][0].values()
            raise Invalid(
                f"{sheet.where(row)}: {sheet.header[column]} is {shown(cells[row])}, which could be "
                f"{either} or {other}. Give the decimal mark with --decimal . or --decimal ,"
            )
        for cell in unclear:
            read[cell] = {mark: read[cell][0][mark] for mark in marks}, ""
    values = {cell: next(iter(found.values())) for cell, (found, _) in read.items() if found}
    return [values.get(cell, cell) if isinstance(cell, str | Percent) else cell for cell in cells]


def check_not_a_bound(sheet: Sheet, row: int, column: int) -> None:
    """Lab sheets say <0.1 or ≥90% where a measurement ran out. Which number to use is the user's call."""
    cell = str(sheet.rows[row][column])
    if (number := cell.lstrip("<>≤≥=~≈ ")) != cell and looks_numeric(number):
        raise Invalid(
            f"{sheet.where(row)}: {sheet.header[column]} is {shown(cell)}, which is not one number. Write "
            f"the number to use, such as {number}, or empty the cell if it was not measured."
        )


def decimal_mark(sheet: Sheet) -> str:
    """The one that a new row of this table should have."""
    marks = _marks_in(_text_cells(sheet))
    return sheet.form.decimal or ("," if marks == {","} or (not marks and sheet.separator == ";") else ".")


def _text_cells(sheet: Sheet) -> Iterable[str]:
    return (cell for row in sheet.rows[:2000] for cell in row if isinstance(cell, str))


def spelling(text: str) -> str:
    return normalize("NFKC", text).strip().casefold()


def value_of(parameter: Parameter, written: Any, number: Any) -> Any:
    """The parameter's value that was meant. `number` is what was written, read as a number if it is one."""
    if not isinstance(parameter, Choice):
        return number
    texts = [value for value in parameter.values if isinstance(value, str)]
    if written in texts:
        return written
    if len(alike := [value for value in texts if spelling(value) == spelling(str(written))]) == 1:
        return alike[0]
    if any(isinstance(value, bool) for value in parameter.values):
        return YesNo().parse(str(written))
    if isinstance(number, float) and number not in parameter.values:  # a third, as a spreadsheet saves it
        levels = (value for value in parameter.values if isinstance(value, float))
        return next((value for value in levels if math.isclose(value, number, rel_tol=1e-6)), number)
    return number
