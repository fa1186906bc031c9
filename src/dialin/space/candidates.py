"""A table of the only settings that can be tried."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dialin.errors import Invalid, label, listed, plain, shown, table
from dialin.space.parameters import Category, Integer, Parameter, Real, Value

MAX_ROWS = 2_000_000
MAX_CELLS = 40_000_000  # as JSON, within the billion bytes that SQLite and PostgreSQL allow a value


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise Invalid(
            f"Candidates takes at most {MAX_ROWS:,} rows and {MAX_CELLS:,} cells; "
            f"got {rows:,} rows of {columns:,}."
        )


class Candidates:
    """The only settings that can be tried, in place of a space's dict.

    Every column is a parameter, so leave out results. Columns of numbers are modelled by their values, on a
    log scale if they span decades, and others as unordered.

    Args:
        rows: Dicts with the same keys, or a data frame.

    Raises:
        Invalid: The rows' keys differ, or there are too many. `Study` refuses an empty table or cell.

    Example:
        >>> stock = [{"width": 1.5, "finish": "matt"}, {"width": 4.0, "finish": "gloss"}]
        >>> dialin.Study(dialin.Candidates(stock), goal="maximize").ask().params in stock
        True
    """

    def __init__(self, rows: Iterable[Mapping[str, Any]] | Any) -> None:
        frame: Any = rows
        if hasattr(frame, "columns"):
            _check_size(len(frame), len(frame.columns))
            if len(set(frame.columns)) < len(frame.columns):
                raise Invalid(
                    f"Candidates needs a different name for each column; got {shown(list(frame.columns))}."
                )
            self.columns: dict[str, list[Any]] = {name: frame[name].to_list() for name in frame.columns}
            return
        rows = listed("Candidates", rows, MAX_ROWS)
        names = table("Each row of Candidates", rows[0]).keys() if rows else {}.keys()
        _check_size(len(rows), len(names))
        for number, row in enumerate(rows, 1):
            if not isinstance(row, dict | Mapping) or row.keys() != names:
                raise Invalid(f"Row {number} of Candidates must have {shown(list(names))}; got {shown(row)}.")
        self.columns = {name: [row[name] for row in rows] for name in names}

    @classmethod
    def from_columns(cls, columns: dict[str, list[Value]]) -> "Candidates":
        candidates = cls([])
        candidates.columns = columns
        return candidates

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def row(self, index: int) -> dict[str, Value]:
        return {name: column[index] for name, column in self.columns.items()}

    def parameters(self) -> dict[str, Parameter]:
        """The narrowest parameter that holds each column."""
        if not len(self):
            raise Invalid("Candidates needs at least one row; got none.")
        _check_size(len(self), len(self.columns))
        return {label("A column's name", name): self._parameter(name) for name in self.columns}

    def _parameter(self, name: str) -> Parameter:
        column = self.columns[name]
        if not set(map(type, column)) <= {int, float, str, bool}:
            column = self.columns[name] = [plain(value) for value in column]
        kinds = set(map(type, column))
        numbers = np.array(column, float) if kinds <= {int, float} else None
        if numbers is None or not np.isfinite(numbers).all():
            for number, value in enumerate(column, 1):
                if not isinstance(value, Value) or (isinstance(value, float) and not np.isfinite(value)):
                    raise Invalid(f"Row {number} of Candidates needs a value for {name}; got {shown(value)}.")
            return Category(list(dict.fromkeys(column)))
        low, high = min(column), max(column)
        spans_decades = low > 0 and high >= 100 * low and np.median(numbers) < 0.15 * high
        return (Integer if kinds == {int} else Real)(low, high, log=bool(spans_decades))
