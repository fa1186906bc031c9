"""One person by their own answers: how well one taste accounts for them, and where its favourite lies."""

from dataclasses import dataclass

import numpy as np

from dialin.gp.linalg import Array
from dialin.inference.chance import Odds
from dialin.inference.expansion import Expansion
from dialin.inference.hypotheses import Explanation, Observations
from dialin.inference.records import Record

DRAWS, _MAX_STATEMENTS = 240, 400


@dataclass(frozen=True)
class Tastes:
    """Draws of one person's function, given that their answers depend on the settings."""

    # Terms by draws.
    weights: Array
    # By draw: the share of the orders that they stated which it agrees with, less the share that it does not.
    concordance: Array
    # The same for their mean, which is fitted to those very orders.
    fitted: float

    @classmethod
    def of(cls, expansion: Expansion, record: Record, odds: Odds, peaked: bool) -> "Tastes":
        rng, answer = np.random.default_rng(0), record.data.answer
        chosen = np.flatnonzero(answer % -(-len(answer) // _MAX_STATEMENTS) == 0)
        seen, stratum = Observations(expansion, record.data.part(chosen), peaked), record.stratum[chosen]
        assert odds.parts is not None
        counts = rng.multinomial(DRAWS, odds.parts / odds.parts.sum())
        weights = np.concatenate(
            [Explanation(seen, each).draws(n, rng) for each, n in zip(odds.hypotheses, counts) if n], axis=2
        )
        values, low = seen.values(weights), seen.data.low
        above, below = np.nonzero((stratum[:, None] == stratum) & (low[:, None] > low))
        some = rng.permutation(len(above))[:4000]
        orders = np.vstack([values[stratum < 0], values[above[some]] - values[below[some]]])
        agreed = np.sign(np.column_stack([orders, orders.mean(1)])).sum(0) / max(len(orders), 1)
        return cls(weights.mean(0), agreed[:-1], float(agreed[-1]))
