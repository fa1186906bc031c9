"""A study's settings as a model's inputs."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from dialin.gp.linalg import Array, squared_distances
from dialin.lazy import cached_property
from dialin.models.cache import Cache
from dialin.models.priors import Priors
from dialin.records import Spec, Trial
from dialin.space import Ranges, Space
from dialin.space.effort import effort
from dialin.space.parameters import Range
from dialin.space.region import Region, region_of
from dialin.tuned import TUNED, Shape

# Rows closer than this are the same but for round-off.
_SAME = 3e-7


class Frame:
    def __init__(self, spec: Spec, space: Space) -> None:
        self.spec, self.space = spec, space
        self._rows: dict[int, tuple[Array, Trial]] = {}
        parameters = space.parameters.values()
        self.hunch = np.array([np.nan if p.hunch is None else p.positions([p.hunch])[0] for p in parameters])
        self.hunched = ~np.isnan(self.hunch)
        self.shaped, self._regions = cache(self._shaped), Cache(8)

    def region(self, ranges: Ranges) -> Region:
        """Kept, because finding the legal part of a space can be slow."""
        return self._regions.get(
            tuple(ranges.items()), (), lambda: region_of(self.space, self.spec.rules, ranges)
        )

    def sign(self, outcome: str) -> int:
        """What the outcome is multiplied by, so that higher is better in a model."""
        return self.spec.signs.get(outcome) or 1

    def priors(self, outcome: str, judged: bool, hunch: bool = False) -> Priors:
        if outcome in self.spec.levels:
            return self.shaped(TUNED.graded_level if judged else TUNED.level, False)
        # People choose ranges to surround the best. That is not so for a table or a trade-off.
        if self.spec.objectives == [outcome] and self.space.candidates is None:
            return self.shaped(TUNED.peaked_taste if judged else TUNED.peaked, hunch)
        unshaped = TUNED.unshaped if self.space.candidates is None else TUNED.table
        return self.shaped(TUNED.unshaped_taste if judged else unshaped, hunch)

    def _shaped(self, shape: Shape, hunch: bool) -> Priors:
        return Priors(
            self.space,
            self.spec.drift,
            shape,
            self.hunch if hunch else np.nan * self.hunch,
            self.spec.fidelity,
        )

    def rows(self, trials: Sequence[Trial]) -> list[Array]:
        """Each trial's options in the unit cube."""
        if new := [trial for trial in trials if id(trial) not in self._rows]:
            rows, start = self.space.encode([option for trial in new for option in trial.options]), 0
            for trial in new:
                self._rows[id(trial)] = rows[start : (start := start + len(trial.options))], trial
        return [self._rows[id(trial)][0] for trial in trials]

    def all_rows(self, trials: Sequence[Trial]) -> Array:
        return np.concatenate([np.empty((0, len(self.space.names))), *self.rows(trials)])

    def inputs(self, rows: Array, age: Array | float = 0.0) -> Array:
        """`age` is how many trials ago."""
        x = self.space.features(rows)
        for column, (knots, moved) in enumerate(self._knots):
            x[:, column] += np.interp(x[:, column], knots, moved - knots)
        if (name := self.spec.fidelity) and self.space[name].count > 1:
            # Results settle as effort grows, so the higher levels lie close together, at the centre.
            column = self.space.names.index(name)
            roughness = effort(self.space[name], np.append(rows[:, column], 0)) ** -TUNED.settling - 1
            x[:, self.space.layout[0].index(column)] = -0.5 * roughness[:-1] / roughness[-1]
        return np.column_stack([x, np.zeros(len(x)) - age / TUNED.drift_trials]) if self.spec.drift else x

    @cached_property
    def strides(self) -> Array:
        """What shortens each column, so that a cautious step reaches its next value."""
        space, stride = self.space, TUNED.stride * TUNED.cautious_step
        gaps = [each.beside(np.zeros(1), np.ones(1))[0] for each in space.parameters.values()]
        if space.candidates is not None:
            rows = distinct(space.table[:: len(space.table) // 300 + 1])[:, space.layout[0]]
            nearest = np.sqrt(np.where((apart := squared_distances(rows, rows)) > 1e-12, apart, 1).min(1))
            gaps = [float(np.quantile(nearest, 0.9))] * len(gaps)
        # A step is a share of the range as the study gave it, however `set_range` has widened that.
        declared = [
            np.ptp(each.span(self.spec.space.ranges()[name])) if isinstance(each, Range) else 1
            for name, each in space.parameters.items()
        ]
        return np.asarray(stride / np.maximum(gaps, stride * np.where(declared, declared, 1)))

    def stretch(self, row: Array) -> Array:
        """How fast each ordered input moves with its column, at one row."""
        ordered = self.space.layout[0]
        if not self._knots and not self.spec.fidelity:
            return np.ones(len(ordered))
        below, above = self.inputs(np.array([row - 1e-6, row + 1e-6]))
        return np.asarray((above - below)[: len(ordered)] / 2e-6)

    @cached_property
    def _knots(self) -> list[tuple[Array, Array]]:
        """For each ordered column of a table, some of its values, and where the model takes them to be."""
        if self.space.candidates is None:
            return []
        found, parts = [], self._parts_of_a_mixture()
        for column in self.space.layout[0]:
            values = np.unique(self.space.table[:, column])
            knots = np.quantile(values, even := np.linspace(0, 1, min(len(values), 33)))
            moved = knots + TUNED.evened * (even - knots)
            # The first trace of an ingredient changes more than the same step does later.
            found.append((knots - 0.5, moved ** (TUNED.trace_power if column in parts else 1) - 0.5))
        return found

    def _parts_of_a_mixture(self) -> list[int]:
        """The columns that reach down to 0, if they add up to the same in every row."""
        candidates = self.space.candidates
        assert candidates is not None
        amounts = {
            column: np.array(candidates.columns[name][:: len(candidates) // 1000 + 1], float)
            for column in self.space.layout[0]
            if isinstance(each := self.space[name := self.space.names[column]], Range) and each.low == 0
        }
        totals = np.sum(list(amounts.values()), axis=0)
        return list(amounts) if len(amounts) > 2 and totals.std() < 0.02 * totals.mean() else []


def marks(rows: Array) -> Array:
    """A number for each row that only an equal row shares."""
    return np.asarray((rows * np.sqrt(np.arange(rows.shape[1]) + np.pi)).sum(1))


def distinct(rows: Array) -> Array:
    """In the same order, each once."""
    return np.asarray(rows[np.sort(np.unique(marks(rows), return_index=True)[1])])


def clear_of(rows: Array, others: Array, distance: float = 0.0) -> Array:
    """Which rows are further than that from all of the others."""
    if not len(others):
        return np.ones(len(rows), bool)
    return np.asarray(squared_distances(rows, others).min(1) > max(distance, _SAME) ** 2)
