"""Answers about one option by itself: a number, a grade, yes or no."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dialin.errors import Invalid, finite, flag, plain, whole
from dialin.feedback.kind import Feedback
from dialin.feedback.likelihood import Claim, Likelihood, Noise
from dialin.tuned import TUNED

MAX_GRADES = 101
_VERDICTS = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0"], False)


@dataclass(frozen=True)
class Number(Feedback):
    """A measurement. The answer is a finite number, or a dict of them by outcome.

    Args:
        noise: its standard deviation: 0 for exact results, None to learn it.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, goal="minimize", feedback=dialin.Number(noise=0.5))
        >>> study.tell(study.ask(), 12.5).answer
        12.5
    """

    kind, channel, quantity = "number", Noise.NUMBER, "value"
    wording, names_outcomes = ("a number", "measure this"), True
    noise: float | None = None

    def __post_init__(self) -> None:
        if self.noise is not None:
            object.__setattr__(self, "noise", finite("noise", self.noise))
            if self.noise < 0:
                raise Invalid(f"noise must be 0 or more; got {self.noise}.")

    def check(self, answer: object) -> float | dict[str, float]:
        if isinstance(answer, Mapping):
            return {
                name: finite(f"The answer for {name}", plain(v))
                for name, v in answer.items()
                if v is not None
            }
        return finite("The answer", plain(answer))


@dataclass(frozen=True)
class Graded(Feedback):
    """f lies between two of the person's cut points."""

    @property
    def lowest(self) -> int:
        return 0

    @property
    def guessed(self) -> float:
        """The share of answers that are the top grade whatever f is."""
        return 0.0

    @property
    def cuts(self) -> NDArray[np.float64]:
        """Where the cut points are expected."""
        return np.zeros(1)

    @property
    def shifts(self) -> NDArray[np.float64]:
        """Cuts by effects: how one person's may differ from those."""
        return np.full((1, 1), 0.5)

    def likelihood(self, answer: Any, sign: int) -> Likelihood:
        cuts, grade = self.cuts, int(answer) - self.lowest
        grade = grade if sign > 0 else len(cuts) - grade
        above = [Claim(0, low=cuts[grade - 1], cut=grade - 1)] if grade > 0 else []
        below = [Claim(0, low=-math.inf, high=cuts[grade], cut=grade)] if grade < len(cuts) else []
        lucky = (answer == self.lowest + len(cuts)) * self.guessed / (1 - self.guessed) / TUNED.lapse
        return Likelihood(above + below, 1 / (len(cuts) + 1) + lucky)


@dataclass(frozen=True)
class YesNo(Graded):
    """It works or it does not. The answer is True or False, and figures are the chance of yes.

    Args:
        guess: the chance of yes never falls below this, as it is 0.5 in a forced choice between two.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.YesNo())
        >>> study.tell(study.ask(), True).answer
        True
    """

    kind, channel, quantity = "yes-no", Noise.VERDICT, "chance of yes"
    wording = "yes or no", "yes or no?"
    guess: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "guess", finite("guess", self.guess))
        if not 0 <= self.guess <= 0.9:
            raise Invalid(f"guess is a chance from 0 to 0.9; got {self.guess}.")

    @property
    def guessed(self) -> float:
        return self.guess

    def to_json(self) -> dict[str, Any]:
        return super().to_json() if self.guess else {"kind": self.kind}

    def check(self, answer: object) -> bool:
        return flag("The answer", answer)

    def in_words(self, answer: Any) -> str:
        return "yes" if answer else "no"

    def parse(self, text: str) -> Any:
        return _VERDICTS.get(text.strip().lower(), text)


@dataclass(frozen=True)
class Rating(Graded):
    """An ordered grade. The answer is a whole number; how far apart grades are is learned for each person.

    Args:
        low: the lowest grade.
        high: the highest grade.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.Rating(0, 10))
        >>> study.tell(study.ask(), 7).answer
        7
    """

    kind, channel, quantity = "rating", Noise.GRADE, "rating"
    wording = "a rating from {low} to {high}", "rate this from {low} to {high}"
    low: int = 1
    high: int = 5

    def __post_init__(self) -> None:
        object.__setattr__(self, "low", low := whole("low", self.low))
        object.__setattr__(self, "high", whole("high", self.high, low + 1, low + MAX_GRADES - 1))

    def check(self, answer: object) -> int:
        return whole("The rating", answer, self.low, self.high)

    @property
    def lowest(self) -> int:
        return self.low

    @property
    def cuts(self) -> NDArray[np.float64]:
        count = self.high - self.low
        return 3.5 / (count + 1) * (np.arange(count) - (count - 1) / 2)

    @property
    def shifts(self) -> NDArray[np.float64]:
        count = self.high - self.low
        uneven = np.tri(count)[:, 1:] * 0.35 * 3.5 / (count + 1)
        return np.column_stack([np.full(count, 0.5), 0.3 * self.cuts, uneven - uneven.mean(0)])
