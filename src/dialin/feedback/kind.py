"""What every kind of feedback has: a geometry, a check, its wording and a likelihood."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from dialin.feedback.geometry import POINT, Geometry
from dialin.feedback.likelihood import Likelihood, Noise


@dataclass(frozen=True)
class Feedback(ABC):
    kind: ClassVar[str]
    channel: ClassVar[Noise] = Noise.CHOICE
    # What `best` and `predict` give figures for.
    quantity: ClassVar[str] = "utility"
    # Whether, where the goal names outcomes, its answers are dicts by outcome.
    names_outcomes: ClassVar[bool] = False
    # For a report, and for a terminal. The braces take the kind's own fields.
    wording: ClassVar[tuple[str, str]]

    @property
    def geometry(self) -> Geometry:
        return POINT

    @property
    def size(self) -> int:
        """How many options a trial shows."""
        return self.geometry.size

    def of(self, outcome: str) -> "Feedback | None":
        """The kind that it gives that outcome, where it has one for each."""
        return None

    @property
    def asked_for(self) -> str:
        return self.wording[0].format_map(vars(self))

    @property
    def prompt(self) -> str:
        return self.wording[1].format_map(vars(self))

    @abstractmethod
    def check(self, answer: object) -> Any:
        """The answer as it is stored, with options by index."""

    def check_labelled(self, answer: object) -> Any:
        """Like `check`, for callers who may count from 1: an option's index is refused."""
        return self.check(answer)

    def labelled(self, answer: Any) -> Any:
        """A stored answer with options by label, as JSON and tables show it."""
        return answer

    def in_words(self, answer: Any) -> Any:
        return self.labelled(answer)

    def parse(self, text: str) -> Any:
        """The answer that a person typed, for `check_labelled`."""
        return typed_number(text)

    def preferred(self, answer: Any) -> Any:
        """The option or position that the answer favours; the first option, if none."""
        return 0

    def likelihood(self, answer: Any, sign: int) -> Likelihood:
        """For every kind but a number, whose likelihood is plain regression."""
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind} | asdict(self)


def typed_number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def typed_words(text: str) -> list[str]:
    return text.replace(",", " ").replace(";", " ").replace(">", " ").split()
