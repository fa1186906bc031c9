"""Answers that compare a set of options."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from string import ascii_uppercase as LABELS
from typing import Any

from dialin.errors import Invalid, listed, plain, shown, table, whole
from dialin.feedback.geometry import Geometry
from dialin.feedback.kind import Feedback, typed_number, typed_words
from dialin.feedback.likelihood import Claim, Likelihood
from dialin.tuned import TUNED

MAX_OPTIONS = 12
TIE = "tie"


@dataclass(frozen=True)
class Gallery(Feedback):
    k: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole("k", self.k, 2, MAX_OPTIONS))

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.k)

    @property
    def labels(self) -> list[str]:
        return list(LABELS[: self.k])

    def check_labelled(self, answer: object) -> Any:
        return self.check(answer, by_index=False)

    def check(self, answer: object, by_index: bool = True) -> Any:
        """One option."""
        option = plain(answer)
        if isinstance(option, str) and option.strip().upper() in self.labels:
            return self.labels.index(option.strip().upper())
        if by_index and type(option) is int and 0 <= option < self.k:
            return option
        indices = f", or an index from 0 to {self.k - 1}" if by_index else ""
        raise Invalid(f"An option in the answer must be one of {self.labels}{indices}; got {shown(option)}.")

    def parse(self, text: str) -> Any:
        words = typed_words(text)
        return [typed_number(word) for word in (words[0] if len(words) == 1 else words)]

    def tiers(self, answer: Any) -> list[list[int]]:
        """The options, best first, with those that the answer does not tell apart together."""
        raise NotImplementedError

    def preferred(self, answer: Any) -> int:
        return self.tiers(answer)[0][0]

    def likelihood(self, answer: Any, sign: int) -> Likelihood:
        if len(tiers := self.tiers(answer)) == 1:
            return Likelihood([Claim(*ab, -TUNED.tie_width, TUNED.tie_width) for ab in pairwise(*tiers)], 1.0)
        claims = [Claim(a, b) for better, worse in pairwise(tiers) for a, b in product(better, worse)]
        return Likelihood(claims, math.prod(math.factorial(len(t)) for t in tiers) / math.factorial(self.k))


@dataclass(frozen=True)
class BestOf(Gallery):
    """The best of several options. The answer is its label ("A", "B", ...), its index from 0, or "tie".

    Args:
        k: how many options a trial shows.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(4))
        >>> study.tell(study.ask(), "C").answer
        2
    """

    kind = "best-of"
    wording = "the best of {k} options", "which is best? Answer with its letter, or tie"

    def check(self, answer: object, by_index: bool = True) -> Any:
        is_tie = isinstance(answer, str) and answer.strip().lower() == TIE
        return TIE if is_tie else super().check(answer, by_index)

    def labelled(self, answer: Any) -> str:
        return TIE if answer == TIE else self.labels[int(answer)]

    def parse(self, text: str) -> str:
        return text

    def tiers(self, answer: Any) -> list[list[int]]:
        rest = [other for other in range(self.k) if other != answer]
        return [rest] if answer == TIE else [[answer], rest]


@dataclass(frozen=True)
class Ranking(Gallery):
    """All the options in order. The answer lists their labels or indices, best first.

    Args:
        k: how many options a trial shows.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.Ranking(3))
        >>> study.tell(study.ask(), ["B", "C", "A"]).answer
        [1, 2, 0]
    """

    kind = "ranking"
    wording = "a ranking of {k} options", "give the letters in order, best first"

    def check(self, answer: object, by_index: bool = True) -> list[int]:
        order = [Gallery.check(self, option, by_index) for option in listed("The ranking", answer)]
        if sorted(order) != list(range(self.k)):
            raise Invalid(
                f"The ranking must name each of {self.labels} once, best first; got {shown(answer)}."
            )
        return order

    def labelled(self, answer: Any) -> list[str]:
        return [self.labels[index] for index in answer]

    def in_words(self, answer: Any) -> str:
        return " › ".join(self.labelled(answer))

    def tiers(self, answer: Any) -> list[list[int]]:
        return [[index] for index in answer]


@dataclass(frozen=True)
class Marks(Gallery):
    """A mark for each option: 0 so-so, 1 better, 2 best. The answer is a list in order, or a dict by label.

    Args:
        k: how many options a trial shows.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.Marks(3))
        >>> study.tell(study.ask(), {"A": 0, "B": 2, "C": 1}).answer
        [0, 2, 1]
    """

    kind = "marks"
    wording = "a mark for each of {k} options", "mark each in order: 0 so-so, 1 better, 2 best"

    def check(self, answer: object, by_index: bool = True) -> list[int]:
        if isinstance(answer, Mapping):
            answer = [answer[name] for name in self.labels if name in table("The marks", answer, self.labels)]
        marks = [whole("Each mark", mark, 0, 2) for mark in listed("The marks", answer)]
        if len(marks) != self.k:
            raise Invalid(f"The answer needs a mark for each of {self.labels}; got {shown(answer)}.")
        return marks

    def in_words(self, answer: Any) -> str:
        return ", ".join(f"{label} {mark}" for label, mark in zip(LABELS, answer))

    def tiers(self, answer: Any) -> list[list[int]]:
        return [[i for i, mark in enumerate(answer) if mark == tier] for tier in sorted(set(answer))[::-1]]
