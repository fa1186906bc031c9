"""One column of a bare table: whether it is a setting, and its values."""

import re
from collections import Counter
from datetime import date, time, timedelta
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

from dialin.errors import Invalid, shown
from dialin.space.space import MAX_TELLING_VALUES
from dialin.tables.cells import check_not_a_bound, is_missing, looks_numeric, numbers, spelling
from dialin.tables.layout import folded
from dialin.tables.sheet import REMARKS, Sheet

_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[a-zA-Z]{3,9})[-/. ]\d\d(\d\d)?"
    r"|[a-zA-Z]{3,9} \d\d?,? \d{4})(,?[ T]\d.*)?"
)
_WORDS = re.compile(r"[^\W\d_]{3,}([ -]\w+)*")
_SWITCHES = {"true": True, "false": False}


def why_not_a_setting(sheet: Sheet, column: int) -> str | None:
    cells = [cell for cell in sheet.cells(column) if cell != ""]
    if not cells:
        return "it is empty"
    if all(isinstance(cell, date | time | timedelta) or _DATE.fullmatch(str(cell)) for cell in cells):
        return "it holds dates"
    if sheet.names_rows(column):
        return "it names the rows"
    if folded(sheet.header[column]) in REMARKS:
        return "it holds remarks"
    distinct = set(cells)
    if len(distinct) > MAX_TELLING_VALUES and sum(map(looks_numeric, cells[:200])) < 100:
        return f"it has over {MAX_TELLING_VALUES} different names"
    if any(map(looks_numeric, cells)):
        return None
    if len(distinct) == len(sheet.rows) > 8:
        return "its text differs in every row"
    return "most of it is empty" if len(cells) < len(sheet.rows) / 2 else None


def counts_rows(sheet: Sheet, column: int) -> bool:
    """Whether its values are a running number: in order with few gaps, or all there in another order."""
    found = [re.fullmatch(r"#? ?(\d{1,15})(\.0)?", str(cell)) for cell in sheet.cells(column) if cell != ""]
    counts = [int(each[1]) for each in found if each]
    if len(counts) < max(len(found), 5) or len(set(counts)) < len(counts) or sheet.unit(column):
        return False
    steps = [b - a for a, b in pairwise(sorted(counts))]
    if counts == sorted(counts):
        return steps.count(1) >= 0.7 * len(steps) and (counts[0] <= 1 or column == 0 or len(counts) >= 12)
    return steps.count(1) >= 0.9 * len(steps) and len(counts) >= (8 if min(counts) <= 1 else 20)


def setting_values(sheet: Sheet, column: int, as_text: bool) -> list[Any]:
    """A setting's column: numbers, switches, or text."""
    name, cells = sheet.header[column], sheet.cells(column)
    if "" in cells:
        raise Invalid(
            f"{sheet.where(cells.index(''))}: {name} is empty. Fill it in. If the column is "
            "no setting, leave it out or name it as an outcome."
        )
    sample = [cell for cell in cells[:1000] if not is_missing(cell)]
    coded = any(isinstance(cell, str) and re.fullmatch(r"0\d+", cell) for cell in sample)  # such as 007
    if not as_text and not coded and sample and sum(map(looks_numeric, sample)) >= len(sample) / 2:
        values = numbers(sheet, column, sheet.unit(column))
        for row, value in enumerate(values):
            if type(value) not in (int, float):
                check_not_a_bound(sheet, row, column)
                raise Invalid(
                    f"{sheet.where(row)}: {name} is {shown(value)}, in a column of numbers. "
                    f"Correct it, or if the values are only names, use --category {shown(name)}."
                )
        return (
            [int(value) for value in values] if all(v % 1 == 0 and abs(v) < 1e15 for v in values) else values
        )
    texts = list(map(str, cells))
    if {text.lower() for text in texts} <= _SWITCHES.keys():
        return [_SWITCHES[text.lower()] for text in texts]
    return texts


def one_spelling(values: list[Any]) -> list[Any]:
    """Flat is flat, as it is most often written. But case tells Co from CO, and one SMILES from another."""
    usual: dict[str, str] = {}
    words = [
        v for v, _ in Counter(values).most_common() if isinstance(v, str) and _WORDS.fullmatch(spelling(v))
    ]
    spelled = {word: usual.setdefault(spelling(word), word) for word in words}
    return [spelled.get(value, value) for value in values]


def check_slips(sheet: Sheet, name: str, values: list[Any]) -> None:
    """A stray full stop is refused. A near spelling gets a note: ethanol is not methanol."""
    counts = Counter(value for value in values if isinstance(value, str))
    usual = [value for value, count in counts.most_common(50) if count >= 2 and _WORDS.fullmatch(value)]
    for value in [value for value, count in counts.items() if count == 1][:50]:
        place = f"{sheet.where(values.index(value))}: {name} is {shown(value)}"
        if meant := [each for each in usual if spelling(value).strip(".,;:!?'\"` ") == spelling(each)]:
            raise Invalid(
                f"{place}, which looks like a slip for {shown(meant[0])}. Correct it, or if it is a value "
                f"of its own, use --category {shown(name)}."
            )
        if meant := get_close_matches(value, [each for each in usual if counts[each] >= 3], 1, 0.79):
            sheet.notes.append(f"{place}, only here. If that is a slip for {shown(meant[0])}, correct it.")
