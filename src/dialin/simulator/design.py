"""Which simulations to run: draws from the prior at first, then rounds in and around the posterior."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from dialin.acquisition.search import search
from dialin.gp.linalg import Array
from dialin.models.cache import checkpoint
from dialin.models.frame import distinct
from dialin.records import History
from dialin.simulator.likelihood import Likelihood, usable
from dialin.simulator.priors import Prior
from dialin.space.region import region_of
from dialin.study import Study

# In sds of the process: how wrong the model is allowed to be when a simulation is chosen.
_HOPE = 1.5
# A round has this share of the runs before it, so that the model is fitted less often as it grows.
_ROUND = 0.06
_MOST_TUNED, _POOL = 120, 96


class Designer:
    """A study's acquisition. Each round is a function of the trials before it, so a run can resume."""

    study: Study

    def __init__(self, threshold: float | None) -> None:
        self._threshold, self._round = threshold, (-1, np.empty((0, 0)))

    def describe(self) -> str:
        return (
            "draws from the prior, then BOLFI: runs at the bottom and up the sides of a Gaussian process of "
            "the distance from the data"
        )

    def __call__(self, columns: Mapping[str, Any]) -> Array:
        """Nearness to the next run."""
        space = self.study.space
        rows = np.column_stack([each.positions(columns[name]) for name, each in space.parameters.items()])
        return np.asarray(-((space.without_absent(rows) - self.planned()[0]) ** 2).sum(1))

    def planned(self) -> Array:
        """The next run, and those after it in its round."""
        with self.study.journal.reading() as history:
            count, first = len(history.trials), checkpoint(len(history.trials), _ROUND)
            if self._round[0] == first:
                return self._round[1][count - first :]
            history = history.snapshot()
        self._round = first, self._plan(history, first, max(int(first * _ROUND), 1))
        return self._round[1][count - first :]

    def _plan(self, history: History, first: int, size: int) -> Array:
        space, trials = history.space, list(history.trials.values())[:first]
        region = region_of(space, history.spec.rules, history.ranges())
        rng = np.random.default_rng([history.spec.seed, first])
        if len(usable(trials, history.simulator.get("observed"))) < 6 + 4 * len(space.names):
            rows = region.sample(size + 8, rng)
            drawn = Prior(space, history.simulator.get("priors", {})).redrawn(rows, rng)
            # Every other run is from all over the ranges, or the model would know nothing of a prior's tails.
            return np.vstack([region.legal(drawn), rows]) if first % 2 else rows
        likelihood = Likelihood(history, trials, self._threshold, most_tuned=_MOST_TUNED)
        model = likelihood.distances
        if running := [trial.params for trial in trials if trial.state == "pending"]:
            model.expect(space.features(space.encode(running)))

        def weight(rows: Array) -> Array:
            tails = np.minimum(likelihood.prior.log_density(rows), 0)
            return np.asarray(likelihood.log_works(rows, _HOPE) + 0.5 * tails)

        def score(kind: int, rows: Array) -> Array:
            f = model.f(space.features(rows))
            return np.asarray(_worth(likelihood, kind, f.mean, f.sd) + weight(rows))

        kinds, seeds = (first + np.arange(size)) % 3, likelihood.tried[np.argsort(model.fitted)[:4]]
        found = [
            search(partial(score, kind), region, seeds, rng, 128 + 128 * (len(space.names) > 2))
            for kind in kinds[:3]
        ]
        pool = distinct(np.vstack([rows[:_POOL] for rows, _ in found]))
        f, weights, chosen = model.f(space.features(pool)), weight(pool), []
        covariance, noise = f.covariance(f), model.noise_of(f.mean)
        for kind in kinds.tolist():
            sd = np.sqrt(np.maximum(np.diagonal(covariance), 0))
            chosen.append(best := int((_worth(likelihood, kind, f.mean, sd) + weights).argmax()))
            covariance -= np.outer(covariance[best], covariance[best]) / (sd[best] ** 2 + noise[best])
            weights[best] -= 2  # a neighbour will do as well as a repeat
        return np.vstack([pool[chosen], pool])


def _worth(likelihood: Likelihood, kind: int, mean: Array, sd: Array) -> Array:
    """Runs at the bottom tell how low the distance gets. Those up its sides tell where the bottom is."""
    model = likelihood.distances
    hopeful, gloomy = model.scale.unbent(np.array([mean - _HOPE * sd, mean + _HOPE * sd]))
    if kind == 0:
        return np.asarray(log_ndtr((model.lowest - hopeful) / model.noise))
    # How far apart the two put the chance of coming under a bar.
    bar = max(likelihood.bar, model.lowest + 1.5 * model.noise) + (kind - 1) * model.noise
    high, low = log_ndtr((bar - np.array([hopeful, gloomy])) / model.noise)
    return np.asarray(high + np.log(1e-300 - np.expm1(np.minimum(low - high, 0))))
