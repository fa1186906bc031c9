"""Where noise matters, a trial is worth what it teaches."""

import numpy as np

from dialin.acquisition import scores
from dialin.acquisition.lookahead import knowledge_gradient, outcomes_between
from dialin.feasibility import Ground
from dialin.feedback import Graded
from dialin.gp.linalg import Array
from dialin.strategies.points import PointStrategy
from dialin.strategies.strategy import ranked
from dialin.tuned import TUNED

GAUSSIAN_ANSWERS = outcomes_between(np.array([[-1.8, -0.9, 0.0, 0.9, 1.8]]))


class KnowledgeGradient(PointStrategy):
    wording = "the knowledge gradient"

    def destination(self) -> Array | None:
        reach, peak = self.feasible.reach, self.situation.peak
        near = abs(peak - (reach.low + reach.high) / 2) <= np.where(
            reach.unordered, 1, reach.high - reach.low
        )
        return None if near.all() and reach.admits(peak)[0] else peak

    def rank(self, ground: Ground) -> Array:
        rows = self.situation.contenders(ground, 160)
        return ranked(self._about(rows, rows) if ground is self.feasible.whole else self.score(rows), rows)

    def score(self, rows: Array) -> Array:
        return self._about(self.situation.contenders(self.feasible.whole, 120), rows)

    def _about(self, targets: Array, rows: Array) -> Array:
        """The best is sought among the targets."""
        model, models = self.situation.model, self.situation.models
        f = model.posterior(rows)
        aimed = f if targets is rows else model.posterior(targets)
        means = aimed.mean - 100 * ~self.feasible.likely.admits(targets)
        noise, weight = model.answer_noise(self.feedback), models.log_weight(rows)
        if isinstance(self.feedback, Graded):
            mean, variance = model.past_cuts(f, self.feedback)
            sd = np.sqrt(np.maximum(variance.mean(1), f.variance) + noise)
            edges = np.sort(-mean / sd[:, None], axis=1)
            chances, surprises = outcomes_between(edges[:, :: max(edges.shape[1] // 6, 1)])
            weight = weight + f.mean  # a grade far from the best says less about it than the model supposes
        else:
            sd, (chances, surprises) = np.sqrt(f.sd**2 + noise / TUNED.fantasy_repeats), GAUSSIAN_ANSWERS
        gains = knowledge_gradient(means, f.covariance(aimed) / sd[:, None], chances, surprises)
        # Where a limit is in doubt, a trial may also win ground that is better than the best so far.
        doubt = 1e-6 - np.expm1(models.log_within_limits(rows))
        gains = np.maximum(gains, 0) + doubt * scores.expected_improvement(f.mean, f.sd, float(means.max()))
        return np.asarray(np.log(gains + 1e-300) + weight)
