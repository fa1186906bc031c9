"""Utility as a falling function of the distance from a favourite (Coombs 1950).

    d²(x) = δᵀWδ + ‖Bᵀδ‖² + floor²,   δ = φ(x) − φ(favourite),   u(x) = β (1 − (d / d₀)^λ) / λ

As λ nears 0, u is −β log d: near options are told apart more finely than far ones. At 2 it is a bowl.
Every unknown is a function of standard normal variables. Arrays hold one draw in each column.
"""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np
from scipy.special import expit

from dialin.gp.linalg import Array
from dialin.taste.advice import Advice
from dialin.taste.appearance import Appearance
from dialin.taste.choices import Choices
from dialin.tuned import TUNED

_SCALARS = ("unevenness", "sharpness", "coupling", "bend", "lapse", "trust", "prominence", "beyond")
# tanh of this multiple of a normal variable is close to uniform.
_FLATTENING = 0.8
_LEAST_POWER, _DECIDED, _HUB = 0.01, 2.5, 0.05
# Points times draws that are worked out at once. Arrays that outgrow the cache take four times as long.
_IN_CACHE = 2**16


class TastePrior:
    """`x` is a sample of inputs that spans the space, and `groups` says which parameter each belongs to.

    A parameter with several inputs is a category, unless it is one of the `circles`. `scalars` replace
    the usual priors.
    """

    def __init__(
        self,
        x: Array,
        groups: Array,
        circles: Array,
        appearance: Appearance | None,
        **scalars: tuple[float, float],
    ) -> None:
        self.appearance, self.inputs, self.sample = appearance, x.shape[1], x
        self._together = (groups[:, None] == groups).astype(np.float32)
        self._several, self._round = self._together.sum(1, keepdims=True) > 1, circles[groups, None]
        self._middle = _column((x.min(0) + x.max(0)) / 2)
        self._radius = _column(np.ptp(x, axis=0) / 2 * np.where(self._several[:, 0], 1, TUNED.ideal.overhang))
        # It takes several parameters to show that, and a description says nothing of such settings.
        may_lie_beyond = appearance is None and (~self._several).sum() > 2
        self.stretch = _column(~self._several[:, 0] * TUNED.ideal.farthest * may_lie_beyond)
        variance = np.maximum(x.var(0), 1e-6)
        shares = variance / np.bincount(groups, variance)[groups] / (groups.max() + 1)
        looks = appearance.variance if appearance else np.zeros(0)
        logs = np.log(looks / looks.sum())
        typical = logs @ looks / looks.sum() if appearance else 0.0
        self.features = self.inputs + len(looks)
        self.spread = _column(2 * np.append(variance, looks))
        self.log_shares = _column(np.append(np.log(shares), 0 * logs + typical))
        self.prominence = _column(np.append(0 * variance, logs - typical))
        self.described = _column(np.arange(self.features) >= self.inputs)
        self.rank, self.floor = TUNED.ideal.rank, TUNED.ideal.floor
        self.means, self.sds = map(
            _column, np.transpose([(vars(TUNED.ideal) | scalars)[name] for name in _SCALARS])
        )
        self.size = self.inputs + (1 + self.rank) * self.features + len(_SCALARS)
        self._advice: Advice | None = None

    def after(self, people: Sequence[Array]) -> "TastePrior | None":
        """For a newcomer, given the draws of each earlier person. None if their favourites lie far apart."""
        prior = copy(self)
        prior._advice = advice = Advice.of(people, self.inputs)
        return prior if advice.disagreement < TUNED.ideal.most_between_people else None

    def advised(self, normals: Array) -> tuple[Array, Array | float]:
        """The variables after any advice, and their slopes."""
        return self._advice(normals) if self._advice else (normals, 1.0)

    def favourite(self, normals: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Anywhere on a range, near a circle's rim or near a category's value; and the chain rule back."""
        line, together, radius = np.tanh(_FLATTENING * normals), self._together, self._radius
        stretch = _FLATTENING * (1 - line**2)
        if not self._several.any():
            return self._middle + radius * line, lambda slope: slope * radius * stretch
        odds = np.exp(_DECIDED * np.clip(normals, -8, 8))
        shares, length = odds / (together @ odds), np.sqrt(together @ normals**2 + _HUB)
        rim = normals / length

        def each_kind(on_line: Array, in_category: Array, on_circle: Array) -> Array:
            return np.where(self._round, on_circle, np.where(self._several, in_category, on_line))

        def back(slope: Array) -> Array:
            slope = slope * radius
            in_category = 2 * _DECIDED * shares * (slope - together @ (slope * shares))
            return each_kind(
                slope * stretch, in_category, (slope - rim * (together @ (slope * rim))) / length
            )

        return self._middle + radius * each_kind(line, 2 * shares - 1, rim), back

    def outward(self, favourite: Array) -> Array:
        """How far past the ranges it would move, for someone who always wants more."""
        return np.asarray((favourite - self._middle) * self.stretch)

    def phi(self, x: Array) -> Array:
        return (np.hstack([x, self.appearance(x)]) if self.appearance else x).astype(np.float32)

    def terms(self, x: Array) -> Array:
        """[φ², φ, 1], in which a squared distance is linear."""
        phi = self.phi(x.reshape(-1, self.inputs))
        return np.hstack([phi * phi, phi, np.ones((len(phi), 1), np.float32)])


class Tastes:
    """Draws of a whole utility function, from the prior's standard normal variables."""

    def __init__(self, prior: TastePrior, normals: Array) -> None:
        self.prior, self.count = prior, normals.shape[1]
        inputs, features = prior.inputs, prior.features
        normals, self._advice_slopes = prior.advised(normals)
        self.favourite, self._back = prior.favourite(normals[:inputs])
        scalars = prior.means + prior.sds * np.clip(normals[-len(_SCALARS) :], -8, 8)
        # Someone who wants the most of one thing often wants the most of others too.
        self._beyond, self._outward = expit(scalars[7]), prior.outward(self.favourite)
        self.ideal = self.favourite = self.favourite + self._beyond * self._outward
        if prior.appearance:
            self._kernel = prior.appearance.kernel(self.favourite.T)
            looks = (self._kernel @ prior.appearance.weights).T
            self.ideal = np.vstack([self.favourite, looks.astype(normals.dtype)])

        self.unevenness, self.sharpness = np.exp(scalars[:2])
        self.coupling, self._bend, self.lapse = expit(scalars[2:5])
        self.power = 2 * self._bend + _LEAST_POWER
        self._uneven = normals[inputs : inputs + features]
        logs = prior.log_shares + self.unevenness * self._uneven
        logs += prior.described * scalars[5] + prior.prominence * scalars[6]
        self.shares = np.exp(logs - logs.max(0))
        self.shares /= self.shares.sum(0)

        self.weights = self.shares / prior.spread * (1 - self.coupling)
        self._mixing = np.sqrt(self.shares / prior.spread * self.coupling / prior.rank)[:, None]
        self.mixtures = (
            normals[inputs + features : -len(_SCALARS)].reshape(features, prior.rank, -1) * self._mixing
        )
        weighted = self.weights * self.ideal
        self._linear = np.vstack(
            [self.weights, -2 * weighted, (weighted * self.ideal).sum(0) + prior.floor**2]
        )
        offsets = -(self.mixtures * self.ideal[:, None]).sum(0, keepdims=True)
        self._mixed = np.concatenate([self.mixtures, offsets]).reshape(features + 1, -1)

    def _forward(self, terms: Array) -> tuple[Array, Array, Array, Array, Array]:
        mixed = (terms[:, self.prior.features :] @ self._mixed).reshape(
            len(terms), self.prior.rank, self.count
        )
        squared = terms @ self._linear + np.einsum("nrp,nrp->np", mixed, mixed)
        log_distance = 0.5 * np.log(squared / TUNED.ideal.usual_distance**2)
        bent = np.exp(self.power * log_distance)
        return (1 - bent) * (self.sharpness / self.power), mixed, squared, log_distance, bent

    def distances(self, x: Array) -> Array:
        """Points by draws."""
        return np.asarray(np.sqrt(self._forward(self.prior.terms(x))[2]))

    def utility(self, x: Array) -> Array:
        """Points by draws, in log odds of being picked."""
        terms, step = self.prior.terms(x), max(_IN_CACHE // self.count, 1)
        return np.vstack([self._forward(terms[at : at + step])[0] for at in range(0, len(terms) or 1, step)])

    def log_likelihood(self, choices: Choices) -> Array:
        """Answers by draws."""
        return choices.log_likelihood(self.utility(choices.x), self.lapse)[0]

    def log_likelihood_and_slope(self, choices: Choices, terms: Array) -> tuple[Array, Array]:
        """Of all the answers together, and its gradient along the normal variables."""
        prior, features, inputs, ideal = self.prior, self.prior.features, self.prior.inputs, self.ideal
        utility, mixed, squared, log_distance, bent = self._forward(terms)
        each, by_utility, by_lapse = choices.log_likelihood(utility, self.lapse)
        # Each `by_` is the slope along that quantity; along its log, for those that are products.
        by_sharpness, by_bent = np.einsum("np,np->p", by_utility, utility), by_utility * bent
        by_power = (
            -(by_sharpness + self.sharpness * np.einsum("np,np->p", by_bent, log_distance)) / self.power
        )
        by_squared = by_bent / squared * (-self.sharpness / 2)
        by_linear = terms.T @ by_squared
        squares, firsts, ones = by_linear[:features], by_linear[features:-1], by_linear[-1]
        by_mixed = 2 * terms[:, features:].T @ (mixed * by_squared[:, None]).reshape(len(terms), -1)
        by_mixed = by_mixed.reshape(features + 1, prior.rank, -1)
        by_ideal = 2 * self.weights * (ideal * ones - firsts) - (self.mixtures * by_mixed[-1]).sum(1)
        by_weights = (squares - 2 * ideal * firsts + ideal**2 * ones) * self.weights
        by_mixtures = by_mixed[:-1] - ideal[:, None] * by_mixed[-1]
        by_mixing = (by_mixtures * self.mixtures).sum(1) / 2
        by_logs = by_weights + by_mixing - self.shares * (by_weights + by_mixing).sum(0)
        by_favourite = by_ideal[:inputs]
        if prior.appearance:
            by_favourite += prior.appearance.slope(self.favourite.T, self._kernel, by_ideal[inputs:].T).T
        by_scalars = [
            (by_logs * self._uneven).sum(0) * self.unevenness,
            by_sharpness,
            by_mixing.sum(0) * (1 - self.coupling) - by_weights.sum(0) * self.coupling,
            by_power * 2 * self._bend * (1 - self._bend),
            by_lapse * self.lapse * (1 - self.lapse),
            by_logs[inputs:].sum(0),
            (by_logs * prior.prominence).sum(0),
            (by_favourite * self._outward).sum(0) * self._beyond * (1 - self._beyond),
        ]
        slopes = [
            self._back(by_favourite * (1 + self._beyond * prior.stretch)),
            by_logs * self.unevenness,
            (by_mixtures * self._mixing).reshape(-1, self.count),
            np.array(by_scalars) * prior.sds,
        ]
        return each.sum(0), np.vstack(slopes) * self._advice_slopes

    def pulls(self, phi: Array) -> tuple[Array, Array, Array]:
        """From one point: how each draw pulls on its features, that draw's distance, and the mean metric.

        Near draws count for more in the metric, as they do in the mean distance.
        """
        gaps = self.ideal - phi[:, None]
        pulls = self.weights * gaps + (self.mixtures * (self.mixtures * gaps[:, None]).sum(0)).sum(1)
        distances = np.sqrt((pulls * gaps).sum(0) + self.prior.floor**2)
        near = 1 / distances / (1 / distances).sum()
        mixtures = (self.mixtures * np.sqrt(near)).reshape(len(phi), -1)
        return pulls * near * self.count, distances, np.diag(self.weights @ near) + mixtures @ mixtures.T


def _column(values: Array) -> Array:
    return np.asarray(values, np.float32)[:, None]
