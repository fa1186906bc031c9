"""Where to lay a slider or a plane."""

import numpy as np

from dialin.gp.linalg import Array
from dialin.models.frame import clear_of
from dialin.space.interpolation import blend
from dialin.strategies.sets import BestOption
from dialin.strategies.strategy import ranked
from dialin.tuned import TUNED

_COMPARED = 24


class BestSpan(BestOption):
    """Through the favourite, along the ways to its likeliest rivals."""

    wording = "the expected utility of the best position (qEUBO)"

    def propose(self) -> Array:
        situation, given, reach = self.situation, self.feasible.given, self.feasible.reach
        rows, axes = situation.contenders(reach, 128), self.feedback.geometry.axes
        through = given[:1] if len(given) else rows[:1]
        draws = self.draws(situation.model.posterior(np.vstack([through, rows])))
        rivals = ranked(worth := np.maximum(draws[1:], draws[0]).mean(1), rows)
        rivals = rivals[self.apart(rivals, through)[:, 0]][:_COMPARED]
        rivals = np.stack([rivals, *(self.rng.permutation(rivals) for _ in range(axes - 1))], axis=1)
        # A start is a corner itself. Otherwise the best may lie on either side.
        far = TUNED.line_reach / axes
        for back, forth in [(0, 1)] if len(given) else [(far, far), (1, 1), (0, 1), (0, 1 / axes)]:
            if (reach.free & ~reach.unordered).any() and len(
                spans := self._laid(through, rivals, back, forth)
            ):
                shown = self._between(spans, 1 + 6 // axes)
                draws = (
                    self.draws(situation.model.posterior(shown)) + situation.models.log_works(shown)[:, None]
                )
                values = draws.reshape(len(spans), -1, draws.shape[1]).max(1).mean(1)
                # No allowed line leads to other ingredients, so a plain choice with them may be worth more.
                if not reach.region.zeros or values.max() >= worth.max():
                    return ranked(values, spans)[:1]
                break
        return super().propose()

    def _laid(self, through: Array, rivals: Array, back: float, forth: float) -> Array:
        """Those that are allowed all over. A category cannot blend, so a rival's value has the far half."""
        reach, geometry = self.feasible.reach, self.feedback.geometry
        sides = (np.arange(geometry.size)[:, None] >> np.arange(geometry.axes)) & 1
        space, length = reach.region.space, forth + back
        ways = space.shortened(length * (space.near(rivals, through) - through)) / length
        corners = reach.region.clip(through + np.where(sides, forth, -back) @ ways)
        corners = np.where(reach.unordered, np.where(sides[:, :1], rivals[:, :1], through), corners)
        spans = reach.region.snapped(corners.reshape(-1, len(reach.low))).reshape(corners.shape)
        if not back:
            spans[:, 0] = through
        unlike = (spans[:, :, None] != spans[:, None]).any(3).sum((1, 2)) == geometry.size * (
            geometry.size - 1
        )
        if not len(spans := spans[unlike & clear_of(spans[:, -1], self.feasible.awaited)]):
            return np.asarray(spans)
        return np.asarray(spans[self.legal_all_over(spans)])

    def legal_all_over(self, spans: Array) -> Array:
        region, kept = self.feasible.reach.region, self.feasible.keeps(spans)
        if not region.rules:
            return kept
        inside = region.holds(self._between(spans, 1 + 16 // self.feedback.geometry.axes))
        return np.asarray(kept & inside.reshape(len(spans), -1).all(1))

    def _between(self, spans: Array, count: int) -> Array:
        region = self.feasible.reach.region
        return region.snapped(blend(region.space, spans, self.feedback.geometry.grid(count)))
