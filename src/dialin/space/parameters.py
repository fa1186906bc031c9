"""The kinds of parameter. Each maps its values to positions in [0, 1] and back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dialin.errors import Invalid, finite, flag, label, listed, plain, shown, table, whole
from dialin.lazy import cached_property

Value = float | int | str | bool
Array = NDArray[Any]

MAX_VALUES = 1000
MAX_STEPS = 10**12


@dataclass(frozen=True, kw_only=True)
class Parameter(ABC):
    unit: str | None = None
    hunch: Value | None = None
    when: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.unit is not None:
            label("unit", self.unit)
        if self.hunch is not None:
            self._set(hunch=self.check("hunch", self.hunch))
        if self.when is not None:
            self._set(when={name: _alternatives(value) for name, value in table("when", self.when).items()})

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    @abstractmethod
    def check(self, name: str, value: object) -> Value:
        """The value in its plain form, if this parameter can have had it."""

    @abstractmethod
    def positions(self, values: Sequence[Any]) -> Array: ...

    @abstractmethod
    def values_at(self, positions: Array) -> Array:
        """The nearest values that may be handed out."""

    @property
    @abstractmethod
    def count(self) -> float:
        """How many values may be handed out; infinite for a continuum."""

    @property
    @abstractmethod
    def extent(self) -> Sequence[Any]:
        """Its ends, or its values."""

    @abstractmethod
    def cut(self, low: Any, high: Any) -> tuple[Any, Any] | None:
        """The part of that range which this parameter has, if any."""

    @property
    def wraps(self) -> bool:
        """Whether its two ends are one setting."""
        return False

    def span(self, ends: tuple[Any, Any]) -> Array:
        """The positions between which a part of it lies."""
        return self.positions(ends)

    def encloses(self, outer: tuple[Any, Any], inner: tuple[Any, Any]) -> bool:
        """Whether one part of it lies within another."""
        (low, high), (first, last) = self.span(outer), self.span(inner)
        turns = (-1, 0, 1) if self.wraps else (0,)
        return (self.wraps and high - low >= 1) or any(low <= first + n and last + n <= high for n in turns)

    def snap(self, positions: Array) -> Array:
        if self.count == math.inf:
            return positions
        return self.positions(self.values_at(positions))  # type: ignore[arg-type]

    def beside(self, positions: Array, directions: Array) -> Array:
        """The next value's position, upwards for a direction of 1, downwards for -1, the same for 0."""
        return self.snap(positions + directions / max(self.count - 1, 1))

    @abstractmethod
    def every_position(self) -> Array:
        """Only where the count is finite."""

    def to_json(self) -> dict[str, Any]:
        pairs = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: value for name, value in pairs if value is not None}


def _alternatives(value: object) -> list[Any]:
    return [plain(each) for each in (value if isinstance(value, list | tuple) else [value])]


@dataclass(frozen=True)
class Range(Parameter):
    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        self._set(low=self.number("low", self.low), high=self.number("high", self.high))
        if self.low > self.high:
            raise Invalid(f"low must not be above high; got low={self.low}, high={self.high}.")
        if flag("log", self.log) and self.low <= 0:
            raise Invalid(f"A log range must be above 0; got low={self.low}.")
        super().__post_init__()

    def number(self, name: str, value: object) -> float:
        return finite(name, value)

    def check(self, name: str, value: object) -> Value:
        number = self.number(name, value)
        if not self.low <= number <= self.high:
            raise Invalid(f"{name} must be from {self.low} to {self.high}; got {number}.")
        return number

    @property
    def extent(self) -> Sequence[Any]:
        return self.low, self.high

    def cut(self, low: Any, high: Any) -> tuple[Any, Any] | None:
        if not _all_numbers([low, high]) or low > min(high, self.high) or high < self.low:
            return None
        return max(low, self.low), min(high, self.high)

    def check_ends(self, name: str, low: object, high: object) -> tuple[Any, Any]:
        """The ends of a range to set, which may reach beyond this one."""
        first, last = self.number("low", low), self.number("high", high)
        if first > last:
            raise Invalid(f"low must not be above high for {name}; got {shown(first)} and {shown(last)}.")
        return first, last

    def within(self, values: Array, ends: tuple[Any, Any]) -> Array:
        return np.asarray(np.minimum(np.maximum(values, ends[0]), ends[1]))

    def check_beyond(self, name: str, value: object) -> float:
        """A value that was really used. It may lie outside the range, but not as if in another unit."""
        number, low, high = self.number(name, value), self.low, self.high
        nearest = min(max(number, low), high)
        if self.log:
            slip = number <= 0 or abs(math.log(number / nearest)) > math.log(high / low)
        else:
            slip = abs(number - nearest) > 4 * (high - low or abs(low)) or 0 < 20 * abs(number) < abs(nearest)
        if slip:
            raise Invalid(
                f"{name} must be from {low} to {high}, or near that; got {number}. If that is in another "
                "unit, convert it. If it is right, widen the range with set_range, and narrow it afterwards."
            )
        return number

    def covering(self, low: float, high: float) -> Self:
        """This range, widened to hold another."""
        if self.low <= low and high <= self.high:
            return self
        return replace(self, low=min(self.low, low), high=max(self.high, high))

    def beside(self, positions: Array, directions: Array) -> Array:
        if self.count == math.inf:
            return positions
        values = self.values_at(positions) + directions * (getattr(self, "step", None) or 1)
        return self.snap(self.positions(np.clip(values, self.low, self.high).tolist()))

    def positions(self, values: Sequence[Any]) -> Array:
        numbers, low, high = np.asarray(values, float), self.low, self.high
        if self.log:
            numbers, low, high = np.log(numbers), np.log(low), np.log(high)
        return (numbers - low) / (high - low) if high > low else np.full(len(numbers), 0.5)

    def values_at(self, positions: Array) -> Array:
        if self.log:
            # In two halves, as the whole factor can overflow.
            half = np.exp(positions * (math.log(self.high) - math.log(self.low)) / 2)
            values = self.low * half * half
        else:
            values = self.low + positions * (self.high - self.low)
        return np.where(positions >= 1, self.high, np.minimum(np.maximum(values, self.low), self.high))


@dataclass(frozen=True)
class Real(Range):
    """A range of real numbers. In a space, `(low, high)` is short for it, also where both ends are whole.

    Args:
        low: The lowest value.
        high: The highest value. Equal ends fix the parameter.
        log: Search evenly over the logarithm, for a range that spans decades. `low` must be above 0.
        step: Ask only `low` plus whole steps.
        circular: The two ends are one setting, as for a hue or a phase. Steps, sliders and distances go the
            short way round, and `set_range("hue", 350, 10)` is the part around 0.
        unit: Shown with its values, and used in CSS, such as `"ms"`.
        hunch: The value that you expect to be best. Answers can overrule it.
        when: It exists only while other parameters have these values, such as `{"shadow": True}`. Each may
            have a list of values, and none may be continuous.

    Raises:
        Invalid: The ends are backwards or not finite, or the step or the hunch does not fit between them.

    Example:
        >>> space = {"dose": dialin.Real(0, 2, step=0.5, unit="ml"), "rate": dialin.Real(1e-4, 1, log=True)}
        >>> dialin.Study(space, goal="maximize").ask().params["dose"] in (0, 0.5, 1, 1.5, 2)
        True
    """

    step: float | None = None
    circular: bool = False

    @property
    def wraps(self) -> bool:
        return self.circular

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in super().to_json().items() if key != "circular" or value}

    def __post_init__(self) -> None:
        super().__post_init__()
        if flag("circular", self.circular) and (self.log or self.low == self.high):
            raise Invalid("A circular range needs low below high, and no log scale.")
        if self.step is not None:
            self._set(step=finite("step", self.step))
            if not 0 < self.step <= (self.high - self.low or math.inf):
                raise Invalid(f"step must be above 0 and fit in {self.low} to {self.high}; got {self.step}.")
            if self.high - self.low > MAX_STEPS * self.step:
                raise Invalid(f"step={self.step} makes over {MAX_STEPS:,} steps. Leave it out.")

    @cached_property
    def count(self) -> float:
        if self.step is None:
            return math.inf if self.high > self.low else 1
        return math.floor((self.high - self.low) / self.step + 1e-9) + 1

    @cached_property
    def _decimals(self) -> int:
        return max(-int(Decimal(repr(number)).as_tuple().exponent) for number in (self.low, self.step))

    def covering(self, low: float, high: float) -> Self:
        if self.step is not None and low < self.low:  # stay on the same grid
            steps = math.ceil((self.low - low) / self.step - 1e-9)
            low = round(self.low - steps * self.step, self._decimals)
        return super().covering(low, high)

    def _on_grid(self, steps: Array) -> Array:
        values = self.low + np.clip(steps, 0, self.count - 1) * (self.step or 0)
        rounded = np.round(values, self._decimals) if self.step else values  # 0.3, not 0.30000000000000004
        return np.asarray(np.clip(rounded + 0.0, self.low, self.high))

    def values_at(self, positions: Array) -> Array:
        values = super().values_at(positions)
        return values if self.step is None else self._on_grid(np.rint((values - self.low) / self.step))

    def every_position(self) -> Array:
        return self.positions(self._on_grid(np.arange(self.count)).tolist())


@dataclass(frozen=True)
class Integer(Range):
    """A range of whole numbers, with both ends included.

    Args:
        low: The lowest value.
        high: The highest value.
        log: Search evenly over the logarithm. `low` must be above 0.
        unit, hunch, when: As for `Real`.

    Raises:
        Invalid: The ends are backwards or not whole, or the hunch is outside them.

    Example:
        >>> dialin.Study({"n": dialin.Integer(1, 3)}, goal="minimize").ask().params["n"] in (1, 2, 3)
        True
    """

    def number(self, name: str, value: object) -> float:
        return whole(name, value)

    @property
    def count(self) -> float:
        return self.high - self.low + 1

    def values_at(self, positions: Array) -> Array:
        return np.asarray(np.rint(super().values_at(positions)), np.int64)

    def every_position(self) -> Array:
        return self.positions(range(int(self.low), int(self.high) + 1))

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"integer": True}


@dataclass(frozen=True)
class Choice(Parameter):
    values: Sequence[Value]

    def __post_init__(self) -> None:
        self._set(values=[plain(value) for value in listed("values", self.values)])
        for value in self.values:
            if not isinstance(value, str | bool):
                finite("Each value that is not text or a boolean", value)
        if not self.values or len(self._index) < len(self.values):
            raise Invalid(f"values must be one or more different values; got {shown(self.values)}.")
        super().__post_init__()

    @cached_property
    def _index(self) -> dict[Value, int]:
        return {value: index for index, value in enumerate(self.values)}

    @cached_property
    def _array(self) -> Array:
        return np.array(self.values, object)

    @property
    def count(self) -> float:
        return len(self.values)

    def check(self, name: str, value: object) -> Value:
        if not isinstance(value := plain(value), Value) or value not in self._index:
            raise Invalid(f"{name} must be one of {shown(self.values)}; got {shown(value)}.")
        return self.values[self._index[value]]

    @property
    def extent(self) -> Sequence[Any]:
        return self.values

    def cut(self, low: Any, high: Any) -> tuple[Any, Any] | None:
        return (low, high) if self._index.get(low, math.inf) <= self._index.get(high, -1) else None

    def indices(self, positions: Array) -> Array:
        return np.asarray(np.rint(np.clip(positions, 0, 1) * (self.count - 1)), np.intp)

    def positions(self, values: Sequence[Any]) -> Array:
        return np.asarray(np.array([self._index[value] for value in values]) / max(self.count - 1, 1))

    def values_at(self, positions: Array) -> Array:
        return np.asarray(self._array[self.indices(positions)])

    def snap(self, positions: Array) -> Array:
        return self.indices(positions) / max(self.count - 1, 1)

    def every_position(self) -> Array:
        return self.positions(self.values)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"ordered": isinstance(self, Levels)}


@dataclass(frozen=True)
class Category(Choice):
    """Values with no order. In a space, a list with text or booleans is short for it.

    Args:
        values: Different texts, booleans or numbers.
        unit, hunch, when: As for `Real`.

    Raises:
        Invalid: There is no value, one is repeated, or the hunch is not among them.

    Example:
        >>> space = {"method": dialin.Category(["sgd", "adam"])}
        >>> space["momentum"] = dialin.Real(0, 1, when={"method": "sgd"})
        >>> dialin.Study(space, goal="minimize").ask(fixed={"method": "adam"}).params
        {'method': 'adam'}
    """


@dataclass(frozen=True)
class Levels(Choice):
    """Values in order, modelled as evenly spaced: 1, 10 and 100 are two equal steps.

    In a space, a list of three or more numbers is short for it. A bare list of two is refused, as it could
    be a range.

    Args:
        values: Numbers, which are sorted; or texts, which keep their order.
        unit, hunch, when: As for `Real`.

    Raises:
        Invalid: There is no value, one is repeated, or the hunch is not among them.

    Example:
        >>> dialin.Levels([64, 16, 32]).values
        [16, 32, 64]
    """

    def __post_init__(self) -> None:
        values = [plain(value) for value in listed("values", self.values)]
        self._set(values=sorted(values) if _all_numbers(values) else values)
        super().__post_init__()


def _all_numbers(values: Sequence[object]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def parameter_from(written: object) -> Parameter:
    """A parameter from any of the ways to write one, in Python or in a study file."""
    if isinstance(written, Parameter):
        return written
    if isinstance(written, Mapping):
        return _from_keys(dict(written))
    if isinstance(written, tuple | list | range | np.ndarray):
        values = [plain(value) for value in written[: MAX_VALUES + 1]]
        if isinstance(written, tuple) and len(values) == 2 and _all_numbers(values):
            return Real(*values)
        if len(values) == 2 and _all_numbers(values):
            a, b = values
            raise Invalid(
                f"{shown(values)} could be a range or two values. For a range write ({a}, {b}), or in a "
                f"study file {{low = {a}, high = {b}}}; for two values, Levels({values}) "
                f"or {{values = {values}}}."
            )
        return _from_keys({"values": values})
    raise Invalid(
        f"Expected (low, high), a list, Real, Integer, Levels, Category or Vector; got {shown(written)}."
    )


def _from_keys(keys: dict[str, Any]) -> Parameter:
    common = ["unit", "hunch", "when"]
    if "values" in keys:
        table("A list of values", keys, ["values", "ordered", *common])
        numeric = _all_numbers(listed("values", keys["values"]))
        return (Levels if flag("ordered", keys.pop("ordered", numeric)) else Category)(**keys)
    table(
        "A parameter", keys, ["low", "high", "log", "step", "circular", "size", "integer", "values", *common]
    )
    if not {"low", "high"} <= keys.keys():
        raise Invalid(f"A parameter needs low and high, or values; got {shown(keys)}.")
    if not flag("integer", keys.pop("integer", False)):
        return Real(**keys)
    if keys.pop("circular", False):
        raise Invalid("circular and integer do not go together; write step = 1 in place of integer.")
    if "step" in keys:
        raise Invalid("step and integer do not go together; list the whole numbers as values.")
    return Integer(**keys)
