"""Simulated people, for tests and benchmarks.

A taste gives each setting a regret: 0 at the favourite, and 1 at a typical (median) setting. A person feels
minus the regret plus noise, and answers from that. Their choices are logit, not the engine's probit.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dialin

Array = NDArray[np.float64]

# The regrets at which a grade on a five-point scale, or a yes, is lost.
GRADE_CUTS = np.array([1.2, 0.7, 0.35, 0.12])
YES_BELOW = 0.4


@dataclass(frozen=True)
class Taste:
    """`shape` is "bowl" (smooth), "likeness" (a sharp top, flat far away) or "peaks" (a rival)."""

    shape: str
    favourite: Array
    rival: Array
    axes: Array

    @classmethod
    def drawn(cls, shape: str, size: int, seed: int) -> "Taste":
        rng = np.random.default_rng([seed, size])
        rotation = np.linalg.qr(rng.normal(size=(size, size)))[0]
        favourite = rng.uniform(0.1, 0.9, size)
        return cls(shape, favourite, (favourite + 0.5) % 1, rotation * np.geomspace(1, 2, size))

    def similar(self, seed: int) -> "Taste":
        shift = np.random.default_rng([seed, 1]).normal(0, 0.07, len(self.favourite))
        return replace(self, favourite=np.clip(self.favourite + shift, 0, 1))

    def opposite(self) -> "Taste":
        """Its favourite is half the range away in every parameter."""
        return replace(self, favourite=self.rival, rival=self.favourite)

    @property
    def space(self) -> dict[str, Any]:
        return {f"x{index}": (0.0, 1.0) for index in range(len(self.favourite))}

    def _dislike(self, x: Array) -> Array:
        def distance(centre: Array) -> Array:
            return np.sqrt((((x - centre) @ self.axes) ** 2).mean(-1))

        if self.shape == "bowl":
            return distance(self.favourite) ** 2
        if self.shape == "likeness":
            return 1 - np.exp(-2 * distance(self.favourite))
        return 1 - np.maximum(
            np.exp(-8 * distance(self.favourite) ** 2), 0.6 * np.exp(-8 * distance(self.rival) ** 2)
        )

    @cached_property
    def _typical(self) -> float:
        return float(np.median(self._dislike(np.random.default_rng(0).random((2048, len(self.favourite))))))

    @cached_property
    def regrets_everywhere(self) -> Array:
        return self._dislike(np.random.default_rng(1).random((2048, len(self.favourite)))) / self._typical

    def regrets(self, settings: list[dict[str, Any]]) -> Array:
        return (
            self._dislike(np.array([[params[name] for name in self.space] for params in settings]))
            / self._typical
        )

    def regret(self, params: dict[str, Any]) -> float:
        return float(self.regrets([params])[0])


class Person:
    """`noise` is in typical regrets. A `careless` share of answers ignores what was shown."""

    def __init__(self, taste: Taste, seed: int, noise: float = 0.05, careless: float = 0.0) -> None:
        self.taste, self.noise, self.careless = taste, noise, careless
        self._rng = np.random.default_rng([seed, 2])

    def answer(self, trial: dialin.Trial) -> Any:
        feedback, rng = trial.feedback, self._rng
        positions = np.linspace(0, 1, 21)
        if isinstance(feedback, dialin.Plane):
            positions = np.array([(u, v) for u in positions[::5] for v in positions[::5]])
        shown = [trial.at(t) for t in positions.tolist()] if feedback.geometry.axes else trial.options
        regrets = self.taste.regrets(shown)
        if rng.random() < self.careless:
            regrets = rng.uniform(0, 1.5, len(shown))
        felt = -regrets + self.noise * rng.gumbel(size=len(shown))
        # With nothing to compare it with, a single option is judged less precisely.
        alone = float(regrets[0] + 2 * self.noise * rng.normal())
        match feedback:
            case dialin.Number():
                return alone
            case dialin.YesNo():
                return alone < YES_BELOW
            case dialin.Rating():
                return feedback.low + round(
                    float((alone < GRADE_CUTS).mean()) * (feedback.high - feedback.low)
                )
            case dialin.BestOf():
                return int(felt.argmax())
            case dialin.Ranking():
                return np.argsort(-felt).tolist()
            case dialin.Marks():  # the best, and those that are better than the gallery's average
                return [2 if each == felt.max() else int(each > felt.mean()) for each in felt]
        return positions[felt.argmax()].tolist()

    def expected(self, feedback: Any, settings: list[dict[str, Any]]) -> Array:
        """A careful person's true mean number, yes or five-point grade; or their utility."""
        from scipy.special import ndtr

        regrets = self.taste.regrets(settings)
        if feedback.size > 1:  # in standard deviations over the space, from its average
            everywhere = self.taste.regrets_everywhere
            return (everywhere.mean() - regrets) / everywhere.std()
        if isinstance(feedback, dialin.YesNo):
            return ndtr((YES_BELOW - regrets) / (2 * self.noise))
        if isinstance(feedback, dialin.Rating):
            return 1 + ndtr((GRADE_CUTS - regrets[:, None]) / (2 * self.noise)).sum(1)
        return regrets

    def takes_part(self, study: dialin.Study, answers: int, name: str | None = None) -> None:
        for _ in range(answers):
            trial = study.ask(name)
            study.tell(trial, self.answer(trial))


def study_for(taste: Taste, feedback: Any, seed: int, **options: Any) -> dialin.Study:
    goal = "minimize" if isinstance(feedback, dialin.Number) else None
    return dialin.Study(options.pop("space", taste.space), goal=goal, feedback=feedback, seed=seed, **options)
