"""The named rules for picking the next trial. Margins are in standard deviations of the results."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar

from dialin.errors import Invalid, finite, one_of, table


@dataclass(frozen=True)
class Rule:
    kind: ClassVar[str]

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            object.__setattr__(self, name, finite(name, value))
            if value < 0:
                raise Invalid(f"{name} must be 0 or more; got {value}.")

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind} | asdict(self)


@dataclass(frozen=True)
class Auto(Rule):
    """The rule that suits the feedback and the noise."""

    kind = "auto"


@dataclass(frozen=True)
class EI(Rule):
    """A study's `acquisition`: expected improvement, counted from `margin` above the best so far.

    Args:
        margin: 0 or more, in standard deviations of the results. A larger one explores more.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, goal="maximize", acquisition=dialin.acquisition.EI(0.1))
    """

    kind = "ei"
    margin: float = 0.0


@dataclass(frozen=True)
class PI(Rule):
    """A study's `acquisition`: the probability of beating the best so far by `margin`.

    Args:
        margin: 0 or more, in standard deviations of the results. A larger one explores more.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, goal="maximize", acquisition=dialin.acquisition.PI(0.1))
    """

    kind = "pi"
    margin: float = 0.01


@dataclass(frozen=True)
class UCB(Rule):
    """A study's `acquisition`: the mean plus `weight` standard deviations.

    Args:
        weight: 0 or more. A larger one explores more.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, goal="maximize", acquisition=dialin.acquisition.UCB(3))
    """

    kind = "ucb"
    weight: float = 2.0


@dataclass(frozen=True)
class Thompson(Rule):
    """A study's `acquisition`: the best of one draw from the model.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, goal="maximize", acquisition=dialin.acquisition.Thompson())
    """

    kind = "thompson"


@dataclass(frozen=True)
class Random(Rule):
    """No model: a control."""

    kind = "random"


@dataclass(frozen=True)
class Custom(Rule):
    """What a log keeps of an acquisition function."""

    kind = "function"
    name: str = ""

    def __post_init__(self) -> None:
        pass


_RULES: dict[str, type[Rule]] = {each.kind: each for each in (Auto, EI, PI, UCB, Thompson, Random, Custom)}


def rule_from(written: object) -> Rule:
    if isinstance(written, Rule):
        return written
    keys = dict(written) if isinstance(written, Mapping) else {"kind": written}
    name = keys.pop("kind", None)
    rule = _RULES[one_of("acquisition", name.lower() if isinstance(name, str) else name, _RULES)]
    return rule(**table(f"The acquisition {rule.kind}", keys, ["kind", *(f.name for f in fields(rule))]))
