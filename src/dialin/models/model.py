"""What strategies and goals know of a model: its posterior over rows of the unit cube."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import log_ndtr, ndtr

from dialin.feedback import ByOutcome, Feedback, Graded, Number
from dialin.feedback.likelihood import Noise
from dialin.gp.fitting import Hyper
from dialin.gp.linalg import Array
from dialin.gp.process import Posterior, PosteriorPredictive, Predictive, Process
from dialin.gp.statements import Statements
from dialin.lazy import cached_property
from dialin.models.closeness import Closeness
from dialin.models.frame import Frame
from dialin.models.scale import Scale
from dialin.records import Prediction
from dialin.space.constraints import Limit
from dialin.tuned import TUNED

Z95 = 1.959964
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_CHUNK = 2000


@dataclass(frozen=True)
class Model:
    """A Gaussian process of one person's answers about one outcome. Other models refine it."""

    name: ClassVar[str] = "a Gaussian process"
    # Whether it draws on other people or earlier studies, and whether it is about all of them.
    informed: ClassVar[bool] = False
    population: ClassVar[bool] = False

    frame: Frame
    outcome: str
    process: Process
    hyper: Hyper
    # None if no number has been measured.
    scale: Scale | None
    promising: Array
    # How many answers it rests on.
    count: int = 0
    # The variance of the next number, on the model's scale.
    noise: float = 0.01
    # Whether the same settings would give the same number again, and whether that is known or only seems so.
    exact: bool = False
    proven: bool = False
    # The places, among the person's answers, of results that were set aside.
    outliers: tuple[int, ...] = ()

    @classmethod
    def refining(cls, model: "Model", **changes: Any) -> Self:
        return cls(**{each.name: getattr(model, each.name) for each in fields(Model)} | changes)

    @property
    def sign(self) -> int:
        return self.frame.sign(self.outcome)

    def posterior(self, rows: Array) -> Predictive:
        """Of f, in which higher is better and the spread is near 1."""
        return self.process.at(self.frame.inputs(rows))

    def fantasize(self, rows: Array, feedback: Feedback) -> Self:
        """Surer at these rows, with the same mean. Overstating what they will teach keeps a batch varied."""
        if not len(rows):
            return self
        x = self.frame.inputs(rows)
        noise = self.answer_noise(feedback) * (not self.exact) / TUNED.fantasy_repeats + 1e-8
        data = Statements.measured(x, self.process.at(x).mean, noise, len(Noise))
        process = self.process.given(data, np.zeros(len(Noise)))
        return replace(self, process=process, promising=np.vstack([rows, self.promising]))

    def describe(self) -> str:
        """For a paper's methods."""
        kernel = type(vars(self.hyper.kernel)["left"]).__name__.replace("Matern", "Matérn 5/2")
        warp = ", on a log scale chosen by the evidence" * bool(self.scale and self.scale.bend)
        outliers = f"; {len(self.outliers)} of the results were set aside as outliers" * bool(self.outliers)
        return (
            f"{self.name} ({kernel} kernel with a lengthscale for each parameter, plus a quadratic trend, "
            f"with hyperparameters fitted by marginal likelihood with priors{warp}{outliers})"
        )

    def answer_noise(self, feedback: Feedback) -> float:
        if isinstance(feedback, ByOutcome):
            feedback = self.frame.spec.feedback_of(self.outcome)
        return self.noise if isinstance(feedback, Number) else float(self.hyper.noise[feedback.channel])

    def gap(self, f: Predictive, value: float) -> tuple[Array, Array]:
        """The mean and sd of how far f is above where the outcome has that value."""
        feedback = self.frame.spec.feedback_of(self.outcome)
        if not isinstance(feedback, Graded):
            assert self.scale is not None
            with np.errstate(over="ignore"):
                return np.clip(f.mean - self.scale.forward(np.array([value])), -1e100, 1e100), f.sd
        (mean, variance), count = self.past_cuts(f, feedback), len(feedback.cuts)
        passed = (value - feedback.lowest - feedback.guessed) / (1 - feedback.guessed)
        passed = passed if self.sign > 0 else count - passed
        # Slips move an expected grade, but must not put a level near the end of the scale out of reach.
        passed = np.clip(
            (passed - TUNED.lapse * count / 2) / (1 - TUNED.lapse), passed / 2, (passed + count) / 2
        )
        cuts, sd = (f.mean[:, None] - mean).mean(0), np.sqrt(self._grade_noise(feedback))
        places = np.linspace(cuts.min() - 4 * sd, cuts.max() + 4 * sd, 200)
        place = np.interp(passed, ndtr((places[:, None] - cuts) / sd).sum(1), places)
        return f.mean - place, np.sqrt(variance[:, abs(cuts - place).argmin()])

    def utility(self, rows: Array) -> Predictive:
        """Of what is maximised: f, or its closeness to the outcome's level."""
        f, level = self.posterior(rows), self.frame.spec.levels.get(self.outcome)
        return f if level is None or not self.has_units else Closeness(f, *self.gap(f, level))

    @property
    def has_units(self) -> bool:
        """Whether answers have tied f to the outcome's own figures."""
        graded = isinstance(self.frame.spec.feedback_of(self.outcome), Graded)
        return bool(self.count) if graded else self.scale is not None

    def typical(self, rows: Array) -> Array:
        """The outcome at the posterior mean, in the user's units."""
        f, feedback = self.posterior(rows), self.frame.spec.feedback_of(self.outcome)
        if isinstance(feedback, Graded):
            return self._grades(f, feedback, np.zeros(3))[:, 0]
        return f.mean if self.scale is None else self.scale.back(f.mean)

    def log_chance_within(self, limit: Limit, rows: Array, widened: bool = False) -> Array:
        f, chance = self.posterior(rows), np.zeros(len(rows))
        for end, side in ((limit.low, self.sign), (limit.high, -self.sign)):
            if np.isfinite(end):
                gap, sd = self.gap(f, end)
                chance += log_ndtr(side * gap / (sd * (self.widening if widened else 1)))
        return chance

    def past_cuts(self, f: Predictive, feedback: Graded) -> tuple[Array, Array]:
        """Points by cuts: the mean and variance of how far f is above each of this person's cut points."""
        shifts, posterior = feedback.shifts, self.process
        own = (shifts**2).sum(1)
        if (
            isinstance(posterior, Posterior)
            and isinstance(f, PosteriorPredictive)
            and feedback == self.frame.spec.feedback_of(self.outcome)
            and len(posterior.data.ordinal)
        ):
            mean, variance = f.with_effects(posterior.data.effects[:, : shifts.shape[1]] @ shifts.T, own)
            return mean - feedback.cuts, variance
        return f.mean[:, None] - feedback.cuts, f.variance[:, None] + own * (not self.population)

    def predict(self, rows: Array) -> Prediction:
        """In the user's units."""
        parts = [self._predict(rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK)]
        return Prediction(*np.concatenate([np.empty((4, 0)), *parts], axis=1))

    @property
    def widening(self) -> float:
        """Hyperparameters fitted to few answers make a model too sure, so its intervals grow by this."""
        unknowns = TUNED.widening[self.scale is not None] * (len(self.frame.space.names) + 5)
        for_level = TUNED.level_widening if self.frame.spec.has_threshold and self.scale is None else 1
        return float(for_level * np.sqrt(1 + unknowns / max(self.count, 5)))

    def _predict(self, rows: Array) -> Array:
        f, feedback = self.posterior(rows), self.frame.spec.feedback_of(self.outcome)
        z = np.concatenate([_NODES, self.widening * np.append(_NODES, [-Z95, Z95])])
        if isinstance(feedback, Graded):
            values = self._grades(f, feedback, z)
        elif isinstance(feedback, Number) and self.scale is not None:
            values = self.scale.back(f.mean[:, None] + np.outer(np.sqrt(f.sd**2 + self._hidden_noise), z))
        else:  # a comparison says nothing of the level, so a utility counts from the space's average
            level, spread = self._average
            variance = np.maximum(f.variance + spread - 2 * f.covariance(level).mean(1), 0)
            values = (f.mean - level.mean.mean())[:, None] + np.outer(np.sqrt(variance), z)
        plain, widened, ends = np.split(values, [len(_NODES), 2 * len(_NODES)], axis=1)
        mean = plain @ _WEIGHTS
        sd = np.hypot.reduce((widened - mean[:, None]) * np.sqrt(_WEIGHTS), axis=1)
        ends = np.column_stack([ends, mean])  # a long tail can pull the mean past an end
        return np.array([mean, sd, ends.min(1), ends.max(1)])

    @property
    def _hidden_noise(self) -> float:
        """With few results, some noise can pass for signal."""
        share = 0.5 * (len(self.frame.space.names) + 1) / max(self.count, 5)
        return 0.0 if self.proven and self.exact else min(self.noise, 1) * share

    def _grade_noise(self, feedback: Graded) -> float:
        return self.answer_noise(feedback)

    def _grades(self, f: Predictive, feedback: Graded, z: Array) -> Array:
        """The expected grade where f is z standard deviations from its mean. For yes or no, a probability."""
        (mean, variance), count = self.past_cuts(f, feedback), len(feedback.cuts)
        above = mean[:, None] + np.sqrt(variance)[:, None] * z[:, None]
        passed = ndtr(above / np.sqrt(self._grade_noise(feedback))).sum(2)
        # Slips pull the expected answer to the middle. The interval's ends also allow for a person with none.
        slipping = (1 - TUNED.lapse) * passed + TUNED.lapse * count / 2
        slipping[:, -2] = np.floor(100 * np.minimum(passed, slipping)[:, -2]) / 100
        slipping[:, -1] = np.ceil(100 * np.maximum(passed, slipping)[:, -1]) / 100
        passed = slipping if self.sign > 0 else count - slipping
        return np.asarray(feedback.lowest + feedback.guessed + (1 - feedback.guessed) * passed)

    @cached_property
    def _average(self) -> tuple[Predictive, float]:
        space = self.frame.space
        level = self.posterior(space.snap(np.random.default_rng(0).random((48, len(space.names)))))
        return level, float(level.covariance(level).mean())
