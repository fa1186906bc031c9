"""All that an A/B test needs in order to decide. Its size does not grow with the visitors.

It is stored as JSON with the field names below, so they change only with the database's format.
"""

import json
import math
from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field
from operator import add, attrgetter

from dialin.bandit.settings import MAX_ARMS, Settings
from dialin.errors import Conflict, Invalid, NotFound, hint, shown

GROWTH = 0.1  # a period ends when the visitors, the rewards or the test's age have grown by this share
SHORTEST_PERIOD = 10  # visitors
MOST_PERIODS = 64
RECENT = 16  # periods that are never merged, as the age of their visitors still matters
IMMEDIATE = 10.0  # seconds; a shorter delay is none, so a seeded script does not depend on its own speed
SAME_COUNT = 3600.0  # seconds; counts that are added closer together describe the same time
DELAY_BINS = 50  # bin 0 is immediate, and bin b ends at IMMEDIATE·√2^b


@dataclass
class Period:
    """The visitors of a stretch of time, by arm. A late reward counts in the period of its exposure."""

    number: int  # of its first visitor
    lineup: int  # how many times an arm had joined by then
    first: float
    last: float
    exposures: list[int]
    totals: list[float]  # of rewards, where a click is 1

    def extend(self, at: float) -> None:
        if at > self.last:
            self.last = at
        elif at < self.first:
            self.first = at

    def absorb(self, other: "Period") -> None:
        self.extend(other.first)
        self.extend(other.last)
        self.exposures = list(map(add, self.exposures, other.exposures))
        self.totals = list(map(add, self.totals, other.totals))


@dataclass
class Arm:
    name: str
    retired: bool = False
    exposures: int = 0
    successes: int = 0
    total: float = 0.0
    squares: float = 0.0  # the sum of the square of each visitor's total
    # Of the delays of its rewards: their number, and the sums of their seconds, bins and squared bins.
    waits: list[float] = field(default_factory=lambda: [0, 0, 0, 0])


@dataclass(frozen=True)
class Traffic:
    """The exposures between two times.

    Attributes:
        first, last: When the first and the last of these visitors came, in seconds since 1970.
        exposures: How many of them each arm got, by its name.
    """

    first: float
    last: float
    exposures: dict[str, int]


@dataclass
class Tally:
    settings: Settings
    arms: list[Arm] = field(default_factory=list)
    assigned: list[Period] = field(default_factory=list)
    counted: list[Period] = field(default_factory=list)  # from `add_counts`
    delays: list[int] = field(default_factory=lambda: [0] * DELAY_BINS)
    lineup: int = 0
    visitors: int = 0
    rewards: int = 0
    clock: float = 0.0  # the latest time of an assignment or a reward
    shares: list[float] = field(default_factory=list)  # in force for this period; none once it has ended
    rewards_due: float = 0.0  # the number of rewards that ends this period
    revision: int = 0  # rises with every change

    def to_json(self) -> str:
        return json.dumps(self, default=vars, separators=(",", ":"), allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> "Tally":
        fields = json.loads(text)
        for name, kind in (("arms", Arm), ("assigned", Period), ("counted", Period)):
            fields[name] = [kind(**item) for item in fields[name]]
        return cls(Settings(**fields.pop("settings")), **fields)

    @property
    def names(self) -> list[str]:
        return [arm.name for arm in self.arms]

    @property
    def running(self) -> list[int]:
        return [index for index, arm in enumerate(self.arms) if not arm.retired]

    def index(self, name: str) -> int:
        if name not in (names := self.names):
            raise NotFound(f"There is no arm {shown(name)}. {hint(name, names)}")
        return names.index(name)

    def resume(self, new: Settings, left_out: Collection[str]) -> None:
        """Take on edited settings, if they fit what is recorded."""
        has_data = bool(self.assigned or self.counted)
        if (new := self.settings.revised(new, left_out, has_data)) == self.settings:
            return
        gone = [a for a in self.arms if not a.retired and a.name in set(self.settings.arms) - set(new.arms)]
        if has_data and gone:
            raise Conflict(
                f"arms lacks {gone[0].name!r}, which the stored test is running. "
                "Put it back, and retire it if it should get no more visitors."
            )
        self._check_room(len({*self.names, *new.arms}))
        joining = [n for n in new.arms if n not in self.names or n not in self.settings.arms or not has_data]
        new.check_shares(len({*joining, *(a.name for a in self.arms if not a.retired and a not in gone)}))
        self.arms, self.settings = [arm for arm in self.arms if arm not in gone], new
        for name in joining:
            self.add_arm(name)
        self._end_period()

    def add_arm(self, name: str) -> None:
        self.settings.check_shares(len({name, *(arm.name for arm in self.arms if not arm.retired)}))
        if name not in self.names:
            self._check_room(len(self.arms) + 1)
            self.arms.append(Arm(name, retired=True))
            for period in self.assigned + self.counted:
                period.exposures.append(0)
                period.totals.append(0)
        if (arm := self.arms[self.index(name)]).retired:
            arm.retired = False
            self.lineup += 1
            self._end_period()

    @staticmethod
    def _check_room(arms: int) -> None:
        if arms > MAX_ARMS:
            raise Invalid(f"A test can have {MAX_ARMS} arms, with those retired. Start another test.")

    def retire(self, name: str) -> None:
        if self.running == [index := self.index(name)]:
            raise Conflict(f"{name!r} is the last arm that is running. Add another before you retire it.")
        self.arms[index].retired = True
        self._end_period()

    def _end_period(self) -> None:
        self.shares = []
        self.revision += 1

    def period_is_over(self, at: float) -> bool:
        if not self.shares or self.rewards >= self.rewards_due:
            return True
        period = self.assigned[-1]
        size, span = self.visitors - period.number, abs(at - period.first)
        return (size >= SHORTEST_PERIOD and size >= GROWTH * period.number) or (
            span > IMMEDIATE and span > GROWTH * (at - self.assigned[0].first)
        )

    def begin_period(self, shares: list[float], at: float) -> None:
        self._append(self.assigned, at)
        self.shares, self.rewards_due = shares, max(self.rewards + 1, self.rewards * (1 + GROWTH))

    def _append(self, periods: list[Period], at: float) -> None:
        periods.append(Period(self.visitors, self.lineup, at, at, [0] * len(self.arms), [0] * len(self.arms)))
        if len(periods) <= MOST_PERIODS:
            return
        sizes = [sum(period.exposures) for period in periods]
        pairs = [i for i in range(len(periods) - RECENT) if periods[i].lineup == periods[i + 1].lineup]
        if pairs:
            smallest = min(pairs, key=lambda i: sizes[i] + sizes[i + 1])
            periods[smallest].absorb(periods.pop(smallest + 1))

    def expose(self, index: int, at: float) -> None:
        period = self.assigned[-1]
        period.exposures[index] += 1
        period.extend(at)
        self.arms[index].exposures += 1
        self.visitors += 1
        self.revision += 1
        if at > self.clock:
            self.clock = at

    def reward(self, name: str, number: int, before: float, amount: float, delay: float, at: float) -> None:
        """Credit an amount to the visitor of that number, who had brought `before` until now."""
        self.revision += 1
        if not amount:
            return
        arm = self.arms[index := self.index(name)]
        arm.successes += not before
        arm.total += amount
        arm.squares += amount * (2 * before + amount)
        period = self.assigned[bisect_right(self.assigned, number, key=attrgetter("number")) - 1]
        period.totals[index] += amount
        delay_bin = 0 if delay <= IMMEDIATE else math.ceil(2 * math.log2(delay / IMMEDIATE))
        self.delays[delay_bin := min(delay_bin, DELAY_BINS - 1)] += 1
        arm.waits = list(map(add, arm.waits, (1, delay if delay_bin else 0, delay_bin, delay_bin**2)))
        self.rewards += 1
        self.clock = max(self.clock, at)

    def add_counts(self, index: int, counts: Arm, at: float) -> None:
        latest = self.counted[-1] if self.counted else None
        if latest is None or latest.lineup != self.lineup or abs(at - latest.first) >= SAME_COUNT:
            self._append(self.counted, at)
        period, arm = self.counted[-1], self.arms[index]
        period.extend(at)
        period.exposures[index] += counts.exposures
        period.totals[index] += counts.total
        arm.exposures += counts.exposures
        arm.successes += counts.successes
        arm.total += counts.total
        arm.squares += counts.squares
        self._end_period()

    def traffic(self) -> list[Traffic]:
        periods = sorted(self.counted + self.assigned, key=attrgetter("first"))
        return [Traffic(p.first, p.last, dict(zip(self.names, p.exposures))) for p in periods]
