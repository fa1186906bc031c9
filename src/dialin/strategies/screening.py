"""Choosing among the rows of a table: two trials over all of it, then one beside the best."""

import numpy as np

from dialin.acquisition.search import nearby
from dialin.feasibility import Ground
from dialin.gp.linalg import Array, squared_distances
from dialin.lazy import cached_property
from dialin.models.frame import distinct
from dialin.models.model import Model
from dialin.strategies.improvement import ExpectedImprovement
from dialin.strategies.strategy import Situation, ranked
from dialin.tuned import TUNED


def is_a_screen(situation: Situation) -> bool:
    """Plain numbers from a table, with nothing known of them that ranks would lose."""
    model, answers = situation.model, situation.answers
    if model.frame.space.candidates is None or type(model) is not Model or model.frame.hunched.any():
        return False
    numbers = None if answers.any_judged else answers.numbers
    return numbers is not None and numbers.bendable and not np.isfinite(numbers.slopes).any()


class Screening(ExpectedImprovement):
    wording = "log expected improvement of the results' normal scores"
    firm = True

    @property
    def daring(self) -> float:
        return TUNED.screening.daring

    @cached_property
    def model(self) -> Model:
        return self.situation.ranked(self.firm).fantasize(self.situation.unanswered, self.feasible.feedback)


class Neighbours(Screening):
    """A smooth model misses narrow ridges, on which the best rows of real tables often lie."""

    wording = "log expected improvement among the rows nearest to the best"
    firm = False

    @staticmethod
    def suits(situation: Situation) -> bool:
        tuned, count = TUNED.screening, len(situation.answers) + len(situation.feasible.awaited)
        return bool(tuned.neighbours) and len(situation.answers) > tuned.local_after and count % 3 == 0

    def rank(self, ground: Ground) -> Array:
        best, frame = self.leaders[:1], self.model.frame
        if (rows := ground.everything) is None:
            rows = distinct(ground.legal(nearby(ground, best, 256, self.rng, 0.02, 0.4)))
        if len(rows := rows[self.feasible.fresh(rows, repeat=False)]) <= TUNED.screening.neighbours:
            return super().rank(ground)
        apart = squared_distances(frame.inputs(rows), frame.inputs(best))[:, 0]
        rows = rows[apart <= np.sort(apart)[TUNED.screening.neighbours] + 1e-9]
        return ranked(self.score(rows), rows)
