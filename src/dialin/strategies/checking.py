"""Questions for what narrowing down leaves unknown.

It lays options equally far from the best, where every answer is as likely. A careful person's answers then
look just like random ones, and a parameter whose best is in the middle looks just like an idle one.
"""

import numpy as np

from dialin.gp.linalg import Array
from dialin.models.ideal import IdealPoint
from dialin.strategies.narrowing import NarrowingDown
from dialin.strategies.strategy import Situation, ranked
from dialin.tuned import TUNED


class Check(NarrowingDown):
    wording = "setting the best so far among unlike settings, to tell a taste from chance"

    @staticmethod
    def suits(situation: Situation) -> bool:
        """Never early, when each answer is needed, and only until the answers have beaten chance."""
        feasible, tuned = situation.feasible, TUNED.inference
        first = min(tuned.checks_after[0] * int(feasible.region.free.sum()), tuned.checks_after[1])
        is_turn = len(situation.answers) in range(first, first + tuned.checks_for, tuned.checks_every)
        return is_turn and not (len(feasible.awaited) or len(feasible.given) or situation.beats_chance())

    def propose(self) -> Array:
        reach, size = self._reach, self.feedback.size
        rows = np.resize(
            reach.sample(TUNED.ideal.layouts * size, self.rng), (TUNED.ideal.layouts, size, len(reach.low))
        )
        rows[:, self.rng.integers(size)] = np.vstack([reach.legal(self.situation.peak), rows[0]])[0]
        if not len(questions := self._showable(rows)):
            self._wording = NarrowingDown.wording
            return super().propose()
        shown, picks = self._picks(questions)
        overall = picks.mean(2)
        works = self.situation.models.log_works(shown).reshape(len(questions), -1).mean(1)
        return ranked((overall * np.log(overall)).sum(1) + works, questions)


class Weighing(NarrowingDown):
    wording = "what an answer tells of the favourite, and of which parameters matter"

    @staticmethod
    def suits(situation: Situation) -> bool:
        """Once the answers hint that some parameters matter far more than others."""
        model, tuned = situation.model, TUNED.inference
        return (
            isinstance(model, IdealPoint)
            and not (model.tastes.prior.appearance or situation.feedback.geometry.axes)
            and len(situation.answers) in range(*tuned.weighs_between)
            and situation.feasible.region.free.sum() in range(*tuned.weighs_with)
            and np.log(model.tastes.unevenness).mean() > TUNED.ideal.unevenness[0]
        )

    def __init__(self, situation: Situation) -> None:
        super().__init__(situation)
        self._information = TUNED.inference.information

    def _offsets(self, doubts: Array) -> Array:
        offsets = super()._offsets(doubts)
        logs = TUNED.inference.reaches * self.rng.standard_normal((*offsets.shape[:2], 1))
        return np.asarray(offsets * np.exp(logs))
