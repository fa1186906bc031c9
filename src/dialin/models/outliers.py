"""Results that stand apart from the rest by their values alone, such as slips and crashed runs."""

import numpy as np

from dialin.gp.linalg import Array
from dialin.tuned import TUNED


def far_out(gains: Array, rows: Array) -> Array:
    """Which lie beyond a gap that is wide beside the range of the rest.

    Up to 2 in 5 of the worst may, and very few of the best. Several must be much further out than one, and
    the rest must cover the space: the first trials of a search that has converged are no outliers.
    """
    order, far = np.argsort(gains, kind="stable"), np.zeros(len(gains), bool)
    for share, ranked in ((0.4, order), (0.03, order[::-1])):
        values = gains[ranked := ranked[~far[ranked]]]
        counts = np.arange(1, min(max(int(share * len(values)), 1), len(values) - 5) + 1)
        gaps, rests = abs(values[counts] - values[counts - 1]), abs(values[-1:] - values[counts])
        apart = (gaps > TUNED.outlier_gap * np.minimum(counts, 5) * rests) & (rests > 0)
        for count in counts[apart & (5 * gaps > abs(values[counts] - values[:1]))]:
            if count == 1 or np.ptp(rows[ranked[count:]], axis=0).sum() > 0.5 * np.ptp(rows, axis=0).sum():
                far[ranked[:count]] = True
    return far
