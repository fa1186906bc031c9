"""A region, less the parts that are too likely to fail or to cross a limit on an outcome."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from dialin.acquisition.search import Score
from dialin.gp.linalg import Array, squared_distances
from dialin.models.frame import distinct
from dialin.models.modelling import Models
from dialin.space.region import Region


class Ground:
    """`chance` is the least of keeping within the limits. Where `room` rows are likely to work, all must be.

    Where nothing is within the limits by that chance, the ground is the likeliest part, and not `found`.
    """

    def __init__(self, region: Region, models: Models, known: Array, chance: float, room: int = 0) -> None:
        self.region, self.found, self._bars = region, True, list[tuple[Score, float]]()
        self.low, self.high, self.cell = region.low, region.high, region.cell
        self.free, self.unordered = region.free, region.unordered
        if models.limits or (room and models.works):
            every, rng = region.everything, np.random.default_rng(0)
            some = [region.legal(known[-400:]), region.sample(256, rng)]
            self._anchors = distinct(np.vstack(some)) if every is None else every
        if models.limits:
            self.found = self._keep(partial(models.log_within_limits, widened=chance != 0.5), chance, 1)
        if room and models.works:
            self._keep(models.log_works, 0.5, room)

    def _keep(self, log_chance: Score, chance: float, room: int) -> bool:
        chances, least = log_chance(self._anchors), float(np.log(chance))
        if not (found := (chances >= least).sum() >= room):
            least = np.sort(chances)[::-1][: max(room, len(chances) // 10)][-1] - 1e-6
        self._anchors = self._anchors[chances >= least]
        self._bars.append((log_chance, least))
        return bool(found)

    def admits(self, rows: Array) -> Array:
        """By what has been learned alone."""
        checks: Sequence[Array] = [chance(rows) >= least - 1e-9 for chance, least in self._bars if len(rows)]
        return np.asarray(np.all([np.ones(len(rows), bool), *checks], axis=0))

    def holds(self, rows: Array) -> Array:
        return np.asarray(self.region.holds(rows) & self.admits(rows))

    @cached_property
    def everything(self) -> Array | None:
        return self._anchors if self._bars and self.region.everything is not None else self.region.everything

    def legal(self, rows: Array) -> Array:
        """A row of this ground near each of these, if moving towards the nearest that is known finds one."""
        rows, kept = self.region.legal(rows), []
        for share in (0.7, 0.5, 0.3, 0.0, 0.0) if self._bars else ():
            kept.append(rows[inside := self.admits(rows)])
            if not len(rows := rows[~inside]):
                break
            anchors = self._anchors[squared_distances(rows, self._anchors).argmin(1)]
            rows = self.region.legal(
                anchors + share * ~self.unordered * (self.region.space.near(rows, anchors) - anchors)
            )
        return np.vstack(kept) if kept else rows

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """At least one row."""
        rows = self.region.sample(count, rng)
        return np.vstack([self.legal(rows), self._anchors[:1]])[:count] if self._bars else rows
