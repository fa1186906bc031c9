"""Statements explained by an expansion in which some parameters, or all, play no part."""

from dataclasses import dataclass

import numpy as np

from dialin.gp.kernels import Matern
from dialin.gp.linalg import Array, add_diagonal, cholesky, solve, whiten
from dialin.gp.propagation import LOG_ROOT_2PI, Sites, dense_solver, propagate
from dialin.gp.statements import NO_POINT, Statements
from dialin.inference.expansion import Expansion
from dialin.lazy import cached_property
from dialin.tuned import TUNED

_USUAL_WIDTH = 0.3


@dataclass(frozen=True)
class Hypothesis:
    # By parameter, 0 for one that is idle. Only their ratios count.
    relevance: Array
    # Standard deviations.
    signal: float
    noise: float
    # How much of the function's variance is common to all people.
    shared: float = 1.0
    # The size of an interaction, and what is left of a term's size with each further degree.
    interaction: float = TUNED.inference.interaction
    roughness: float = TUNED.inference.roughness
    # People tell near options apart more finely: a comparison's noise goes by this power of its width.
    fineness: float = TUNED.inference.fineness
    # If above 0, the lengthscale of bumps that no polynomial follows, as large as the signal.
    bumps: float = 0.0


class Observations:
    """With `peaked`, a parameter that matters is more likely to have its best inside its range."""

    def __init__(self, expansion: Expansion, data: Statements, peaked: bool) -> None:
        self.expansion, self.data, self.peaked = expansion, data, peaked
        self.terms = data.contrast(expansion(data.x))
        people = data.group[data.plus]
        self.members = people == np.unique(people)[:, None]
        self.same = people[:, None] == people if len(self.members) > 1 else None
        self.noise = data.contrast(data.contrast(np.eye(len(data.x))).T)
        # Statements by parameters: the mean squared gap between the options of the answer that it is in.
        gaps = expansion.by_parameter(data.contrast(data.x) ** 2)
        together = data.answer[:, None] == data.answer
        self._gaps, self._compared = together @ gaps / together.sum(1)[:, None], data.minus != NO_POINT
        self.effects = data.effects @ data.effects.T

    def values(self, weights: Array) -> Array:
        """Statements by draws, from people by terms by draws."""
        values = np.empty((len(self.terms), weights.shape[2]))
        for own, theirs in zip(self.members, weights):
            values[own] = self.terms[own] @ theirs
        return values

    def noise_sds(self, hypothesis: Hypothesis) -> Array:
        squares = hypothesis.relevance**2
        widths = np.sqrt(self._gaps @ squares / squares.sum() + 1e-3) / _USUAL_WIDTH
        return np.asarray(hypothesis.noise * widths ** (hypothesis.fineness * self._compared))

    def bumps(self, hypothesis: Hypothesis) -> Array:
        """A root of their covariance."""
        relevance = hypothesis.relevance / np.linalg.norm(hypothesis.relevance)
        x = self.expansion.scaled(self.data.x, relevance)
        return self.data.contrast(cholesky(Matern(hypothesis.bumps, hypothesis.signal**2)(x, x)))

    def prior(self, hypothesis: Hypothesis) -> tuple[Array, Array]:
        """The mean and standard deviation of each term's weight."""
        expansion, tuned = self.expansion, TUNED.inference
        relevance = np.append(hypothesis.relevance / np.linalg.norm(hypothesis.relevance), 1.0)
        sizes = hypothesis.signal * relevance[expansion.owners].prod(1) * expansion.portions
        bends = np.where(expansion.joined > 1, hypothesis.interaction, tuned.curvature[1])
        shapes = np.where(expansion.degrees > 1, bends * hypothesis.roughness ** (expansion.degrees - 2.0), 1)
        return -tuned.curvature[0] * self.peaked * expansion.curvatures * sizes, sizes * shapes


class Explanation:
    """A hypothesis, given the observations. Sites that were found for a hypothesis near it are a shortcut."""

    def __init__(self, seen: Observations, hypothesis: Hypothesis, sites: Sites | None = None) -> None:
        self.hypothesis, self._seen = hypothesis, seen
        self._means, self._sds = seen.prior(hypothesis)
        scaled = seen.terms * self._sds
        self._mean, self._covariance = seen.terms @ self._means, scaled @ scaled.T
        if hypothesis.bumps:
            self._covariance += (bumps := seen.bumps(hypothesis)) @ bumps.T
        if seen.same is not None:
            self._covariance *= np.where(seen.same, 1.0, hypothesis.shared)
        self._noise_sds = seen.noise_sds(hypothesis)[:, None]
        self._covariance += self._noise_sds * seen.noise * self._noise_sds.T + seen.effects
        self.sites = sites or self.found_sites()
        self._factor = cholesky(add_diagonal(self._covariance.copy(), self.sites.v))

    def found_sites(self, start: Sites | None = None) -> Sites:
        return propagate(self._seen.data, dense_solver(self._mean, self._covariance), start, tolerance=0.1)

    @cached_property
    def log_evidence(self) -> float:
        misses = whiten(self._factor, self.sites.y - self._mean)
        spread = np.log(np.diagonal(self._factor)).sum() + len(misses) * LOG_ROOT_2PI
        return float(self.sites.correction - 0.5 * misses @ misses - spread)

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """Weights, as people by terms by draws: draws from the prior, each corrected by what it misses."""
        seen, data, shared = self._seen, self._seen.data, self.hypothesis.shared
        normals = rng.standard_normal((len(seen.members) + 1, len(self._sds), count))
        mixed = np.sqrt(shared) * normals[0] + np.sqrt(1 - shared) * normals[1:]
        weights = self._means[:, None] + self._sds[:, None] * mixed
        imagined = (
            seen.values(weights)
            + self._noise_sds * data.contrast(rng.standard_normal((len(data.x), count)))
            + data.effects @ rng.standard_normal((data.effects.shape[1], count))
            + np.sqrt(self.sites.v)[:, None] * rng.standard_normal((len(data), count))
        )
        if self.hypothesis.bumps:
            imagined += seen.bumps(self.hypothesis) @ rng.standard_normal((len(data.x), count))
        alpha = solve(self._factor, self.sites.y[:, None] - imagined)
        pulls = np.array([seen.terms[own].T @ alpha[own] for own in seen.members])
        return np.asarray(weights + self._sds[:, None] ** 2 * (shared * pulls.sum(0) + (1 - shared) * pulls))
