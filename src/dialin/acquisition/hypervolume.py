"""Several objectives: the front of points that nothing beats, and the expected growth of what it covers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dialin.gp.linalg import Array


def undominated(values: Array) -> Array:
    """The indices of the rows that no other beats in every column; of equal rows, the first."""
    left, front = np.argsort(-values.sum(1), kind="stable"), []
    while len(left):
        front.append(left[0])
        left = left[(values[left] > values[left[0]]).any(1)]
    return np.array(front, int)


def open_boxes(front: Array, reference: Array) -> tuple[Array, Array]:
    """The corners of disjoint boxes that fill what lies above the reference and is not yet covered."""
    low, high = reference[None].copy(), np.full((1, len(reference)), np.inf)
    for point in front[np.argsort(-front[:, 0])]:
        hit = (point > low).all(1)
        lows, highs = [low[~hit]], [high[~hit]]
        low, high = low[hit], high[hit]
        for axis, value in enumerate(point):  # peel off what is beyond the point, one axis at a time
            beyond = high[:, axis] > value
            lows.append(low[beyond])
            highs.append(high[beyond])
            lows[-1][:, axis] = value
            high[beyond, axis] = value
        low, high = np.vstack(lows), np.vstack(highs)
    return low, high


class VolumeGain:
    """The expected hypervolume improvement for independent objectives, exactly, over these open boxes."""

    def __init__(self, low: Array, high: Array) -> None:
        # Boxes share most of their corners, so each objective is worked out once at each distinct edge.
        self._edges = [np.unique(np.append(a, b[b < np.inf])) for a, b in zip(low.T, high.T)]
        self._ends = [np.searchsorted(edges, ends) for edges, *ends in zip(self._edges, low.T, high.T)]

    def __call__(self, excesses: Sequence[Callable[[Array], Array]]) -> Array:
        """For each objective, a function from edges to its expected excess over each, edges by points."""
        volume: Any = 1.0
        for edges, (low, high), excess in zip(self._edges, self._ends, excesses):
            beyond = np.pad(excess(edges), ((0, 1), (0, 0)))
            volume = volume * np.maximum(beyond[low] - beyond[high], 0)
        return np.asarray(volume.sum(0))
