"""A function as a sum of orthonormal polynomials, whose squared weights give its Sobol indices."""

from itertools import combinations, combinations_with_replacement, product

import numpy as np

from dialin.gp.linalg import Array
from dialin.models.frame import Frame
from dialin.space.region import Region

_SAMPLE, _MAX_JOINT_TERMS, _MAX_JOINED = 512, 160, 3


def even_rows(region: Region) -> Array:
    """Legal rows in which each parameter by itself is spread as evenly as the rules allow."""
    rng = np.random.default_rng(0)
    if region.rules or region.space.candidates is not None:
        return region.sample(4 * _SAMPLE, rng)
    shares = (np.arange(_SAMPLE)[:, None] + 0.5) / _SAMPLE + np.zeros(len(region.low))
    return region.scatter(rng.permuted(shares, axis=0))


class Expansion:
    """A factor is one polynomial of one parameter, and a term is a product of up to three factors.

    Factor 0 and term 0 are the constant. Only the parameters that a model sees have factors.
    """

    def __init__(self, frame: Frame) -> None:
        self._frame, self._groups = frame, frame.space.feature_groups()
        self.columns = np.concatenate(frame.space.layout).astype(int)
        self.size = size = len(self.columns)
        self._degree = 8 if size <= 4 else 5 if size <= 12 else 3
        x = frame.inputs(even_rows(frame.region({})))
        found = [_orthonormal(*self._monomials(x, group)) for group in range(size)]
        self._mixes, degrees = [mixes for mixes, _ in found], [degrees for _, degrees in found]
        self.owner = np.concatenate([[-1], np.repeat(np.arange(size), list(map(len, degrees)))])
        degree = np.concatenate([[0], *degrees])
        alone = [(factor, 0, 0) for factor in range(len(degree))]
        self.terms = np.array(alone + _joint_terms(self.owner, degree))
        self.owners, self.degrees = self.owner[self.terms], degree[self.terms].sum(1)
        self.joined = (self.terms > 0).sum(1)
        self.involved = (self.owners == np.arange(size)[:, None, None]).any(2)
        # Factors of one parameter and degree, such as a category's, share one variance.
        alike = ((self.owner[:, None] == self.owner) & (degree[:, None] == degree)).sum(1)
        self.portions = 1 / np.sqrt(alike[self.terms].prod(1))
        is_ordered = self.owners[:, 0] < len(frame.space.layout[0])
        self.curvatures = (self.joined == 1) & (self.degrees == 2) & is_ordered

    def _monomials(self, x: Array, group: int) -> tuple[Array, Array]:
        """Of a parameter's inputs, with their degrees. A circle has two inputs, and a category has many."""
        own = 2 * x[:, : len(self._groups)][:, self._groups == group]
        highest = {1: self._degree, 2: (self._degree + 1) // 2}.get(own.shape[1], 1)
        powers = [
            each
            for degree in range(highest + 1)
            for each in combinations_with_replacement(range(own.shape[1]), degree)
        ]
        return np.column_stack([own[:, list(each)].prod(1) for each in powers]), np.array(
            list(map(len, powers))
        )

    def by_parameter(self, by_input: Array) -> Array:
        """The sum of each parameter's columns."""
        return np.asarray(by_input[:, : len(self._groups)] @ np.eye(self.size)[self._groups])

    def scaled(self, x: Array, by_parameter: Array) -> Array:
        return np.asarray(x[:, : len(self._groups)] * by_parameter[self._groups])

    def factors(self, x: Array) -> Array:
        each = [self._monomials(x, group)[0] @ mix for group, mix in enumerate(self._mixes)]
        return np.hstack([np.ones((len(x), 1)), *each])

    def __call__(self, x: Array) -> Array:
        """Points by terms."""
        return np.asarray(self.factors(x)[:, self.terms].prod(2))

    def variances(self, weights: Array, region: Region) -> tuple[Array, Array]:
        """From terms by draws: the variance over a region, and (parameters by draws) each one's part in it.

        A parameter's part includes its interactions. Parameters count as independent of each other.
        """
        factors = self.factors(self._frame.inputs(even_rows(region)))
        change = np.ones((len(self.terms), len(self.terms)))
        for group in range(self.size):  # to polynomials that are orthonormal over the region
            own = np.flatnonzero(self.owner == group)
            root = np.linalg.qr(factors[:, [0, *own]] / np.sqrt(len(factors)), mode="r")
            index = (self.terms[:, :, None] == own).any(1) @ np.arange(1, len(own) + 1)
            change *= np.asarray(root)[np.ix_(index, index)]
        squares = (change @ weights) ** 2
        return squares[1:].sum(0), self.involved @ squares


def _orthonormal(monomials: Array, degrees: Array) -> tuple[Array, Array]:
    """Gram-Schmidt: the mixes of monomials that make factors, and their degrees. Listed values allow few."""
    mixes, kept = np.eye(len(degrees))[:, :1], []
    for index, mix in enumerate(np.eye(len(degrees))[1:], 1):
        for _ in range(2):  # the second pass removes the first one's round-off
            mix = mix - mixes @ ((monomials @ mix) @ monomials @ mixes) / len(monomials)
        if (size := np.sqrt(np.mean((monomials @ mix) ** 2))) > 1e-4:
            mixes = np.column_stack([mixes, mix / size])
            kept.append(index)
    return mixes[:, 1:], degrees[kept]


def _joint_terms(owner: Array, degree: Array) -> list[tuple[int, ...]]:
    """All the interactions up to the highest total degree that leaves few enough."""
    found: list[tuple[int, ...]] = []
    for total in range(2, 7):
        more: list[tuple[int, ...]] = []
        for count in range(2, _MAX_JOINED + 1):
            for degrees in product(range(1, total), repeat=count):
                for groups in combinations(range(owner.max() + 1), count) if sum(degrees) == total else ():
                    choices = (np.flatnonzero((owner == g) & (degree == d)) for g, d in zip(groups, degrees))
                    more += [(*map(int, each), 0)[:_MAX_JOINED] for each in product(*choices)]
                    if len(found) + len(more) > _MAX_JOINT_TERMS:
                        return found
        found += more
    return found
