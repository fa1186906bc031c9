"""`Bandit`: checks each call and writes it. Every interface goes through it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from dialin import storage as stores
from dialin import tomlfile
from dialin.bandit import policy as policies
from dialin.bandit.book import Assignment, Book
from dialin.bandit.posterior import ArmSummary, Verdict, summarize
from dialin.bandit.settings import Time, Visitor, checked_amount, checked_settings, moment
from dialin.bandit.tally import Arm, Tally, Traffic
from dialin.errors import Conflict, Invalid, NotFound, identifier, label, listed, shown, whole
from dialin.storage import Storage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_EXPOSURES = 10**12
CLOCK_SKEW = 60  # seconds by which the clocks of two servers may differ
UNNAMED = ""  # in a receipt: the event of an amount that came without one, or the visitor of added counts


class Bandit:
    """An A/B test that moves its traffic to the better arms as it learns. See docs/ab-tests.md."""

    def __init__(
        self,
        arms: Iterable[str],
        *,
        kind: str = "click",
        goal: str = "maximize",
        policy: str = "auto",
        prior: Sequence[float] | None = None,
        window: float | None = None,
        seed: int | None = None,
        name: str | None = None,
        storage: Storage | None = None,
    ) -> None:
        settings = checked_settings(arms, kind, goal, policy, prior, window, seed)
        new = Tally(settings.seeded(), [Arm(arm) for arm in settings.arms])
        self._connect(storage, stores.name_to_use(storage, name, "bandit"), new)
        stored = self._book.tally.settings
        if stored.revised(settings, has_data=False) != stored:  # else a read-only file is enough
            with self._book.writing():
                self._book.tally.resume(settings)

    def _connect(self, storage: Storage | None, name: str, new: Tally | None) -> None:
        self.name, self.storage = name, None if storage is None else stores.locate(storage)
        if storage is None:
            assert new is not None
            self._book = Book(new)
        else:
            from dialin.bandit.sql_book import SqlBook

            self._book = SqlBook(storage, name, new)

    @classmethod
    def open(cls, source: Storage, name: str | None = None) -> "Bandit":
        """A stored test, from a database, a database URL or a study file."""
        if not isinstance(source, str | os.PathLike):
            raise Invalid(f"An A/B test is opened from a path or a URL; got {shown(source)}.")
        if tomlfile.is_study_file(source):
            with tomlfile.reading(path := Path(source)) as keys:
                if not tomlfile.is_test(keys):
                    raise Invalid("It has no arms, so it is not an A/B test; use Study.open.")
                return cls(**tomlfile.keywords(path, keys, cls, None))
        test = cls.__new__(cls)
        test._connect(source, stores.name_to_open(source, name, "bandit"), None)
        return test

    def assign(self, visitor: Visitor, *, at: Time = None) -> str:
        """This visitor's arm, which never changes. The first call counts an exposure."""
        visitor, when, book = identifier("visitor", visitor), moment(at), self._book
        with book.writing():
            if known := book.assignment(visitor):
                return known.arm
            tally = book.tally
            if tally.period_is_over(when):
                tally.begin_period(policies.shares(tally), when)
            elif tally.settings.policy == "thompson":
                tally.shares = policies.shares(tally)
            index = _draw(tally.shares, f"{tally.settings.seed} {tally.visitors} {visitor}")
            arm = tally.arms[index].name
            book.keep(Assignment(tally.visitors, visitor, arm, tally.shares[index], when))
            tally.expose(index, when)
            return arm

    def reward(
        self,
        visitor: Visitor,
        amount: float | None = None,
        *,
        event: str | int | None = None,
        at: Time = None,
    ) -> bool:
        """Record a click, or an amount for that event. False for a repeat, or one after the window."""
        visitor, when, book = identifier("visitor", visitor), moment(at), self._book
        event = UNNAMED if event is None else identifier("event", event)
        with book.writing():
            tally = book.tally
            value = _value(tally.settings.kind, amount)
            if not (known := book.assignment(visitor)):
                raise NotFound(f"visitor {shown(visitor)} has no arm. Call assign first, with the same name.")
            if (delay := when - known.at) < -CLOCK_SKEW and at is not None:
                raise Invalid(f"at must not be before the visitor came, at {known.at}; got {shown(at)}.")
            if tally.settings.window is not None and delay > tally.settings.window:
                return False
            if tally.settings.kind == "click":
                if known.reward:
                    return False
            elif not self._is_new(visitor, event, value, "event"):
                return False
            tally.reward(known.arm, known.number, known.reward, value, delay, when)
            known.reward += value
            if known.rewarded_at is None:
                known.rewarded_at = when
            book.keep(known)
            return True

    def add_counts(
        self,
        arm: str,
        successes: int | None = None,
        exposures: int | None = None,
        *,
        amounts: Iterable[float] | None = None,
        key: str | int | None = None,
        at: Time = None,
    ) -> None:
        """Add counts gathered elsewhere. The same `key` for the same arm again adds nothing."""
        arm, when = label("arm", arm), moment(at)
        key = None if key is None else identifier("key", key)
        with self._book.writing():
            tally = self._book.tally
            index, counts = tally.index(arm), _counts(tally.settings.kind, successes, exposures, amounts)
            if key is not None:
                facts = {"exposures": counts.exposures, "total": counts.total}
                is_new = [self._is_new(UNNAMED, f"{index} {f} {key}", n, "key") for f, n in facts.items()]
                if not any(is_new):
                    return
            if counts.exposures:
                tally.add_counts(index, counts, when)

    def _is_new(self, visitor: str, event: str, amount: float, field: str) -> bool:
        if (earlier := self._book.receipt(visitor, event)) is None:
            self._book.keep_receipt(visitor, event, amount)
        elif earlier != amount:
            raise Conflict(
                f"This was already recorded as {earlier:g}; got {amount:g}. "
                f"If it is another one, give it its own {field}."
            )
        return earlier is None

    def add_arm(self, name: str, *, at: Time = None) -> None:
        """Start an arm, or bring back a retired one. It joins from the next record on, whatever `at` says."""
        name, _ = label("name", name), moment(at)
        with self._book.writing():
            self._book.tally.add_arm(name)

    def retire(self, name: str, *, at: Time = None) -> None:
        """Give an arm no new visitors. Those that it has keep it, and their rewards still count."""
        name, _ = label("name", name), moment(at)
        with self._book.writing():
            self._book.tally.retire(name)

    def batch(self, visitors: Iterable[object] = ()) -> AbstractContextManager[object]:
        """`with test.batch():` makes many calls one transaction. None of them is stored until it ends.

        Naming the visitors lets one query fetch them all.
        """
        names = []
        for visitor in visitors:
            with suppress(Invalid):  # the call itself will refuse it
                names.append(identifier("visitor", visitor))
        return self._book.writing(names)

    def weights(self) -> dict[str, float]:
        """The probability of each arm for the next new visitor."""
        with self._book.reading():
            tally = self._book.tally
            stale = tally.settings.policy == "thompson" or tally.period_is_over(
                max(moment(None), tally.clock)
            )
            return dict(zip(tally.names, policies.shares(tally) if stale else tally.shares))

    def summary(self) -> dict[str, ArmSummary]:
        with self._book.reading():
            return summarize(self._book.tally)

    def best(self) -> Verdict:
        """The leading arm. Once `settled`, it is within 2% of the best, 19 times in 20."""
        with self._book.reading():
            return policies.verdict(self._book.tally)

    def traffic(self) -> list[Traffic]:
        """The exposures of each arm over time."""
        with self._book.reading():
            return self._book.tally.traffic()

    def assignments(self) -> Iterator[Assignment]:
        """Each visitor in order, with their arm, the probability that it had, and their reward."""
        return self._book.assignments()

    def plot(self, kind: str = "posteriors", *, theme: str = "light", width: float = 8) -> "Figure":
        """The arms' `"posteriors"`, or their shares of the `"traffic"`."""
        from dialin.bandit.plots import plot

        return plot(self, kind, theme, width)

    @property
    def arms(self) -> list[str]:
        """Those that are running."""
        with self._book.reading():
            return [arm.name for arm in self._book.tally.arms if not arm.retired]

    @property
    def kind(self) -> str:
        return self._book.tally.settings.kind

    @property
    def goal(self) -> str:
        return self._book.tally.settings.goal

    def __repr__(self) -> str:
        return f"<Bandit {self.name!r} of {shown(self._book.tally.names)}>"


def _draw(shares: list[float], salt: str) -> int:
    """A hash is the random number, so there is no generator's state to store or share."""
    left = int.from_bytes(blake2b(salt.encode(), digest_size=8).digest()) / 2**64
    for index, share in enumerate(shares):
        if (left := left - share) < 0:
            return index
    return shares.index(max(shares))  # the shares fell short of 1 by rounding


def _value(kind: str, amount: object) -> float:
    if kind == "amount":
        return checked_amount("amount", amount)
    if amount is not None:
        raise Invalid(
            f"This test counts clicks, so a reward takes no amount; got {shown(amount)}. "
            "Report only the visitors who click, or make a test with kind='amount'."
        )
    return 1.0


def _counts(kind: str, successes: object, exposures: object, amounts: object) -> Arm:
    seen = whole("exposures", exposures, 0, MAX_EXPOSURES)
    if kind == "amount" and amounts is None and not successes:
        amounts = []
    if (kind == "amount") != (amounts is not None):
        wanted = "amounts, a list of what each paying visitor paid" if kind == "amount" else "successes"
        raise Invalid(f"Counts for a test of {kind}s are exposures and {wanted}.")
    if amounts is None:
        clicks = whole("successes", successes, 0, seen)
        return Arm("", exposures=seen, successes=clicks, total=clicks, squares=clicks)
    paid = [value for amount in listed("amounts", amounts) if (value := checked_amount("amounts", amount))]
    if len(paid) > seen or successes not in (None, len(paid)):
        raise Invalid(
            f"amounts has {len(paid)} above zero, which must be the successes and at most the exposures; "
            f"got {shown(successes)} and {seen}."
        )
    return Arm("", exposures=seen, successes=len(paid), total=sum(paid), squares=sum(y * y for y in paid))
