"""Strategies that climb a score of one row at a time: its gain over the best so far."""

from functools import partial

import numpy as np

from dialin.acquisition import rules, scores
from dialin.acquisition.hypervolume import VolumeGain, open_boxes, undominated
from dialin.acquisition.search import Score, search
from dialin.errors import Invalid
from dialin.feasibility import Ground
from dialin.gp.linalg import Array
from dialin.lazy import cached_property
from dialin.models.closeness import expected_excess
from dialin.models.frame import distinct
from dialin.strategies.points import PointStrategy
from dialin.strategies.strategy import ranked
from dialin.tuned import TUNED

# By the number of objectives. The boxes to sum over grow as a power of the front's size.
_MAX_FRONT = {2: 200, 3: 60, 4: 24, 5: 14, 6: 10}


class ExpectedImprovement(PointStrategy):
    """Times the chance of keeping to the limits and of not failing, over the predicted cost."""

    wording = "log expected improvement"
    # The search ends when a round gains less than this.
    enough = 0.2

    @property
    def daring(self) -> float:
        return TUNED.daring

    def gain(self, mean: Array, sd: Array, best: float) -> Array:
        # The margin ends the polishing of a local best.
        return scores.log_expected_improvement(mean, self.daring * sd, best, 1e-5)

    def over(self, known: Array) -> tuple[Score, Array]:
        """The gain over these rows, and where to start looking for the highest."""
        model = self.model
        means = model.utility(known).mean
        leader = (
            None
            if model.scale or model.outcome in model.frame.spec.levels
            else model.utility(known[[int(means.argmax())]])
        )

        def gain(rows: Array) -> Array:
            f = model.utility(rows)  # judgements have no level, so they count from the leader
            return self.gain(f.mean, f.sd if leader is None else f.sd_against(leader), float(means.max()))

        return gain, ranked(means, known)[:4]

    @cached_property
    def _climb(self) -> tuple[Score, Array]:
        models, region, known = self.situation.models, self.feasible.region, self.situation.model.promising
        if (
            len(models.objectives) > 1 or models.limits
        ):  # the best by the first objective alone may be of no use
            known = np.vstack([known, self.feasible.tried[-400:]])
        known = known if len(known := region.legal(distinct(known))) else region.sample(8, self.rng)
        within = models.log_within_limits(known)
        if not (safe := (within > np.log(0.5)) & (models.log_works(known) > np.log(0.25))).any():
            return lambda rows: np.zeros(len(rows)), ranked(within, known)[:4]
        return self.over(known[safe])

    @property
    def leaders(self) -> Array:
        """The best rows so far, of those that keep to the limits."""
        return self._climb[1]

    def score(self, rows: Array) -> Array:
        return np.asarray(self._climb[0](rows) + self.situation.models.log_weight(rows))

    def rank(self, ground: Ground) -> Array:
        # A plane needs few random rows to cover it. In many dimensions each start costs many probes.
        size = int(ground.free.sum())
        breadth, starts = 128 if size <= 2 else 192, 3 if size <= 12 else 2
        return search(self.score, ground, self.leaders, self.rng, breadth, starts, enough=self.enough)[0]


class PlainImprovement(ExpectedImprovement):
    wording = "expected improvement (margin {margin:g})"

    def gain(self, mean: Array, sd: Array, best: float) -> Array:
        return scores.log_expected_improvement(mean, sd, best, vars(self.rule)["margin"])


class ProbableImprovement(ExpectedImprovement):
    wording = "the probability of improvement (margin {margin:g})"

    def gain(self, mean: Array, sd: Array, best: float) -> Array:
        return scores.log_probability_of_improvement(mean, sd, best, vars(self.rule)["margin"])


class ConfidenceBound(ExpectedImprovement):
    wording, enough = "the upper confidence bound (weight {weight:g})", 0.0

    def gain(self, mean: Array, sd: Array, best: float) -> Array:
        return scores.upper_confidence_bound(mean, sd, vars(self.rule)["weight"])


class CustomScore(ExpectedImprovement):
    """The user's function. One that has a `describe()` gives its own account."""

    wording, uses_model, enough = "the acquisition function {name}", False, 0.0

    def score(self, rows: Array) -> Array:
        assert self.situation.scorer is not None
        region = self.feasible.region
        columns = region.values(rows, region.space.names)
        for name in region.space.vectors:
            columns[name] = np.column_stack([columns[each] for each in region.space.columns(name)])
        found = np.ravel(self.situation.scorer(columns))
        if len(found) != len(rows):
            raise Invalid(f"acquisition must give one score a row; got {len(found)} for {len(rows)} rows.")
        return np.asarray(np.nan_to_num(found, nan=-np.inf))

    def describe(self) -> str:
        return str(getattr(self.situation.scorer, "describe", super().describe)())


class HypervolumeImprovement(ExpectedImprovement):
    wording = "expected hypervolume improvement"

    def over(self, known: Array) -> tuple[Score, Array]:
        objectives = self.situation.models.objectives
        means = np.column_stack([model.utility(known).mean for model in objectives])
        front = undominated(means)
        behind = TUNED.behind * np.ptp(means[front], axis=0) + 0.1 * means.std(0)
        reference = np.minimum(means[front].min(0) - behind, np.quantile(means, 0.1, axis=0))
        front = front[
            np.linspace(0, len(front) - 1, min(len(front), _MAX_FRONT[len(objectives)])).astype(int)
        ]
        volume = VolumeGain(*open_boxes(means[front], reference))

        def gain(rows: Array) -> Array:
            excesses = [partial(expected_excess, model.utility(rows)) for model in objectives]
            return np.asarray(np.log(volume(excesses) + 1e-300))

        return gain, known[front]


BY_RULE: dict[type, type[ExpectedImprovement]] = {
    rules.EI: PlainImprovement,
    rules.PI: ProbableImprovement,
    rules.UCB: ConfidenceBound,
}
