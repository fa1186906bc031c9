"""From a study of distances to the likelihood of settings, and to the next simulation worth running."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from dialin.acquisition.search import Score
from dialin.errors import NotFound
from dialin.gp.linalg import Array
from dialin.models.cache import checkpoint
from dialin.records import Trial
from dialin.simulator.distances import Distances, Tuning, failure_model, tune
from dialin.space.region import region_of
from dialin.study import Study

# In sds of the process: how wrong the model is allowed to be when the next simulation is chosen.
_HOPE = 1.5
_MOST_TUNED, _CHUNK = 600, 4000


class Likelihood:
    """The chance that a simulation works and comes within the threshold, at rows of the unit cube."""

    def __init__(self, study: Study, trials: list[Trial], threshold: float | None) -> None:
        self.space = space = study.space
        self.region = region_of(space, study.spec.rules, study.ranges())
        answered = [trial for trial in trials if trial.state == "answered"]
        if not answered:
            raise NotFound("No simulation has given a distance yet.")
        self.tried = space.encode([trial.params for trial in answered])
        x, distances = space.features(self.tried), np.array([trial.answer for trial in answered], float)
        # Tuning is slow, so it is done only now and then, at counts that a resumed run meets too.
        count = checkpoint(len(x), 0.2)
        some = slice(0, count, -(-count // _MOST_TUNED))
        tuning = _tuned(x[some].tobytes(), tuple(space.feature_groups()), tuple(distances[some]))
        self.distances = model = Distances(tuning, x, distances)
        self._failures = None
        if failed := [trial.params for trial in trials if trial.state == "failed"]:
            both = np.vstack([x, space.features(space.encode(failed))])
            self._failures = failure_model(both, space.feature_groups(), np.arange(len(both)) >= len(x))
        if threshold is None:
            # Nearer 0 would be nearer the true posterior, but the noise is not Gaussian far into its tail.
            bar = max(0.65**model.scale.power * model.lowest, model.lowest - model.noise)
            threshold = float(model.scale.distance(np.array(bar)))
        self.threshold, self.bar = threshold, float(model.scale.y(np.array(threshold)))

    def __call__(self, rows: Array) -> Array:
        """Its log."""
        parts = np.split(rows, range(_CHUNK, len(rows), _CHUNK))
        return np.concatenate([self.log_chance_under(self.bar, part) for part in parts])

    def log_chance_under(self, bar: float, rows: Array) -> Array:
        x = self.space.features(rows)
        typical, higher = self.distances.at(x, [0, 1])
        spread = np.hypot(self.distances.noise, higher - typical)
        return np.asarray(log_ndtr((bar - typical) / spread) + self._log_works(x))

    def log_hope(self, rows: Array) -> Array:
        """A hopeful model's chance of coming under the lowest typical distance so far."""
        x, model = self.space.features(rows), self.distances
        under = log_ndtr((model.lowest - model.at(x, [-_HOPE])[0]) / model.noise)
        return np.asarray(under + self._log_works(x, _HOPE))

    def log_doubt(self, bar: float, rows: Array) -> Array:
        """How far apart a hopeful and a gloomy model put the chance of coming under the bar."""
        x, model = self.space.features(rows), self.distances
        high, low = log_ndtr((bar - model.at(x, [-_HOPE, _HOPE])) / model.noise)
        gap = high + np.log(1e-300 - np.expm1(np.minimum(low - high, 0)))
        return np.asarray(gap + self._log_works(x, _HOPE))

    def _log_works(self, x: Array, hope: float = 0) -> Array:
        if self._failures is None:
            return np.zeros(len(x))
        failing = self._failures.at(x)
        works = 1 - failing.mean + hope * failing.sd
        # The second term keeps a distance that was only extrapolated from outweighing sure failure.
        return np.asarray(np.log(np.clip(works, 1e-6, 1)) + log_ndtr((works - 0.4) / 0.1))


@lru_cache(4)
def _tuned(x: bytes, groups: tuple[int, ...], distances: tuple[float, ...]) -> Tuning:
    return tune(np.frombuffer(x).reshape(len(distances), -1), np.array(groups), np.array(distances))


class Designer:
    """A study's acquisition: draws from the prior at first, then in and around the posterior."""

    study: Study
    _score: Score

    def __init__(self, threshold: float | None) -> None:
        self._threshold, self._version = threshold, -1

    def describe(self) -> str:
        return "BOLFI: draws from the prior, and then a Gaussian process of the distances"

    def __call__(self, columns: Mapping[str, Any]) -> Array:
        if self._version != (version := self.study.version):
            self._score, self._version = self._next_score(), version
        space = self.study.space
        rows = np.column_stack([each.positions(columns[name]) for name, each in space.parameters.items()])
        return self._score(space.without_absent(rows))

    def _next_score(self) -> Score:
        study, trials, space = self.study, self.study.trials, self.study.space
        if sum(trial.state == "answered" for trial in trials) < 6 + 4 * len(space.names):
            region = region_of(space, study.spec.rules, study.ranges())
            target = space.features(region.sample(1, np.random.default_rng([study.spec.seed, len(trials)])))
            return lambda rows: -((space.features(rows) - target) ** 2).sum(1)
        likelihood = Likelihood(study, trials, self._threshold)
        model = likelihood.distances
        if running := [trial.params for trial in trials if trial.state == "pending"]:
            model.expect(space.features(space.encode(running)))
        # Runs at the bottom tell how low the distance gets. Those up its sides, where it is steep, tell where
        # the bottom is, and how wide.
        if (turn := len(trials) % 3) == 0:
            return likelihood.log_hope
        side = max(likelihood.bar, model.lowest + 1.5 * model.noise)
        return partial(likelihood.log_doubt, side + (turn - 1) * model.noise)
