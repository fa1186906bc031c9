"""Where an A/B test's records are kept. This one is in memory; `sql_book` has the same calls."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from dialin.bandit.tally import Tally


@dataclass(slots=True)
class Assignment:
    """One visitor's record.

    Attributes:
        number: Their place in the order of arrival, from 0.
        visitor: Their name, as text.
        arm: The arm that they got.
        probability: The chance that they had of getting it. For an unbiased estimate of an arm's rate,
            sum `reward / probability` over its visitors, and divide by all the visitors who could get it.
        at: When they were counted, in seconds since 1970.
        reward: 1 for a click, or the sum of their amounts.
        rewarded_at: When their first reward came, or None.
    """

    number: int
    visitor: str
    arm: str
    probability: float
    at: float
    reward: float = 0.0
    rewarded_at: float | None = None


@dataclass(frozen=True)
class Offer:
    """An arm drawn for a visitor, who is not counted until `Bandit.assign` is given this.

    Attributes:
        arm: The arm to show.
        probability: The chance that the visitor had of getting it.
        counted: Whether it has been theirs since an earlier `assign`.
    """

    arm: str
    probability: float
    counted: bool = False


class Book:
    """Use `tally` and the records only while `reading` or `writing`."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self._lock = threading.RLock()
        self._assignments: dict[str, Assignment] = {}
        self._receipts: dict[tuple[str, str], float] = {}

    def reading(self) -> AbstractContextManager[object]:
        return self._lock

    def writing(self, visitors: Iterable[str] = ()) -> AbstractContextManager[object]:
        """May be nested. `visitors` are those that it will look up, if they are known."""
        return self._lock

    def assignment(self, visitor: str) -> Assignment | None:
        return self._assignments.get(visitor)

    def keep(self, assignment: Assignment) -> None:
        self._assignments[assignment.visitor] = assignment

    def receipt(self, visitor: str, event: str) -> float | None:
        """The amount that was recorded for that event."""
        return self._receipts.get((visitor, event))

    def keep_receipt(self, visitor: str, event: str, amount: float) -> None:
        self._receipts[visitor, event] = amount

    def assignments(self) -> Iterator[Assignment]:
        with self._lock:
            return map(replace, list(self._assignments.values()))
