"""A threshold: everywhere that the outcome crosses a level."""

import numpy as np
from scipy.special import ndtr

from dialin.errors import Invalid, NotFound, shown
from dialin.goals.optimum import Optimum
from dialin.gp.linalg import Array, one_thread
from dialin.records import Estimate
from dialin.space import Category
from dialin.tuned import TUNED

_PLACES, _DRAWS = 97, 600


class Boundary(Optimum):
    """Its best is the setting that is most surely on the boundary."""

    def describe(self) -> str:
        return "A threshold is the median of where functions drawn from the posterior cross the level."

    @one_thread()
    def chance_above(self, rows: Array) -> Array:
        model, parts = self._model, np.array_split(rows, len(rows) // 2000 + 1)
        gaps = [
            model.gap(model.posterior(part), self._spec.levels[model.outcome]) for part in parts if len(part)
        ]
        return np.concatenate([[], *(ndtr(gap / (sd * model.widening)) for gap, sd in gaps)])

    def _settled(self, row: Array) -> bool:
        """Whether little of the space is expected to be on the wrong side."""
        trials = self._trials
        if len(trials) < 6 + 2 * self._region.free.sum() or all(t.answer == trials[0].answer for t in trials):
            return self._all_known
        above = self.chance_above(self._region.sample(512, np.random.default_rng(0)))
        return bool(np.minimum(above, 1 - above).mean() < TUNED.settled_misplaced)

    @one_thread()
    def threshold(self, along: str) -> Estimate:
        region, space, model = self._region, self._frame.space, self._model
        each, column = space[along], space.names.index(along)
        if isinstance(each, Category) or not region.free[column]:
            raise Invalid(
                f"A threshold lies along an ordered parameter that is free to vary; {along} is not."
            )
        rows = np.tile(region.low, (_PLACES, 1))
        rows[:, column] = places = np.linspace(region.low[column], region.high[column], _PLACES)
        rows = space.without_absent(rows)
        loose = region.free & space.present(rows).any(0)
        if others := [name for name, is_loose in zip(space.names, loose) if is_loose and name != along]:
            raise Invalid(
                f"The threshold along {along} depends on {shown(others)}. Give their values in fixed."
            )
        f = model.posterior(rows)
        gap, sd = model.gap(f, self._spec.levels[model.outcome])
        # What a level's own doubt adds, such as a person's cut point, is shared along the line.
        gaps = (
            gap[:, None]
            + (f.draws(_DRAWS, self._rng) - f.mean[:, None]) * (model.widening * sd / f.sd)[:, None]
        )
        rising = 1 if gap[_PLACES // 2 :].mean() >= gap[: _PLACES // 2].mean() else -1
        # The share of the line on the near side is the crossing, and steadier where a draw crosses twice.
        a, b = rising * gaps[:-1], rising * gaps[1:]
        shares = ((np.maximum(-a, 0) + np.maximum(-b, 0)) / (abs(a) + abs(b) + 1e-300)).mean(0)
        if not 0 < np.median(shares) < 1 - 1e-9:
            raise NotFound(f"The answers so far show no crossing of the level within the range of {along}.")
        rows[:3, column] = places[0] + np.ptp(places) * np.quantile(shares, [0.5, 0.025, 0.975])
        params, low, high = region.decode(rows[:3])
        value, low, high = (space.flat(each)[along] for each in (params, low, high))
        return Estimate(params, value, low, high, False, self._settled(rows[:1]))
