"""Trials out: as CSV, as a workbook, or as a data frame."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialin.details import DETAILS
from dialin.errors import Error, Invalid
from dialin.files import BLANK_SEAL, is_sealed, sealed, write_file
from dialin.records import Trial
from dialin.tables.files import Percent
from dialin.tables.layout import ALWAYS, Layout, guarded, unguarded

if TYPE_CHECKING:
    from dialin.study import Study

Rows = Iterable[Sequence[Any]]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def needed(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise Error(f'This needs {module}. In your clone of dialin, run: pip install ".[{extra}]"') from None


def to_frame(study: "Study") -> Any:
    """Every trial, as a pandas data frame with the columns of an export."""
    header, rows = Layout(study.spec).table(study.trials)
    return needed("pandas", "pandas").DataFrame(rows, columns=header)


def csv_text(study: "Study") -> str:
    """Every trial, as CSV. Text that starts like a formula gets an apostrophe, which import removes."""
    header, rows = Layout(study.spec).table(study.trials)
    return delimited([header, *rows])


def export(study: "Study", path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write every trial to a file, whole or not at all.

    Args:
        study: Whose trials to write.
        path: A name that ends in .csv, .tsv or .xlsx.
        force: Replace any file of that name. Without it, only an earlier, unedited export is replaced.

    Raises:
        Conflict: The file holds something else, such as answers that were typed into it.

    Example:
        >>> import dialin, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     export(dialin.Study({"x": (0, 1)}, goal="minimize"), f"{folder}/trials.csv")
    """
    header, rows = Layout(study.spec).table(study.trials)
    write_export(path, [header, *rows], force, partial(_is_earlier_export, study))


def write_export(
    path: str | os.PathLike[str], rows: Rows, force: bool, is_earlier: Callable[[Iterator[list[str]]], bool]
) -> None:
    """A workbook carries a checksum. CSV has no place for one, so `is_earlier` judges its rows."""

    def unedited(old: Path) -> bool:
        if (separator := _SEPARATORS.get(old.suffix.lower())) is None:
            return is_sealed(old)
        try:
            with old.open(encoding="utf-8-sig", newline="") as file:
                cells = csv.reader(file, delimiter=separator, strict=True)
                return is_earlier([unguarded(cell) for cell in row] for row in cells)
        except (csv.Error, ValueError):
            return False

    refusal = (
        "is not an unedited export of this study, so it was left alone. Import any answers that were "
        "typed into it; then choose another name, or replace it with --force."
    )
    write_file(path, table_bytes(path, rows), replace=force or unedited, refusal=refusal)


def _is_earlier_export(study: "Study", rows: Iterator[list[str]]) -> bool:
    """Whether each row is a trial as it once stood, or one that has been forgotten since."""
    history, layout = study.journal.snapshot(), Layout(study.spec)
    header, ids = next(rows, []), []
    if not set(map(layout.own, ALWAYS)) <= set(header) or header[-1] != layout.own("answered_at"):
        return False
    for row in rows:
        cells = dict(zip(header, row, strict=True))
        ids.append(int(cells[layout.own("id")]))
        if ids[-1] in history.trials:
            versions = map(layout.row, _past(history.trials[ids[-1]]))
            if row[:-1] not in (as_texts(map(each.get, header[:-1])) for each in versions):
                return False
        elif ids[-1] > history.last_id:
            return False
    return ids == sorted({*ids, *(each for each in history.trials if each < max(ids, default=0))})


def _past(trial: Trial) -> Iterator[Trial]:
    yield trial
    cleared: dict[str, Any] = dict.fromkeys(DETAILS)
    bare = replace(trial, **cleared, options=trial.suggested or trial.options)
    yield replace(bare, state="pending", answer=None)
    for answer in trial.earlier_answers:
        yield from (replace(each, state="answered", answer=answer) for each in (trial, bare))


def as_texts(row: Iterable[Any]) -> list[str]:
    """The cells as CSV holds them, before any guard against formulas."""
    return ["" if value is None else str(_cell(value)) for value in row]


def write_table(path: str | os.PathLike[str], rows: Rows) -> None:
    """Write rows of cells to a new .csv, .tsv or .xlsx file. A name that is taken raises `Conflict`."""
    write_file(path, table_bytes(path, rows))


def table_bytes(path: str | os.PathLike[str], rows: Rows) -> bytes:
    """What a file of that name would hold."""
    if (suffix := Path(path).suffix.lower()) == ".xlsx":
        return _workbook(rows)
    if suffix not in _SEPARATORS:
        raise Invalid(f"A table is written to a name that ends in .csv, .tsv or .xlsx; got {path}.")
    return for_excel(delimited(rows, _SEPARATORS[suffix]))


def for_excel(text: str) -> bytes:
    """Excel reads accents as UTF-8 only after a byte-order mark; without accents no reader needs one."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace")


def _cell(value: Any) -> Any:
    return value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else value


def delimited(rows: Rows, separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [guarded(value, separator) if isinstance(value, str) else _cell(value) for value in row]
        for row in rows
    )
    return text.getvalue()


def _workbook(rows: Rows) -> bytes:
    openpyxl = needed("openpyxl", "spreadsheets")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("trials")
    sheet.freeze_panes = "A2"

    def typed(value: Any) -> Any:
        if isinstance(value, float):  # openpyxl would keep 16 digits of the 17
            text, kind = repr(value), "n"
        elif isinstance(value, Percent):
            text, kind = f"{value.value / 100:.15g}", "n"
        elif isinstance(value, str):
            text, kind = openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE.sub(" ", guarded(value)), "s"
        else:
            return value
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type = kind
        if isinstance(value, Percent):
            cell.number_format = re.sub(r"\d", "0", re.sub(r"^-?\d+", "0", str(value)))
        return cell

    for row in rows:
        sheet.append([typed(_cell(value)) for value in row])
    book.save(content := io.BytesIO())
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = BLANK_SEAL.encode()
    return sealed(content.getvalue())
