"""Ground that results have shown to be within a limit, and how far a trial may step out from it.

A model fitted to few results, all of them flat, sees no harm anywhere. So whatever it says, the outcome is
taken to be able to grow e-fold over a short distance from each result.
"""

from collections.abc import Sequence

import numpy as np

from dialin.gp.linalg import Array, squared_distances
from dialin.models.measurements import outcome_of
from dialin.models.model import Model
from dialin.models.modelling import Modeller
from dialin.records import History, Trial
from dialin.space.constraints import Limit
from dialin.tuned import TUNED

_MAX_RESULTS = 300


class Footholds:
    """For one limit. `results` are one person's own, and `starts` are taken on trust until they are run."""

    def __init__(
        self, limit: Limit, model: Model, results: Sequence[Trial], starts: Array, block: str | None = None
    ) -> None:
        self._limit, self._model, frame = limit, model, model.frame
        results = [trial for trial in results if trial.feedback.size == 1][-_MAX_RESULTS:]
        rows, seen = (
            frame.all_rows(results),
            np.array([outcome_of(t.answer, limit.outcome) for t in results], float),
        )
        if len(rows):
            starts = starts[squared_distances(starts, rows).min(1) > 1e-12]
        room = self._room(seen)
        expected = self._expected_room(rows)
        # A result at the very limit, such as a rating of 3, is within it but leaves no room for a step.
        self._most = max(float(np.minimum(room, np.maximum(expected, 0.7 * room)).max(initial=0)), 0) or 1.0
        shares = np.where(room >= 0, np.minimum(room, self._most) / self._most, -1.0)
        self.rows, self._shares = (
            np.vstack([rows, starts]),
            np.append(shares, np.full(len(starts), TUNED.trust_in_a_start)),
        )
        self._expected = np.append(expected, self._expected_room(starts))
        # The first of a rise can hide in the noise.
        slope = model.scale.slope(seen).mean() if model.scale and len(seen) else np.inf
        self._hidden = min(float(np.sqrt(model.noise) / slope) / self._most, TUNED.most_hidden)
        self.found = bool((self._shares >= 0).any())
        self.has_start = bool(frame.spec.start)
        self.least_bad = rows[np.argsort(-room, kind="stable")[:1]]
        # A new day may hurt more, so its trials close in on the limit afresh.
        today = np.array([trial.block == block for trial in results], bool)
        self._least = -np.inf
        if block is not None and not today.all():
            worse = max(float(np.mean((expected - room)[today])), 0) if today.any() else 0.0
            self._least = worse + TUNED.daily_room * max(
                float(expected[today].min(initial=self._most)) - worse, 0
            )

    def _room(self, values: Array) -> Array:
        return np.asarray(np.minimum(self._limit.high - values, values - self._limit.low))

    def _expected_room(self, rows: Array) -> Array:
        return (
            self._room(self._model.typical(rows))
            if self._model.has_units and len(rows)
            else np.zeros(len(rows))
        )

    def _apart(self, rows: Array, others: Array) -> Array:
        frame = self._model.frame
        stretch, others_seen = frame.strides, frame.space.layout[1]
        plain = np.where(np.isin(np.arange(len(stretch)), frame.space.layout[0]), stretch, 0)
        squares = squared_distances(rows * plain, others * plain)
        for column in others_seen:
            gaps = abs(rows[:, column, None] - others[:, column])
            if frame.space.circular[column]:
                squares += (np.minimum(gaps, 1 - gaps) * stretch[column]) ** 2
            else:  # another value of a category is one step away
                squares += (gaps > 1e-9) * (TUNED.stride * TUNED.cautious_step) ** 2
        return np.asarray(np.sqrt(squares))

    def near(self, rows: Array) -> Array:
        """At least 0 within a step of the result that crossed least."""
        return np.asarray(1 - self._apart(rows, self.least_bad)[:, 0] / TUNED.cautious_step)

    def margin(self, rows: Array) -> Array:
        """At least 0 where a step from each of the nearest results leaves room."""
        apart, expected = self._apart(rows, self.rows), self._expected_room(rows)
        onset, apart = TUNED.onset, np.minimum(np.where(apart < 1e-6, 0, apart), 2)
        foreseen = np.maximum(self._expected - expected[:, None], 0) / self._most / np.maximum(apart, 1e-3)
        slope = TUNED.steepening * foreseen * onset + 1 / np.expm1(TUNED.cautious_step / onset) + self._hidden
        left = self._shares - slope * np.expm1(apart / onset)
        # A milder result further back does not excuse a step past a worse one.
        left = np.where(apart <= TUNED.as_near * apart.min(1, keepdims=True), left, np.inf).min(1)
        return np.asarray(np.minimum(left, (expected - self._least) / self._most))


def footholds_of(
    history: History,
    modeller: Modeller,
    person: str | None,
    block: str | None = None,
    population: bool = False,
) -> list[Footholds]:
    """One for each limit, where the study is cautious. Another person's results vouch for nothing."""
    spec, everyone = history.spec, population and person is None
    if not spec.is_cautious(next(filter(None, history.ids_by_person), None) if everyone else person):
        return []
    return [
        Footholds(
            limit,
            modeller.model(history, limit.outcome, person, everyone),
            [t for t in history.answered(limit.outcome, person) if everyone or t.person == person],
            history.space.encode([] if population else spec.start[:_MAX_RESULTS]),
            block,
        )
        for limit in spec.limits
    ]
