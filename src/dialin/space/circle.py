"""A real range whose two ends are one setting. A position may be off by whole turns."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dialin.errors import Invalid
from dialin.lazy import cached_property
from dialin.space.parameters import Array, Range, Real


@dataclass(frozen=True)
class Circle(Real):
    """What a space makes of `Real(..., circular=True)`.

    A part of it runs upwards from its first end to its second, so (350, 10) is the 20 degrees around 0.
    """

    @property
    def turn(self) -> float:
        return self.high - self.low

    def check(self, name: str, value: object) -> float:
        number = self.number(name, value)
        if not self.low - self.turn <= number <= self.high + self.turn:
            raise Invalid(
                f"{name} goes round from {self.low} to {self.high}; got {number}, over a turn away."
            )
        return number + self.turn * ((number < self.low) - (number > self.high))

    def check_beyond(self, name: str, value: object) -> float:
        return self.check(name, value)

    def check_ends(self, name: str, low: object, high: object) -> tuple[Any, Any]:
        if self.number("high", high) - self.number("low", low) >= self.turn:
            return self.low, self.high
        first, last = self.check(name, low), self.check(name, high)
        return (first, first) if first - last == self.turn else (first, last)

    def covering(self, low: float, high: float) -> Self:
        return self

    def span(self, ends: tuple[Any, Any]) -> Array:
        first, last = self.positions(ends)
        return np.array([first, last + (last < first)])

    def within(self, values: Array, ends: tuple[Any, Any]) -> Array:
        low, high = ends
        inside = (values >= low) & (values <= high) if low <= high else (values >= low) | (values <= high)
        nearer = np.abs((values[..., None] - ends + self.turn / 2) % self.turn - self.turn / 2).argmin(-1)
        return np.where(inside, values, np.take(ends, nearer))

    @cached_property
    def count(self) -> float:
        return math.inf if self.step is None else math.ceil(self.turn / self.step - 1e-9)

    def values_at(self, positions: Array) -> Array:
        values = Range.values_at(self, wrapped(positions))
        if self.step is None:
            return values
        below = self._on_grid(np.rint((values - self.low) / self.step))
        return np.where(self.high - values < np.abs(values - below), self.low, below)

    def beside(self, positions: Array, directions: Array) -> Array:
        if self.step is None:
            return positions
        steps = np.rint((self.values_at(positions) - self.low) / self.step) + directions
        return self.positions(self._on_grid(steps % self.count).tolist())


def wrapped(positions: Array) -> Array:
    """Those from 0 to 1 stay as they are, to the last digit."""
    return np.where((positions < 0) | (positions > 1), positions % 1, positions)


def nearest_turn(positions: Array, to: Array | float) -> Array:
    """Moved by whole turns, to within half a turn of `to`."""
    return np.asarray(positions - np.rint(positions - to))
