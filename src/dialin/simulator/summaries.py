"""A simulation's summaries: stored with its trial, and scaled by their noise near the best fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from dialin.errors import Invalid, finite, hint, shown
from dialin.gp.linalg import Array
from dialin.loop.attempt import Keywords, Result
from dialin.records import Trial

Summaries = dict[str, float]

# Each is stored in about 30 characters of a trial's tags.
MAX_SUMMARIES = 200
# How often a simulator that is right may be said to miss the data.
_FALSE_ALARMS = 1e-3


def flattened(field: str, written: object) -> Summaries:
    """From a dict of numbers or lists, or from one list, to a number for each name such as `rt[2]`."""
    summaries = {}
    for name, each in (written if isinstance(written, Mapping) else {"summary": written}).items():
        for index, value in enumerate(np.array(each, object).ravel()[: MAX_SUMMARIES + 1]):
            label = f"{name}[{index}]" if np.ndim(np.array(each, object)) else str(name)
            summaries[label] = finite(f"{label} in {field}", value)
    if not 0 < len(summaries) <= MAX_SUMMARIES:
        raise Invalid(f"{field} needs 1 to {MAX_SUMMARIES} summaries, such as means; got {shown(written)}.")
    return summaries


@dataclass(frozen=True)
class Summarising(Keywords):
    """The trial's answer is the distance before any scaling, which no fit reads."""

    observed: Summaries

    def __call__(self, trial_id: int, params: dict[str, Any]) -> Result:
        result = returned if isinstance(returned := self.function(**params), Result) else Result(returned)
        summaries = flattened("the simulation", result.value)
        for name in self.observed.keys() - summaries.keys():
            raise Invalid(f"observed has {shown(name)}, which the simulation lacks. {hint(name, summaries)}")
        distance = np.hypot.reduce([0, *(summaries[name] - value for name, value in self.observed.items())])
        return replace(result, value=distance, tags={**(result.tags or {}), "summaries": summaries})


def stored(trial: Trial) -> Mapping[str, float]:
    summaries: Mapping[str, float] = (trial.tags or {}).get("summaries", {})
    return summaries


def gaps(trials: Sequence[Trial], observed: Summaries) -> Array:
    """Runs by summaries: the simulated less the observed."""
    return np.array([[stored(trial)[name] - value for name, value in observed.items()] for trial in trials])


class LocalFit:
    """A regression of the summaries on the settings x, among the runs around those nearest the data.

    Those runs are chosen by their settings: chosen by their distances, they would seem less noisy.
    """

    def __init__(self, x: Array, gaps: Array) -> None:
        (count, width), typical = x.shape, np.median(abs(gaps - np.median(gaps, axis=0)), axis=0)
        spread = np.where(typical > 0, typical, abs(gaps).max(0) + 1e-300)
        self.noise, self._fitted, self._freedom = spread, gaps, 0
        near = min(count, max(count // 2, 4 * width + 6))
        for _ in range(3 if count > 2 * width + 4 else 0):
            closest = x[np.argsort(self.distances(gaps))[: max(near // 2, width + 2)]]
            sizes, axes = np.linalg.eigh(np.atleast_2d(np.cov(closest.T)))
            z = (x - np.median(closest, axis=0)) @ axes / np.sqrt(abs(sizes) + 1e-12)
            z = z[around := np.argsort((z**2).sum(1))[:near]]
            products = np.einsum("ni,nj->nij", z, z)[:, *np.triu_indices(width)]
            terms = np.column_stack([np.ones(near), z])
            if near >= 2 * (terms.shape[1] + products.shape[1]):
                terms = np.hstack([terms, products])
            self._fitted, self._freedom = (
                terms @ np.linalg.lstsq(terms, gaps[around], rcond=None)[0],
                near - terms.shape[1],
            )
            residual = np.hypot.reduce(gaps[around] - self._fitted, axis=0) / np.sqrt(self._freedom)
            self.noise = np.maximum(residual, 0.01 * spread)

    def distances(self, gaps: Array) -> Array:
        return np.asarray(np.hypot.reduce(abs(gaps) / self.noise, axis=1))

    def misses(self) -> Array:
        """At the run that fits best, each summary's miss in its noise; 0 where chance explains that."""
        misses = self._fitted / self.noise
        misses = misses[abs(misses).max(1).argmin()]
        bar = -stdtrit(self._freedom, _FALSE_ALARMS / len(misses) / 2) if self._freedom else np.inf
        return np.asarray(misses * (abs(misses) > bar))
