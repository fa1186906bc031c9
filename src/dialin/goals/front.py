"""Several objectives: the tried settings that no other beats on all of them."""

import numpy as np

from dialin.acquisition.hypervolume import undominated
from dialin.goals.goal import Goal, Pick, Setting
from dialin.gp.linalg import Array
from dialin.records import Estimate


class Front(Goal):
    def describe(self) -> str:
        return (
            "The reported front holds the tried settings that no other beats on every objective, and the "
            "reported best is the one on it that gives up least on any."
        )

    def _pick(self) -> Pick:
        front, gains = self._front()
        fairness = ((gains - gains.min(0)) / np.maximum(np.ptp(gains, axis=0), 1e-300)).min(1)
        return self._of_setting(front[int(fairness.argmax())])

    def pareto(self) -> list[Estimate]:
        front, gains = self._front()
        return [self._estimate(self._of_setting(front[at])) for at in np.argsort(-gains[:, 0], kind="stable")]

    def _front(self) -> tuple[list[Setting], Array]:
        if not (feasible := self._feasible()):
            raise self._nothing_feasible()
        front = undominated(gains := self._gains(feasible))
        return [feasible[index] for index in front], gains[front]
