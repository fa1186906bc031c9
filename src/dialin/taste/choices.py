"""The likelihood of comparisons: the Plackett-Luce model, with a chance of a careless answer.

An answer is a series of picks. Each takes one of the options offered, with odds of exp(utility).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import factorial, prod

import numpy as np

from dialin.gp.linalg import Array

# The options of one question, best first, with those that the answer does not tell apart together.
Tiers = tuple[tuple[int, ...], ...]

# A tie is as telling as this many picks, shared evenly among the options.
_TIE_PICKS = 2
_LOWEST_LOG = -60


@dataclass(frozen=True)
class Choices:
    """Questions with fewer options or picks than the rest are padded."""

    # Questions by options by inputs.
    x: Array
    # Questions by options: how often each was picked.
    picked: Array
    # Questions by picks by options, and how much each pick counts.
    offered: Array
    counts: Array
    # The log probability of each answer, were it careless.
    log_chance: Array

    @classmethod
    def of(cls, x: Array, answers: Sequence[Tiers]) -> "Choices":
        """`x` has the options of each question in turn."""
        sizes = np.array([sum(map(len, tiers)) for tiers in answers])
        shape = int(sizes.max()), max(max(sum(map(len, tiers[:-1])), 1) for tiers in answers)
        index = (np.cumsum(sizes) - sizes)[:, None] + np.minimum(np.arange(shape[0]), sizes[:, None] - 1)
        parts = zip(*(_picks(tiers, *shape) for tiers in answers))
        return cls(x[index], *(np.array(part, np.float32) for part in parts))

    def __len__(self) -> int:
        return len(self.x)

    def log_likelihood(self, utility: Array, lapse: Array) -> tuple[Array, Array, Array]:
        """From utilities as places by draws: each answer's, by draws, and the sum's slopes along both."""
        u = utility.reshape(*self.picked.shape, -1)
        u = np.maximum(u - u.max(1, keepdims=True), _LOWEST_LOG)
        odds = np.exp(u)
        totals = self.offered @ odds
        meant = np.exp((self.picked[:, None] @ u - self.counts[:, None] @ np.log(totals))[:, 0])
        careless = np.exp(self.log_chance)[:, None]
        chance = (1 - lapse) * meant + lapse * careless
        expected = odds * (self.offered.transpose(0, 2, 1) @ (self.counts[:, :, None] / totals))
        slope = (self.picked[:, :, None] - expected) * ((1 - lapse) * meant / chance)[:, None]
        return np.log(chance), slope.reshape(utility.shape), ((careless - meant) / chance).sum(0)


@lru_cache(1024)
def _picks(tiers: Tiers, options: int, picks: int) -> tuple[Array, Array, Array, float]:
    picked, offered, counts = np.zeros(options), np.ones((picks, options)), np.zeros(picks)
    size = sum(map(len, tiers))
    if (
        len(tiers) == 1
    ):  # the geometric mean of the odds over their plain mean, which is 1 only if all are equal
        picked[:size], offered[0], counts[0] = (
            _TIE_PICKS / size,
            (np.arange(options) < size) / size,
            _TIE_PICKS,
        )
        return picked, offered, counts, 0.0
    winners = [(option, sum(tiers[at + 1 :], ())) for at, tier in enumerate(tiers[:-1]) for option in tier]
    for pick, (winner, beaten) in enumerate(winners):
        picked[winner], offered[pick], counts[pick] = 1, np.isin(np.arange(options), [winner, *beaten]), 1
    return picked, offered, counts, float(np.log(prod(factorial(len(t)) for t in tiers) / factorial(size)))
