"""When a test may stop: a sequential test of the leader against each other arm.

Two arms are compared within each period, on how the rewards that they got together were split between
them. Late rewards and shifts in all rates reach both alike, so they cancel without being modelled. The
likelihood ratio against "the other arm is 2% better" is a martingale if that is so, which is what lets
people look after every visitor.
"""

import numpy as np
from numpy.typing import NDArray

from dialin.bandit.evidence import Array, Counts

CLOSE_ENOUGH = 0.98
ODDS = 20  # luck reaches these at most 1 time in 20, however long and often one looks (Ville's inequality)
# The leads that are looked for, as logs of a ratio of rates, and the weight of each.
_LEADS = np.array([0.025, 0.08, 0.22, 0.5, 1.2])
_WEIGHTS = np.array([0.03, 0.04, 0.88, 0.035, 0.015])


def rivals(counts: Counts, leader: int, goal: str) -> NDArray[np.bool_]:
    """Whether each arm may yet be more than 2% better than the leader."""
    return odds_against(counts, leader, goal) < ODDS


def odds_against(counts: Counts, leader: int, goal: str) -> Array:
    """How strongly the counts say of each arm that it is not that much better."""
    ours = counts.exposures[:, [leader]], counts.rewards[:, [leader]]
    theirs = counts.exposures, counts.rewards
    (high_seen, high), (low_seen, low) = (ours, theirs) if goal == "maximize" else (theirs, ours)
    share = CLOSE_ENOUGH * high_seen / (CLOSE_ENOUGH * high_seen + low_seen + 1e-12)
    both = high + low
    log_ratios = _LEADS * high.sum(0)[:, None] - np.einsum(
        "pa,pal->al", both, np.log1p(share[..., None] * np.expm1(_LEADS))
    )
    # That is for Poisson counts. Coin tosses vary less, by the chance of a miss.
    misses = np.maximum((high_seen + low_seen - both).sum(0), 0)
    worth = np.minimum(counts.worth, counts.worth[leader]) * (both.sum(0) + misses + 2) / (misses + 2)
    found: Array = np.exp(np.minimum(log_ratios * worth[:, None], 99)) @ _WEIGHTS
    found[leader] = np.inf
    return found
