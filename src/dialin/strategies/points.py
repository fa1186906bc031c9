"""What the strategies for one option at a time share, and the small ones among them."""

from abc import abstractmethod

import numpy as np

from dialin.acquisition.search import nearby, search
from dialin.feasibility import Ground
from dialin.feedback import Number
from dialin.gp.linalg import Array, squared_distances
from dialin.models.frame import clear_of
from dialin.strategies.strategy import Situation, Strategy, ranked
from dialin.tuned import TUNED


def may_be_quirks(situation: Situation) -> bool:
    """In a list of settings, what looks like noise may be each one's own quirk. Only a repeat can tell."""
    region = situation.feasible.region
    listed = region.everything is not None or region.space.candidates is not None
    return listed and isinstance(situation.feedback, Number) and not situation.model.proven


class PointStrategy(Strategy):
    @abstractmethod
    def rank(self, ground: Ground) -> Array:
        """Rows of that ground, the most worth trying first."""

    def destination(self) -> Array | None:
        """Where to head for, under `max_step`. None to take the best within reach."""
        return self.rank(self.feasible.whole)[:1]

    def propose(self) -> Array:
        rows, feasible = self._stepwise(), self.feasible
        if feasible.reach.is_known and len(taken := np.vstack([feasible.tried, feasible.awaited])) % 3:
            return self._sideways(rows, taken)[:, None]
        return rows[:, None]

    def _sideways(self, rows: Array, taken: Array) -> Array:
        """Where caution bars the straight way, new ground beside it may lead round."""
        if clear_of(rows[:1], taken, TUNED.barred)[0] or self.feasible.reach.everything is not None:
            return rows
        reach = self.feasible.reach
        around = np.vstack(
            [rows[:8], reach.legal(nearby(reach, rows[:1], 192, self.rng, TUNED.barred, 0.25))]
        )
        f, apart = self.situation.model.utility(around), squared_distances(around, taken).min(1)
        return ranked(0.5 * np.log(apart + 1e-12) + TUNED.sideways_greed * (f.mean + f.sd), around)

    def _stepwise(self) -> Array:
        reach, models = self.feasible.reach, self.situation.models
        if reach is self.feasible.whole or (target := self.destination()) is None:
            return self.rank(reach)
        width = max(np.where(reach.unordered, 0, reach.high - reach.low).max(), 1e-9)

        def progress(rows: Array) -> Array:
            risk = np.minimum(models.log_within_limits(rows) + models.log_works(rows) - np.log(0.5), 0)
            way = reach.region.space.near(rows, target) - target
            return np.asarray(risk - np.linalg.norm(way, axis=1) / width)

        return search(progress, reach, target, self.rng, breadth=64, starts=1, rounds=2)[0]

    @property
    def repeats(self) -> bool:
        model = self.situation.model
        return model.frame.spec.drift or not (model.exact or may_be_quirks(self.situation))


class Replication(Strategy):
    wording = "repeating a best result that is in doubt"

    def propose(self) -> Array:
        """No rows, where there is none to repeat."""
        model, numbers, feasible = self.situation.model, self.situation.answers.numbers, self.feasible
        if (
            numbers is None
            or not isinstance(self.feedback, Number)
            or len(self.situation.models.objectives) > 1
            or model.frame.spec.levels
        ):
            return feasible.tried[:0]
        row = numbers.rows[[top := int((model.sign * numbers.values).argmax())]]
        if (
            not (doubted := int(numbers.place[top]) in model.outliers)
            and not model.exact
            and may_be_quirks(self.situation)
        ):
            means = model.posterior(np.vstack([row, model.promising])).mean
            doubted = means[0] < means.max() - 1e-9
        if model.frame.space.candidates is not None and may_be_quirks(self.situation):
            doubted |= len(numbers) == TUNED.screening.confirm_at  # noise can pass for detail
        if not doubted or (~clear_of(numbers.rows, row)).sum() > 1:
            return row[:0]
        return np.asarray(row[feasible.fresh(row, repeat=True) & feasible.reach.holds(row), None])


class ThompsonSampling(PointStrategy):
    """Several objectives are weighed at random."""

    wording = "Thompson sampling"

    def rank(self, ground: Ground) -> Array:
        return ranked(self.draw(rows := self.situation.contenders(ground, 300)), rows)

    def draw(self, rows: Array) -> Array:
        models, rng = self.situation.models, self.rng
        draws = np.column_stack([model.utility(rows).draws(1, rng)[:, 0] for model in models.objectives])
        weights = rng.dirichlet(np.ones(draws.shape[1]))
        refused = models.log_within_limits(rows) + models.log_works(rows) < np.log(rng.random())
        return np.asarray(((draws - draws.min(0)) / weights).min(1) - 1e9 * refused)
