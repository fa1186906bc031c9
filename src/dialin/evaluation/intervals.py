"""Intervals by inverting a permutation test, which holds its level for few people and coarse scales alike.

Flipping the signs of a subset of differences changes the test's verdict at the subset's mean, so the
interval's ends are order statistics of those means (Hartigan's typical values). For two groups, the same
holds of the difference between the means of the values that a permutation swaps.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

DRAWS = 19_999
Interval = tuple[float, float] | None


def of_mean(values: Sequence[float], alpha: float) -> Interval:
    """For values that are symmetric about their mean. None if they are too few for this level."""
    if 2 ** (count := len(values)) <= DRAWS:
        subsets = (np.arange(1, 2**count)[:, None] >> np.arange(count)) & 1
    else:
        subsets = np.random.default_rng(0).integers(0, 2, (DRAWS, count))
        subsets = subsets[subsets.any(1)]
    return _ends(subsets @ np.asarray(values, float) / subsets.sum(1), alpha)


def of_difference(first: Sequence[float], second: Sequence[float], alpha: float) -> Interval:
    """For two groups that differ by a shift. None if they are too few for this level."""
    size, values = len(first), np.array([*first, *second], float)
    to_first = np.random.default_rng(0).permuted(np.tile(np.arange(len(values)) < size, (DRAWS, 1)), axis=1)
    swapped = to_first[:, size:].sum(1)
    shifts = values[:size].sum() - to_first @ values
    # A permutation that swaps nobody is as extreme as the data, whatever the shift.
    return _ends(shifts[swapped > 0] / swapped[swapped > 0], alpha, int((swapped == 0).sum()))


def _ends(turning_points: NDArray[np.float64], alpha: float, ties: int = 0) -> Interval:
    if (rank := int(alpha / 2 * (len(turning_points) + ties + 1)) - ties) < 1:
        return None
    ordered = np.sort(turning_points).round(12)
    return float(ordered[rank - 1]), float(ordered[-rank])
