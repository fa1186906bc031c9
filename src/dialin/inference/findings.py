"""A study's answers about one outcome, and what they show."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from dialin.errors import NotFound, shown
from dialin.feedback import Number
from dialin.gp.linalg import Array
from dialin.inference import importance
from dialin.inference.camps import Favourites, camps
from dialin.inference.chance import Odds, odds_of_an_effect
from dialin.inference.expansion import Expansion
from dialin.inference.people import Tastes
from dialin.inference.records import Record
from dialin.models.answers import Answers
from dialin.models.measurements import outcome_of
from dialin.models.modelling import Modeller
from dialin.models.pooling import without_outliers
from dialin.records import History, Share, Skill, Trial
from dialin.records.favourites import is_preference

T = TypeVar("T")

_ENDS = (0.025, 0.975)
# Of a crowd, this many people's answers are weighed against chance.
_MAX_WEIGHED = 1200


class Findings:
    """Each is a function of the history alone. Without a person, it is about everyone."""

    def __init__(self, history: History, modeller: Modeller, outcome: str | None = None) -> None:
        self._history, self._modeller, self._frame = history, modeller, modeller.frame
        self._outcome = outcome or history.spec.objectives[0]
        self._trials = history.answered(self._outcome)
        # People choose ranges to surround the best. That is not so for a table or a trade-off.
        self._peaked = history.spec.objectives == [self._outcome] and history.space.candidates is None

    def _kept(self, key: Hashable, trials: Sequence[Trial], make: Callable[[], T]) -> T:
        return self._modeller.findings.get((self._outcome, key), trials, make)

    @cached_property
    def _expansion(self) -> Expansion:
        return self._modeller.findings.get("expansion", (), lambda: Expansion(self._frame))

    @cached_property
    def _by_person(self) -> dict[str | None, list[Trial]]:
        by_person = defaultdict(list)
        for trial in self._trials:
            by_person[trial.person].append(trial)
        return dict(by_person)

    def _of(self, person: str | None) -> list[Trial]:
        if not (trials := self._trials if person is None else self._by_person.get(person)):
            about = f" about {self._outcome}" * self._history.spec.named
            raise NotFound(
                f"There is no answer{about} yet{'' if person is None else f' from {shown(person)}'}."
            )
        return trials

    def _people(self, trials: Sequence[Trial]) -> list[Answers]:
        sign, by_person = self._frame.sign(self._outcome), defaultdict(list)
        for trial in trials:
            by_person[trial.person].append(trial)
        return [Answers(self._frame, own, self._outcome, sign, person=who) for who, own in by_person.items()]

    def _records(self, trials: list[Trial]) -> list[Record]:
        people = self._people(trials)[:: -(-len(trials) // _MAX_WEIGHED)]
        return Record.each_of([each.spaced(2 * _MAX_WEIGHED) for each in people])

    def _odds(self, trials: list[Trial]) -> Odds:
        def make() -> Odds:
            odds = odds_of_an_effect(self._expansion, records := self._records(trials), self._peaked)
            return replace(odds, log_odds=np.inf) if records and self._differ_exactly(trials) else odds

        return self._kept("odds", trials, make)

    def _differ_exactly(self, trials: list[Trial]) -> bool:
        """Results that are known to have no noise need no statistics."""
        if len({(trial.person, trial.block) for trial in trials}) > 1 or self._history.spec.drift:
            return False
        return all(
            isinstance(trial.feedback, Number)
            and (trial.feedback.noise if trial.sd is None else outcome_of(trial.sd, self._outcome)) == 0
            for trial in trials
        )

    def effect(self, person: str | None = None) -> bool:
        """Whether the answers depend on the settings, beyond what chance would give."""
        return self._odds(self._of(person)).shown

    def importance(self, person: str | None = None) -> dict[str, Share]:
        trials, space, ranges = self._of(person), self._history.space, self._history.ranges(person)
        odds, region = self._odds(trials), self._frame.region(ranges)

        def make() -> Array:
            people, rng = self._people(trials), np.random.default_rng(self._history.spec.seed)
            if len(people) > 1:
                people = without_outliers(people)
            elif people[0].numbers:
                aside = self._modeller.model(self._history, self._outcome, people[0].person).outliers
                people = self._people([trial for place, trial in enumerate(trials) if place not in aside])
            draws = importance.shares(self._expansion, people, self._peaked, region, rng)
            low, high = np.quantile(draws, _ENDS, axis=1)
            value = odds.credence * draws.mean(1)
            return np.array([value, np.minimum(low * odds.shown, value), np.maximum(high, value)])

        figures = np.zeros((3, len(space.names)))
        figures[:, self._expansion.columns] = self._kept(("shares", *ranges.items()), trials, make)
        figures = np.clip(figures * region.free, 0, 1).round(4)
        return {name: Share(*each) for name, each in zip(space.names, figures.T.tolist())}

    def _tastes(self, trials: list[Trial]) -> Tastes | None:
        if not (records := self._records(trials)):
            return None
        return Tastes.of(self._expansion, records[(odds := self._odds(trials)).record], odds, self._peaked)

    def skill(self, person: str | None = None) -> Skill:
        trials = self._by_person[None] if person is None and None in self._by_person else self._of(person)
        odds, count = self._odds(trials), sum(not is_preference(trial) for trial in trials)

        def make() -> Skill:
            if (tastes := self._tastes(trials)) is None:
                return Skill(0.0, 0.0, 1.0, count, False)
            low, high = np.quantile(draws := np.maximum(tastes.concordance, 0), _ENDS).tolist()
            value = odds.credence * float(draws.mean())
            low = min(low, value) * odds.shown
            return Skill(round(value, 4), round(low, 4), round(max(high, value), 4), count, round(low, 4) > 0)

        return self._kept("skill", trials, make)

    def camps(self) -> list[list[str]]:
        """Everyone who answered under a name, the largest camp first."""
        trials, named = self._of(None), [person for person in self._by_person if person is not None]

        def make() -> list[list[str]]:
            if len(named) < 4 or not self.effect():
                return [named]
            found = camps([self._likelihoods(self._by_person[person]) for person in named])
            return [[named[at] for at in each] for each in sorted(found, key=lambda c: (-len(c), c[0]))]

        return [list(camp) for camp in self._kept("camps", trials, make)]

    def _likelihoods(self, trials: list[Trial]) -> list[Array]:
        def make() -> list[Array]:
            favourites = self._kept("favourites", (), lambda: Favourites(self._frame, self._expansion))
            if (tastes := self._tastes(trials)) is None:
                return favourites.likelihoods(np.zeros((len(self._expansion.terms), 1)), 0.0)
            return favourites.likelihoods(tastes.weights, 0.98)

        return self._kept("favourite", trials, make)
