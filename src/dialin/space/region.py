"""The part of a space that one question may use: inside the ranges of the moment, and obeying every rule."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from dialin.errors import Invalid, shown
from dialin.lazy import cached_property
from dialin.space.circle import nearest_turn
from dialin.space.constraints import EQUAL_WITHIN, Constraint
from dialin.space.parameters import Array, Category, Range
from dialin.space.space import Params, Ranges, Space

MAX_LISTED = 4096
_INSIDE = 1e-9


class Region:
    """Rows here are positions in the space's unit cube. A row is legal if it can be handed out.

    Where part of a circle runs over its end, `high` is above 1.
    """

    def __init__(self, space: Space, rules: Sequence[Constraint], ranges: Ranges) -> None:
        self.space, self.rules, self.ranges = space, rules, dict(ranges)  # a copy, as regions are kept
        self.low, self.high = np.zeros(len(space.names)), np.ones(len(space.names))
        for column, (name, each) in enumerate(space.parameters.items()):
            if name in ranges:
                self.low[column], self.high[column] = each.span(ranges[name])
        parameters = space.parameters.values()
        self.free = self.high > self.low
        self.endless = space.circular & (self.high - self.low >= 1)
        self.unordered = np.array([isinstance(each, Category) for each in parameters])
        self._counts = np.array([each.count for each in parameters], float)
        self.cell = 1 / np.maximum(self._counts - 1, 1)
        self._plain = not rules and bool(np.all(self.cell == 0))

    def values(self, rows: Array, names: Sequence[str]) -> dict[str, Array]:
        columns = {}
        for name in names:
            each, column = self.space[name], self.space.names.index(name)
            values = each.values_at(rows[:, column])
            if name in self.ranges and isinstance(each, Range):  # exactly, whatever the round-off
                values = each.within(values, self.ranges[name])
                if column in self.zeros:
                    values = np.where(abs(rows[:, column] - self.zeros[column]) < 1e-14, 0, values)
            columns[name] = values
        return columns

    def highest(self, name: str) -> Any:
        """The highest value that may be handed out. A range's end may fall between two steps."""
        return self.values(self.snapped(self.high[None]), [name])[name].tolist()[0]

    def decode(self, rows: Array) -> list[Params]:
        columns = [column.tolist() for column in self.values(rows, self.space.names).values()]
        return [
            self.space.folded(
                {name: v for name, v, exists in zip(self.space.names, values, present) if exists}
            )
            for values, present in zip(zip(*columns), self.space.present(rows))
        ]

    def unrolled(self, rows: Array) -> Array:
        """Circular columns moved by whole turns, to compare with `low` and `high`."""
        return self.space.near(rows, (self.low + self.high) / 2)

    def clip(self, rows: Array) -> Array:
        return self.space.wrapped(np.minimum(np.maximum(self.unrolled(rows), self.low), self.high))

    def joins(self, corners: Array) -> Array:
        """For each set of corners, whether what lies between them stays inside the ranges of circles."""
        apart = np.ptp([self.unrolled(corners), self.space.laid_out(corners)], axis=2).max(0)
        return np.asarray((apart[:, self.space.circular & ~self.endless] < 0.5).all(1))

    def holds(self, rows: Array) -> Array:
        return self.allows(rows)

    def allows(self, rows: Array) -> Array:
        """By the ranges and rules alone: a result that was added need not be one of a table's rows."""
        line = self.unrolled(rows)
        inside = (line >= self.low - 1e-12) & (line <= self.high + 1e-12) | ~self.space.present(rows)
        if not self.rules:
            return np.asarray(inside.all(1))
        return np.asarray(inside.all(1) & ~self._broken(self._excess(rows)).any(1))

    def legal(self, rows: Array) -> Array:
        """A legal row near each of these, leaving out those that have none."""
        if self._plain:
            return self.clip(rows)
        rows = self._projected(rows)
        return np.asarray(rows[self.holds(rows)])

    def _projected(self, rows: Array) -> Array:
        rows = self.snapped(self.clip(rows))
        if self.rules and (wrong := ~self.holds(rows)).any():
            rows[wrong] = self.snapped(
                self._repaired(self._thinned(rows[wrong]), self.free & ~self.unordered)
            )
            smooth = self.free & (self.cell == 0)
            if (self.free & ~smooth).any() and smooth.any():
                rows[wrong] = self.snapped(self._repaired(rows[wrong], smooth))
        return rows

    @cached_property
    def zeros(self) -> dict[int, float]:
        """By column, the position of 0 for each parameter that `nonzero` counts and that may be 0."""
        zeros = {}
        for column, (name, each) in enumerate(self.space.parameters.items()):
            if any(name in rule.counted for rule in self.rules):
                with suppress(Invalid):
                    zeros[column] = float(each.positions([each.check(name, 0)])[0])
        return {column: at for column, at in zeros.items() if self.low[column] <= at <= self.high[column]}

    def _thinned(self, rows: Array) -> Array:
        """Where a count is too high, the parameters nearest 0 become 0, until it holds."""
        for index, rule in enumerate(self.rules):
            if columns := [column for column in self.zeros if self.space.names[column] in rule.counted]:
                zeros, thinner = np.array([self.zeros[column] for column in columns]), rows.copy()
                broken = self._broken(self._excess(rows))[:, index]
                for nearest in abs(rows[:, columns] - zeros).argsort(1).T:
                    thinner[np.arange(len(rows)), np.take(columns, nearest)] = zeros[nearest]
                    mended = broken & ~self._broken(self._excess(thinner))[:, index]
                    rows[mended], broken = thinner[mended], broken & ~mended
                    if not broken.any():
                        break
        return rows

    def snapped(self, rows: Array) -> Array:
        snapped = self.space.snap(rows)
        # A range's end may fall between two steps, and a pinned value anywhere.
        line = self.unrolled(snapped)
        inward = (line < self.low - 1e-12).astype(float) - (line > self.high + 1e-12)
        for column in np.flatnonzero(inward.any(0) & self.free):
            each = self.space[self.space.names[column]]
            snapped[:, column] = each.beside(snapped[:, column], inward[:, column])
        return self.space.without_absent(np.where(self.free, snapped, self.low))

    def step_from(self, name: str, values: Sequence[Any], step: float) -> tuple[Any, Any] | None:
        """The part of a parameter's range that is within a step of all these values, if there is one."""
        each, column = self.space[name], self.space.names.index(name)
        here, limit = each.positions(values), step * (1 + 1e-9)  # either side of round-off
        low, high = self.low[column], self.high[column]
        if self.endless[column]:
            if step >= 0.5:
                return each.extent[0], each.extent[1]
            low, high = here[0] - 0.5, here[0] + 0.5

        def unrolled(positions: Array, to: Array | float) -> Array:
            return nearest_turn(positions, to) if each.wraps else positions

        here = unrolled(here, (low + high) / 2)
        here = np.array([here.max(), here.min()])
        ends = np.clip(here + np.array([-1, 1]) * step * (1 - 1e-9), low, high)
        if low < high:  # onto a discrete parameter's values, without going beyond the step
            ends = unrolled(each.snap(ends), ends)
            ends = unrolled(each.beside(ends, np.sign(here - ends) * (abs(ends - here) > limit)), ends)
        if (abs(ends - here) > limit).any() or ends[0] > min(ends[1], high) + 1e-12 or ends[1] < low - 1e-12:
            return None
        first, last = self.values(np.repeat(ends[:, None], len(self.low), 1), [name])[name].tolist()
        return (first, last) if low < high else self.ranges.get(name, (first, last))

    def scatter(self, shares: Array) -> Array:
        """Legal rows from shares of each range, so that even shares give every discrete value its turn."""
        margin = self.cell * (self.free & ~self.endless) / 2
        return self.legal(self.low - margin + shares * (self.high - self.low + 2 * margin))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Legal rows, spread about evenly. There is at least one."""
        if (everything := self.everything) is not None:
            return everything[rng.integers(len(everything), size=count)]
        if not self.rules:
            return self.scatter(rng.random((count, len(self.low))))
        return self._stirred(self._pool[rng.integers(len(self._pool), size=count)], rng, rounds=3)

    @cached_property
    def everything(self) -> Array | None:
        """Every legal row, where there are few."""
        if np.any(self._counts[self.free] > MAX_LISTED):
            return None
        axes = []
        for each, low, high in zip(self.space.parameters.values(), self.low, self.high):
            axis = each.every_position() if high > low else np.array([low])
            line = nearest_turn(axis, (low + high) / 2) if each.wraps else axis
            axes.append(axis[(line >= low - 1e-12) & (line <= high + 1e-12)])
        if math.prod(map(len, axes)) > MAX_LISTED:
            return None
        rows = np.empty((1, 0))
        for axis in axes:
            rows = np.column_stack([np.repeat(rows, len(axis), axis=0), np.tile(axis, len(rows))])
        rows = np.unique(self.space.without_absent(rows), axis=0)
        return self._some(rows[self.holds(rows)])

    def _some(self, rows: Array) -> Array:
        if not len(rows):
            rules = shown(list(dict.fromkeys(rule.text for rule in self.rules)))
            reason = f"obey the constraints {rules} within" if self.rules else "lie within"
            raise Invalid(f"No settings were found that {reason} the ranges {shown(self.ranges)}.")
        return rows

    @cached_property
    def _pool(self) -> Array:
        rng = np.random.default_rng(0)
        rows = self.scatter(rng.random((256, len(self.low))))
        if len(rows) < 16:
            rows = self._some(np.vstack([rows, self.scatter(rng.random((2048, len(self.low))))]))
        return self._stirred(np.resize(rows, (256, len(self.low))), rng, rounds=24)

    def _stirred(self, rows: Array, rng: np.random.Generator, rounds: int) -> Array:
        """Repairs end on a boundary. Steps along differences of legal rows lead inside, and keep sums."""
        for _ in range(rounds):
            ends = rows[rng.integers(len(rows), size=(2, len(rows)))]
            origins = np.where(rng.random((len(rows), 1)) < 0.3, rows, ends[1])
            moved = rows + rng.random((len(rows), 1)) ** 2 * (ends[0] - origins)
            moved = self._projected(moved) if self.zeros else self.snapped(moved)  # a blend has too few zeros
            rows = np.where(self.holds(moved)[:, None], moved, rows)
        return rows

    def _excess(self, rows: Array, smooth: bool = False) -> Array:
        """A column for each rule. A rule that names an absent parameter does not apply."""
        columns = self.values(rows, sorted(set().union(*(rule.names for rule in self.rules))))
        for name in columns if smooth else ():
            if isinstance(each := self.space[name], Range) and each.count < math.inf:
                columns[name] = Range.values_at(
                    each, self.space.wrapped(rows)[:, self.space.names.index(name)]
                )
        present = self.space.present(rows)
        excess = np.empty((len(rows), len(self.rules)))
        with np.errstate(all="ignore"):
            for index, rule in enumerate(self.rules):
                applies = present[:, [self.space.names.index(name) for name in rule.names]].all(1)
                excess[:, index] = np.where(applies, rule.excess(columns), 0.0 if rule.equation else -1.0)
        return np.nan_to_num(excess, nan=1e6, posinf=1e6, neginf=-1e6)

    @cached_property
    def _equations(self) -> Array:
        return np.array([rule.equation for rule in self.rules], bool)

    def _broken(self, excess: Array) -> Array:
        return np.where(self._equations, abs(excess) > EQUAL_WITHIN, excess > 0)

    def _repaired(self, rows: Array, movable: Array) -> Array:
        """Gauss-Newton steps onto the rules. One that was broken, or a range's end once met, stays held."""
        rows, nudge = self.unrolled(rows).copy(), 1e-7
        named = np.isin(self.space.names, list(set().union(*(rule.names for rule in self.rules))))
        axes = np.flatnonzero(movable & named)
        low, high = self.low[axes], self.high[axes]
        held = np.tile(self._equations, (len(rows), 1))
        loose: Array = rows[:, axes] != [
            self.zeros.get(axis, np.nan) for axis in axes.tolist()
        ]  # a counted 0 stays 0
        todo = np.arange(len(rows))
        for _ in range(16 if len(axes) else 0):
            excess = self._excess(rows[todo], smooth=True)
            wrong = (broken := self._broken(excess)).any(1)
            held[todo] |= broken
            todo, excess = todo[wrong], excess[wrong]
            if not len(todo):
                break
            here = rows[todo]
            nudges = np.where(here[:, axes] > (low + high) / 2, -nudge, nudge)
            probes = here[:, None] + nudges[:, :, None] * np.eye(rows.shape[1])[axes]
            after = self._excess(probes.reshape(-1, rows.shape[1]), smooth=True).reshape(*nudges.shape, -1)
            slopes = (after - excess[:, None]) / nudges[:, :, None] * loose[todo, :, None] * held[todo, None]
            gram = slopes.transpose(0, 2, 1) @ slopes
            gram += np.eye(len(self.rules)) * (1e-9 * gram + 1e-30)
            misses = (excess + _INSIDE * ~self._equations) * held[todo]
            moved = here[:, axes] - (slopes @ np.linalg.solve(gram, misses[:, :, None]))[:, :, 0]
            loose[todo] &= (moved >= low) & (moved <= high)
            rows[todo[:, None], axes] = np.clip(moved, low, high)
        return rows


class TableRegion(Region):
    """The same, where only a table's rows are legal."""

    @cached_property
    def _indices(self) -> Array:
        return self._some(np.flatnonzero(self.allows(self.space.table)))

    @cached_property
    def _rows(self) -> Array:
        return np.asarray(self.space.table[self._indices])

    @cached_property
    def everything(self) -> Array | None:
        return self._rows if len(self._rows) <= MAX_LISTED else None

    @cached_property
    def _weights(self) -> Array:
        """Another value of a category is far away; a row's name counts only between equals."""
        weights = np.full(len(self.low), 1e-6)
        ordered, unordered = self.space.layout
        weights[ordered], weights[unordered] = 1, self._counts[unordered]
        return weights

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._rows * self._weights, balanced_tree=False, compact_nodes=False)

    def _nearest(self, rows: Array) -> Array:
        if self.everything is None:
            return np.asarray(self._tree.query(rows * self._weights, eps=0.5)[1])
        return np.array([(((self._rows - row) * self._weights) ** 2).sum(1).argmin() for row in rows], int)

    def holds(self, rows: Array) -> Array:
        return np.asarray((abs(self.legal(rows) - rows) < 1e-12).all(1))

    def legal(self, rows: Array) -> Array:
        return np.asarray(self._rows[self._nearest(rows)])

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self._rows[rng.integers(len(self._rows), size=count)]

    def decode(self, rows: Array) -> list[Params]:
        assert self.space.candidates is not None
        return [self.space.candidates.row(index) for index in self._indices[self._nearest(rows)]]


def region_of(space: Space, rules: Sequence[Constraint], ranges: Ranges) -> Region:
    return (Region if space.candidates is None else TableRegion)(space, rules, ranges)
