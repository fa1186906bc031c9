"""The one form that every answer takes: statements about the latent function.

    low  <=  f(x[plus]) − f(x[minus]) + effects · β + noise  <=  high

Equal ends make a measurement. Each point carries noise of its own, so the statements of one answer share it.
β holds independent standard normal unknowns, such as a day's baseline or a rater's cut points.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.linalg import block_diag

from dialin.gp.linalg import Array, add_diagonal
from dialin.lazy import cached_property

NO_POINT = -1


@dataclass(frozen=True)
class Statements:
    x: Array
    # P by channels: how much of each learned noise variance a point carries.
    exposure: Array
    # Whose function each point is on.
    group: Array
    plus: Array
    minus: Array
    low: Array
    high: Array
    # Noise that is known.
    variance: Array
    effects: Array
    # Which answer a statement is part of, and the odds of that answer being a careless one that landed there.
    answer: Array
    careless: Array

    @classmethod
    def measured(cls, x: Array, y: Array, variance: Array | float = 0.0, channels: int = 1) -> "Statements":
        """One measurement at each point, on the first noise channel."""
        each, zeros = np.arange(len(x)), np.zeros(len(x))
        exposure, effects = np.eye(channels)[0 * each], np.zeros((len(x), 0))
        return cls(
            x, exposure, 0 * each, each, 0 * each + NO_POINT, y, y, zeros + variance, effects, each, zeros
        )

    def __len__(self) -> int:
        return len(self.low)

    @cached_property
    def ordinal(self) -> Array:
        return np.flatnonzero(self.low < self.high)

    @cached_property
    def _contrasted(self) -> Array:
        return np.flatnonzero(self.minus != NO_POINT)

    @cached_property
    def _direct(self) -> bool:
        return not len(self._contrasted) and np.array_equal(self.plus, np.arange(len(self.x)))

    def contrast(self, by_point: Array) -> Array:
        """A @ by_point. It may be the same array."""
        if self._direct:
            return by_point
        rows = by_point[self.plus]
        if len(self._contrasted) == len(self):
            rows -= by_point[self.minus]
        else:
            rows[self._contrasted] -= by_point[self.minus[self._contrasted]]
        return np.asarray(rows)

    @cached_property
    def _matrix(self) -> Array:
        return self.contrast(np.eye(len(self.x)))

    def spread(self, by_statement: Array) -> Array:
        """Aᵀ @ by_statement."""
        return by_statement if self._direct else self._matrix.T @ by_statement

    def covariance(self, of_points: Array, noise: Array) -> Array:
        """K, from the covariance of f at the points, which is overwritten."""
        matrix = self.contrast(self.contrast(add_diagonal(of_points, self.exposure @ noise)).T).T
        return matrix + self.effects @ self.effects.T if self.effects.size else matrix

    def part(self, chosen: Array) -> "Statements":
        """These statements, and only their points."""
        plus, minus, effects = self.plus[chosen], self.minus[chosen], self.effects[chosen]
        points = np.union1d(plus, minus[minus != NO_POINT])
        return Statements(
            self.x[points],
            self.exposure[points],
            self.group[points],
            np.searchsorted(points, plus),
            np.where(minus == NO_POINT, NO_POINT, np.searchsorted(points, minus)),
            self.low[chosen],
            self.high[chosen],
            self.variance[chosen],
            effects[:, effects.any(0)],
            self.answer[chosen],
            self.careless[chosen],
        )


def joined(parts: Sequence[Statements], groups: Sequence[int] | None = None) -> Statements:
    """All the parts' statements, each part with its own effects and, if given, its own group."""
    if len(parts) == 1 and groups is None:
        return parts[0]
    points, counts = [len(part.x) for part in parts], [len(part) for part in parts]
    whole = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts])
        for field in fields(Statements)
        if field.name != "effects"
    }
    first_point = np.repeat(np.cumsum(points) - points, counts)
    whole["plus"] += first_point
    whole["minus"] += first_point * (whole["minus"] != NO_POINT)
    whole["answer"] += np.repeat(np.cumsum(counts) - counts, counts)
    if groups is not None:
        whole["group"] = np.repeat(groups, points)
    return Statements(**whole, effects=block_diag(*(part.effects for part in parts)))
