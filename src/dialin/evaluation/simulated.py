"""Simulated people for any space, to plan a study with.

Each has a favourite setting, and a regret that grows with the distance from it: 0 there, and 1 at the median
setting. They answer from their regret, plus noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from dialin.errors import Invalid
from dialin.feedback import BestOf, ByOutcome, Feedback, Marks, Number, Ranking, Rating, YesNo
from dialin.gp.linalg import Array
from dialin.records import Spec, Trial
from dialin.space import Category, Params, Space
from dialin.space.region import Region, region_of
from dialin.study import Study

# The regrets at which a yes, and the lowest grade, are reached.
YES_BELOW, WORST_GRADE = 0.4, 1.3
PLACES = {1: 21, 2: 7}


@dataclass(frozen=True)
class Taste:
    """`is_sharp` is a narrow top that is flat far away; the other shape is a smooth bowl."""

    space: Space
    region: Region
    favourite: Array
    weights: Array
    is_sharp: bool

    @classmethod
    def drawn(cls, study: Study, rng: np.random.Generator, is_sharp: bool) -> "Taste":
        region = region_of(study.space, study.spec.rules, study.ranges())
        favourite = region.sample(1, rng)[0]
        weights = rng.permutation(np.geomspace(1, 3, len(favourite)))
        return cls(study.space, region, favourite, weights, is_sharp)

    def varied(self, spread: float, rng: np.random.Generator) -> "Taste":
        """Someone else's, whose favourite is about that share of each range away."""
        other = self.region.sample(1, rng)[0]
        moved = np.clip(self.favourite + rng.normal(0, spread, len(other)), 0, 1)
        swapped = np.where(rng.random(len(other)) < 2 * spread, other, self.favourite)
        legal = self.region.legal(np.where(self._is_category, swapped, moved)[None])
        return replace(self, favourite=legal[0]) if len(legal) else self

    @cached_property
    def _is_category(self) -> Any:
        return np.array([type(each) is Category for each in self.space.parameters.values()])

    def _dislike(self, rows: Array) -> Array:
        gaps = np.abs(rows - self.favourite)
        is_circular = np.array([each.wraps for each in self.space.parameters.values()])
        gaps = np.where(is_circular, np.minimum(gaps, 1 - gaps), gaps)
        # Another category, or a parameter that only one of the two has, is as far as half a range.
        gaps = np.where((self._is_category & (gaps > 0)) | (gaps > 1), 0.5, gaps)
        distance = np.sqrt(((gaps * self.weights) ** 2).mean(1))
        return np.asarray(1 - np.exp(-2 * distance) if self.is_sharp else distance**2)

    @cached_property
    def _typical(self) -> float:
        dislikes = self._dislike(self.region.sample(512, np.random.default_rng(0)))
        return float(np.median(dislikes) or dislikes.max() or 1)

    def regrets(self, settings: Sequence[Params]) -> Array:
        return self._dislike(self.space.encode(settings)) / self._typical


@dataclass(frozen=True)
class Person:
    """`noise` is the standard deviation of what they feel about an option, in typical regrets."""

    taste: Taste
    noise: float
    rng: np.random.Generator

    def _felt(self, settings: Sequence[Params]) -> Array:
        return np.asarray(self.taste.regrets(settings) + self.rng.normal(0, self.noise, len(settings)))

    def answer(self, spec: Spec, trial: Trial) -> Any:
        """About every objective, each of which is best at their favourite."""
        feedback = trial.feedback
        if not isinstance(feedback, ByOutcome | Number) or not spec.named:
            return self._about(spec, spec.objectives[0], feedback, trial, trial.options)
        answer = {}
        for name in spec.signs:
            if (kind := feedback.of(name) if isinstance(feedback, ByOutcome) else feedback) is None:
                continue
            if kind.size > 1:
                answer[name] = self._about(spec, name, kind, trial, trial.options)
            elif name in spec.objectives and not feedback.geometry.axes:
                each = [self._about(spec, name, kind, trial, [option]) for option in trial.options]
                answer[name] = each if len(each) > 1 else each[0]
        return answer

    def _about(
        self, spec: Spec, outcome: str, feedback: Feedback, trial: Trial, options: list[Params]
    ) -> Any:
        if spec.has_threshold or (outcome in spec.levels and not isinstance(feedback, Number)):
            raise Invalid(
                "Simulated people have a favourite, which says nothing of where a level is crossed."
            )
        if axes := feedback.geometry.axes:
            grid = np.linspace(0, 1, PLACES[axes]).tolist()
            places: list[Any] = grid if axes == 1 else list(product(grid, repeat=axes))
            return places[int(self._felt([trial.at(each) for each in places]).argmin())]
        felt, sign = self._felt(options), spec.signs[outcome]
        match feedback:
            case Number():
                return spec.levels.get(outcome, 0) - sign * float(felt[0])
            case YesNo():
                return bool(felt[0] < YES_BELOW) == (sign > 0)
            case Rating():
                share = float(np.clip(felt[0] / WORST_GRADE, 0, 1))
                return feedback.low + round(
                    (1 - share if sign > 0 else share) * (feedback.high - feedback.low)
                )
            case BestOf():
                return int(felt.argmin())
            case Ranking():
                return felt.argsort().tolist()
            case Marks():
                return [2 if each == felt.min() else int(each < felt.mean()) for each in felt]
        raise Invalid(f"Simulated people cannot give {feedback.asked_for}.")
