"""How a table was read, as the page shows it."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from dialin import display
from dialin.errors import Error, Invalid
from dialin.space.parameters import Range
from dialin.tables.cells import is_missing, numbers
from dialin.tables.reading import Reading

BARS, MOST_VALUES, FIRST_ROWS = 16, 40, 5


def described(reading: Reading, infer: Callable[[Reading], object]) -> dict[str, Any]:
    """Each column's part, and the `problem` that keeps a study from being made, if there is one."""
    sheet, problem = reading.sheet, None
    try:
        infer(reading)
    except Error as error:
        problem = str(error)
    titled = [column for column, title in enumerate(sheet.header) if title]
    return {
        "rows": len(sheet.rows),
        "unanswered": len(reading.unanswered),
        "chooses": reading.chooses,
        "goal": reading.goal,
        "columns": [_column(reading, column) for column in titled],
        "mixtures": [{"parts": each.parts, "low": each.low, "high": each.high} for each in reading.mixtures],
        "notes": [*sheet.notes, *(note for each in reading.mixtures for note in reading.strays(each))],
        "first": [
            [display.text(row[column], 12)[:80] for column in titled] for row in sheet.rows[:FIRST_ROWS]
        ],
        "problem": problem,
    }


def _column(reading: Reading, column: int) -> dict[str, Any]:
    name = reading.sheet.header[column]
    facts = {"name": name, "problem": reading.problems.get(name)} | _cells(reading, column)
    if name in reading.goal:
        return facts | {"role": "outcome"}
    if name in reading.details:
        return facts | {"role": "detail", "why": "Kept with each trial"}
    if link := reading.links.get(name):
        return facts | {
            "role": "follows",
            "why": f"Filled in from {link.leader}, which it follows in every row",
        }
    if name in reading.ignored or name in reading.left_out:
        return facts | {"role": "ignored", "why": reading.left_out.get(name, "").capitalize()}
    each = reading.searched.get(name)
    if each is None:
        return facts | {"role": "setting", "kind": "names" if name in reading.as_text else "numbers"}
    if isinstance(each, Range):
        keys = {"low": each.low, "high": each.high, "step": getattr(each, "step", 1), "log": each.log}
        return facts | {"role": "setting", "kind": "numbers"} | keys
    values = [display.text(value) for value in each.to_json()["values"]]
    return facts | {"role": "setting", "kind": "names", "values": values[:MOST_VALUES], "count": len(values)}


def _cells(reading: Reading, column: int) -> dict[str, Any]:
    """A glance at the column: the heights of a histogram's bars, and a few words."""
    sheet = reading.sheet
    cells = [cell for cell in sheet.cells(column) if not is_missing(cell)]
    try:
        amounts = [
            value for value in numbers(sheet, column, sheet.unit(column)) if type(value) in (int, float)
        ]
    except Invalid:
        amounts = []
    if not cells:
        return {"numeric": True, "bars": [], "seen": "no values yet"}
    if len(amounts) >= len(cells) / 2:
        low, high = min(amounts), max(amounts)
        bars = np.bincount(
            [round((BARS - 1) * (value - low) / (high - low or 1)) for value in amounts]
        ).tolist()
        seen = display.text(low, 4) + f" to {display.text(high, 4)}" * (high > low)
        return {"numeric": True, "bars": bars, "seen": seen}
    counts = Counter(map(str, reading.values.get(sheet.header[column]) or cells))
    bars = [count for _, count in counts.most_common(BARS)]
    return {"numeric": False, "bars": bars, "seen": display.counted(len(counts), "value")}
