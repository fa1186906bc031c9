"""Strategies for a level of the outcome, in place of its top."""

import numpy as np
from scipy.special import ndtr

from dialin.acquisition.lookahead import outcomes_between
from dialin.acquisition.search import Score, nearby
from dialin.feasibility import Ground
from dialin.feedback import Graded
from dialin.gp.linalg import Array
from dialin.gp.process import Predictive
from dialin.gp.propagation import within
from dialin.models.closeness import expected_excess
from dialin.strategies.improvement import ExpectedImprovement
from dialin.strategies.points import PointStrategy
from dialin.strategies.strategy import ranked
from dialin.tuned import TUNED

_POOL, _ASKED, _WATCHED = 768, 96, 160


class TargetImprovement(ExpectedImprovement):
    wording = "the expected improvement in the distance from the target"

    def over(self, known: Array) -> tuple[Score, Array]:
        model = self.situation.model
        means = model.utility(known).mean

        def gain(rows: Array) -> Array:
            near = model.utility(rows)  # the second term keeps a slope where the first rounds to 0
            return np.asarray(
                np.log(expected_excess(near, means.max()[None])[0] + 1e-12 / (1e-3 - near.mean))
            )

        return gain, ranked(means, known)[:4]


class BoundaryLearning(PointStrategy):
    """Stepwise uncertainty reduction (Bect et al. 2012), with each answer's posterior taken as normal."""

    wording = "the expected fall in the doubt about which settings are above the level"

    def _gap(self, f: Predictive) -> tuple[Array, Array]:
        model = self.situation.model
        return model.gap(f, model.frame.spec.levels[model.outcome])

    def _doubtful(self, rows: Array, count: int) -> tuple[Array, Array]:
        """Some of the rows, drawn by the doubt about their side, and how many each stands for."""
        gap, sd = self._gap(self.situation.model.posterior(rows))
        doubt = ndtr(-abs(gap) / (TUNED.straddle * sd)) + 1e-6
        chances = np.minimum(count * doubt / doubt.sum(), 1)
        taken = np.diff(np.floor(np.cumsum(chances) + self.rng.random()), prepend=0) > 0
        return rows[taken], 1 / chances[taken]

    def rank(self, ground: Ground) -> Array:
        rows = ground.sample(_POOL, self.rng)
        # The edges tell most about a slope.
        rows = np.vstack([rows, ground.legal(nearby(ground, rows, _POOL // 2, self.rng, 0.3, 1.5))])
        rows = np.vstack([self._doubtful(rows, _ASKED)[0], rows[:16]])
        return ranked(self.score(rows), rows)

    def score(self, rows: Array) -> Array:
        model = self.situation.model
        watched, weights = self._doubtful(self.feasible.likely.sample(_POOL, self.rng), _WATCHED)
        f, there = model.posterior(rows), model.posterior(watched)
        (gap, sd), noise = self._gap(there), model.answer_noise(self.feedback)
        covariance = f.covariance(there)
        if isinstance(self.feedback, Graded):
            covariance, answers = self._graded(f, there, covariance, noise, self.feedback)
        else:
            covariance = covariance / np.sqrt(f.sd**2 + noise + 1e-9)[:, None]
            chances, pulls = outcomes_between(np.array([[-1.0, 0, 1]]))
            answers = chances, pulls / np.sqrt(chances @ pulls.T**2), np.ones_like(pulls)
        doubt = np.zeros(len(rows))
        for chance, pull, shrink in zip(*(each.T[:, :, None] for each in answers)):
            above = ndtr(
                (gap + pull * covariance) / np.sqrt(np.maximum(sd**2 - shrink * covariance**2, 1e-4 * sd**2))
            )
            doubt += chance[:, 0] * ((above * (1 - above)) @ weights)
        fall = (ndtr(gap / sd) * ndtr(-gap / sd)) @ weights - doubt
        return np.asarray(np.log(np.maximum(fall, 1e-12 * f.sd)) + self.situation.models.log_weight(rows))

    def _graded(
        self, f: Predictive, there: Predictive, covariance: Array, noise: float, feedback: Graded
    ) -> tuple[Array, tuple[Array, Array, Array]]:
        """Covariances with what the person feels, and each grade's chance, pull on the mean and shrinking."""
        model = self.situation.model
        (mean, variance), their_variance = model.past_cuts(f, feedback), model.past_cuts(there, feedback)[1]
        # The cut points are as unsure for both, and var(a − b) does not depend on them.
        covariance = (
            covariance
            + ((variance.mean(1) - f.variance)[:, None] + their_variance.mean(1) - there.variance) / 2
        )
        sd = np.sqrt(variance.mean(1) + noise)[:, None]
        edges = np.sort(-mean / sd, axis=1)[:, :: max(mean.shape[1] // 4, 1)]
        ends = np.full((len(edges), 1), np.inf)
        log_mass, pull, shrink = within(np.hstack([-ends, edges]), np.hstack([edges, ends]))
        blind = np.full(pull.shape[1], TUNED.lapse / pull.shape[1])
        blind[-1 if model.sign > 0 else 0] += feedback.guessed / (1 - feedback.guessed)
        mass = (1 - TUNED.lapse) * np.exp(log_mass)
        meant = mass / (mass + blind)
        return covariance / sd, (
            (1 - feedback.guessed) * (mass + blind),
            meant * pull,
            meant * (shrink - (1 - meant) * pull**2),
        )
