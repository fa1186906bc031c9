"""Answers that pick a position between a question's corners."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from dialin.errors import Invalid, finite, listed, plain, shown
from dialin.feedback.geometry import PLANE, SEGMENT, Geometry
from dialin.feedback.kind import Feedback, typed_number, typed_words
from dialin.feedback.likelihood import Claim, Likelihood
from dialin.tuned import TUNED


@dataclass(frozen=True)
class Span(Feedback):
    def preferred(self, answer: Any) -> Any:
        return answer

    def likelihood(self, answer: Any, sign: int) -> Likelihood:
        """The position beats some others along each axis, and the corners beyond those."""
        chosen, axes = np.atleast_1d(answer), self.geometry.axes
        moves = np.kron(np.eye(axes), np.array(TUNED.rival_gaps)[:, None])
        corners = np.array(list(product((0.0, 1.0), repeat=axes)))
        far = corners[abs(corners - chosen).max(1) > max(TUNED.rival_gaps) + 0.1]
        rivals = np.unique(np.vstack([np.clip(chosen + moves, 0, 1), far]), axis=0)
        positions = [chosen, *rivals[abs(rivals - chosen).max(1) > 0.05]]
        return Likelihood([Claim(0, i) for i in range(1, len(positions))], 1 / len(positions), positions)


def _share(field: str, value: object) -> float:
    if not 0 <= (position := finite(field, plain(value))) <= 1:
        raise Invalid(f"{field} must be from 0 to 1; got {position}.")
    return position


@dataclass(frozen=True)
class Slider(Span):
    """The best position on a line between two options. The answer is from 0 (A) to 1 (B).

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.Slider())
        >>> trial = study.tell(study.ask(), 0.3)
        >>> trial.favourite == trial.at(0.3)
        True
    """

    kind = "slider"
    wording = "the best position on a slider", "where is it best, from 0 (A) to 1 (B)?"

    @property
    def geometry(self) -> Geometry:
        return SEGMENT

    def check(self, answer: object) -> float:
        return _share("The slider's position", answer)

    def in_words(self, answer: Any) -> str:
        return f"{answer:.0%} from A to B"


@dataclass(frozen=True)
class Plane(Span):
    """The best place on a flat patch of the space. The answer is (u, v), each from 0 to 1.

    The options are the corners: A at (0, 0), B at (1, 0), C at (0, 1) and D at (1, 1).

    Example:
        >>> study = dialin.Study({"x": (0, 1), "y": (0, 1)}, feedback=dialin.Plane())
        >>> trial = study.tell(study.ask(), (1, 0))
        >>> trial.favourite == trial.options[1]
        True
    """

    kind = "plane"
    wording = "the best place on a plane", "where is it best? Give u, from 0 (A) to 1 (B), and v, to 1 (C)"

    @property
    def geometry(self) -> Geometry:
        return PLANE

    def check(self, answer: object) -> list[float]:
        if len(position := listed("The place on the plane", answer)) != 2:
            raise Invalid(f"The place on the plane is two numbers, u and v; got {shown(answer)}.")
        return [_share(name, each) for name, each in zip("uv", position)]

    def in_words(self, answer: Any) -> str:
        return "{:.0%} across, {:.0%} down".format(*answer)

    def parse(self, text: str) -> Any:
        return [typed_number(word) for word in typed_words(text.strip(" ()"))]
