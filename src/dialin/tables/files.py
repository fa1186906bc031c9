"""A file as rows of cells, within the limits on size; and the reader of CSV."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from unicodedata import normalize

from dialin.errors import Invalid, shown
from dialin.tables.header import HEADER_WITHIN, count_filled, count_names, header_row, is_word
from dialin.tables.layout import unguarded

MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_LINE = 500_000_000, 40_000_000, 3000, 1_000_000
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Upload:
    """A file that is in memory. `path` names it, and tells an import which table it is."""

    path: Path
    content: bytes


Source = str | os.PathLike[str] | Upload


def path_of(source: Source) -> Path:
    return source.path if isinstance(source, Upload) else Path(source)


@dataclass
class Cells:
    """A file's rows, from its first. A cell is trimmed text, or a workbook's number, boolean or date."""

    rows: list[list[Any]]
    # None for a workbook.
    separator: str | None = None
    # The row and column of each cell that is merged into another.
    merged: set[tuple[int, int]] = field(default_factory=set)


@dataclass(frozen=True)
class Percent:
    """A workbook's number that shows as a percentage: 12 where it stores 0.12."""

    value: float

    def __str__(self) -> str:
        return f"{self.value:.15g}%"

    __repr__ = __str__


def check_shape(path: Path, rows: int, columns: int, max_rows: int) -> None:
    if rows > max_rows or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise Invalid(
            f"{path.name} is too large: at most {max_rows:,} rows, {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells."
        )


def bounded(path: Path, rows: Iterable[list[Any]], max_rows: int) -> Iterator[list[Any]]:
    """The rows, until it is plain that there are too many. Empty ones count only far beyond any sheet's."""
    filled = columns = 0
    for number, row in enumerate(rows, 1):
        while row and row[-1] == "" and len(row) > MAX_COLUMNS:
            row.pop()
        if count_filled(row):
            filled, columns = filled + 1, max(columns, len(row))
        check_shape(path, max(filled - 2 * HEADER_WITHIN, number - 2**22), columns, max_rows)
        yield row if count_filled(row) else []


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise Invalid(f"{path.name} is too large: at most {MAX_BYTES:,} bytes, unpacked; got {size:,}.")


def tidy(rows: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
    for row in rows:
        yield [
            unguarded(normalize("NFC", c).strip()) if isinstance(c, str) else "" if c is None else c
            for c in row
        ]


def read_csv(
    path: Path, file: BinaryIO, names: Collection[str], encoding: str | None, max_rows: int
) -> Cells:
    """`names` are the columns expected, folded."""
    try:
        with io.TextIOWrapper(file, encoding or "utf-8-sig") as stream:
            text = stream.read()
    except LookupError:
        raise Invalid(f"There is no encoding {shown(encoding)}. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise Invalid(
            f'{path.name} is not {encoding or "UTF-8"} text. Save it as "CSV UTF-8" or .xlsx, '
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from None

    if re.search(rf"^[^\n]{{{MAX_LINE + 1}}}", text, re.MULTILINE):
        raise Invalid(f"{path.name} is too large: a line takes at most {MAX_LINE:,} characters.")

    def rows(separator: str) -> Iterator[list[Any]]:
        lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))  # StringIO takes 4 bytes a letter
        return tidy(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))

    def fit(separator: str) -> tuple[int, int, bool]:
        sample: list[list[Any]] = []
        with suppress(csv.Error):  # a separator is judged by the rows that it can read
            sample.extend(islice(rows(separator), HEADER_WITHIN))
        if not sample:
            return 0, 0, False
        header = sample[top := header_row(sample, names)]
        words = sum(map(is_word, header))
        return count_names(header, names), words, all(len(row) <= len(header) for row in sample[top:])

    separator = max(_SEPARATORS, key=fit)
    read: list[list[Any]] = []
    try:
        read.extend(bounded(path, rows(separator), max_rows))
    except csv.Error as error:
        raise Invalid(
            f"{path.name}, row {len(read) + 1} is not valid CSV: {error}. A quote that opens a cell must "
            "close it, with no space after."
        ) from None
    return Cells(read, separator)
