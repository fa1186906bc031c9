"""What a table's settings keep to in every row: sums, columns that follow another, and its owner's rules."""

import keyword
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from dialin.errors import Invalid, shown
from dialin.space.parameters import Array
from dialin.tables.cells import numbers
from dialin.tables.header import UNIT, bare
from dialin.tables.sheet import Sheet

# Parts are often rounded, so their sum may be this share off and still be exact.
SUM_WITHIN = 0.011
# A sum that varies by more than this share is no mixture.
LOOSE_SUM_WITHIN = 0.12

Columns = Mapping[str, list[Any]]


def quoted(name: str) -> str:
    """A column's name as a constraint writes it."""
    return name if name.isascii() and name.isidentifier() and not keyword.iskeyword(name) else f"`{name}`"


@dataclass(frozen=True)
class Mixture:
    """Parts whose sum stays from `low` to `high`. The two are equal where the sum is exact."""

    parts: tuple[str, ...]
    low: float
    high: float

    @property
    def rule(self) -> str:
        total = " + ".join(map(quoted, self.parts))
        return (
            f"{total} == {self.low:g}"
            if self.low == self.high
            else f"{self.low:.10g} <= {total} <= {self.high:.10g}"
        )

    def strays(self, columns: Columns) -> dict[int, float]:
        """By row, each sum that is not the mixture's."""
        sums = np.sum([columns[name] for name in self.parts], axis=0)
        off = (sums < self.low * (1 - SUM_WITHIN)) | (sums > self.high * (1 + SUM_WITHIN))
        return {int(row): float(sums[row]) for row in np.flatnonzero(off)}


def find_mixtures(columns: Columns) -> list[Mixture]:
    """Groups of columns whose sum is about the same in every row, or exact in all but a few."""
    names = list(columns)
    if len(names) < 2:
        return []
    table = np.unique(np.array(list(columns.values()), float).T, axis=0)
    places = range(len(names))
    groups = [tuple(places[a:b]) for a, b in combinations(range(len(names) + 1), 2) if b - a > 1]
    if len(names) <= 12 and len(table) > len(names):  # parts that are not side by side
        groups = [group for size in places[1:] for group in combinations(places, size + 1)]
    sample = table[np.linspace(0, len(table) - 1, min(len(table), 16), dtype=int)]
    sums = np.column_stack([sample[:, group].sum(1) for group in groups])
    low, high = np.quantile(sums, [0.25, 0.75], axis=0)
    found = []
    for index in np.flatnonzero(high - low <= LOOSE_SUM_WITHIN * high):
        parts = table[:, groups[index]]
        if ends := _exact_sum(parts) or _loose_sum(parts):
            totals = parts.sum(1)
            if ends[0] == ends[1]:  # a pinch of salt belongs to the sum if it makes that more exact
                spread = round(float(np.minimum(abs(totals / ends[0] - 1), SUM_WITHIN).mean()), 9) - 1
            else:
                spread = totals.std() / np.sqrt(parts.var(0).sum())
            found.append((spread, len(groups[index]), Mixture(tuple(names[p] for p in groups[index]), *ends)))
    chosen: list[Mixture] = []
    for *_, mixture in sorted(found, key=lambda each: each[:2]):
        if all(set(mixture.parts).isdisjoint(other.parts) for other in chosen):
            chosen.append(mixture)
    return chosen


def _exact_sum(parts: Array) -> tuple[float, float] | None:
    sums = parts.sum(1)
    middle = float(np.median(sums))
    rounds = (t for t in (1.0, 100.0) if abs(middle - t) <= SUM_WITHIN * t and abs(sums - t).min() <= t / 500)
    total = next(rounds, float(f"{middle:.6g}"))
    fits = abs(sums - total) <= SUM_WITHIN * total
    if not fits.all():  # a few rows may be mistyped, if the rest leave no doubt
        fits = abs(sums - total) <= 0.002 * total
        if fits.mean() < 0.85 or len(np.unique(parts[fits], axis=0)) < 5:
            return None
    # Every part must vary far more than the sum does, or it is a small column beside a mixture.
    steady = total > 0 and np.ptp(sums[fits]) < 0.2 * np.ptp(parts[fits], axis=0).min()
    return (total, total) if steady and len(parts) >= (3 if total in (1, 100) else 5) else None


def _loose_sum(parts: Array) -> tuple[float, float] | None:
    """The parts make up for each other: their sum varies far less than it would by chance."""
    sums = parts.sum(1)
    is_round = any(0.85 * total <= sums.min() and sums.max() <= 1.1 * total for total in (1, 100))
    rows, share = (4, 0.4) if is_round else (10, 0.15)
    steady = np.ptp(sums) <= LOOSE_SUM_WITHIN * sums.max() and sums.std() < share * np.sqrt(
        parts.var(0).sum()
    )
    return (
        (float(f"{sums.min():.10g}"), float(f"{sums.max():.10g}")) if steady and len(parts) >= rows else None
    )


@dataclass(frozen=True)
class Link:
    """A column whose value follows from its `leader`'s: by lookup, or along a straight line."""

    leader: str
    values: dict[Any, Any]
    straight: bool = False

    @property
    def pairs(self) -> list[tuple[Any, Any]]:
        """Enough of `values` to follow by."""
        pairs = list(self.values.items())
        return [min(pairs), max(pairs)] if self.straight else pairs

    def follow(self, value: Any) -> Any:
        """None for a value of the leader that no row had."""
        if value is None or not self.straight:
            return self.values.get(value)
        (low, first), (high, last) = self.pairs
        return float(f"{first + (last - first) / (high - low) * (value - low):.6g}")


def find_links(columns: Columns, free: Collection[str]) -> dict[str, Link]:
    """By column, the one that determines it, such as a base for its formula. `free` columns follow none."""
    rows = list(dict.fromkeys(zip(*columns.values())))  # a repeat of a whole row shows nothing
    distinct = dict(zip(columns, zip(*rows)))
    counts = {name: Counter(values) for name, values in distinct.items() if len(set(values)) > 1}
    is_text = {name: isinstance(distinct[name][0], str) for name in counts}
    links: dict[str, Link] = {}
    leaders = sorted(counts, key=lambda name: (not is_text[name], -len(counts[name]), name not in free))
    for place, leader in enumerate(leaders):
        for name in leaders[place + 1 :] if leader not in links else ():
            if name in links or name in free or len(counts[name]) > len(counts[leader]):
                continue
            values: dict[Any, Any] = {}
            if not all(values.setdefault(a, b) == b for a, b in zip(distinct[leader], distinct[name])):
                continue
            repeats, both_ways = len(rows) - len(values), len(counts[name]) == len(values)
            chance = sum((count / len(rows)) ** 2 for count in counts[name].values()) ** repeats
            if is_text[leader]:
                named_after = bare(name).startswith(f"{bare(leader)}_")
                twins = is_text[name] and both_ways and repeats >= 2
                if named_after or twins or chance < 0.02:
                    links[name] = Link(leader, values)
            elif both_ways and _is_straight(values):
                links[name] = Link(leader, values, straight=True)
            elif both_ways and chance < 0.001 and leader not in free:
                links[name] = Link(leader, values)
    return links


def _is_straight(values: dict[float, float]) -> bool:
    """As °C and °F are. Two evenly stepped columns can be so by design, which is no law."""
    x, y = np.array(sorted(values.items()), float).T
    if len(x) < 5 or np.allclose(np.diff(x), x[1] - x[0]):
        return False
    return bool(abs(np.polyval(np.polyfit(x - x[0], y, 1), x - x[0]) - y).max() <= 0.005 * np.ptp(y))


def by_titles(rule: str, sheet: Sheet, links: Mapping[str, Link]) -> str:
    """A constraint as the study reads it. Its author may leave out a column's unit, case and backticks."""
    spellings = sorted(
        {each for title in sheet.header for each in (title, UNIT.sub("", title)) if each}, key=len
    )
    names = "|".join(map(re.escape, reversed(spellings)))
    named: list[int] = []

    def title(found: re.Match[str]) -> str:
        if (column := sheet.find(found["quoted"] or found["name"] or "\0")) is None:
            return found[0]
        if link := links.get(sheet.header[column]):
            raise Invalid(
                f"Constraint {shown(rule)}: {sheet.header[column]} follows {link.leader}. Write the rule for "
                f"{link.leader}, or free the column with --setting."
            )
        named.append(column)
        return quoted(sheet.header[column])

    words = rf"""'[^']*'|"[^"]*"|`(?P<quoted>[^`]+)`|(?<![\w.])(?P<name>{names}|[^\W\d]\w*)(?![\w(])"""
    text = re.sub(words, title, str(rule), flags=re.IGNORECASE)
    # 90% is 90, as it is in a cell.
    plain = re.sub(r"(?<=\d) ?%(?= *($|[<>≤≥)]|and\b|or\b))", "", text)
    for column in named if plain != text else ():
        sizes = [abs(value) for value in numbers(sheet, column) if type(value) in (int, float)]
        if max(sizes, default=2) <= 1 and "%" not in f"{sheet.header[column]}{sheet.cells(column)}":
            raise Invalid(
                f"Constraint {shown(rule)}: {sheet.header[column]} holds no percentages. Write the number "
                "as the column does, such as 0.9 for 90%."
            )
    return plain
