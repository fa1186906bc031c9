"""Strategies that need no model."""

from typing import Any, cast

import numpy as np

from dialin.errors import Exhausted
from dialin.feedback import Number
from dialin.gp.linalg import Array, squared_distances
from dialin.models.frame import distinct
from dialin.strategies.strategy import Situation, Strategy, ranked
from dialin.tuned import TUNED


def enough_for(count: int, rows: Array) -> Array:
    if len(rows := distinct(rows)) < count:
        raise Exhausted(
            f"A trial shows {count} different options, but only {len(rows)} settings are allowed."
        )
    return rows


class Start(Strategy):
    wording, uses_model = "the given starts", False

    def propose(self) -> Array:
        return self.feasible.given[None]


class Planned(Strategy):
    """An acquisition with a model of its own, whose `planned()` gives rows."""

    uses_model = False

    def propose(self) -> Array:
        return self.feasible.reach.legal(cast(Any, self.situation.scorer).planned()[:8])[:, None]

    def describe(self) -> str:
        return str(cast(Any, self.situation.scorer).describe())


class RandomSearch(Strategy):
    wording, uses_model = "drawing at random, as a control", False

    def propose(self) -> Array:
        reach, size = self.feasible.reach, self.feedback.size
        rows = reach.sample(64 * size, self.rng)
        if size == 1:
            return rows[:, None]
        rest = rows[:0] if reach.everything is None else reach.everything
        return enough_for(size, np.vstack([self.feasible.given, rows, rest]))[None, :size]


class SpaceFilling(Strategy):
    """The hunch or the centre, then rows far from all before them."""

    wording, uses_model, repeats = "spreading trials over the space", False, False

    @staticmethod
    def suits(situation: Situation) -> bool:
        """Until answers differ, they point nowhere."""
        model, answers, trials = situation.model, situation.answers, situation.answers.trials
        alike = all(trial.answer == trials[0].answer and trial.feedback.size == 1 for trial in trials)
        if any(
            not (each.has_units or each.count or each.frame.spec.feedback_of(each.outcome).size > 1)
            for each in situation.models.objectives[1:]
        ):
            return True
        if not isinstance(situation.feedback, Number):
            return alike and (len(trials) > 1 + 2 * model.informed or not (trials or model.informed))
        if answers.any_judged or (model.informed and model.scale):
            return False
        if trials and trials[0].gradient:
            return len(trials) < 2
        # Of an ingredient that was never used, a model can only guess.
        region = situation.feasible.region
        unused = (region.free[c] and (answers.rows[:, c] == at).all() for c, at in region.zeros.items())
        if len(trials) < len(region.zeros) and any(unused):
            return True
        return alike or len(trials) < (
            2
            if model.frame.spec.start or model.frame.hunched.any() or model.frame.spec.levels
            else TUNED.first_spread
        )

    def propose(self) -> Array:
        feasible, reach, frame = self.feasible, self.feasible.reach, self.situation.answers.frame
        rows, centre = reach.sample(24, self.rng), (reach.low + reach.high) / 2
        taken = np.vstack([feasible.tried, feasible.failed, feasible.awaited])
        if frame.space.candidates is not None:  # its centre is no likelier to be good than any other row
            if not len(taken) or not TUNED.screening.spread:
                return rows[:, None]
            rows = reach.sample(TUNED.screening.spread, self.rng)
        elif not len(taken):
            first = np.where(frame.hunched, frame.hunch, np.where(reach.unordered, rows[0], centre))
            return np.vstack([reach.legal(first[None]), rows])[:, None]
        elif len(taken) < TUNED.first_spread and len(frame.spec.objectives) == 1:
            edgeless = reach.unordered | frame.space.circular
            inner = reach.legal(np.where(edgeless, rows, centre + TUNED.inner * (rows - centre)))
            rows = inner if len(inner) > len(rows) // 2 else rows
        room = squared_distances(frame.space.features(rows), frame.space.features(taken)).min(1)
        return ranked(room * np.exp(feasible.conditions.log_within_limits(rows)), rows)[:, None]
