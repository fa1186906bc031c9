"""Ranges whose values can be weighed out: they take the precision and steps of a column's own numbers."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal

from dialin.errors import Invalid, finite
from dialin.space import Integer, Real
from dialin.space.parameters import Range

# A column that a program wrote has more digits than anyone can set. It gets at most about this many steps.
MOST_STEPS = 2000


def _exact(number: float) -> Decimal:
    return Decimal(f"{number:.12g}").normalize()


def precision(values: Sequence[float]) -> Decimal:
    """The place of the last digit that any of them has, and at most 1."""
    return Decimal(10) ** min(0, *(int(_exact(value).as_tuple().exponent) for value in set(values)))


def _round_steps(below: Decimal) -> Iterator[Decimal]:
    for power in range(below.adjusted(), below.adjusted() - 30, -1):
        yield from (step for size in (5, 2, 1) if (step := Decimal(size).scaleb(power)) <= below)


def step_of(
    values: Sequence[float], ends: tuple[float, float], log: bool = False, fine: bool = False
) -> float:
    """The step for a search between these ends. With `fine`, one below the column's own grid."""
    low, high = map(_exact, ends)
    distinct = sorted({_exact(value) for value in values} | {low, high})
    unit = precision([*values, *ends])
    if high == low:
        return float(unit)
    finest = max(min(high - low, 10 * low), (high - low) / 10**8) if log else high - low
    if finest / unit > MOST_STEPS:
        return float(Decimal(10) ** (finest * 10 / MOST_STEPS).adjusted())
    grid = unit * math.gcd(*(int((value - low) / unit) for value in distinct))
    is_own = (low, high) == (_exact(min(values)), _exact(max(values))) if values else False
    if fine or log:  # whole numbers may be counts, so only fractions gain a digit
        return float(unit / 10 if fine and grid == unit < 1 else unit)
    if is_own and len(distinct) >= 4:
        return float(grid)
    # Two or three levels, or a range of the user's, leave room for values between.
    steps = _round_steps((high - low) / (4 if is_own else 10))
    return float(next((s for s in steps if s >= unit and grid % s == 0 and low % s == 0), unit))


def stepped(name: str, ends: tuple[float, float], step: float, log: bool, from_low: bool) -> Range:
    """The range in such steps: counted from its low end, or else round numbers that lie within it."""
    if (size := _exact(finite(f"The step of {name}", step))) <= 0:
        raise Invalid(f"The step of {name} must be above 0; got {step}.")
    low, high = map(_exact, ends)
    if low < high and not from_low:
        low, high = math.ceil(low / size) * size, math.floor(high / size) * size
    high = low + math.floor((high - low) / size) * size
    if ends[0] < ends[1] and high - low < size:
        raise Invalid(f"A step of {step:g} does not fit twice in {name}, from {ends[0]:g} to {ends[1]:g}.")
    try:
        if low % 1 == 0 == high % 1 and (size == 1 or low == high):
            return Integer(int(low), int(high), log)
        return Real(float(low), float(high), log, None if low == high else float(size))
    except Invalid as error:
        raise Invalid(f"{name}: {error}") from None
