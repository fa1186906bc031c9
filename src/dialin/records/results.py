"""What a study says about its results."""

from dataclasses import asdict, dataclass
from typing import Any

from dialin import display
from dialin.space import Params
from dialin.space.parameters import Array


@dataclass(frozen=True)
class Estimate:
    """Recommended settings. `to_json()` gives them as the HTTP API does.

    Attributes:
        params: the settings to use.
        value, low, high: the true value expected there, with its 95% interval. Dicts, where `goal` names
            outcomes.
        tried: whether these very settings were tried.
        settled: whether more trials are unlikely to gain much.
        effect: whether the answers depend on the settings more than chance would have them. Until they do,
            it is never settled, and the interval reaches to a typical setting's value.

    Example:
        >>> best = dialin.minimize(lambda x: x, {"x": (0, 1)}, trials=5).best()
        >>> best.low <= best.value <= best.high
        True
    """

    params: Params
    value: Any
    low: Any
    high: Any
    tried: bool
    settled: bool
    effect: bool = True

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    __str__ = display.estimate_text
    _repr_html_ = display.estimate_html


@dataclass(frozen=True)
class Prediction:
    """The true value at some settings, in your units and sign. `to_json()` gives it as the HTTP API does.

    Attributes:
        mean, sd: arrays with an entry for each setting: the value, and the doubt about it.
        low, high: its 95% interval.

    Example:
        >>> study = dialin.minimize(lambda x: x, {"x": (0, 1)}, trials=5)
        >>> study.predict([{"x": 0.1}, {"x": 0.9}]).mean.shape
        (2,)
    """

    mean: Array
    sd: Array
    low: Array
    high: Array

    def to_json(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in vars(self).items()}


class _Finding:
    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)  # type: ignore[call-overload,no-any-return]


@dataclass(frozen=True)
class Share(_Finding):
    """A parameter's share of the variation that the answers show. `share["value"]` works too.

    Attributes:
        value: from 0 to 1, with its interactions, so shares may add up to more than 1. It shrinks towards 0
            while the answers could be chance.
        low, high: its 95% interval. `low` is 0 unless the answers show that the parameter matters.

    Example:
        >>> study = dialin.minimize(lambda x, y: x, {"x": (0, 1), "y": (0, 1)}, trials=12, seed=0)
        >>> study.importance()["y"].low
        0.0
    """

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Group(_Finding):
    """People who like much the same settings. `group["people"]` works too.

    Attributes:
        people: their names.
        best: the `Estimate` from their answers.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.Rating())
        >>> trial = study.add({"x": 0.2}, 5, person="ana")
        >>> study.groups()[0].people
        ['ana']
    """

    people: list[str]
    best: Estimate


@dataclass(frozen=True)
class Skill(_Finding):
    """How far one person's answers beat chance. `skill["value"]` works too.

    Attributes:
        value: 0 for chance, and 1 if their taste foretells every order that their answers state. It shrinks
            towards 0 while the answers could be chance.
        low, high: its 95% interval.
        answers: how many it rests on.
        beats_chance: whether `low` is above 0. If not, there may only be too few answers to tell.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(2))
        >>> trial = study.tell(study.ask(), "A")
        >>> study.skill().beats_chance
        False
    """

    value: float
    low: float
    high: float
    answers: int
    beats_chance: bool
