"""What is wanted of each outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from dialin.errors import Invalid, finite, label, one_of, shown

MAX_OUTCOMES = 50
SIGNS = {"maximize": 1, "minimize": -1, "track": 0}


@dataclass(frozen=True)
class Level:
    kind: ClassVar[str]
    value: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", finite(f"A {self.kind}", self.value))

    def to_json(self) -> dict[str, float]:
        return {self.kind: self.value}


@dataclass(frozen=True)
class Target(Level):
    """A goal: bring the outcome to this value. Figures stay in the outcome's own units.

    Args:
        value: a number, a grade, or a chance of yes. In a study file it is `{ target = 22 }`.

    Example:
        >>> study = dialin.Study({"heat": (0, 10)}, goal=dialin.Target(22), seed=0)
        >>> for _ in range(8):
        ...     _ = study.tell(trial := study.ask(), 10 + 4 * trial.params["heat"])
        >>> round(study.best().params["heat"], 1)
        3.0
    """

    kind = "target"


@dataclass(frozen=True)
class Threshold(Level):
    """A goal: learn everywhere that the outcome crosses this level. `Study.threshold` says where.

    Args:
        value: a number, a grade, or a chance of yes. In a study file it is `{ threshold = 0.75 }`.

    Example:
        >>> study = dialin.Study({"level": (0, 60)}, goal=dialin.Threshold(0.5), feedback="yes-no", seed=0)
        >>> for _ in range(15):
        ...     _ = study.tell(trial := study.ask(), trial.params["level"] > 20)
        >>> 18 < study.threshold("level").value < 22
        True
    """

    kind = "threshold"


Aim = str | Level


def goal_from(written: object) -> Aim | dict[str, Aim] | None:
    if written is None:
        return None
    if not isinstance(written, Mapping) or _level(written):
        return _aim("goal", written, ["minimize", "maximize"])
    if len(written) > MAX_OUTCOMES:
        raise Invalid(f"goal takes at most {MAX_OUTCOMES} outcomes; got {len(written)}.")
    return {
        label("An outcome's name", name): _aim(f"The goal for {name}", each, list(SIGNS))
        for name, each in written.items()
    }


def _level(written: object) -> Level | None:
    """An outcome may be called target, so only a number makes a level of it."""
    for kind in (Target, Threshold):
        is_it = isinstance(written, Mapping) and list(written) == [kind.kind]
        if is_it and not isinstance(value := written[kind.kind], str | Mapping | Level):  # type: ignore[index]
            return kind(value)
    return written if isinstance(written, Level) else None


def _aim(field: str, written: object, known: list[str]) -> Aim:
    if level := _level(written):
        return level
    if isinstance(written, Mapping):
        raise Invalid(
            f"{field} takes a level as {{target = 22}} or {{threshold = 0.75}}; got {shown(written)}."
        )
    direction = written.lower().replace("mise", "mize") if isinstance(written, str) else ""
    return direction if direction in known else one_of(field, written, known)
