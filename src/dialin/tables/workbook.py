"""A workbook's sheet as the cells that a person sees in it."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError, fromstring, iterparse

from dialin.errors import Invalid, hint, shown
from dialin.tables.files import MAX_COLUMNS, Cells, Percent, Upload, bounded, check_size, tidy
from dialin.tables.header import HEADER_WITHIN, count_filled, count_names
from dialin.tables.writing import needed

# In place of a formula that no spreadsheet program has worked out yet.
UNSAVED = "#UNSAVED!"
MAX_MERGED = 2_000_000


def read_workbook(
    path: Path, file: BinaryIO, names: Collection[str], wanted: str | None, max_rows: int
) -> Cells:
    """The `wanted` sheet, or else the one that has the columns in `names`, which are folded."""
    openpyxl = needed("openpyxl", "spreadsheets")

    def rows(page: Any, count: int) -> list[list[Any]]:
        page.reset_dimensions()  # some programs state them wrongly
        values = (list(map(_value, row)) for row in islice(page.iter_rows(), count))
        return list(bounded(path, tidy(values), max_rows))

    try:
        with warnings.catch_warnings(action="ignore"):
            archive = zipfile.ZipFile(file)
            check_size(path, sum(part.file_size for part in archive.infolist()))
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            pages = {page.title: page for page in book.worksheets}
            tops = {title: rows(p, HEADER_WITHIN) for title, p in pages.items() if p.sheet_state == "visible"}
            wanted = wanted or _likely_sheet(path, tops, names)
            if wanted not in pages:
                raise Invalid(f"{path.name} has no sheet {shown(wanted)}. {hint(wanted, pages)}")
            cells = Cells(rows(pages[wanted], 2**20))  # all that a sheet can have
            _mark(path, cells, archive, pages[wanted]._worksheet_path)
            return cells
    except (Invalid, OSError):
        raise
    except Exception as error:  # a damaged workbook raises whatever its zip and XML readers do
        raise Invalid(
            f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx."
        ) from None


def sheet_names(upload: Upload) -> list[str]:
    """The visible sheets. None for a file that is not a workbook; reading it says what is wrong."""
    with (
        suppress(zipfile.BadZipFile, KeyError, ParseError, OSError),
        zipfile.ZipFile(io.BytesIO(upload.content)) as archive,
    ):
        check_size(upload.path, sum(part.file_size for part in archive.infolist()))
        sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        return [each.get("name", "") for each in sheets if each.get("state", "visible") == "visible"]
    return []


def _value(cell: Any) -> Any:
    if type(cell.value) in (int, float) and _is_percent(cell.number_format):
        return Percent(float(f"{cell.value * 100:.15g}"))
    return cell.value


@cache
def _is_percent(number_format: str) -> bool:
    """A % in quotes or after a backslash is only printed."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def _mark(path: Path, cells: Cells, archive: zipfile.ZipFile, part: str) -> None:
    """Formulas with no value, and merged cells: openpyxl's streaming reader shows both as empty."""
    from openpyxl.utils import coordinate_to_tuple, range_boundaries

    def put(row: int, column: int, value: Any) -> None:
        if row < len(cells.rows) and column < MAX_COLUMNS:
            cells.rows[row] += [""] * (column + 1 - len(cells.rows[row]))
            cells.rows[row][column] = value

    # Libraries that cannot calculate save a 0, and ask the next program that opens the file to do it.
    uncalculated = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    for _, element in iterparse(archive.open(part)):
        kind = element.tag.rpartition("}")[2]
        if kind == "c" and len(element) and element[0].tag.endswith("}f"):
            saved = element.findtext("{*}v")
            if (not saved and element.get("t") != "str") or (uncalculated and saved == "0"):
                row, column = coordinate_to_tuple(element.attrib["r"])
                put(row - 1, column - 1, UNSAVED)
        elif kind == "mergeCell":
            left, top, right, bottom = range_boundaries(element.attrib["ref"])
            rows = range(top - 1, min(bottom, len(cells.rows)))
            if len(cells.merged) + len(rows) * (right - left + 1) > MAX_MERGED:
                raise Invalid(f"{path.name} is too large: at most {MAX_MERGED:,} merged cells.")
            cells.merged.update(islice(product(rows, range(left - 1, right)), 1, None))
            for row in rows[1:]:  # down only, as a title spans the columns
                if any(cell != "" for cell in cells.rows[row]) and left <= len(cells.rows[top - 1]):
                    put(row, left - 1, cells.rows[top - 1][left - 1])
        elif kind == "row":
            element.clear()


def _likely_sheet(path: Path, tops: dict[str, list[list[Any]]], names: Collection[str]) -> str:
    scores = {
        title: max(((count_names(row, names), min(count_filled(row), 2)) for row in top), default=(0, 0))
        for title, top in tops.items()
    }
    likely = [title for title, score in scores.items() if score == max(scores.values())]
    if len(likely) > 1 and scores[likely[0]] != (0, 0):
        raise Invalid(
            f"{path.name} has a table on each of the sheets {shown(likely)}. Choose one with --sheet."
        )
    return likely[0]
