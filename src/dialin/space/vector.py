"""Many reals under one name. A space has a column for each, named like `weights[3]`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from dialin.errors import Invalid, listed, shown, table, whole
from dialin.space.parameters import Real

MAX_SIZE = 200


@dataclass(frozen=True)
class Vector:
    """That many real numbers with one range, such as a latent code or an equaliser's bands.

    Settings hold a list. Wherever one number is meant, as in a constraint, a table's column, a plot's axis or
    `fixed`, it is named `bands[0]`, `bands[1]` and so on. `set_range` and `max_step` also take the bare name,
    for all of them, and a constraint takes `sum(bands)`.

    Args:
        size: How many. Each counts towards a space's limit of parameters.
        low, high, log, step, circular, unit, when: As for `Real`, for each of them.
        hunch: One number for all, or a list with one for each.

    Raises:
        Invalid: The size is not a whole number from 1 to 200, or `Real` would refuse the rest.

    Example:
        >>> study = dialin.Study({"bands": dialin.Vector(3, -12, 12, unit="dB")}, goal="maximize")
        >>> study.ask(fixed={"bands[2]": 6}).params
        {'bands': [0.0, 0.0, 6.0]}
    """

    size: int
    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None
    circular: bool = False
    unit: str | None = None
    hunch: float | Sequence[float] | None = None
    when: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", whole("size", self.size, 1, MAX_SIZE))
        self.elements()

    def elements(self) -> list[Real]:
        shared = {key: value for key, value in vars(self).items() if key not in ("size", "hunch")}
        hunches: list[Any] = (
            self.spread("hunch", self.hunch) if _is_list(self.hunch) else [self.hunch] * self.size
        )
        return [Real(**shared, hunch=hunch) for hunch in hunches]

    def spread(self, field: str, values: object) -> list[Any]:
        if not _is_list(values) or len(numbers := listed(field, values, MAX_SIZE)) != self.size:
            raise Invalid(f"{field} must be a list of {self.size} numbers; got {shown(values)}.")
        return numbers

    def to_json(self) -> dict[str, Any]:
        elements = self.elements()
        hunch = {} if self.hunch is None else {"hunch": [each.hunch for each in elements]}
        return {"size": self.size} | elements[0].to_json() | hunch

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> "Vector":
        table("A parameter with a size", keys, [key for key in cls.__annotations__ if key != "_"])
        if not {"low", "high"} <= keys.keys():
            raise Invalid(f"A parameter with a size needs low and high; got {shown(keys)}.")
        return cls(**keys)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
