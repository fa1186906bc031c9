"""Which model suits one person's answers: hyperparameters, kernel, warp, and which results are outliers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dialin.feedback.likelihood import Noise
from dialin.gp import fitting
from dialin.gp.fitting import Hyper
from dialin.gp.kernels import RBF, Matern, Stationary
from dialin.gp.linalg import Array
from dialin.gp.process import Mean, flat
from dialin.models.answers import Answers
from dialin.models.measurements import Measurements
from dialin.models.outliers import far_out
from dialin.models.priors import Priors
from dialin.models.scale import Scale
from dialin.tuned import TUNED

MAX_TUNED, MAX_TUNED_STATEMENTS = 128, 400
_STRONG_WARP = -0.1


@dataclass(frozen=True)
class Form:
    profile: type[Stationary] = Matern
    warp: float = 0.0
    # Whether some parameters may matter far more than others.
    uneven: bool = False


@dataclass(frozen=True)
class Tuning:
    hyper: Hyper
    mean: Mean = flat
    form: Form = Form()
    # Places among the answers.
    outliers: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Variant:
    fit: fitting.Fit
    form: Form
    # The log probability of the results in the user's units, so that warps can be compared.
    score: float


def tune_judged(answers: Answers, priors: Priors, open_minded: Priors) -> Tuning:
    """Many answers can overturn the firm priors that few answers need."""
    count = len(answers)
    if count < TUNED.fewest_judgements:
        return Tuning(priors.hyper(), priors.mean)
    answers = answers.spaced(count * min(max(2 * count, 160), MAX_TUNED_STATEMENTS) // answers.size)
    data = answers.statements(answers.numbers.scale(answers.sign) if answers.numbers else None)
    best, mean = fitting.fit(priors.hyper(), priors.even, data, priors.mean, 8, enough=0.2), priors.mean
    for hyperprior in [open_minded.even, open_minded.uneven][: count // TUNED.answers_per_rival]:
        rival = fitting.fit(
            open_minded.hyper(), hyperprior, data, open_minded.mean, 4 + 8 * (count > 120), enough=0.2
        )
        if rival.marginal > best.marginal:
            best, mean = rival, open_minded.mean
    return Tuning(best.hyper, mean)


def tune(results: Measurements, sign: int, priors: Priors, may_warp: bool, may_drop: bool) -> Tuning:
    tuner, numbers = _Tuner(priors, sign, may_warp), results.sampled(MAX_TUNED)
    outliers: list[int] = []
    best = tuner.best(numbers)
    while may_drop and len(outliers) < 0.15 * len(numbers) and len(numbers) > TUNED.fewest_for_choice:
        suspects, penalty = _suspects(numbers, best.fit, sign)
        if not suspects.any():
            break
        rest = numbers.part(~suspects)
        # Leaving out one that is within the others' range changes the scale little, so the form can stay.
        inside = np.ptp(rest.values) > 0.7 * np.ptp(numbers.values)
        without = tuner.fitted(rest, best.fit.hyper.logs, best.form) if inside else tuner.best(rest)
        if without.score + penalty <= best.score:
            break
        outliers += numbers.place[suspects].tolist()
        numbers, best = rest, without
    if outliers and len(results) > MAX_TUNED:  # their like among the results that the sample left out
        far = results.place[far_out(sign * results.values, results.rows) & (results.sd != 0)]
        outliers = np.union1d(outliers, far if np.isin(far, outliers).any() else far[:0]).tolist()
    tuning = Tuning(best.fit.hyper, priors.mean, best.form, tuple(outliers))
    return retune(results, sign, priors, tuning) if _plentiful(results, tuning) else tuning


def retune(results: Measurements, sign: int, priors: Priors, earlier: Tuning) -> Tuning:
    """The same form, fitted to more results."""
    tame, tuner = results.without(earlier.outliers), _Tuner(priors, sign)
    if _plentiful(results, earlier):
        merged = tame.thinned(2 * MAX_TUNED, sign, noisy=True)
        found = tuner.fitted(merged, earlier.hyper.logs, replace(earlier.form, warp=0.0), tame.scale(sign))
    else:
        found = tuner.fitted(tame.sampled(MAX_TUNED), earlier.hyper.logs, earlier.form)
    return Tuning(found.fit.hyper, priors.mean, found.form, earlier.outliers)


def _plentiful(results: Measurements, tuning: Tuning) -> bool:
    """A faint signal in noise shows only in all the results together, not in a sample."""
    return bool(len(results) > 4 * MAX_TUNED and tuning.hyper.noise[Noise.NUMBER] > TUNED.exact_below)


@dataclass(frozen=True)
class _Tuner:
    priors: Priors
    sign: int
    may_warp: bool = False

    def fitted(
        self,
        numbers: Measurements,
        logs: Array,
        form: Form,
        scale: Scale | None = None,
        rival: float = -np.inf,
    ) -> _Variant:
        scale, priors = scale or numbers.scale(self.sign, form.warp), self.priors
        data, stretch = numbers.statements(scale), np.log(scale.slope(numbers.values))
        stretch = np.minimum(
            stretch, np.sort(stretch)[-2:][0]
        )  # a pole is put next to the extreme, which flatters it
        slopes = np.isfinite(numbers.slopes).sum(1)
        jacobian = stretch @ (1 + slopes * (len(data) - len(numbers)) / max(slopes.sum(), 1)) - bool(
            form.warp
        )
        prior = priors.uneven if form.uneven else priors.even
        fit = fitting.fit(
            priors.hyper(logs, form.profile),
            prior,
            data,
            priors.mean,
            enough=0.25,
            bar=rival - jacobian,
        )
        # Near the top of a bowl, a log magnifies any noise just where it matters.
        magnified = 10 * (form.warp < 0) * np.sqrt(fit.hyper.noise[Noise.NUMBER])
        return _Variant(fit, form, fit.marginal + jacobian - magnified)

    def best(self, numbers: Measurements) -> _Variant:
        """One change at a time, each starting from the best so far."""
        best = self.fitted(numbers, self.priors.logs, Form())
        if len(numbers) < TUNED.fewest_for_choice or not np.ptp(numbers.values):
            return best

        def consider(logs: Array | None = None, **changes: Any) -> None:
            nonlocal best
            start, form = best.fit.hyper.logs if logs is None else logs, replace(best.form, **changes)
            rival = best.score + best.fit.score - best.fit.marginal
            best = max(best, self.fitted(numbers, start, form, rival=rival), key=lambda each: each.score)

        for warp in self.priors.shape.warps if self.may_warp and numbers.bendable else ():
            # A stronger warp is worth a fit only if the milder one won, and the opposite only if neither did.
            if best.form.warp * warp > 0 or (not best.form.warp and warp != _STRONG_WARP):
                consider(warp=warp)
        if TUNED.smooth_kernel:
            consider(profile=RBF)
        if TUNED.second_start:
            consider(_second_start(self.priors, best.fit.hyper))
        if self.priors.width > 2:
            consider(uneven=True)
        return best


def _second_start(priors: Priors, found: Hyper) -> Array:
    """Rough and exact, or smooth and noisy: the evidence often has a peak for each."""
    other = priors.hyper()
    other.others[Noise.NUMBER] = np.log(0.1 if found.noise[Noise.NUMBER] < 0.01 else 1e-4)
    other.others[Noise.GRADIENT] = np.log(1e-4)
    return other.logs


def _suspects(numbers: Measurements, fit: fitting.Fit, sign: int) -> tuple[Array, float]:
    """The results that the others foretell worst, and their log probability if they are outliers."""
    misses = abs(fit.evidence.left_out()[: len(numbers)]) * (numbers.sd != 0)
    suspects = misses >= max(0.8 * misses.max(), min(0.75 * np.sqrt(len(numbers)), 3.2))
    if (
        far := far_out(sign * numbers.values, numbers.rows) & (numbers.sd != 0)
    ).any():  # a warp can hide these from that test
        suspects = far
    tame = numbers.values[~suspects]
    if not suspects.any() or len(tame) < 5 or not (width := np.ptp(tame)):
        return np.zeros(len(numbers), bool), 0.0
    gains = sign * numbers.values[suspects]
    if far.any() and ((sign * tame).min() - gains.max()) > TUNED.crash_gap * width:
        return suspects, np.inf  # a log would pass these off as noise, and blur all the rest
    # A density with tails wide enough for a slipped decimal point.
    density = 0.1 / (width * 0.3 + abs(numbers.values[suspects] - np.median(tame)))
    return suspects, float(
        np.log(np.where(gains > (sign * tame).max(), TUNED.good_outliers, TUNED.bad_outliers) * density).sum()
    )
