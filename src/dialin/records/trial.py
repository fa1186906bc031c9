"""One question, and what became of it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from dialin.details import Details
from dialin.errors import Invalid
from dialin.feedback import Feedback, Plane, Slider
from dialin.space import Params
from dialin.space.interpolation import Interpolation

State = Literal["pending", "answered", "failed", "skipped"]

_SPANS: dict[int, Feedback] = {1: Slider(), 2: Plane()}
_NESTED = {list, dict, tuple}


@dataclass(frozen=True)
class Trial(Details):
    """A copy of one trial as it stood when it was read.

    Attributes:
        id: counts from 1.
        options: the settings of each option, as really used.
        feedback: the kind of answer that it takes.
        line: what works out `at`; None where there is nothing between the options.
        state: "pending", "answered", "failed" or "skipped".
        answer: with options by index.
        person, block, key, fixed: as asked or added.
        sd, gradient, cost, tags, reason: as told.
        suggested: the options that were asked, where `tell` reported others.
        earlier_answers: what `correct` and `undo` replaced, oldest first.
        asked: False for a trial from `add`.
        strategy, model: what proposed it, and from which model, in words.
        predicted: in a study with limits on outcomes, for each option: by outcome, the `value` that was
            expected when it was asked, with its 95% interval as `low` and `high`.
        risk: the chance that the riskiest option truly crosses a limit; None while nothing is known of one.
        warning: where `cautious` has no known ground to keep to, it says so.
        asked_at, answered_at: `datetime`s in UTC.

    Example:
        >>> trial = dialin.Study({"x": (0, 1)}, goal="minimize").ask()
        >>> trial
        Trial(id=1, params={'x': 0.5}, state='pending')
    """

    id: int
    options: list[Params]
    feedback: Feedback
    line: Interpolation | None = field(default=None, compare=False)
    state: State = "pending"
    answer: Any = None
    person: str | None = None
    block: str | None = None
    key: str | None = None
    fixed: Params | None = None
    suggested: list[Params] | None = None
    earlier_answers: tuple[Any, ...] = ()
    asked: bool = True
    strategy: str | None = None
    model: str | None = None
    predicted: list[dict[str, dict[str, float]]] | None = None
    risk: float | None = None
    warning: str | None = None
    asked_at: datetime | None = None
    answered_at: datetime | None = None

    @property
    def params(self) -> Params:
        """The settings of the only option. It raises `Invalid` where there are several."""
        if len(self.options) > 1:
            raise _NoParams(f"Trial {self.id} shows {len(self.options)} options; read trial.options.")
        return self.options[0]

    def at(self, t: Any) -> Params:
        """The settings at a position of a slider or a plane.

        Args:
            t: from 0 to 1 on a slider; (u, v) on a plane.

        Raises:
            Invalid: for any other kind of feedback.
        """
        if self.line is None:
            raise Invalid(f"Trial {self.id} is not a slider or a plane; read trial.options.")
        return self.line.between(
            self.options, self.feedback.geometry.weights(_SPANS[self.feedback.geometry.axes].check(t))[0]
        )

    @property
    def favourite(self) -> Params:
        """The settings that the answer preferred; the first option, if it preferred none."""
        if self.answer is None:
            return self.options[0]
        preferred = self.feedback.preferred(self.answer)
        return self.at(preferred) if self.line else self.options[preferred]

    def detached(self) -> "Trial":
        """A copy that its reader may change without changing the study."""
        nested = {
            name: _deep_copy(v) for name, v in vars(self).items() if type(v) in _NESTED and name != "options"
        }
        return amended(self, options=list(map(copied, self.options)), **nested)

    def to_json(self) -> dict[str, Any]:
        """As the HTTP API and `--json` give it, with options named by label."""
        plain = {name: value for name, value in vars(self).items() if name != "line"}
        return plain | {
            **({"params": self.options[0]} if len(self.options) == 1 else {}),
            "feedback": self.feedback.to_json(),
            "answer": None if self.answer is None else self.feedback.labelled(self.answer),
            "earlier_answers": [self.feedback.labelled(answer) for answer in self.earlier_answers],
            "asked_at": self.asked_at and self.asked_at.isoformat(),
            "answered_at": self.answered_at and self.answered_at.isoformat(),
        }

    def __repr__(self) -> str:
        shown = {"params": self.options[0]} if len(self.options) == 1 else {"options": self.options}
        parts = {"id": self.id, **shown, "state": self.state, "answer": self.answer, "person": self.person}
        return (
            f"Trial({', '.join(f'{name}={value!r}' for name, value in parts.items() if value is not None)})"
        )


def copied(settings: Params) -> Params:
    return {name: list(value) if type(value) is list else value for name, value in settings.items()}


def _deep_copy(value: Any) -> Any:
    """Of what came from JSON, at a fraction of `copy.deepcopy`'s cost."""
    if type(value) is dict:
        return {name: _deep_copy(each) for name, each in value.items()}
    return type(value)(map(_deep_copy, value)) if type(value) in _NESTED else value


def amended(trial: Trial, **changes: Any) -> Trial:
    """`dataclasses.replace`, without its cost, which was most of reading a long study."""
    twin = object.__new__(Trial)
    vars(twin).update(vars(trial), **changes)
    return twin


class _NoParams(Invalid, AttributeError):
    """Also an AttributeError, so that `hasattr` and debuggers work."""
