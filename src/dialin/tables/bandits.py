"""An A/B test's visitors as a table."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialin.errors import Invalid
from dialin.tables.writing import as_texts, delimited, write_export

if TYPE_CHECKING:
    from dialin.bandit import Bandit

ROWS_IN_A_SHEET = 1_048_576


def _rows(test: "Bandit") -> Iterator[list[Any]]:
    yield ["visitor", "arm", "probability", "assigned_at", "reward", "rewarded_at"]
    for each in test.assignments():
        yield [each.visitor, each.arm, each.probability, _time(each.at), each.reward, _time(each.rewarded_at)]


def _time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def csv_parts(test: "Bandit") -> Iterator[str]:
    """The CSV a piece at a time, as there may be millions of visitors."""
    rows = _rows(test)
    while some := list(islice(rows, 5000)):
        yield delimited(some)


def export(test: "Bandit", path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write every visitor to a .csv, .tsv or .xlsx file, as `dialin.tables.export` does trials."""
    if Path(path).suffix.lower() == ".xlsx" and any(islice(test.assignments(), ROWS_IN_A_SHEET - 1, None)):
        raise Invalid(f"A sheet holds {ROWS_IN_A_SHEET:,} rows, and this test has more. Export to .csv.")
    write_export(path, _rows(test), force, partial(_is_earlier_export, test))


def _is_earlier_export(test: "Bandit", rows: Iterator[list[str]]) -> bool:
    """Whether the rows are the first visitors, with the rewards that they have now or had before."""
    present = map(as_texts, _rows(test))
    if next(rows, None) != next(present):
        return False
    for old in rows:
        new = next(present, [])
        same_visit = len(old) == len(new) > 0 and old[:4] == new[:4]
        if old != new and not (same_visit and float(old[4] or "-inf") < float(new[4] or "-inf")):
            return False
    return True
