"""What any settings look like, learned from the looks of a few hundred by kernel ridge regression.

The kernel's metric follows the directions along which the look changes: the average outer product of its
gradients (Radhakrishnan et al. 2024).
"""

from dataclasses import dataclass

import numpy as np

from dialin.gp.linalg import Array, squared_distances

MAX_STORED_AXES, _MAX_AXES = 32, 20
_LENGTHSCALES, _RIDGES = (0.45, 0.9, 1.8), (1e-4, 1e-3, 1e-2, 0.1, 1, 30)
_ROUNDS, _MAX_TUNED = 3, 300
# An axis that the settings foretell worse than this is noise.
_LEAST_EXPLAINED = 0.15
# So few numbers may each have a unit of their own, so none counts for less than this share of the largest.
_FEW_NUMBERS, _LEAST_SPREAD = 64, 0.25


def main_axes(looks: Array) -> Array:
    """Samples by principal components, scaled so that two samples are typically 1 apart."""
    looks = looks / np.maximum(abs(looks).max(), 1e-300)
    spread = looks.std(0)
    varies = spread > 1e-9 * abs(looks).max(0)
    looks, spread = (looks - looks.mean(0))[:, varies], spread[varies]
    if not varies.any():
        return np.zeros((len(looks), 0))
    if len(spread) <= _FEW_NUMBERS:
        looks = looks * np.maximum(_LEAST_SPREAD * spread.max() / spread, 1)
    variances, axes = (each[..., ::-1] for each in np.linalg.eigh(looks @ looks.T))
    count = min(int((variances > 1e-4 * variances.sum()).sum()), MAX_STORED_AXES)
    return np.asarray(axes[:, :count] * np.sqrt(variances[:count] * len(looks) / (2 * variances.sum())))


@dataclass(frozen=True)
class Appearance:
    # Inputs are multiplied by this, and then have a lengthscale of 1.
    stretch: Array
    centres: Array
    weights: Array
    # Of each feature over the samples.
    variance: Array
    # The share of the looks' variance that the settings foretell, each sample left out in turn.
    explained: float

    @classmethod
    def fit(cls, x: Array, looks: Array) -> "Appearance | None":
        """None if the settings foretell nothing of the looks."""
        if not looks.shape[1] or not np.ptp(x[:_MAX_TUNED], axis=0).any():
            return None
        some, stretch = x[:_MAX_TUNED], np.eye(x.shape[1])
        best = fit = _Ridge.best(some, looks[:_MAX_TUNED], stretch)
        explained = 1 - fit.errors / np.mean(looks[:_MAX_TUNED] ** 2, axis=0)
        if not len(kept := np.flatnonzero(explained > _LEAST_EXPLAINED)[:_MAX_AXES]):
            return None
        for _ in range(_ROUNDS - 1):
            fit = _Ridge.best(some, looks[:_MAX_TUNED], fit.next_stretch(kept))
            best = min(best, fit, key=lambda each: each.errors[kept].sum())
        centres = x @ best.stretch
        kernel = np.exp(-0.5 * squared_distances(centres, centres))
        weights = np.linalg.solve(kernel + best.ridge * np.eye(len(x)), looks[:, kept])
        share = (looks[:, kept].var(0) - best.errors[kept]).sum() / 0.5
        return cls(best.stretch, centres, weights, (kernel @ weights).var(0), float(np.clip(share, 0, 1)))

    def kernel(self, x: Array) -> Array:
        return np.asarray(np.exp(-0.5 * squared_distances(x @ self.stretch, self.centres)))

    def __call__(self, x: Array) -> Array:
        return np.asarray(self.kernel(x) @ self.weights)

    def slope(self, x: Array, kernel: Array, along_features: Array) -> Array:
        """The chain rule: from a slope along the features to one along the inputs."""
        pulls = (along_features @ self.weights.T) * kernel
        return np.asarray(
            (pulls @ self.centres - pulls.sum(1)[:, None] * (x @ self.stretch)) @ self.stretch.T
        )


@dataclass(frozen=True)
class _Ridge:
    stretch: Array
    ridge: float
    centres: Array
    kernel: Array
    weights: Array
    # The mean squared leave-one-out error on each axis.
    errors: Array

    @classmethod
    def best(cls, x: Array, looks: Array, stretch: Array) -> "_Ridge":
        stretch, fits = stretch / np.sqrt(2 * (x @ stretch).var(0).sum()), []
        for lengthscale in _LENGTHSCALES:
            centres = x @ stretch / lengthscale
            kernel = np.exp(-0.5 * squared_distances(centres, centres))
            values, vectors = np.linalg.eigh(kernel)
            for ridge in _RIDGES:
                weights = vectors @ (vectors.T @ looks / (values + ridge)[:, None])
                misses = weights / (vectors**2 @ (1 / (values + ridge)))[:, None]
                fits.append(cls(stretch / lengthscale, ridge, centres, kernel, weights, (misses**2).mean(0)))
        return min(fits, key=lambda each: each.errors.sum())

    def next_stretch(self, axes: Array) -> Array:
        slopes = [
            self.kernel @ (each[:, None] * self.centres) - (self.kernel @ each)[:, None] * self.centres
            for each in self.weights.T[axes]
        ]
        gradients = np.vstack(slopes) @ self.stretch.T
        values, vectors = np.linalg.eigh(gradients.T @ gradients)
        return np.asarray(vectors * (values / values.max() + 1e-4) ** 0.25)
