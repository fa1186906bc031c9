"""Cheap, rough trials. Another strategy says where the real thing is worth trying, and this says how roughly.

For one optimum, settings and level are chosen together, by the knowledge gradient about the real thing for
each unit of cost. For any other aim, the other strategy's settings stand, and a level is worth |ρ| for each
unit of cost, where ρ is the posterior correlation of its result with the real thing.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dialin.acquisition.lookahead import knowledge_gradient
from dialin.errors import Conflict, Exhausted, Invalid
from dialin.feedback import Number
from dialin.gp.linalg import Array
from dialin.models.model import Model
from dialin.space.effort import effort
from dialin.strategies.improvement import ExpectedImprovement
from dialin.strategies.knowledge import GAUSSIAN_ANSWERS, KnowledgeGradient
from dialin.strategies.opening import SpaceFilling
from dialin.strategies.points import Replication
from dialin.strategies.strategy import Situation, Strategy, ranked
from dialin.tuned import TUNED

_LEVELS, _CONTENDERS = 7, 80


class Fidelity(Strategy):
    """`choose` gives the strategy that would ask were there no fidelity."""

    def __init__(self, situation: Situation, choose: Callable[[Situation], Strategy]) -> None:
        super().__init__(situation)
        self._name, self._choose = str(situation.answers.frame.spec.fidelity), choose
        feasible, space = self.feasible, self.feasible.region.space
        self._parameter, self._column = space[self._name], space.names.index(self._name)
        self._taken = np.vstack([feasible.tried, feasible.failed, feasible.awaited])
        # A step, a limit or a constraint may put the highest level out of reach for now.
        some = feasible.reach.sample(32, self.rng)
        some = np.vstack([some, feasible.reach.legal(self._in_full(some))])
        self._highest = some[[some[:, self._column].argmax()]]
        self._level, self._how = self._highest[0, self._column], ""

    @property
    def uses_model(self) -> bool:  # type: ignore[override]
        return self._other.uses_model

    @property
    def repeats(self) -> bool:
        return self._other.repeats

    def describe(self) -> str:
        return self._how.format(self._other.describe()) if self._how else self._other.describe()

    def propose(self) -> Array:
        value = self.feasible.region.values(self._highest, [self._name])[self._name].tolist()[0]
        real = replace(self.situation, feasible=self.feasible.pinned({self._name: value}))
        with suppress(Conflict, Exhausted, Invalid):
            opens = len(self._taken) < TUNED.rough_opening * self.feasible.region.free.sum()
            opens = opens and isinstance(self.feedback, Number) and not real.model.informed
            self._other = SpaceFilling(real) if opens else self._choose(real)
            proposals = self._other.propose()
            # Where rough results are all alike, as at chance level, only real ones can point anywhere.
            if opens or (self.feedback.size == 1 and not isinstance(self._other, Replication | SpaceFilling)):
                proposals = np.concatenate([self._rougher(proposals[:, 0])[:, None], proposals])
            if self.feasible.keeps(proposals[:8]).any():
                return proposals
        # That level has no room for this question.
        self._other, self._how = self._choose(self.situation), ""
        return self._other.propose()

    def _rougher(self, proposed: Array) -> Array:
        """The rough trials that are worth more than the real one, best first."""
        other, reach, spent = self._other, self.feasible.reach, self._cost(self._taken)
        spreads = isinstance(other, SpaceFilling)
        # A model that has seen little of the real thing cannot know how far rough trials mislead.
        is_real = self._taken[:, self._column] >= self._level
        if not spreads and spent[is_real].sum() < TUNED.share_in_full * spent.sum():
            return proposed[:0]
        jointly = type(other) in (ExpectedImprovement, KnowledgeGradient) and reach is self.feasible.whole
        places, levels = proposed[:1], self._levels()
        if jointly:
            places = np.vstack([proposed[:2], other.situation.contenders(other.feasible.reach, _CONTENDERS)])
        rows = np.repeat(places, len(levels), axis=0)
        rows[:, self._column] = np.tile(levels, len(places))
        if not len(rows := rows[reach.holds(rows)]):
            return rows
        cost, is_real = self._cost(rows), rows[:, self._column] >= self._level
        if spreads:
            worth, how = -abs(np.log(cost / TUNED.opening_effort)), "{} at a low fidelity"
        else:
            gains = self._knowledge(rows, places) if jointly else self._correlation(rows)
            worth = gains / (cost + TUNED.trial_overhead) * (is_real | (cost < TUNED.dearest_rough))
            how = (
                "the knowledge gradient of a rough trial" if jointly else "{} at the fidelity that told most"
            )
            how += " for its cost"
        rows = ranked(worth, rows)[: int((worth > worth[is_real].max(initial=-np.inf)).sum())]
        self._how = how * bool(len(rows))
        return rows

    def _levels(self) -> Array:
        """Positions within reach, about evenly spaced in the log of their effort."""
        low, space = self.feasible.reach.low[self._column], self.feasible.region.space
        grid = self._parameter.snap(low + (self._level - low) * np.append(0, np.geomspace(1e-4, 1, 200)))
        grid = grid if space.candidates is None else np.unique(space.table[:, self._column])
        logs = np.log(
            effort(self._parameter, grid := np.append(grid[grid < self._level - 1e-12], self._level))
        )
        return np.unique(grid[abs(logs - np.linspace(logs[0], logs[-1], _LEVELS)[:, None]).argmin(1)])

    def _in_full(self, rows: Array) -> Array:
        return np.where(np.arange(rows.shape[1]) == self._column, self.feasible.region.high, rows)

    def _cost(self, rows: Array) -> Array:
        """As a share of the real thing's. It is in proportion, until two levels have reported theirs."""
        both, learned = np.vstack([rows, self._in_full(rows)]), self.situation.models.cost
        logs = np.log(effort(self._parameter, both[:, self._column]))
        if learned and learned.scale and np.ptp(learned.promising[:, self._column]):
            logs = learned.scale.back(learned.posterior(both).mean)
        return np.asarray(np.exp(np.clip(logs[: len(rows)] - logs[len(rows) :], -30, 30)))

    def _noise(self, model: Model) -> float:
        return model.answer_noise(self.feedback) * (not model.exact) / TUNED.fantasy_repeats

    def _knowledge(self, rows: Array, targets: Array) -> Array:
        models, model = self.situation.models, self.situation.model
        f, real = model.posterior(rows), model.posterior(targets)
        means = real.mean - 100 * ~self.feasible.likely.admits(targets)
        shifts = f.covariance(real) / np.sqrt(f.sd**2 + self._noise(model))[:, None]
        gains = np.maximum(knowledge_gradient(means, shifts, *GAUSSIAN_ANSWERS), 0)
        return np.asarray(gains * np.exp(models.log_works(rows)))

    def _correlation(self, rows: Array) -> Array:
        each = []
        for model in self.situation.models.objectives:
            f, real = model.posterior(rows), model.posterior(self._in_full(rows))
            each.append(
                abs(np.diagonal(f.covariance(real))) / np.sqrt(f.sd**2 + self._noise(model)) / real.sd
            )
        return np.asarray(np.mean(each, axis=0))
