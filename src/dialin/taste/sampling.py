"""The posterior over tastes: earlier draws are resampled, then moved by Hamiltonian Monte Carlo.

Many short chains run side by side. The mass matrix is the gradients' mean outer product, which at
equilibrium is the posterior's mean curvature: dense for the favourite, and diagonal for the rest.
"""

from dataclasses import dataclass

import numpy as np

from dialin.gp.linalg import Array
from dialin.taste.choices import Choices
from dialin.taste.utility import TastePrior, Tastes
from dialin.tuned import TUNED

_FIRST_STEP, _LONGEST_STEP, _ACCEPTANCE = 0.3, 0.45, 0.7
_MASS_MEMORY, _PRIOR_WORK = 0.85, 40_000


@dataclass(frozen=True)
class Draws:
    """Standard normal variables by draws, and what the sampler has learned of their scales."""

    normals: Array
    dense_mass: Array
    mass: Array
    step: float = _FIRST_STEP

    @classmethod
    def from_prior(cls, prior: TastePrior, rng: np.random.Generator) -> "Draws":
        """With few unknowns, the first answers single out a small part, which takes many draws to hit."""
        half = rng.standard_normal((prior.size, np.clip(_PRIOR_WORK // prior.size, 128, 1024)), np.float32)
        return cls(np.hstack([half, -half]), np.eye(prior.inputs), np.ones(prior.size))


def updated(
    prior: TastePrior, earlier: Draws, news: Array, choices: Choices, rng: np.random.Generator
) -> Draws:
    """`news` is the log likelihood, answers by earlier draws, of those choices that they have not seen."""
    terms, effort = prior.terms(choices.x), TUNED.ideal
    chains = int(np.clip(effort.work // (len(terms) + 2 * prior.size), *effort.chains))
    weights = np.cumsum(_weights(news.sum(0), chains / 4))
    here = earlier.normals[:, np.searchsorted(weights, weights[-1] * (np.arange(chains) + 0.5) / chains)]

    def log_density(normals: Array) -> tuple[Array, Array]:
        value, slope = Tastes(prior, normals).log_likelihood_and_slope(choices, terms)
        return value - 0.5 * (normals**2).sum(0), slope - normals

    dense, mass, step, visited = earlier.dense_mass, earlier.mass, earlier.step, []
    height, slope = log_density(here)
    for _ in range(effort.trajectories):
        tame = np.clip(slope, -4 * np.sqrt(mass)[:, None], 4 * np.sqrt(mass)[:, None])
        dense = _MASS_MEMORY * dense + (1 - _MASS_MEMORY) * tame[: len(dense)] @ tame[: len(dense)].T / chains
        mass = _MASS_MEMORY * mass + (1 - _MASS_MEMORY) * (tame**2).mean(1)
        scaled, steps = _Scaling(dense, mass), step * np.exp(0.4 * rng.standard_normal(chains, np.float32))
        there, momentum = here, rng.standard_normal(here.shape, np.float32)
        before = height - 0.5 * (momentum**2).sum(0)
        with np.errstate(all="ignore"):  # a trajectory that diverges is rejected
            momentum += steps / 2 * scaled(slope)
            for leap in range(effort.leaps, 0, -1):
                there = there + steps * scaled(momentum)
                new_height, new_slope = log_density(there)
                momentum += (steps if leap > 1 else steps / 2) * scaled(new_slope)
            chance = np.nan_to_num(np.exp(np.minimum(new_height - 0.5 * (momentum**2).sum(0) - before, 0)))
        taken = rng.random(chains) < chance
        here, height = np.where(taken, there, here), np.where(taken, new_height, height)
        slope = np.where(taken, new_slope, slope)
        step = min(step * float(np.exp(0.7 * (chance.mean() - _ACCEPTANCE))), _LONGEST_STEP)
        visited.append(here)
    # A chain's draws lie together, so that even weights resample one from each.
    return Draws(np.stack(visited[-effort.kept :], axis=2).reshape(prior.size, -1), dense, mass, step)


def _weights(log_likelihood: Array, enough: float) -> Array:
    """Tempered only as far as keeps an effective sample, so that a lucky draw is not every chain's start."""
    for power in 0.7 ** np.arange(16):
        weights = np.exp(power * (log_likelihood - log_likelihood.max()), dtype=float)
        if weights.sum() ** 2 >= enough * (weights @ weights):
            break
    return np.asarray(weights)


class _Scaling:
    """Multiplies by the inverse root of the mass. No scale is wider than the prior's."""

    def __init__(self, dense: Array, diagonal: Array) -> None:
        values, vectors = np.linalg.eigh(dense)
        self._dense = (vectors / np.sqrt(np.maximum(values, 1)) @ vectors.T).astype(np.float32)
        self._diagonal = (np.maximum(diagonal, 1) ** -0.5).astype(np.float32)[:, None]

    def __call__(self, columns: Array) -> Array:
        scaled = columns * self._diagonal
        scaled[: len(self._dense)] = self._dense @ columns[: len(self._dense)]
        return np.asarray(scaled)
