"""A study's answers about one outcome, and what they show."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from scipy.special import logsumexp

from dialin.errors import NotFound, shown
from dialin.feedback import Number
from dialin.gp.linalg import Array
from dialin.inference import ideal, importance
from dialin.inference.camps import FEWEST_IN_A_CAMP, Favourites, camps, nearest_camp
from dialin.inference.chance import Odds, odds_of_an_effect
from dialin.inference.compromise import Compromise
from dialin.inference.expansion import Expansion
from dialin.inference.people import DRAWS, Tastes
from dialin.inference.records import Record
from dialin.lazy import cached_property
from dialin.models.answers import Answers
from dialin.models.ideal import IdealPoints, suits
from dialin.models.model import Model
from dialin.models.modelling import Modeller
from dialin.models.pooling import without_outliers
from dialin.records import History, Share, Skill, Trial
from dialin.records.favourites import is_preference
from dialin.records.history import SourceTask
from dialin.space.region import Region
from dialin.tuned import TUNED

T = TypeVar("T")

_ENDS = (0.025, 0.975)
# Of one person's comparisons: the expansion, and two ideal points.
_MODELS = 3
# Of a crowd's answers, about this many are weighed against chance.
_MAX_WEIGHED = 1200
# Camps are found among at most this many people, each with at least this many answers.
_MAX_PLACED, _FEWEST_TO_PLACE = 48, 3


class Findings:
    """Each is a function of the history alone. Without a person, it is about everyone."""

    def __init__(self, history: History, modeller: Modeller, outcome: str | None = None) -> None:
        self._history, self._modeller, self._frame = history, modeller, modeller.frame
        self._outcome = outcome or history.spec.objectives[0]
        self._trials = history.answered(self._outcome)
        self._peaked = self._frame.priors(self._outcome, judged=True).shape is TUNED.peaked_taste

    def _kept(self, key: Hashable, trials: Sequence[Trial], make: Callable[[], T]) -> T:
        return self._modeller.findings.get((self._outcome, key), [*trials, self._history.description], make)

    @cached_property
    def _expansion(self) -> Expansion:
        return self._modeller.findings.get("expansion", (), lambda: Expansion(self._frame))

    @cached_property
    def _by_person(self) -> dict[str | None, list[Trial]]:
        by_person = defaultdict(list)
        for trial in self._trials:
            by_person[trial.person].append(trial)
        return dict(by_person)

    def _own(self, person: str | None) -> list[Trial]:
        if person in self._history.excluded:
            return self._modeller.answers(self._history, self._outcome, person).trials
        return self._trials if person is None else self._by_person.get(person, [])

    def _of(self, person: str | None) -> list[Trial]:
        if not (trials := self._own(person)):
            about = f" about {self._outcome}" * self._history.spec.named
            raise NotFound(
                f"There is no answer{about} yet{'' if person is None else f' from {shown(person)}'}."
            )
        return trials

    def _people(self, trials: Sequence[Trial], sign: int | None = None) -> list[Answers]:
        sign, by_person = sign or self._frame.sign(self._outcome), defaultdict(list)
        for trial in trials:
            by_person[trial.person].append(trial)
        return [Answers(self._frame, own, self._outcome, sign, person=who) for who, own in by_person.items()]

    def _records(self, trials: list[Trial], sign: int | None = None) -> list[Record]:
        people = self._people(trials, sign)[:: -(-len(trials) // _MAX_WEIGHED)]
        return Record.each_of([each.spaced(2 * _MAX_WEIGHED) for each in people])

    def _weighed(self, trials: list[Trial]) -> Odds:
        """By the expansion alone."""
        return self._kept(
            "weighed", trials, lambda: odds_of_an_effect(self._expansion, self._records(trials), self._peaked)
        )

    def _odds(self, trials: list[Trial]) -> Odds:
        def make() -> Odds:
            if not (odds := self._weighed(trials)).hypotheses or odds.beyond_doubt:
                return odds
            if own := self._with_an_ideal(trials):
                each = [odds.log_odds, *(ideal.log_odds(points, own) for points in self._ideal_points)]
                return Odds(float(logsumexp(each, b=1 / _MODELS)))
            return Odds(np.inf) if self._differ_exactly(trials) else odds

        return self._kept("odds", trials, make)

    @cached_property
    def _ideal_points(self) -> list[IdealPoints]:
        """The one that asks, and one that expects a few parameters to matter most."""
        tuned = TUNED.inference
        uneven = partial(IdealPoints, self._frame, None, unevenness=tuned.unevenness, coupling=tuned.coupling)
        asking = self._modeller.ideal_points(self._history.description)
        return [asking, self._modeller.findings.get("uneven", (), uneven)]

    def needs_no_check(self, answers: Answers) -> bool:
        """Whether the model that asks shows an effect by itself, with room to spare. That is quick."""
        log_odds = ideal.log_odds(self._modeller.ideal_points(self._history.description), answers)
        return bool(log_odds > np.log(2 * _MODELS * TUNED.inference.odds_of_an_effect))

    def _with_an_ideal(self, trials: list[Trial]) -> Answers | None:
        """As answers, if they are one person's and an ideal point can explain them."""
        people = self._people(trials)
        return people[0] if len(people) == 1 and suits(people[0]) else None

    def _differ_exactly(self, trials: list[Trial]) -> bool:
        """Results that are known to have no noise need no statistics."""
        if len({(t.person, t.block, type(t.feedback)) for t in trials}) > 1 or self._history.spec.drift:
            return False
        if type(trials[0].feedback) is not Number:
            return False
        model = self._modeller.model(self._history, self._outcome, trials[0].person)
        return model.exact and model.proven

    def effect(self, person: str | None = None, informed: bool = False) -> bool:
        """Whether the answers depend on the settings, beyond what chance would give.

        For a model that is `informed`, other people's answers and earlier studies may show it too.
        """
        if (own := self._own(person)) and self._odds(own).shown:
            return True
        others = self._history.spec.pool and person is not None
        return informed and ((others and self.effect()) or any(map(self._taught, self._history.sources)))

    def _taught(self, source: SourceTask) -> bool:
        def make() -> bool:
            records = self._records(source.trials, source.sign)
            return odds_of_an_effect(self._expansion, records, self._peaked).shown

        is_about_it = self._outcome == (source.outcome or self._history.spec.objectives[0])
        return is_about_it and bool(source.trials) and self._kept("taught", source.trials, make)

    def importance(self, person: str | None = None) -> dict[str, Share]:
        trials, space, ranges = self._of(person), self._history.space, self._history.ranges(person)
        if fidelity := self._history.spec.fidelity:  # rough trials are not what the study is about
            ranges |= {fidelity: (self._frame.region(ranges).highest(fidelity),) * 2}
        odds, region = self._odds(trials), self._frame.region(ranges)

        def make() -> Array:
            found = self._camps() if person is None else []
            parts = [[trial for who in camp for trial in self._by_person[who]] for camp in found] or [trials]
            # Sorted, since the camps' errors may go together.
            draws = np.average(
                [np.sort(self._shares(each, region)) for each in parts], 0, list(map(len, found)) or None
            )
            low, high = np.quantile(draws, _ENDS, axis=1)
            value = odds.credence * draws.mean(1)
            return np.array([value, np.minimum(low * odds.shown, value), np.maximum(high, value)])

        figures = np.zeros((3, len(space.names)))
        figures[:, self._expansion.columns] = self._kept(("shares", *ranges.items()), trials, make)
        figures = np.clip(figures * region.free, 0, 1).round(4)
        return {name: Share(*each) for name, each in zip(space.names, figures.T.tolist())}

    def _shares(self, trials: list[Trial], region: Region) -> Array:
        people, rng = self._people(trials), np.random.default_rng(self._history.spec.seed)
        if len(people) > 1:
            people = without_outliers(people)
        elif people[0].numbers:
            aside = self._modeller.model(self._history, self._outcome, people[0].person).outliers
            people = self._people([trial for place, trial in enumerate(trials) if place not in aside])
        draws = importance.shares(self._expansion, people, self._peaked, region, rng)
        if own := self._with_an_ideal(trials):  # each model gives an equal share of the draws
            whose = rng.integers(_MODELS, size=draws.shape[1])
            for index, points in enumerate(self._ideal_points):
                theirs = ideal.shares(points.model(own), region, self._expansion.columns)
                draws[:, whose == index] = rng.choice(theirs, (whose == index).sum(), axis=1)
        return draws

    def _tastes(self, trials: list[Trial]) -> Tastes | None:
        if not (records := self._records(trials)):
            return None
        return Tastes.of(self._expansion, records[(odds := self._weighed(trials)).record], odds, self._peaked)

    def skill(self, person: str | None = None) -> Skill:
        trials = self._by_person[None] if person is None and None in self._by_person else self._of(person)
        odds, count = self._odds(trials), sum(not is_preference(trial) for trial in trials)

        def make() -> Skill:
            if (tastes := self._tastes(trials)) is None:
                return Skill(0.0, 0.0, 1.0, count, False)
            # Other questions would have gone a little better or worse.
            luck = np.sqrt((1 - tastes.concordance**2) / count) * np.random.default_rng(0).standard_normal(
                DRAWS
            )
            low, high = np.quantile(draws := np.clip(tastes.concordance + luck, 0, 1), _ENDS).tolist()
            # Draws follow the answers less closely than a sharp taste would.
            high = min(max(high, tastes.fitted + float(np.sqrt((1 - tastes.fitted**2) / count))), 1.0)
            value = odds.credence * float(draws.mean())
            low = min(low, value) * odds.shown
            return Skill(round(value, 4), round(low, 4), round(max(high, value), 4), count, round(low, 4) > 0)

        return self._kept("skill", trials, make)

    def camps(self) -> list[list[str]]:
        """Everyone who answered under a name, the largest camp first."""
        self._of(None)
        found, named = self._camps(), [person for person in self._by_person if person is not None]
        if len(found) < 2:
            return [named]
        members = [[self._likelihoods(self._by_person[person]) for person in camp] for camp in found]
        places = {person: place for place, camp in enumerate(found) for person in camp}
        for person in named:
            if person not in places:
                places[person] = nearest_camp(self._likelihoods(self._by_person[person]), members)
        everyone = [[person for person in named if places[person] == place] for place in range(len(found))]
        return sorted(everyone, key=len, reverse=True)

    def _camps(self) -> list[list[str]]:
        """Among those who answered most. There are none where people agree."""

        def make() -> list[list[str]]:
            counts = {who: len(own) for who, own in self._by_person.items() if who is not None}
            named = sorted(
                (who for who in counts if counts[who] >= _FEWEST_TO_PLACE), key=lambda w: -counts[w]
            )
            if len(named := named[:_MAX_PLACED]) < 2 * FEWEST_IN_A_CAMP or not self.effect():
                return []
            found = camps([self._likelihoods(self._by_person[person]) for person in named])
            return [[named[at] for at in camp] for camp in sorted(found, key=min)] if len(found) > 1 else []

        return self._kept("camps", self._trials, make)

    def model(self, person: str | None) -> Model:
        """A person's, or the population's. One function fitted to opposed camps' choices would take sides."""
        history, outcome = self._history, self._outcome
        compared = history.spec.feedback_of(outcome).size > 1 and outcome in history.spec.objectives
        if person is not None or not compared or not (found := self._camps()):
            return self._modeller.model(history, outcome, person, population=person is None)
        models = [self._modeller.model(history.among(camp), outcome, None, population=True) for camp in found]
        return Compromise.of(models, list(map(len, found)))

    def _likelihoods(self, trials: list[Trial]) -> list[Array]:
        def make() -> list[Array]:
            favourites = self._kept("favourites", (), lambda: Favourites(self._frame, self._expansion))
            if (tastes := self._tastes(trials)) is None:
                return favourites.likelihoods(np.zeros((len(self._expansion.terms), 1)), 0.0)
            return favourites.likelihoods(tastes.weights, 0.98)

        return self._kept("favourite", trials, make)
