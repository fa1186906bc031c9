"""Many people: a shared function, plus each one's own.

The shared part is carried by weights on a few inducing points, and the rest stays exact within each
group (the PITC approximation; Quiñonero-Candela and Rasmussen 2005). The cost is linear in the number of
people, and with no more points than `MAX_INDUCING` it is exact.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from dialin.gp.fitting import Hyper
from dialin.gp.linalg import Array, add_diagonal, cholesky, column_squares, inverse_factor, solve, whiten
from dialin.gp.process import Mean, Predictive, Process
from dialin.gp.propagation import Sites, propagate
from dialin.gp.statements import Statements
from dialin.lazy import cached_property

MAX_INDUCING = 160
_SHORTLIST, _SMALL_BLOCK = 480, 48


class Crowd:
    """Each group's statements must be next to each other."""

    def __init__(self, hyper: Hyper, mean: Mean, data: Statements) -> None:
        self.hyper, self.mean, self._groups = hyper, mean, data.group[data.plus]
        self._choose_inducing(data)
        self._blocks: list[tuple[slice, Array]] = []
        loadings = []
        for rows in _blocks(self._groups):
            part = data.part(np.arange(rows.start, rows.stop))
            basis = self.basis(part.x)
            own = hyper.kernel(part.x, part.x) - basis.T @ basis + hyper.offset
            self._blocks.append(
                (rows, part.covariance(own * (part.group[:, None] == part.group), hyper.noise))
            )
            loadings.append(part.contrast(basis.T))
        self._loadings, self._means = np.vstack(loadings), data.contrast(mean(data.x))
        self._absorb(propagate(data, self._solve, tolerance=0.3))

    def _choose_inducing(self, data: Statements) -> None:
        """Among the points that answers favoured, then the others, those that the rest explain least."""
        favoured = np.isin(np.arange(len(data.x)), data.plus)
        x = data.x[favoured if favoured.sum() >= _SHORTLIST else slice(None)]
        x = x[np.linspace(0, len(x) - 1, min(len(x), _SHORTLIST)).astype(int)]
        covariance = self.hyper.kernel(x, x)
        factor, order, rank, _ = lapack.dpstrf(covariance, lower=True, tol=1e-7 * covariance.max())
        rank = min(rank, MAX_INDUCING)
        self._inducing = x[order[:rank] - 1]
        self._projection = np.sqrt(self.hyper.share) * inverse_factor(np.tril(factor[:rank, :rank]))

    def basis(self, x: Array) -> Array:
        """Weights by points. With standard normal weights, it has the shared part's covariance."""
        return np.asarray(self._projection @ self.hyper.kernel(self._inducing, x))

    def _absorb(self, sites: Sites) -> list[Array]:
        """Whitens each block, and adds up what the blocks say about the weights."""
        inverses = [
            inverse_factor(cholesky(add_diagonal(own.copy(), sites.v[rows]))) for rows, own in self._blocks
        ]
        both = np.column_stack([self._loadings, sites.y - self._means])
        whitened = np.vstack([inverse @ both[rows] for (rows, _), inverse in zip(self._blocks, inverses)])
        self._whitened, self._sums = whitened, whitened.T @ whitened
        return inverses

    def _solve(self, sites: Sites) -> tuple[Array, Array]:
        inverses = self._absorb(sites)
        weights, factor = _weights(self._sums)
        residual = self._whitened[:, -1] - self._whitened[:, :-1] @ weights
        shared = self._whitened[:, :-1] @ inverse_factor(factor).T
        alpha, precision = np.empty(len(residual)), np.empty(len(residual))
        for (rows, _), inverse in zip(self._blocks, inverses):
            alpha[rows] = residual[rows] @ inverse
            precision[rows] = column_squares(inverse) - column_squares(shared[rows].T @ inverse)
        return alpha, precision

    def population(self) -> "Taste":
        """The shared function."""
        return Taste(self, *_weights(self._sums), personal=False)

    def newcomer(self, leaving_out: Array, doubt: float) -> "Taste":
        """One more person's function, given all groups but those.

        `doubt` is the standard deviation of how far they go along with what the others taught.
        """
        rows = self._whitened[np.isin(self._groups, leaving_out)]
        return Taste(self, *_weights(self._sums - rows.T @ rows), personal=True, doubt=doubt)


def _weights(sums: Array) -> tuple[Array, Array]:
    """The weights' mean, and the factor of their precision."""
    factor = cholesky(add_diagonal(sums[:-1, :-1].copy(), 1.0))
    return solve(factor, sums[:-1, -1]), factor


def _blocks(groups: Array) -> list[slice]:
    """Small groups share a block, to save on calls."""
    edges = [0]
    for edge in np.flatnonzero(np.diff(groups)) + 1:
        if edge - edges[-1] >= _SMALL_BLOCK:
            edges.append(int(edge))
    return [slice(start, stop) for start, stop in zip(edges, [*edges[1:], len(groups)])]


@dataclass(frozen=True)
class Taste(Process):
    crowd: Crowd
    weights: Array
    factor: Array
    personal: bool
    doubt: float = 0.0

    def at(self, x: Array) -> Predictive:
        return _TastePredictive(self, x)


class _TastePredictive(Predictive):
    def __init__(self, taste: Taste, x: Array) -> None:
        hyper = taste.crowd.hyper
        self._taste, self._x, self._basis = taste, x, taste.crowd.basis(x)
        self._scale, self._offset = (1.0, hyper.offset) if taste.personal else (hyper.share, 0.0)
        self._taught = taste.weights @ self._basis
        self.mean = taste.crowd.mean(x) + self._taught

    @cached_property
    def _open(self) -> Array:
        return np.vstack([whiten(self._taste.factor, self._basis), self._taste.doubt * self._taught])

    @cached_property
    def variance(self) -> Array:
        before = self._scale * self._taste.crowd.hyper.kernel.diagonal(self._x) + self._offset
        return np.asarray(before - column_squares(self._basis) + column_squares(self._open))

    def covariance(self, other: Predictive) -> Array:
        assert isinstance(other, _TastePredictive)
        before = self._scale * self._taste.crowd.hyper.kernel(self._x, other._x) + self._offset
        return np.asarray(before - self._basis.T @ other._basis + self._open.T @ other._open)
