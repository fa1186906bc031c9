"""`Bandit`: checks each call and writes it. Every interface goes through it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dialin import storage as stores
from dialin import tomlfile
from dialin.bandit import policy as policies
from dialin.bandit.book import Assignment, Book, Offer
from dialin.bandit.posterior import ArmSummary, Verdict, summarize
from dialin.bandit.rewards import checked_counts, checked_value
from dialin.bandit.settings import Time, Visitor, checked_delay, checked_settings, moment
from dialin.bandit.tally import Arm, Tally, Traffic
from dialin.errors import Conflict, Invalid, NotFound, identifier, label, listed, shown
from dialin.storage import Storage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLOCK_SKEW = 60  # seconds by which the clocks of two servers may differ
UNNAMED = ""  # in a receipt: the event of an amount that came without one, or the visitor of added counts


class Bandit:
    """An A/B test that moves its traffic to the better arms as it learns, and says when it can stop.

    The same call later resumes a stored test, and new arms in it join. `policy`, `prior`, `min_share` and
    `seed` may change, and keep their stored values where they are left out.

    A visitor is text or a whole number. Each call that records takes `at`, a datetime or seconds since
    1970, if it did not happen now. Any call on a database may raise `StorageError`.

    Args:
        arms: The names of the versions, 2 or more.
        kind: "click", or "amount" for revenue.
        goal: "maximize", or "minimize" if a reward is bad, such as a cancellation.
        policy: "auto", the default, or "thompson" for the textbook rule on the counts as they stand.
        prior: The Beta prior of each click rate, such as (1, 9). The default, which () brings back, is one
            click's worth at the rate of all arms together; for "thompson" it is (1, 1).
        window: The seconds that a reward may take; later ones are not counted. Without it, the delays
            are learned.
        min_share: No running arm gets less than this share of new visitors. The default is 0.
        seed: Repeats the assignments. Leave it out on a real site, where two tests with one seed could
            split the visitors alike.
        name: The test's name in its storage. The default is the file's stem; PostgreSQL needs one.
        storage: A SQLite file's path, a postgresql:// URL, or None for memory.

    Raises:
        Invalid: An option is not as described.
        Conflict: The stored test has data, and another `kind`, `goal` or `window`, or a running arm
            that `arms` lacks.

    Example:
        >>> test = Bandit(["A", "B"], min_share=0.05)
        >>> test.add_counts("A", successes=40, exposures=1000)
        >>> test.add_counts("B", successes=80, exposures=1000)
        >>> test.best(), test.weights()["A"]
        (Verdict(arm='B', settled=True), 0.05)
    """

    def __init__(
        self,
        arms: Iterable[str],
        *,
        kind: str = "click",
        goal: str = "maximize",
        policy: str | None = None,
        prior: Sequence[float] | None = None,
        window: float | None = None,
        min_share: float | None = None,
        seed: int | None = None,
        name: str | None = None,
        storage: Storage | None = None,
    ) -> None:
        settings = checked_settings(arms, kind, goal, policy, prior, window, seed, min_share)
        settings.check_shares(len(settings.arms))
        optional = {"policy": policy, "prior": prior, "min_share": min_share, "seed": seed}
        left_out = [option for option, value in optional.items() if value is None]
        new = Tally(settings.seeded(), [Arm(arm) for arm in settings.arms])
        self._connect(storage, stores.name_to_use(storage, name, "bandit"), new)
        stored = self._book.tally.settings
        if stored.revised(settings, left_out, has_data=False) != stored:  # else a read-only file is enough
            with self._book.writing():
                self._book.tally.resume(settings, left_out)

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
        """A stored test, with the options that it has.

        Args:
            source: A database's path or URL; or a study file, whose test begins if it has not yet.
            name: Which test, if the database has several.

        Raises:
            NotFound: There is no such file or test. Nothing is created.

        Example:
            >>> _ = Bandit(["A", "B"], storage="ads.db")
            >>> Bandit.open("ads.db").arms
            ['A', 'B']
        """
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

    def assign(self, visitor: Visitor, *, offer: Offer | None = None, at: Time = None) -> str:
        """This visitor's arm, which never changes. The first call counts an exposure.

        Args:
            visitor: The same each time that they come.
            offer: What `offer` drew for them, if they have been shown that.
            at: When they came.

        Example:
            >>> test = Bandit(["A", "B"])
            >>> test.assign("ann") == test.assign("ann")
            True
        """
        visitor, when, book = identifier("visitor", visitor), moment(at), self._book
        if offer is not None and not (isinstance(offer, Offer) and 0 < offer.probability <= 1):
            raise Invalid(f"offer must be what offer() returned; got {shown(offer)}.")
        with book.writing():
            if known := book.assignment(visitor):
                return known.arm
            tally = book.tally
            index = None if offer is None else tally.index(offer.arm)
            if tally.period_is_over(when):
                tally.begin_period(policies.shares(tally), when)
            elif tally.settings.policy == "thompson":
                tally.shares = policies.shares(tally)
            if index is None:
                index = policies.draw(tally.shares, f"{tally.settings.seed} {tally.visitors} {visitor}")
            arm, probability = tally.arms[index].name, offer.probability if offer else tally.shares[index]
            book.keep(Assignment(tally.visitors, visitor, arm, probability, when))
            tally.expose(index, when)
            return arm

    def offer(self, visitor: Visitor, among: Iterable[str] | None = None) -> Offer | None:
        """Draw an arm and record nothing. Give the offer to `assign` once the visitor has seen that arm.

        Args:
            visitor: The same each time that they come. One who has an arm is offered that.
            among: The arms that can be shown here, if not all. Other names in it are passed over.

        Returns:
            None if `among` leaves no choice between the running arms: who comes to such a place, and not
            chance, would decide their arm.

        Example:
            >>> test = Bandit(["A", "B", "C"])
            >>> offer = test.offer("ann", among=["A", "B"])
            >>> offer.probability, test.assign("ann", offer=offer) == offer.arm
            (0.5, True)
        """
        visitor = identifier("visitor", visitor)
        among = None if among is None else listed("among", among)
        with self._book.writing():
            if known := self._book.assignment(visitor):
                return Offer(known.arm, known.probability, counted=True)
            weights, running, seed = self.weights(), self.arms, self._book.tally.settings.seed
        arms = [arm for arm in running if among is None or arm in among]
        if len(arms) < min(2, len(running)):
            return None
        shares = [max(weights[arm], 1e-12) for arm in arms]  # Thompson's can all be 0 among losers
        total = sum(shares)
        index = policies.draw(shares := [share / total for share in shares], f"{seed} {visitor}")
        return Offer(arms[index], shares[index])

    def reward(
        self,
        visitor: Visitor,
        amount: float | None = None,
        *,
        event: str | int | None = None,
        at: Time = None,
        after: float | None = None,
    ) -> bool:
        """Record a visitor's click, or an amount that they paid.

        Args:
            visitor: As it was given to `assign`.
            amount: For a test of amounts only.
            event: Tells one visitor's amounts apart, such as an order's number. Each counts once.
            at: When it happened.
            after: For a report that comes late: the seconds between seeing the arm and the reward.

        Returns:
            Whether it counted. A repeat does not, nor one that came after the test's `window`.

        Raises:
            NotFound: The visitor has no arm.
            Conflict: The event was recorded with another amount.

        Example:
            >>> shop = Bandit(["old", "new"], kind="amount")
            >>> _ = shop.assign(17)
            >>> [shop.reward(17, 24.90, event="order-1001") for _ in range(2)]
            [True, False]
        """
        visitor, when, book = identifier("visitor", visitor), moment(at), self._book
        event = UNNAMED if event is None else identifier("event", event)
        with book.writing():
            tally = book.tally
            value = checked_value(tally.settings.kind, amount)
            if not (known := book.assignment(visitor)):
                raise NotFound(f"visitor {shown(visitor)} has no arm. Call assign first, with the same name.")
            if after is not None:
                when = min(when, known.at + checked_delay(after))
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
        """Add counts gathered elsewhere. They are compared with others added within an hour of `at`.

        Args:
            arm: The arm's name.
            successes: How many visitors clicked.
            exposures: How many saw the arm.
            amounts: For a test of amounts, in place of `successes`: what each buyer paid.
            key: Makes a retry harmless: the same key for the same arm again adds nothing.
            at: When they were gathered.

        Raises:
            NotFound: There is no such arm.
            Conflict: The key was used with other counts.

        Example:
            >>> shop = Bandit(["old", "new"], kind="amount")
            >>> shop.add_counts("old", exposures=300, amounts=[12.5, 80], key="monday")
            >>> shop.summary()["old"].total
            92.5
        """
        arm, when = label("arm", arm), moment(at)
        key = None if key is None else identifier("key", key)
        with self._book.writing():
            tally = self._book.tally
            index, counts = (
                tally.index(arm),
                checked_counts(tally.settings.kind, successes, exposures, amounts),
            )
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
        """Start an arm, or bring back a retired one. It joins from the next record on, whatever `at` says.

        Raises:
            Invalid: The test has its most arms, or `min_share` leaves no room for another.

        Example:
            >>> test = Bandit(["A", "B"])
            >>> test.add_arm("C")
            >>> test.arms
            ['A', 'B', 'C']
        """
        name, _ = label("name", name), moment(at)
        with self._book.writing():
            self._book.tally.add_arm(name)

    def retire(self, name: str, *, at: Time = None) -> None:
        """Give an arm no new visitors. Those that it has keep it, and their rewards still count.

        Raises:
            NotFound: There is no such arm.
            Conflict: It is the last one running.

        Example:
            >>> test = Bandit(["A", "B"])
            >>> test.retire("A")
            >>> test.weights()
            {'A': 0.0, 'B': 1.0}
        """
        name, _ = label("name", name), moment(at)
        with self._book.writing():
            self._book.tally.retire(name)

    def batch(self, visitors: Iterable[object] = ()) -> AbstractContextManager[object]:
        """`with test.batch():` makes many calls one transaction. None of them is stored until it ends.

        In memory, each call takes effect at once.

        Args:
            visitors: Those whom the calls will name, if they are known, so that one query fetches them all.

        Example:
            >>> test = Bandit(["A", "B"], storage="crowd.db")
            >>> with test.batch(range(100)):
            ...     arms = [test.assign(visitor) for visitor in range(100)]
        """
        names = []
        for visitor in visitors:
            with suppress(Invalid):  # the call itself will refuse it
                names.append(identifier("visitor", visitor))
        return self._book.writing(names)

    def weights(self) -> dict[str, float]:
        """The probability of each arm for the next new visitor, by name. A retired arm's is 0.

        Example:
            >>> Bandit(["A", "B"]).weights()
            {'A': 0.5, 'B': 0.5}
        """
        with self._book.reading():
            tally = self._book.tally
            stale = tally.settings.policy == "thompson" or tally.period_is_over(
                max(moment(None), tally.clock)
            )
            return dict(zip(tally.names, policies.shares(tally) if stale else tally.shares))

    def summary(self) -> dict[str, ArmSummary]:
        """Each arm's counts, estimated rate and chance of being best, by name. Retired arms are there too.

        Example:
            >>> test = Bandit(["A", "B"], prior=(1, 1))
            >>> test.add_counts("A", successes=9, exposures=98)
            >>> round(test.summary()["A"].rate, 3)
            0.1
        """
        with self._book.reading():
            return summarize(self._book.tally)

    def best(self) -> Verdict:
        """The leading arm, and whether the test can stop.

        Example:
            >>> Bandit(["A", "B"]).best().settled
            False
        """
        with self._book.reading():
            return policies.verdict(self._book.tally)

    def traffic(self) -> list[Traffic]:
        """The exposures of each arm over time, in periods that grow with the test.

        Example:
            >>> test = Bandit(["A", "B"])
            >>> test.add_counts("A", successes=1, exposures=10, at=3600)
            >>> test.traffic()[0].exposures
            {'A': 10, 'B': 0}
        """
        with self._book.reading():
            return self._book.tally.traffic()

    def assignments(self) -> Iterator[Assignment]:
        """Each visitor in order, with their arm, the probability that it had, and their reward.

        Example:
            >>> test = Bandit(["A", "B"])
            >>> _ = test.assign("ann")
            >>> [(each.visitor, each.probability, each.reward) for each in test.assignments()]
            [('ann', 0.5, 0.0)]
        """
        return self._book.assignments()

    def plot(self, kind: str = "posteriors", *, theme: str = "light", width: float = 8) -> "Figure":
        """A matplotlib figure, whose `get_label()` says in words what it shows.

        Args:
            kind: "posteriors" for what is known of each arm's rate, or "traffic" for its share over time.
            theme: "light" or "dark".
            width: In inches.

        Example:
            >>> Bandit(["A", "B"]).plot("posteriors").savefig("rates.png")
        """
        from dialin.bandit.plots import plot

        return plot(self, kind, theme, width)

    @property
    def arms(self) -> list[str]:
        """The names of the arms that are running."""
        with self._book.reading():
            return [arm.name for arm in self._book.tally.arms if not arm.retired]

    @property
    def kind(self) -> str:
        """What a reward is: "click" or "amount"."""
        return self._book.tally.settings.kind

    @property
    def goal(self) -> str:
        """Which arm is best: "maximize" or "minimize" the rewards."""
        return self._book.tally.settings.goal

    def __repr__(self) -> str:
        return f"<Bandit {self.name!r} of {shown(self._book.tally.names)}>"
