"""What a strategy is, and what it has to work with."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dialin.feasibility import Feasible, Ground
from dialin.feedback import ByOutcome, Feedback
from dialin.goals.optimum import contenders, peak
from dialin.gp.linalg import Array
from dialin.lazy import cached_property
from dialin.models.answers import Answers
from dialin.models.model import Model
from dialin.models.modelling import Models

# From a column of values for each parameter to a score for each row; the highest is asked.
Scorer = Callable[[Mapping[str, Array]], Any]

_MAX_FAILED = 100


@dataclass(frozen=True)
class Situation:
    feasible: Feasible
    # The person's own, about the first objective.
    answers: Answers
    fit: Callable[[], Models]
    ranked: Callable[[bool], Model]
    rng: np.random.Generator
    scorer: Scorer | None = None
    fantasizes: bool = True
    # Whether the person's comparisons have been told from random ones.
    beats_chance: Callable[[], bool] = lambda: True

    @property
    def feedback(self) -> Feedback:
        """The kind that shapes the question: a comparison if there is one, and else the first objective's."""
        asked = self.feasible.feedback
        if not isinstance(asked, ByOutcome):
            return asked
        first = self.answers.frame.spec.feedback_of(self.answers.outcome)
        return max(
            [asked.of(self.answers.outcome) or first, *asked.outcomes.values()],
            key=lambda each: each.geometry == asked.geometry,
        )

    @property
    def unanswered(self) -> Array:
        """The rows of open trials. Nothing more is to be learned where one failed, either."""
        rows = np.vstack([self.feasible.awaited, self.feasible.failed[-_MAX_FAILED:]])
        return rows if self.fantasizes else rows[:0]

    @cached_property
    def models(self) -> Models:
        """As if those rows were answered."""
        return self.fit().fantasize(self.unanswered, self.feasible.feedback)

    @property
    def model(self) -> Model:
        return self.models.objectives[0]

    @cached_property
    def peak(self) -> Array:
        return peak(self.model, self.feasible.likely, self.rng)

    def contenders(self, ground: Ground, count: int) -> Array:
        return contenders(self.model, self.peak, ground, count, self.rng)


class Strategy(ABC):
    # For the log, and so for a paper's methods. The braces take the acquisition's settings.
    wording: ClassVar[str]
    uses_model: ClassVar[bool] = True

    def __init__(self, situation: Situation) -> None:
        self.situation, self.feasible, self.rng = situation, situation.feasible, situation.rng
        self.feedback, self.rule = situation.feedback, situation.answers.frame.spec.acquisition

    @property
    def model(self) -> Model:
        """The one that it chooses by."""
        return self.situation.model

    @abstractmethod
    def propose(self) -> Array:
        """Questions by options by columns, the most worth asking first. `Feasible` has the last word."""

    def score(self, rows: Array) -> Array:
        """The log of what a trial at each row is worth."""
        return np.zeros(len(rows))

    @property
    def repeats(self) -> bool:
        """Whether settings that were tried are worth asking again."""
        return True

    def describe(self) -> str:
        return self.wording.format_map(vars(self.rule))


def ranked(scores: Array, rows: Array) -> Array:
    return np.asarray(rows[np.argsort(-scores, kind="stable")])
