"""Which of a table's rows say the same as a trial, though a spreadsheet may have kept fewer digits."""

import hashlib
import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from dialin.records import Trial

# A row or a trial as plain values, by names such as "params.0.heat", "answer.taste" and "person".
Flat = dict[str, Any]

QUESTION = ("params", "person", "block")
RESULT = ("state", "answer", "sd", "cost")


def flat(facts: Mapping[str, Any], names: Sequence[str] = (*QUESTION, *RESULT)) -> Flat:
    return dict(pair for name in names for pair in _leaves(name, facts.get(name)))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{name}.{key}", each)
    elif value is not None:
        yield name, float(value) if type(value) is int else value


def facts_of(trial: Trial) -> dict[str, Any]:
    return {"params": trial.options} | {name: getattr(trial, name) for name in (*QUESTION[1:], *RESULT)}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def digits(number: float) -> tuple[int, int]:
    """How many significant digits the number has, and the power of ten of the last."""
    _, figures, power = Decimal(f"{number:.15g}").normalize().as_tuple()
    return len(figures), int(power)


class Matcher:
    """A table's rows, to be looked up by their values."""

    def __init__(self, rows: Sequence[Flat]) -> None:
        self.rows = rows
        self._equal: dict[frozenset[Any], list[int]] = defaultdict(list)
        for index, row in enumerate(rows):
            self._equal[frozenset(row.items())].append(index)

    @cached_property
    def _columns(self) -> dict[str, set[float]]:
        columns = defaultdict(set)
        for row in self.rows:
            for name, value in row.items():
                if isinstance(value, float):
                    columns[name].add(value)
        return columns

    @cached_property
    def _kept(self) -> dict[str, tuple[int, int]]:
        """For each column, the most significant digits that it shows, and its finest decimal place."""
        found = {name: list(map(digits, values)) for name, values in self._columns.items()}
        return {
            name: (max(n for n, _ in each), min(0, *(p for _, p in each))) for name, each in found.items()
        }

    def rounds_to(self, name: str, stored: Any, written: Any) -> bool:
        """7.4 is not 7 in a column that also holds 6.3: a spreadsheet shows a whole column alike."""
        if stored == written or not (isinstance(stored, float) and isinstance(written, float)):
            return bool(stored == written)
        return abs(stored - written) <= self._slack(name, stored)

    def _slack(self, name: str, stored: float) -> float:
        most, finest = self._kept[name]
        first = Decimal(stored).adjusted()
        places = [finest, first - 8, -9 if first >= -4 else first - 2]  # Excel's General, and its 1.23E-05
        places += [first - most + 1] * (most >= 3) + [first - 2] * (first >= 16)
        return float(0.5000001 * 10.0 ** max(places))

    def differences(self, stored: Flat, index: int) -> list[str]:
        row = self.rows[index]
        return [n for n in stored | row if not self.rounds_to(n, stored.get(n), row.get(n))]

    @cached_property
    def _sorted(self) -> tuple[str, list[float], list[list[int]]]:
        """Groups of equal rows, in the order of the column that tells most of them apart."""
        name = max(self._columns, key=lambda each: len(self._columns[each]), default="")
        groups = [group for group in self._equal.values() if isinstance(self.rows[group[0]].get(name), float)]
        groups.sort(key=lambda group: self.rows[group[0]][name])
        return name, [self.rows[group[0]][name] for group in groups], groups

    def pair(
        self, trials: Sequence[Trial], versions: Callable[[Trial], list[Flat]], free: Container[int]
    ) -> dict[int, Trial]:
        """By free row, a trial of which it is a version. Each row and each trial pairs once."""
        pairs: dict[int, Trial] = {}
        unused: dict[frozenset[Any], Iterator[int]] = {}
        for trial in trials:
            for version in versions(trial):
                if (key := frozenset(version.items())) not in unused:
                    unused[key] = iter(self._find(version))
                index = next((each for each in unused[key] if each in free and each not in pairs), None)
                if index is not None:
                    pairs[index] = trial
                    break
        return pairs

    def _find(self, stored: Flat) -> list[int]:
        """The rows that equal these values, or else those that are a rounding of them."""
        if equal := self._equal.get(frozenset(stored.items())):
            return equal
        numbers = {n: v for n, v in stored.items() if isinstance(v, float) and n in self._columns}
        if not any(digits(v)[0] > 6 or digits(v)[1] < self._kept[n][1] for n, v in numbers.items()):
            return []
        name, values, groups = self._sorted
        if name not in numbers:
            return []
        low, high = (numbers[name] + sign * self._slack(name, numbers[name]) for sign in (-1, 1))
        near = groups[bisect_left(values, low) : bisect_right(values, high)]
        return [index for group in near if not self.differences(stored, group[0]) for index in group]
