"""A region, less the parts that are too likely to fail or to cross a limit on an outcome."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dialin.acquisition.search import Score, nearby
from dialin.feasibility.caution import Footholds
from dialin.feedback import YesNo
from dialin.gp.linalg import Array, squared_distances
from dialin.lazy import cached_property
from dialin.models.frame import distinct
from dialin.models.modelling import Models
from dialin.space.region import Region
from dialin.tuned import TUNED

# How many rows are let in where none is on known ground: enough for a gallery or a batch.
_NEAREST = 24


class Ground:
    """`chance` is the least of keeping within each limit. Where `room` rows are likely to work, all must be.

    Where nothing is within the limits by that chance, the ground is the likeliest part, and not `found`.
    """

    def __init__(
        self,
        region: Region,
        models: Models,
        known: Array,
        chance: float,
        room: int = 0,
        footholds: Sequence[Footholds] = (),
    ) -> None:
        self.region, self.found, self._bars = region, True, list[tuple[Score, float]]()
        self.low, self.high, self.cell = region.low, region.high, region.cell
        self.free, self.unordered, self._room = region.free, region.unordered, room
        # Whether it keeps to ground that results have shown to be within every limit.
        self.is_known = bool(footholds)
        if models.limits or footholds or (room and models.works):
            every, rng = region.everything, np.random.default_rng(0)
            known = np.vstack([known[-400:], *(each.rows for each in footholds)])
            around = nearby(region, known, 256, rng, 0.02, 0.15) if footholds and len(known) else known[:0]
            some = [region.legal(np.vstack([known, around])), region.sample(256, rng)]
            self._anchors = distinct(np.vstack(some)) if every is None else every
        for each in footholds:
            self.is_known &= each.found and self._keep(each.margin, 0, 1, _NEAREST)
            if not each.found and len(each.least_bad) and each.has_start:  # no leap into the dark from there
                self._keep(each.near, 0, 1, _NEAREST)
        for limit, model in models.limits:
            # Yes or no takes many answers to be sure of, so there the footholds give the margin.
            least = max(chance, TUNED.chance_if_cautious) if footholds else chance
            least = (
                0.5 if footholds and isinstance(model.frame.spec.feedback_of(limit.outcome), YesNo) else least
            )
            within = partial(model.log_chance_within, limit, widened=least != 0.5)
            self.found &= self._keep(
                within, np.log(least), 1, max(len(self._anchors) // 10, _NEAREST * bool(footholds))
            )
        if room and models.works:
            self._keep(models.log_works, np.log(0.5), room, len(self._anchors) // 10)

    def _keep(self, score: Score, least: float, room: int, otherwise: int) -> bool:
        """Where fewer than `room` rows score that much, the bar drops to let the best `otherwise` in."""
        scores = score(self._anchors)
        if not (found := (scores >= least).sum() >= room):
            least = np.sort(scores)[::-1][: max(room, otherwise)][-1] - 1e-6
        self._anchors = self._anchors[scores >= least]
        self._bars.append((score, least))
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
        for share in (0.7, 0.6, 0.5, 0.4, 0.3, 0.0, 0.0) if self._bars else ():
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
        if not self._bars:
            return rows
        rows = np.vstack([self.legal(rows), self._anchors[:1]])[:count]
        if len(distinct(rows)) < min(self._room, count):  # so small a ground that they all met at its edge
            around = self.region.legal(nearby(self, self._anchors, 256, rng, 1e-4, 0.05))
            rows = distinct(np.vstack([rows, self._anchors, around[self.admits(around)]]))[:count]
        return rows
