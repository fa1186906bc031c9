"""The likelihood of numbers: results as arrays, and as statements on a given scale."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from dialin.feedback import Number
from dialin.feedback.likelihood import Noise
from dialin.gp.linalg import Array, squared_distances
from dialin.gp.statements import Statements, joined
from dialin.models.frame import Frame
from dialin.models.judgements import block_effects
from dialin.models.scale import Scale
from dialin.records import Trial
from dialin.space.parameters import Range
from dialin.tuned import TUNED

MAX_SLOPES = 300
_NOISE_FLOOR = 1e-9
_SLOPE_STEP = 5e-3
# Nothing counts as further out than this many spreads, so that its square is still a number.
_FARTHEST = 1e6


def scaled(sizes: Array, slopes: Array | float) -> Array:
    """Differences in the user's units, on the model's scale."""
    with np.errstate(over="ignore"):
        return np.asarray(np.clip(sizes * slopes, -_FARTHEST, _FARTHEST))


def outcome_of(written: Any, outcome: str) -> float:
    """One outcome's share of an answer or an sd; NaN if there is none."""
    value = written.get(outcome) if isinstance(written, dict) else written
    return np.nan if value is None else value


@dataclass(frozen=True)
class Measurements:
    rows: Array
    x: Array
    values: Array
    # Stated noise: NaN for none.
    sd: Array
    # How much of the learned noise each has.
    exposure: Array
    blocks: Array
    # By unit of each input; NaN for none.
    slopes: Array
    # Each one's place among its person's answers.
    place: Array

    @classmethod
    def of(
        cls, frame: Frame, trials: Sequence[Trial], places: Array, ages: Array, outcome: str
    ) -> "Measurements":
        rows = frame.all_rows(trials)
        x = frame.inputs(rows, ages)
        stated = np.array(
            [t.feedback.noise if isinstance(t.feedback, Number) else None for t in trials], float
        )
        sd, slopes = stated.copy(), np.full(x.shape, np.nan)
        for index, trial in enumerate(trials):
            if trial.sd is not None:
                sd[index] = outcome_of(trial.sd, outcome)
            if trial.gradient and outcome == frame.spec.objectives[0]:
                slopes[index] = _unit_slopes(frame, trial, rows[index], x.shape[1])
        values = np.array([t.answer[outcome] if isinstance(t.answer, dict) else t.answer for t in trials])
        return cls(rows, x, values, sd, 1.0 - (stated > 0), block_effects(trials), slopes, places)

    def __len__(self) -> int:
        return len(self.values)

    def part(self, chosen: Array) -> "Measurements":
        return Measurements(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def baselines(self) -> Array:
        """The mean of each one's block."""
        if not self.blocks.size:
            return np.full(len(self), self.values.mean())
        members = self.blocks > 0
        return np.asarray(members @ (self.values @ members / np.maximum(members.sum(0), 1)))

    @property
    def bendable(self) -> bool:
        """Baselines and stated noise add to a result in the user's units, which a warp would distort."""
        low, middle, high = np.quantile(self.values, [0, 0.5, 1])
        return not self.blocks.size and not (self.sd > 0.02 * min(middle - low, high - middle)).any()

    def scale(self, sign: int, warp: float = 0.0) -> Scale:
        stated = self.sd[self.sd > 0]
        floor = float(np.median(stated)) if len(stated) else 0.0
        scale = Scale.of(self.values, sign, warp, floor)
        if (
            self.blocks.size
            and (within := float((self.values - self.baselines()).std())) > 1e-3 * scale.spread
        ):
            return replace(scale, spread=max(within, floor))
        return scale

    def statements(self, scale: Scale, outliers: Array | None = None) -> Statements:
        values, extra = self.values, np.zeros(len(self))
        if outliers is not None and outliers.any():
            values = np.clip(values, values[~outliers].min(), values[~outliers].max())
            is_good = scale.sign * (self.values - np.median(values)) > 0
            extra = outliers * np.where(is_good, *TUNED.outlier_variances[::-1])
        slope = scale.slope(values)
        known = np.where(self.sd > 0, scaled(self.sd, slope), 0.0) ** 2 + extra + _NOISE_FLOOR
        with np.errstate(over="ignore"):
            latent = np.clip(scale.forward(values), -_FARTHEST, _FARTHEST)
        data = Statements.measured(self.x, latent, known, len(Noise))
        data.exposure[:, Noise.NUMBER] = self.exposure
        if self.blocks.size:
            data = replace(
                data,
                effects=self.blocks * np.hypot(1, 1.5 * scaled(self.baselines().std(), 1 / scale.spread)),
            )
        point, axis = (each[-MAX_SLOPES:] for each in np.nonzero(self.slopes == self.slopes))
        if not len(point):
            return data
        rise = 2 * _SLOPE_STEP * scale.sign * scaled(self.slopes[point, axis], slope[point])
        return joined([data, _differences(self.x[point], _SLOPE_STEP * np.eye(self.x.shape[1])[axis], rise)])

    def sampled(self, count: int) -> "Measurements":
        """An even share, with the extremes among them. Choosing by value would bias a fit."""
        if len(self) <= count:
            return self
        ranked = np.argsort(self.values, kind="stable")
        return self.part(
            np.unique(np.r_[ranked[:2], ranked[-2:], np.linspace(0, len(self) - 1, count - 4).astype(int)])
        )

    def thinned(self, count: int, sign: int, noisy: bool) -> "Measurements":
        """At most `count`: the latest, an even share of the rest, and the best.

        Noisy results all still count: each is averaged into the nearest one that is kept.
        """
        if len(self) <= count:
            return self
        best = np.argsort(-sign * self.values, kind="stable")[: 0 if noisy else count // 4]
        spaced = np.linspace(0, len(self) - 1, count * 7 // 8 - len(best)).astype(int)
        kept = np.unique(np.r_[best, spaced, np.arange(len(self) - count // 8, len(self))])
        if not noisy:
            return self.part(kept)
        apart = np.hstack([self.x, 10 * self.blocks])
        nearest = [squared_distances(chunk, apart[kept]).argmin(1) for chunk in np.array_split(apart, 16)]
        homes, home = np.unique(np.concatenate(nearest), return_inverse=True)
        counts = np.bincount(home)

        def mean(values: Array) -> Array:
            return np.bincount(home, values) / counts

        return replace(
            self.part(kept[homes]),
            x=np.column_stack([mean(column) for column in self.x.T]),
            values=mean(self.values),
            sd=np.sqrt(mean(self.sd**2) / counts),
            exposure=mean(self.exposure) / counts,
        )

    def without(self, places: Sequence[int]) -> "Measurements":
        return self.part(~np.isin(self.place, places)) if places else self


def _differences(x: Array, steps: Array, rise: Array) -> Statements:
    """A gradient is the difference between two points that are close together."""
    each, count = np.arange(len(x)), len(x)
    return replace(
        Statements.measured(x, rise, 1e-4 * _NOISE_FLOOR),
        x=np.vstack([x + steps, x - steps]),
        exposure=np.eye(len(Noise))[np.full(2 * count, Noise.GRADIENT)],
        group=np.zeros(2 * count, int),
        minus=each + count,
    )


def _unit_slopes(frame: Frame, trial: Trial, row: Array, width: int) -> Array:
    slopes, evened = np.full(width, np.nan), frame.stretch(row)
    for feature, column in enumerate(frame.space.layout[0]):
        name = frame.space.names[column]
        if trial.gradient and name in trial.gradient and isinstance(each := frame.space[name], Range):
            stretch = (
                frame.space.flat(trial.params)[name] * np.ptp(np.log([each.low, each.high]))
                if each.log
                else each.high - each.low
            )
            slopes[feature] = trial.gradient[name] * stretch / evened[feature]
    return slopes
