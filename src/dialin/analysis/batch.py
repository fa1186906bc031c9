"""A batch of trials, each with what the model expects of it and why it is there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dialin import display
from dialin.analysis.view import View, of_outcome
from dialin.errors import Exhausted, NotFound
from dialin.records import Trial
from dialin.space.parameters import Array
from dialin.study import Study

# With fewer results a model has only its prior to offer.
FEWEST_RESULTS = 3
# A row is there to improve if it is expected within this many of the results' sds of the best.
NEAR_THE_BEST = 0.4

Purpose = Literal["improve", "explore", "first design"]


@dataclass(frozen=True)
class Suggestion:
    """A trial to run. `predicted` has each outcome's `value`, and its 95% interval from `low` to `high`."""

    trial: Trial
    predicted: dict[str, dict[str, float]]
    purpose: Purpose
    # Whether these settings already have a result.
    repeats: bool = False

    @property
    def why(self) -> str:
        return self.purpose + ", a repeat" * self.repeats

    def in_words(self, outcome: str) -> tuple[str, str]:
        """The prediction and its interval, to the digits that they support."""
        return display.interval(**self.predicted[outcome]) if outcome in self.predicted else ("", "")


def next_batch(study: Study, n: int, **options: Any) -> list[Trial]:
    """`study.ask_many(n, **options)`, but of a table of candidates only rows that have not been run.

    Raises:
        Exhausted: Fewer than n are left. Nothing is left pending.
    """
    if (candidates := study.space.candidates) is None:
        return study.ask_many(n, **options)
    run = {tuple(trial.params.values()) for trial in study.trials if trial.state != "skipped"}
    left = len(set(zip(*candidates.columns.values())) - run)
    if left < n:
        raise Exhausted(
            f"Only {display.counted(left, 'row')} of the table can still be chosen; ask for fewer."
        )
    asked: list[Trial] = []
    fresh: list[Trial] = []
    try:
        while len(fresh) < n:  # a repeat stays pending meanwhile, which keeps it from coming again
            asked += study.ask_many(n - len(fresh), **options)
            shared = {name: asked[0].params[name] for name in options.pop("same", ())}
            options["fixed"] = (options.get("fixed") or {}) | shared
            fresh = [trial for trial in asked if tuple(trial.params.values()) not in run]
    finally:
        for trial in asked:
            if len(fresh) < n or trial not in fresh:
                study.skip(trial)
    return fresh


def explain(study: Study, trials: Sequence[Trial]) -> list[Suggestion]:
    """What to expect of trials that show one setting each.

    A trial is there to improve where it is expected to keep the limits, to beat a typical result, and to come
    near the best so far or beat it. Any other is there to explore.

    Example:
        >>> import dialin
        >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
        >>> [each.purpose for each in explain(study, study.ask_many(2))]
        ['first design', 'first design']
    """
    view, settings = View(study), [trial.params for trial in trials]
    if len(view.answered) < FEWEST_RESULTS or not trials:
        return [Suggestion(trial, {}, "first design") for trial in trials]
    predicted = {outcome: view.predict(settings, outcome) for outcome in view.measured}
    means = {outcome: each.mean for outcome, each in predicted.items()}
    improves = _improves(view, means, {outcome: each.sd for outcome, each in predicted.items()})
    return [
        Suggestion(
            trial,
            {
                outcome: {"value": float(p.mean[i]), "low": float(p.low[i]), "high": float(p.high[i])}
                for outcome, p in predicted.items()
            },
            "improve" if improves[i] else "explore",
            any(trial.options == each.options for each in view.answered),
        )
        for i, trial in enumerate(trials)
    ]


def _improves(view: View, means: dict[str, Array], sds: dict[str, Array]) -> Array:
    count, objectives = len(next(iter(means.values()))), view.spec.objectives
    if view.spec.has_threshold or not means.keys() >= set(objectives):
        return np.zeros(count, bool)
    keeps = np.ones(count, bool)
    for limit in (limit for limit in view.spec.limits if limit.outcome in means):
        keeps &= (means[limit.outcome] >= limit.low) & (means[limit.outcome] <= limit.high)
    try:
        front = view.study.pareto()
    except NotFound:  # nothing has kept the limits yet, so to keep them is a gain
        return keeps
    beaten, stands_out = np.ones((count, len(front)), bool), np.zeros(count, bool)
    for outcome in objectives:
        results = view.merit(outcome, view.results(outcome))
        if not len(results := results[np.isfinite(results)]):
            return np.zeros(count, bool)
        expected = view.merit(outcome, means[outcome])
        best = view.merit(outcome, np.array([of_outcome(each.value, outcome) for each in front]))
        beaten &= best > expected[:, None] + NEAR_THE_BEST * results.std() / len(objectives) ** 2
        stands_out |= expected - results.mean() > 0.5 * sds[outcome]
    return np.asarray(keeps & stands_out & ~beaten.any(1))
