"""One person's comparisons, explained by a favourite in their mind. The sums are in `dialin.taste`."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.special import logsumexp

from dialin.feedback import Gallery
from dialin.feedback.geometry import Geometry
from dialin.feedback.likelihood import Noise
from dialin.gp.linalg import Array
from dialin.gp.process import Predictive, Process
from dialin.lazy import cached_property
from dialin.models.answers import Answers
from dialin.models.cache import Cache, checkpoint
from dialin.models.frame import Frame
from dialin.models.model import Model
from dialin.records import Description, Trial
from dialin.records.favourites import is_preference
from dialin.space import Space
from dialin.space.interpolation import blend
from dialin.taste.appearance import Appearance
from dialin.taste.choices import Choices, Tiers
from dialin.taste.sampling import Draws, updated
from dialin.taste.utility import TastePrior, Tastes
from dialin.tuned import TUNED

MAX_INPUTS = 256
# Beyond this many places shown to one person, an even share of their answers stands for them all.
MAX_PLACES = 3000
# Along a slider, and along each side of a plane.
_PLACES = {1: 21, 2: 5}
_LEVEL_ROWS, _SPREAD_ROWS = 48, 256
_FORETOLD_TOGETHER, _FIRST_CHECKPOINT = 4, 4
_GUMBEL_SD = np.pi / np.sqrt(6)


def suits(answers: Answers) -> bool:
    """It explains comparisons alone, by a taste that stands still."""
    spec, space = answers.frame.spec, answers.frame.space
    kinds = [spec.feedback_of(answers.outcome), *(trial.feedback for trial in answers.trials)]
    return (
        all(kind.size > 1 for kind in kinds) and not spec.drift and len(space.feature_groups()) <= MAX_INPUTS
    )


def last_checkpoint(count: int) -> int:
    return mark if (mark := checkpoint(count, TUNED.ideal.growth)) >= _FIRST_CHECKPOINT else 0


@dataclass
class SampledPredictive(Predictive):
    # Points by draws. A column is the same function at any points.
    values: Array

    def __post_init__(self) -> None:
        self.mean = self.values.mean(1)

    @cached_property
    def _deviations(self) -> Array:
        return np.asarray((self.values - self.mean[:, None]) / np.sqrt(self.values.shape[1]))

    @property
    def variance(self) -> Array:
        return np.asarray((self._deviations**2).sum(1))

    def covariance(self, other: Predictive) -> Array:
        assert isinstance(other, SampledPredictive)
        return np.asarray(self._deviations @ other._deviations.T)

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """Each in turn, so beyond their number they repeat."""
        return self.values[:, np.resize(rng.permutation(self.values.shape[1]), count)]


class SampledProcess(Process):
    """Utility counts from the space's average, in the units in which a choice has the usual noise."""

    def __init__(self, tastes: Tastes) -> None:
        self._tastes, self._level = tastes, tastes.utility(tastes.prior.sample[-_LEVEL_ROWS:]).mean(0)

    def at(self, x: Array) -> SampledPredictive:
        unit = np.sqrt(TUNED.noises[Noise.CHOICE][0]) / _GUMBEL_SD
        return SampledPredictive((self._tastes.utility(x) - self._level).astype(float) * unit)


@dataclass(frozen=True)
class IdealPoint(Model):
    name = "an ideal-point model"

    tastes: Tastes = field(kw_only=True)

    def spares_turns(self, advised: bool) -> bool:
        """Whether the favourite is nearly found. With more parameters, looking elsewhere is less hopeful."""
        size, tuned = len(self.frame.space.names), TUNED.ideal
        distance = np.median(self.tastes.pulls(self.tastes.ideal.mean(1))[1])
        found = self.count >= tuned.spare_after * size and distance < tuned.found / size
        doubts = advised and not self.informed and size <= tuned.doubts_advice
        return bool(found or doubts) and self.count < tuned.decided_after

    def _predict(self, rows: Array) -> Array:
        """In each draw's own spread over the space: answers hardly tell its size, but they do its shape."""
        everywhere = self.tastes.utility(self.tastes.prior.sample[-_SPREAD_ROWS:])
        values = (self.tastes.utility(self.frame.inputs(rows)) - everywhere.mean(0)).astype(float)
        values /= everywhere.std(0) + 1e-3
        mean = values.mean(1)
        # The draws are too skewed for a normal interval.
        low, high = self.widening * (np.quantile(values, [0.025, 0.975], axis=1) - mean)
        return np.array(
            [mean, self.widening * values.std(1), mean + low.clip(max=0), mean + high.clip(min=0)]
        )

    def describe(self) -> str:
        looks = " and in a description of how they look or sound" * bool(self.tastes.prior.appearance)
        return (
            f"{self.name} (utility falls with a learned distance from a favourite, measured in the settings"
            f"{looks}; a Plackett-Luce likelihood with lapses; sampled by Hamiltonian Monte Carlo, and "
            "preferred to a Gaussian process by the evidence)"
        )


class AdvisedIdealPoint(IdealPoint):
    name, informed = "an ideal-point model that expects a favourite near earlier people's", True


class IdealPoints:
    """For one space and description.

    The draws for n answers start from those at the last checkpoint before n, so they are a function of the
    answers alone, and after a restart only the checkpoints are replayed.
    """

    _kind = IdealPoint

    def __init__(self, frame: Frame, description: Description | None, **scalars: tuple[float, float]) -> None:
        space, self._frame, self._checkpoints, self._evidence = frame.space, frame, Cache(256), Cache(512)
        ends = np.linspace(0, 1, 2)[:, None] + np.zeros(len(space.names))
        rows = space.snap(np.vstack([ends, np.random.default_rng(0).random((510, len(space.names)))]))
        appearance = None
        if description:
            x = frame.inputs(space.encode(description.settings))
            appearance = Appearance.fit(x, np.array(description.looks))
        circles = space.circular[[*space.layout[0], *space.layout[1]]]
        self._rows, self._prior = (
            rows,
            TastePrior(frame.inputs(rows), space.feature_groups(), circles, appearance, **scalars),
        )

    def after(self, people: Sequence[Answers]) -> "IdealPoints | None":
        """For a newcomer who is probably like these earlier people."""
        if not (prior := self._prior.after([self._draws(each).normals for each in people])):
            return None
        advised = copy(self)
        advised._checkpoints, advised._evidence, advised._kind = Cache(256), Cache(512), AdvisedIdealPoint
        advised._prior = prior
        return advised

    def log_evidence(self, answers: Answers) -> float:
        """Of the claims that a Gaussian process is given, so that the two compare."""

        def make() -> float:
            earlier = answers.first(last_checkpoint(len(answers) - 1))
            tastes, new = self._tastes(earlier), answers.trials[len(earlier) :]
            foretold = tastes.log_likelihood(choices_of(self._frame, new, as_claimed=True))
            together = np.add.reduceat(foretold, np.arange(0, len(new), _FORETOLD_TOGETHER))
            return self.log_evidence(earlier) + float(logsumexp(together, 1, b=1 / tastes.count).sum())

        return self._evidence.get(len(answers), answers.trials, make) if len(answers) else 0.0

    def log_foretold(self, answers: Answers, counts: Callable[[Trial], bool]) -> float:
        """The log probability of those answers that count, each by the draws from before it was given."""
        if not len(answers):
            return 0.0
        earlier = answers.first(last_checkpoint(len(answers) - 1))
        before = self._evidence.get(counts, earlier.trials, lambda: self.log_foretold(earlier, counts))
        if not (new := list(filter(counts, answers.trials[len(earlier) :]))):
            return before
        tastes = self._tastes(earlier)
        foretold = tastes.log_likelihood(choices_of(self._frame, new)).sum(0)
        return before + float(logsumexp(foretold, b=1 / tastes.count))

    def model(self, answers: Answers) -> IdealPoint:
        frame, tastes = self._frame, self._tastes(answers)
        hyper = frame.priors(answers.outcome, judged=True).hyper()
        promising = np.vstack([self._centre(tastes), frame.all_rows(answers.trials[-8:])])
        process, count = SampledProcess(tastes), len(answers)
        return self._kind(frame, answers.outcome, process, hyper, None, promising, count, tastes=tastes)

    def _centre(self, tastes: Tastes) -> Array:
        """Near the least mean distance from the draws' favourites, by Gauss-Newton steps."""
        frame, space = self._frame, self._frame.space
        gaps = frame.inputs(self._rows) - tastes.favourite.mean(1)
        row, inputs = self._rows[[(gaps**2).sum(1).argmin()]], self._prior.inputs
        columns = np.union1d(space.layout[0], np.flatnonzero(space.circular)).astype(int)
        ends = np.where(space.circular[columns], np.inf, 0.5)
        for turn in range(6 if len(columns) else 0):
            phi, slopes = feature_slopes(frame, self._prior, row[0], columns)
            if turn < 2:  # first to the favourites' mean, since a description may fold back on itself
                pull, metric = tastes.favourite.mean(1) - phi[:inputs], np.eye(inputs)
                slopes = slopes[:inputs]
            else:
                pulls, _, metric = tastes.pulls(phi)
                pull = pulls.mean(1)
            uphill, here = slopes.T @ pull, row[0, columns] - 0.5
            free = np.sign(uphill) * here < ends
            here[free] += np.linalg.solve(
                damped(slopes.T @ metric @ slopes)[np.ix_(free, free)], uphill[free]
            )
            row[0, columns] = np.clip(here, -ends, ends) + 0.5
        return space.snap(space.wrapped(row))

    def _tastes(self, answers: Answers) -> Tastes:
        def make() -> Tastes:
            return Tastes(self._prior, self._draws(answers).normals)

        # Before any answer they are everyone's, and the most numerous.
        return make() if len(answers) else self._checkpoints.get("tastes", (), make)

    def _draws(self, answers: Answers) -> Draws:
        def make() -> Draws:
            frame, rng = self._frame, np.random.default_rng([self._frame.spec.seed, len(answers)])
            if not len(answers):
                return Draws.from_prior(self._prior, rng)
            earlier = answers.first(seen := last_checkpoint(len(answers) - 1))
            news = self._tastes(earlier).log_likelihood(choices_of(frame, answers.trials[seen:]))
            widest = max(len(places(each)) for each in {trial.feedback.geometry for trial in answers.trials})
            choices = choices_of(frame, answers.spaced(MAX_PLACES // widest).trials)
            return updated(self._prior, self._draws(earlier), news, choices, rng)

        is_checkpoint = last_checkpoint(len(answers)) == len(answers)
        return self._checkpoints.get(len(answers), answers.trials, make) if is_checkpoint else make()


def feature_slopes(frame: Frame, prior: TastePrior, row: Array, columns: Array) -> tuple[Array, Array]:
    """The features at a row, and (features by columns) how fast they change along those columns."""
    nudges = 0.02 * np.eye(len(row))[columns]
    phi = prior.phi(frame.inputs(np.vstack([row, row + nudges]))).astype(float)
    return phi[0], (phi[1:] - phi[0]).T / 0.02


def damped(curvature: Array) -> Array:
    """Directions that hardly matter would otherwise get endless steps."""
    size = len(curvature)
    return np.asarray(curvature + (TUNED.ideal.damping * np.trace(curvature) / size + 1e-9) * np.eye(size))


@cache
def places(geometry: Geometry) -> Array:
    """What the person chooses among, as weights of the question's options."""
    return geometry.grid(_PLACES[geometry.axes]) if geometry.axes else np.eye(geometry.size)


def _around(space: Space, row: Array) -> Array:
    """What a favourite made by hand is taken to have beaten: its maker tried moves either way."""
    moves = np.random.default_rng(0).uniform(-TUNED.ideal.by_hand, TUNED.ideal.by_hand, (11, len(row)))
    return np.clip(space.wrapped(row + np.vstack([moves, -moves])), 0, 1)


def choices_of(frame: Frame, trials: Sequence[Trial], as_claimed: bool = False) -> Choices:
    """A slider's or a plane's answer is a pick among all its places, or `as_claimed` among a few rivals."""
    rows, answers = [], list[Tiers]()
    for trial, options in zip(trials, frame.rows(trials)):
        feedback, geometry = trial.feedback, trial.feedback.geometry
        if is_preference(trial) and not as_claimed:
            rows.append(np.vstack([options, _around(frame.space, options[0])]))
            answers.append(((0,), tuple(range(1, len(rows[-1])))))
            continue
        if isinstance(feedback, Gallery):
            rows.append(options)
            answers.append(tuple(map(tuple, feedback.tiers(trial.answer))))
            continue
        if as_claimed:
            weights = geometry.weights(feedback.likelihood(trial.answer, 1).positions or [])
        else:
            grid, chosen = places(geometry), geometry.weights(trial.answer)
            weights = np.vstack([chosen, np.delete(grid, abs(grid - chosen).sum(1).argmin(), axis=0)])
        rows.append(blend(frame.space, options, weights))
        answers.append(((0,), tuple(range(1, len(weights)))))
    return Choices.of(frame.inputs(frame.space.snap(np.concatenate(rows))), answers)
