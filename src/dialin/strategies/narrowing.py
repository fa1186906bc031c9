"""Galleries, sliders and planes for the ideal-point model: whichever will say most of the favourite."""

import numpy as np

from dialin.gp.linalg import Array, squared_distances
from dialin.models.frame import clear_of
from dialin.models.ideal import IdealPoint, damped, feature_slopes, places
from dialin.space.interpolation import blend
from dialin.strategies.sets import BestOption
from dialin.strategies.spans import BestSpan
from dialin.strategies.strategy import Situation, Strategy, ranked
from dialin.tuned import TUNED

_RIVALS, _MAX_SWITCHES, _MAX_AWAITED, _UNDER_A_QUARTER = 96, 32, 12, 0.245


class NarrowingDown(Strategy):
    """Lays options around the best so far, along the directions in which the favourite is most in doubt."""

    wording = "the expected fall in the variance of the favourite"

    @staticmethod
    def suits(situation: Situation) -> bool:
        feasible = situation.feasible
        if feasible.feedback.geometry.axes and feasible.region.zeros:  # no line leads to other ingredients
            return False
        return (
            feasible.feedback.size > 1
            and not feasible.starts_held
            and isinstance(situation.model, IdealPoint)
        )

    def __init__(self, situation: Situation) -> None:
        super().__init__(situation)
        assert isinstance(situation.model, IdealPoint)
        self._tastes, self._frame = situation.model.tastes, situation.model.frame
        self._reach = self.feasible.reach
        self._usual = (BestSpan if self.feedback.geometry.axes else BestOption)(situation)
        self._wording, self._information = self.wording, TUNED.ideal.information

    def describe(self) -> str:
        return self._wording

    def propose(self) -> Array:
        reach, space, given = self._reach, self._frame.space, self.feasible.given
        centre = np.vstack([given, reach.legal(self.situation.peak), reach.sample(1, self.rng)])[0]
        present = space.present(centre[None])[0]
        columns = np.flatnonzero(reach.free & ~reach.unordered & present)
        phi, slopes = feature_slopes(self._frame, self._tastes.prior, centre, columns)
        pulls, distances, metric = self._tastes.pulls(phi)
        pulls = self._still_in_doubt(pulls - pulls.mean(1, keepdims=True))
        questions = np.zeros((0, self.feedback.size, len(centre)))
        if len(columns):
            whitening = _whitening(slopes, metric)
            questions = centre + np.zeros((TUNED.ideal.layouts, self.feedback.size, 1))
            offsets = self._offsets(whitening.T @ slopes.T @ pulls) * np.median(distances)
            questions[:, :, columns] += _told_apart(offsets @ whitening.T, (reach.high - reach.low)[columns])
            if self.feedback.geometry.axes:  # between corners, a circle is taken the short way round
                turned = np.clip(questions, centre - _UNDER_A_QUARTER, centre + _UNDER_A_QUARTER)
                questions = np.where(space.circular, turned, questions)
        if reach.cell[reach.free].any() or space.candidates or reach.region.zeros or not len(columns):
            questions, rivals = self._with_rivals(questions)
            switched = np.where(reach.unordered | ~present, rivals[:_MAX_SWITCHES], centre)
            slopes = np.hstack([slopes, (self._tastes.prior.phi(self._frame.inputs(switched)) - phi).T])
        if not len(questions := self._showable(questions)):
            self._wording = self._usual.describe()
            return self._usual.propose()
        return ranked(self._gains(questions, _whitening(slopes, metric).T @ slopes.T @ pulls), questions)

    def _still_in_doubt(self, pulls: Array) -> Array:
        """Less what the open questions' answers will explain, by a regression on their chances."""
        awaited, size = self.feasible.awaited, self.feedback.size
        if not (count := min(len(awaited) // size, _MAX_AWAITED)):
            return pulls
        picks = self._picks(awaited[-count * size :].reshape(count, size, -1))[1].reshape(-1, pulls.shape[1])
        picks = picks - picks.mean(1, keepdims=True, dtype=float)
        spread = picks @ picks.T + 1e-3 * pulls.shape[1] * np.eye(len(picks))
        return np.asarray(pulls - pulls @ picks.T @ np.linalg.solve(spread, picks))

    def _picks(self, questions: Array) -> tuple[Array, Array]:
        """The rows shown, and (questions by places by draws) the chance that each is picked."""
        weights, tastes = places(self.feedback.geometry), self._tastes
        shown = self._reach.region.snapped(blend(self._frame.space, questions, weights))
        utility = tastes.utility(self._frame.inputs(shown)).reshape(len(questions), len(weights), -1)
        return shown, (1 - tastes.lapse) * _softmax(utility, 1) + tastes.lapse / len(weights)

    def _offsets(self, doubts: Array) -> Array:
        """Layouts by options by directions: the question's shape, turned at random, mostly to the doubt."""
        tuned, shape, rng = TUNED.ideal, self._shape(), self.rng
        directions, sds, _ = np.linalg.svd(doubts, full_matrices=False)
        if len(sds) < shape.shape[1]:  # its shadow: a plane keeps its sides, and options spread on a ring
            angles = 2 * np.pi * (np.arange(len(shape))[:, None] + 0.3) / len(shape)
            ring = np.cos(angles * (1 + np.arange(len(sds)) // 2) - np.arange(len(sds)) * np.pi / 2)
            is_flat = self.feedback.geometry.axes == len(sds)
            shape = shape[:, : len(sds)] if is_flat else ring / np.sqrt((ring**2).sum(1).mean())
        chances = (sds / (sds[0] + 1e-300) + 1e-3) ** rng.choice(tuned.focus, (tuned.layouts, 1))
        mixed = chances[:, :, None] * rng.standard_normal((tuned.layouts, len(sds), shape.shape[1]))
        turns = np.linalg.qr(mixed)[0] * rng.choice([-1, 1], (tuned.layouts, 1, shape.shape[1]))
        radii = rng.choice(tuned.radii, (tuned.layouts, 1, 1))
        return np.asarray(radii * shape @ turns.transpose(0, 2, 1) @ directions.T)

    def _shape(self) -> Array:
        """Options by axes: a regular simplex, a line, or a square whose corners lean up and down in turn."""
        size, axes = self.feedback.size, self.feedback.geometry.axes
        if axes == 1:
            return np.array([[-1.4], [1.4]])
        if axes == 2:
            return np.array([[u, v, TUNED.ideal.twist * u * v] for v in (-1, 1) for u in (-1, 1)])
        return np.asarray(np.linalg.svd(np.eye(size) - 1 / size)[0][:, :-1] / np.sqrt(1 - 1 / size))

    def _with_rivals(self, layouts: Array) -> tuple[Array, Array]:
        """Where settings do not blend, options come from rows that are the best in some draw, or nearly."""
        reach, rng, size = self._reach, self.rng, self.feedback.size
        rivals = self.situation.contenders(reach, _RIVALS)
        utility = self._tastes.utility(self._frame.inputs(rivals))
        chances = _softmax(utility, 0).mean(1) + 0.1 / len(rivals)
        order = np.argsort(rng.exponential(size=(TUNED.ideal.layouts, len(rivals))) / chances, axis=1)
        drawn = rivals[order[:, np.arange(size) % len(rivals)]]
        borrowed = reach.unordered & (
            rng.random((len(layouts), 1, len(reach.low))) < rng.random((len(layouts), 1, 1))
        )
        return np.vstack([np.where(borrowed, drawn[: len(layouts)], layouts), drawn]), rivals[order[0]]

    def _showable(self, questions: Array) -> Array:
        """Moved to where they may be shown, without those whose options then look alike or are awaited."""
        reach, size, given = self._reach, self.feedback.size, self.feasible.given
        wanted = reach.region.clip(questions.reshape(-1, questions.shape[2]))
        if not len(legal := reach.legal(wanted)):
            return questions[:0]
        rows = legal[squared_distances(wanted, legal).argmin(1)]
        questions = rows.reshape(questions.shape)
        questions[:, : len(given)] = given
        kept = self._usual.all_apart(questions)
        kept &= clear_of(rows, self.feasible.awaited).reshape(-1, size)[:, len(given) :].all(1)
        if isinstance(self._usual, BestSpan) and kept.any():
            kept[kept] = self._usual.legal_all_over(questions[kept])
        return np.asarray(questions[kept])

    def _gains(self, questions: Array, doubts: Array) -> Array:
        """How far the answer is expected to move the mean of the doubts, and what it tells of all else."""
        shown, picks = self._picks(questions)
        overall = picks.mean(2)
        fall = (((picks @ doubts.T.astype(np.float32)) ** 2).sum(2) / overall).sum(1)
        information = (picks * np.log(picks / overall[:, :, None])).sum(1).mean(1)
        weight = self._information
        gains = np.array([1 - weight, weight]) @ np.log(np.maximum([fall, information], 1e-20))
        return np.asarray(gains + self.situation.models.log_works(shown).reshape(len(questions), -1).mean(1))


def _told_apart(offsets: Array, widths: Array) -> Array:
    """Each layout, widened if two of its options would look alike."""
    first, second = np.triu_indices(offsets.shape[1], 1)
    closest = np.linalg.norm((offsets[:, first] - offsets[:, second]) / widths, axis=2).min(1)
    return np.asarray(offsets * np.maximum(1.05 * TUNED.tell_apart / (closest + 1e-9), 1)[:, None, None])


def _whitening(slopes: Array, metric: Array) -> Array:
    """Its columns are moves that each cover a felt distance of 1, at right angles to each other."""
    values, vectors = np.linalg.eigh(damped(slopes.T @ metric @ slopes))
    return np.asarray(vectors / np.sqrt(values))


def _softmax(values: Array, axis: int) -> Array:
    odds = np.exp(values - values.max(axis, keepdims=True))
    return np.asarray(odds / odds.sum(axis, keepdims=True))
