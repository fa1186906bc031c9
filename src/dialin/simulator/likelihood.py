"""From a study of distances or summaries to the likelihood of settings."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import log_ndtr

from dialin.errors import NotFound, shown
from dialin.gp.linalg import Array
from dialin.models.cache import checkpoint
from dialin.records import History, Trial
from dialin.simulator import summaries
from dialin.simulator.distances import Distances, Tuning, failure_model, tune
from dialin.simulator.priors import Prior
from dialin.space.region import region_of

_CHUNK = 4000
# A norm of n summaries is about √(2n) times its own noise where the fit is right, so this takes over 70.
_TOO_FAR = 12


def usable(trials: Sequence[Trial], observed: summaries.Summaries | None) -> list[Trial]:
    answered = [trial for trial in trials if trial.state == "answered"]
    return [t for t in answered if observed.keys() <= summaries.stored(t).keys()] if observed else answered


class Likelihood:
    """The chance that a simulation works and comes within the threshold, at rows of the unit cube."""

    def __init__(
        self,
        history: History,
        trials: list[Trial],
        threshold: float | None,
        observed: summaries.Summaries | None = None,
        most_tuned: int = 250,
    ) -> None:
        self.space = space = history.space
        self.region = region_of(space, history.spec.rules, history.ranges())
        self.prior = Prior(space, history.simulator.get("priors", {}))
        self.observed = observed = observed or history.simulator.get("observed")
        if not (answered := usable(trials, observed)):
            wanted = shown(list(observed)) if observed else "a distance"
            raise NotFound(f"No simulation has given {wanted} yet.")
        self.tried = space.encode([trial.params for trial in answered])
        # Tuning is slow, so it is done only now and then, at counts that a resumed run meets too.
        x, count = space.features(self.tried), checkpoint(len(answered), 0.2)
        if observed:
            self._gaps = summaries.gaps(answered, observed)
            self._seen = summaries.LocalFit(x[:count], self._gaps[:count]).distances(self._gaps)
        else:
            self._seen = np.array([trial.answer for trial in answered], float)
        some = np.sort(np.random.default_rng(0).permutation(count)[:most_tuned])
        tuning = _tuned(x[some].tobytes(), tuple(space.feature_groups()), tuple(self._seen[some]))
        self.distances = model = Distances(tuning, x, self._seen)
        self._failures = None
        if failed := [trial.params for trial in trials if trial.state == "failed"]:
            both = np.vstack([x, space.features(space.encode(failed))])
            self._failures = failure_model(both, space.feature_groups(), np.arange(len(both)) >= len(x))
        if threshold is None:
            # Nearer 0 would be nearer the true posterior, but the noise is not Gaussian far into its tail.
            bar = max(0.65**model.scale.power * model.lowest, model.lowest - model.noise)
            threshold = float(model.scale.distance(np.array(bar)))
        self.threshold, self.bar = threshold, float(model.scale.y(np.array(threshold)))

    def log_posterior(self, rows: Array) -> Array:
        parts = np.split(rows, range(_CHUNK, len(rows), _CHUNK))
        logs = np.concatenate([self.log_chance_under(self.bar, part) for part in parts])
        return np.asarray(logs + self.prior.log_density(rows))

    def log_chance_under(self, bar: float, rows: Array) -> Array:
        typical, higher = self.distances.at(self.space.features(rows), [0, 1])
        spread = np.hypot(self.distances.noise, higher - typical)
        return np.asarray(log_ndtr((bar - typical) / spread) + self.log_works(rows))

    def log_works(self, rows: Array, hope: float = 0) -> Array:
        if self._failures is None:
            return np.zeros(len(rows))
        failing = self._failures.at(self.space.features(rows))
        works = 1 - failing.mean + hope * failing.sd
        # The second term keeps a distance that was only extrapolated from outweighing sure failure.
        return np.asarray(np.log(np.clip(works, 1e-6, 1)) + log_ndtr((works - 0.4) / 0.1))

    def misfit(self) -> str | None:
        """How the best fit misses the data, if that is by more than chance explains."""
        model, seen = self.distances, self._seen
        if self.observed:
            misses = summaries.LocalFit(self.space.features(self.tried), self._gaps).misses()
            worst = sorted(zip(misses, self.observed), key=lambda pair: -abs(pair[0]))[:3]
            ways = [f"{name} is {abs(z):.0f} sds too {'high' if z > 0 else 'low'}" for z, name in worst if z]
            return f"at best, {' and '.join(ways)}" if ways else None
        least, more = model.scale.distance(np.array([model.lowest, model.lowest + model.noise]))
        # A distance that can be below 0 has no value that means a perfect fit.
        if len(seen) >= 20 and seen.min() > 0.05 * np.median(seen) > 0 and least > _TOO_FAR * (more - least):
            return f"the distance is at best {least:.3g}, with noise of only {more - least:.2g}"
        return None


@lru_cache(4)
def _tuned(x: bytes, groups: tuple[int, ...], distances: tuple[float, ...]) -> Tuning:
    return tune(np.frombuffer(x).reshape(len(distances), -1), np.array(groups), np.array(distances))
