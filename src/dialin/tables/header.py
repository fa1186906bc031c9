"""Which of a file's first rows holds the column names, and the units in those names."""

import re
from collections.abc import Collection, Sequence
from typing import Any
from unicodedata import normalize

from dialin.tables.layout import folded

HEADER_WITHIN = 50
UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
_SPELLINGS = {
    "C": "celsius",
    "F": "fahrenheit",
    "K": "kelvin",
    "°": "deg degree degrees",
    "%": "percent pct",
    "s": "sec secs second seconds",
    "ms": "msec millisecond milliseconds",
    "min": "min mins minute minutes",
    "h": "hr hrs hour hours",
    "g": "gram grams",
    "Hz": "hz hertz",
    "rpm": "rpm rev/min",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}


def bare(title: str) -> str:
    return folded(UNIT.sub("", title))


def one_unit(unit: str) -> str:
    """A unit in one of its spellings. Case is kept where it matters: mW is not MW."""
    text = re.sub(r"[\s^·*.]", "", normalize("NFKC", unit.replace("º", "°").replace("˚", "°"))).replace(
        "μ", "u"
    )
    text = re.sub(r"^(?:°|deg(?:rees?)?_?)([cf])$", lambda found: found[1].upper(), text, flags=re.IGNORECASE)
    return _UNITS.get(text.lower(), re.sub(r"\b([mu]?)l\b", r"\1L", text))


def with_unit(title: str) -> str:
    return f"{bare(title)} {one_unit(found[1])}" if (found := UNIT.search(title)) else folded(title)


def count_filled(row: Sequence[Any]) -> int:
    return len(row) - row.count("")


def is_word(cell: Any) -> bool:
    return isinstance(cell, str) and bool(re.search(r"[^\W\d_eE]|^[eE]", cell))


def count_names(row: Sequence[Any], names: Collection[str]) -> int:
    return sum(isinstance(cell, str) and (folded(cell) in names or bare(cell) in names) for cell in row)


def header_row(rows: Sequence[Sequence[Any]], names: Collection[str]) -> int:
    """The first row that is about as full as any, among those that have the most of the expected names."""
    matches = [count_names(row, names) for row in rows]
    likely = [index for index, count in enumerate(matches) if count == max(matches)]
    fullest = max(count_filled(rows[index]) for index in likely)
    full = [index for index in likely if count_filled(rows[index]) >= max(fullest - 1, min(fullest, 2))]
    worded = (i for i in full if all(is_word(cell) or cell in ("", "#") for cell in rows[i]))
    return next(worded, full[0]) if full[0] == 0 or max(matches) else full[0]
