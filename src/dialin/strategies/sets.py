"""What to show in a gallery. The starts that are due must be among the options."""

from dataclasses import replace

import numpy as np

from dialin.acquisition import rules
from dialin.acquisition.lookahead import best_of, choice_knowledge, highest_fitting
from dialin.gp.linalg import Array
from dialin.gp.process import Predictive
from dialin.models.frame import clear_of, distinct
from dialin.space.circle import nearest_turn
from dialin.strategies.improvement import BY_RULE, ExpectedImprovement, HypervolumeImprovement
from dialin.strategies.opening import enough_for
from dialin.strategies.points import ThompsonSampling
from dialin.strategies.strategy import Situation, Strategy
from dialin.tuned import TUNED

_DRAWS = 256


class BestOption(Strategy):
    wording = "the expected utility of the best option (qEUBO)"

    def score(self, rows: Array) -> Array:
        return ExpectedImprovement(self.situation).score(rows)

    def propose(self) -> Array:
        feasible, reach, count = self.feasible, self.feasible.reach, self.feedback.size
        rows = self.situation.contenders(reach, 160)
        if len(distinct(rows)) < count and reach.everything is not None:
            rows = reach.everything
        rows = rows[clear] if (clear := clear_of(rows, feasible.awaited)).sum() >= 2 * count else rows
        rows = enough_for(count, np.vstack([feasible.given, rows]))
        return self.choose(rows, list(range(len(feasible.given))))[None]

    def choose(self, rows: Array, chosen: list[int]) -> Array:
        f = self.situation.model.posterior(rows)
        best: Array = rows[best_of(self.draws(f), self.feedback.size, self.apart(rows, rows), chosen)]
        return best if chosen or self.feasible.reach.everything is not None else self._widened(best, f)

    def apart(self, a: Array, b: Array) -> Array:
        """Rows of `a` by rows of `b`; or the same for each pair in two stacks."""
        reach = self.feasible.reach
        width = np.where(reach.free, reach.high - reach.low, 1.0)
        stretch = 1 / np.where(reach.unordered, reach.cell, width)
        circular = reach.region.space.circular
        gaps = a[..., None, circular] - b[..., circular][..., None, :, :]
        turns = nearest_turn(gaps, 0) * stretch[circular]
        a, b = a * stretch * ~circular, b * stretch * ~circular
        straight = (a**2).sum(-1)[..., None] + (b**2).sum(-1)[..., None, :] - 2 * a @ b.swapaxes(-1, -2)
        return np.asarray(straight + (turns**2).sum(-1) >= TUNED.tell_apart**2)

    def all_apart(self, questions: Array) -> Array:
        """Which questions have no two options alike."""
        size = questions.shape[1]
        return np.asarray(self.apart(questions, questions).sum((1, 2)) == size * (size - 1))

    def draws(self, f: Predictive) -> Array:
        draws = f.draws(_DRAWS, self.rng)
        return np.asarray(draws - draws.mean(0), np.float32)

    def _widened(self, rows: Array, targets: Predictive) -> Array:
        """qEUBO assumes a sure choice. Where its options are too alike for that, spreading teaches more."""
        reach, model, galleries = self.feasible.reach, self.situation.model, [rows]
        centre = (rows := reach.region.space.near(rows, rows[0])).mean(0)
        for width in TUNED.gallery_widths:
            wider = reach.legal(np.where(reach.unordered, rows, centre + width * (rows - centre)))
            if self.all_apart(wider[None])[0]:
                galleries += [wider] * bool(clear_of(wider, self.feasible.awaited).all())
        f = model.posterior(np.vstack(galleries))
        places = np.arange(len(f.mean)).reshape(len(galleries), -1)
        # With more parameters, close options leave more unlearned than the model supposes.
        planes = max(int(reach.free.sum()), 2) / 2
        noise = planes * model.answer_noise(self.feedback)
        gains = choice_knowledge(targets.mean, f.covariance(targets), self.draws(f), places, noise)
        weights = TUNED.near_best / planes * f.mean + self.situation.models.log_works(np.vstack(galleries))
        return galleries[int((np.log(np.maximum(gains, 1e-9)) + weights[places].mean(1)).argmax())]


class Challengers(BestOption):
    """By a named rule: the favourite first, then each challenger as if those before it had been answered."""

    def _by(self, situation: Situation) -> Strategy:
        if isinstance(self.rule, rules.Thompson):
            return ThompsonSampling(situation)
        several = len(situation.models.objectives) > 1
        return (HypervolumeImprovement if several else BY_RULE.get(type(self.rule), ExpectedImprovement))(
            situation
        )

    def describe(self) -> str:
        return f"{self._by(self.situation).describe()} for each option"

    def choose(self, rows: Array, chosen: list[int]) -> Array:
        while len(chosen) < self.feedback.size:
            chosen.append(highest_fitting(self._worth(rows, chosen), self.apart(rows, rows), chosen))
        return np.asarray(rows[chosen])

    def _worth(self, rows: Array, chosen: list[int]) -> Array:
        situation = self.situation
        if isinstance(self.rule, rules.Thompson):
            return ThompsonSampling(situation).draw(rows)
        if not chosen and len(situation.models.objectives) == 1:
            return situation.model.utility(rows).mean
        later = replace(
            situation, fit=lambda: situation.fit().fantasize(rows[chosen], self.feasible.feedback)
        )
        return self._by(later).score(rows)
