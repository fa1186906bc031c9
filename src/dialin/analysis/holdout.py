"""How well the model predicts results that it did not see."""

from dataclasses import dataclass

import numpy as np

from dialin import display
from dialin.analysis.view import View
from dialin.errors import NotFound
from dialin.records import Trial
from dialin.space.parameters import Array
from dialin.study import Study

FOLDS, FEWEST_SETTINGS = 5, 8
# More held-out results than this would only take longer.
ENOUGH = 150


@dataclass(frozen=True)
class HeldOut:
    """Results, each beside the prediction of a model that was fitted without any result at its settings."""

    outcome: str
    trials: list[Trial]
    measured: Array
    predicted: Array
    # The root mean square of the misses; and the same for predicting the mean of the other results.
    error: float
    baseline: float

    @property
    def explained(self) -> float:
        """The share of the results' variance that the predictions account for: R², on unseen rows."""
        return 1 - (self.error / self.baseline) ** 2 if self.baseline else 0.0

    @property
    def grade(self) -> str:
        """ "good", "rough", or "none" where the gain over the mean could be chance."""
        # About how far chance alone takes R², in one table of twenty.
        chance = min(4 / len(self.trials) + 0.02, 0.5)
        return "none" if self.explained <= chance else "good" if self.explained >= 0.7 else "rough"

    def __str__(self) -> str:
        start = f"On {display.counted(len(self.trials), 'result')} that it did not see, the model"
        error, baseline = display.text(self.error, 2), display.text(self.baseline, 2)
        if self.grade == "none":
            return f"{start} does not yet predict {self.outcome} clearly better than its average does."
        return (
            f"{start} misses {self.outcome} by about {error}, against {baseline} for the average "
            f"(R² {self.explained:.2f})."
        )


def held_out(study: Study, outcome: str | None = None, person: str | None = None) -> HeldOut:
    """Five-fold cross-validation, with repeats of a setting held out together. The study is not changed.

    Args:
        study: One whose answers are numbers, ratings, or yes and no.
        outcome: By default the first objective.
        person: Only this person's results.

    Raises:
        NotFound: Fewer than 8 settings have a result, or the study has a `surrogate`.

    Example:
        >>> import dialin
        >>> study = dialin.Study({"x": (0, 9)}, goal="minimize")
        >>> _ = study.add_many([{"params": {"x": x}, "answer": 2 * x} for x in range(10)])
        >>> held_out(study).grade
        'good'
    """
    view = View(study, person, outcome)
    if view.spec.surrogate:
        raise NotFound("This check is for dialin's own model, and the study has a surrogate.")
    trials = [trial for trial, result in zip(view.answered, view.results()) if np.isfinite(result)]
    places: dict[str, int] = {}
    groups = np.array([places.setdefault(repr(trial.params), len(places)) for trial in trials], int)
    if len(places) < FEWEST_SETTINGS:
        raise NotFound(
            f"Checking the model takes results at {FEWEST_SETTINGS} settings; there are {len(places)}."
        )
    folds = np.random.default_rng(0).permutation(len(places))[groups] % FOLDS
    measured = np.array([view.result(trial) for trial in trials])
    predicted, average = np.full((2, len(trials)), np.nan)
    copy = _copy(view, trials)
    history = copy.journal.snapshot()
    ids = np.array(list(history.trials))
    for fold in range(FOLDS):
        if np.isfinite(predicted).sum() >= ENOUGH:
            break
        unseen = folds == fold
        seen = history.only(set(ids[~unseen].tolist()))
        for who in {trials[index].person for index in np.flatnonzero(unseen)}:
            theirs = [index for index in np.flatnonzero(unseen) if trials[index].person == who]
            settings = [trials[index].params for index in theirs]
            known = who if who in seen.ids_by_person else None
            predicted[theirs] = copy.engine.predict(seen, settings, known, view.outcome).mean
        average[unseen] = measured[~unseen].mean()
    done = np.isfinite(predicted)
    error, baseline = (float(np.sqrt(np.mean((each - measured)[done] ** 2))) for each in (predicted, average))
    kept = [trial for trial, is_done in zip(trials, done) if is_done]
    return HeldOut(
        display.quantity(view.spec, view.outcome), kept, measured[done], predicted[done], error, baseline
    )


def _copy(view: View, trials: list[Trial]) -> Study:
    spec = view.spec
    study = Study(
        view.space.declared,
        goal=spec.goal,
        feedback=spec.feedback,
        pool=spec.pool,
        seed=spec.seed,
    )
    details = ("params", "answer", "person", "block", "sd")
    study.add_many({name: getattr(trial, name) for name in details} for trial in trials)
    return study
