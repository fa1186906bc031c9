"""What a question shows: a point, a set of options, a segment or a plane."""

from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Geometry:
    """With `axes`, the options are corners, and everything between them is shown too."""

    size: int
    axes: int = 0

    @property
    def starts(self) -> int:
        """How many of a study's starts one question can hold."""
        return 1 if self.axes else self.size

    def weights(self, positions: ArrayLike) -> NDArray[np.float64]:
        """Positions by corners. The first axis changes fastest: A and B lie along it."""
        shares = np.reshape(positions, (-1, self.axes)).T[:, :, None]
        return reduce(lambda w, t: np.hstack([w * (1 - t), w * t]), shares, np.ones((1, 1)))

    def grid(self, count: int) -> NDArray[np.float64]:
        """The weights of that many even positions along each axis."""
        return self.weights(list(product(np.linspace(0, 1, count), repeat=self.axes)))


POINT, SEGMENT, PLANE = Geometry(1), Geometry(2, axes=1), Geometry(4, axes=2)
