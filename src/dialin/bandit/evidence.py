"""From the tally to counts on which the arms can be compared fairly.

Raw counts mislead, because a bandit gives the arms their visitors at different times. The model is

    E[rewards of arm a in period p] = exposures[p, a] · maturity[p] · level[stretch of p] · rate[a]

where maturity is the share of a period's rewards that has had time to come in, and a stretch is a run of
periods with the same arms and no sign that all rates moved. With one stretch and no delay, the counts
that come out are the raw ones.
"""

import time
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from dialin.bandit.tally import DELAY_BINS, IMMEDIATE, Period, Tally

Array = NDArray[np.float64]

SHIFT = 3.0  # standard errors by which all rates must have moved for a new stretch to start
LEVEL_PRIOR = 3.0  # a stretch's level is Gamma(3, 3): 1, give or take 60%
# An arm is slower than others if its delays are longer by this many bins (4 times), and standard errors.
SLOWER, FEWEST_DELAYS = 4.0, 3
MEAN_DELAYS = 4.0  # within which 98% of exponential delays end
_BIN_ENDS = IMMEDIATE * np.sqrt(2) ** np.arange(DELAY_BINS)
_BIN_STARTS = _BIN_ENDS / np.sqrt(2)
# Until the first reward: any delay up to a day, evenly on a log scale.
_GUESSED_DELAYS = ((_BIN_ENDS > IMMEDIATE) & (_BIN_ENDS < 86_400)).astype(float)


@dataclass(frozen=True)
class Counts:
    """The raw counts, with a row for each period and a column for each arm."""

    exposures: Array
    rewards: Array  # in units of the scale
    worth: Array  # by arm: how many coin tosses one visitor is worth


@dataclass(frozen=True)
class Evidence:
    """By arm, as if from coin tosses. An arm's mean reward is `scale` times its chance of success."""

    successes: Array
    exposures: Array
    scale: float
    raw: Counts

    def of(self, arms: list[int]) -> "Evidence":
        if len(arms) == len(self.successes):
            return self
        raw = Counts(self.raw.exposures[:, arms], self.raw.rewards[:, arms], self.raw.worth[arms])
        return Evidence(self.successes[arms], self.exposures[arms], self.scale, raw)

    @property
    def pooled_rate(self) -> float:
        return float((self.successes.sum() + 0.5) / (self.exposures.sum() + 1))


def weigh(tally: Tally, *, textbook: bool = False) -> Evidence:
    """`textbook` takes the counts as they stand, without the model."""
    scale, worth = _amounts_as_clicks(tally)
    closed = _past_the_window(tally, textbook)
    periods, shape = closed + tally.counted, (-1, len(tally.arms))
    exposures = np.array([period.exposures for period in periods], float).reshape(shape)
    rewards = np.array([period.totals for period in periods], float).reshape(shape) / scale
    raw, starts = Counts(exposures, rewards, worth), [0]
    if not textbook:
        if closed and not 0 < tally.delays[0] == tally.rewards:
            exposures = exposures * np.append(_maturity(tally, closed), np.ones(len(tally.counted)))[:, None]
        tosses, starts, start = (exposures * worth, rewards * worth), [], 0
        # Counts from elsewhere get levels of their own: they may be of another audience.
        for _, run in groupby((i < len(closed), period.lineup) for i, period in enumerate(periods)):
            end = start + len(list(run))
            starts += _stretches(*tosses, start, end)
            start = end
    if len(starts) > 1:
        exposures, rewards = np.add.reduceat(exposures, starts), np.add.reduceat(rewards, starts)
        levels, kept = _fit_levels(exposures * worth, rewards * worth, tally.running)
        exposures, worth = levels[:, None] * exposures, worth * kept
    successes = rewards.sum(0)
    return Evidence(successes * worth, np.maximum(exposures.sum(0), successes) * worth, scale, raw)


def _amounts_as_clicks(tally: Tally) -> tuple[float, Array]:
    """A scale for all arms, and how many coin tosses one visitor of each arm is worth.

    Amounts y have the mean and variance of coin tosses that pay Σy²/Σy. An arm that has not met its big
    spenders yet would look surer than it is, so none is taken to vary less than all of them together.
    """
    if tally.settings.kind == "click" or not any(arm.squares for arm in tally.arms):
        return 1.0, np.ones(len(tally.arms))
    pooled = sum(arm.squares for arm in tally.arms) / sum(arm.total for arm in tally.arms)
    pays = np.array([max(pooled, arm.squares / arm.total if arm.total else 0) for arm in tally.arms])
    return float(pays.max()), pays.max() / pays


def _past_the_window(tally: Tally, textbook: bool) -> list[Period]:
    if (window := tally.settings.window) is not None:
        now = max(time.time(), tally.clock)
    elif not textbook and (window := _window_for_the_slowest(tally)):
        now = tally.clock
    else:
        return tally.assigned
    return [period for period in tally.assigned if now - (period.first + period.last) / 2 >= window]


def _window_for_the_slowest(tally: Tally) -> float:
    """0 while the arms' rewards take equally long. If not, young visitors would flatter the quick arms."""
    if tally.delays[0] == tally.rewards:
        return 0
    waits = np.array([arm.waits for arm in tally.arms], float)[tally.running]
    sides = np.stack([waits, waits.sum(0) - waits])  # each arm, and all the others
    count, seconds, bins, squares = np.moveaxis(sides[:, sides[..., 0].min(0) >= FEWEST_DELAYS], -1, 0)
    mean = bins / count
    error = np.sqrt((np.maximum(squares / count - mean**2, 0) / (count - 1)).sum(0))
    unlike = np.abs(mean[0] - mean[1]) > np.maximum(SLOWER * error, SLOWER)
    return MEAN_DELAYS * float((seconds / count)[:, unlike].max(initial=0))


def _maturity(tally: Tally, periods: list[Period]) -> Array:
    """The share of each period's rewards that should be in by now."""
    if tally.rewards:
        # A long delay can only have been seen on the visitors who came that long ago.
        sizes = np.array([sum(period.exposures) for period in tally.assigned])
        at_risk = sizes @ _elapsed(tally.assigned, tally.clock)
        delays = np.array(tally.delays) / np.maximum(at_risk, 0.1 * tally.visitors)
    elif tally.settings.window is None:
        delays = _GUESSED_DELAYS
    else:
        return np.ones(len(periods))
    maturity: Array = _elapsed(periods, tally.clock) @ delays / delays.sum()
    return maturity


def _elapsed(periods: list[Period], now: float) -> Array:
    """How much of each bin of delay the visitors of each period have lived through, on average."""
    times = np.array([(period.first, period.last) for period in periods])
    ages = now - times @ (np.array([[7, 5, 3, 1], [1, 3, 5, 7]]) / 8)
    elapsed: Array = np.clip((ages[..., None] - _BIN_STARTS) / (_BIN_ENDS - _BIN_STARTS), 0, 1).mean(1)
    elapsed[:, 0] = 1
    return elapsed


def _stretches(exposures: Array, rewards: Array, start: int, end: int) -> list[int]:
    """The periods at which stretches start: binary segmentation by the Mantel–Haenszel test."""
    if end - start < 2:
        return [start]
    seen, earned = exposures[start:end].cumsum(0), rewards[start:end].cumsum(0)
    share = seen[:-1] / (seen[-1] + 1e-12)
    surplus = (earned[:-1] - share * earned[-1]).sum(1)
    scores = surplus**2 / ((share * (1 - share)) @ earned[-1] + 1)
    if scores[cut := int(scores.argmax())] < SHIFT**2:
        return [start]
    cut += start + 1
    return _stretches(exposures, rewards, start, cut) + _stretches(exposures, rewards, cut, end)


def _fit_levels(exposures: Array, rewards: Array, running: list[int]) -> tuple[Array, Array]:
    """Each stretch's level, and the share of each arm's evidence that is left as the levels are unsure.

    A Poisson regression by Newton's method, with the arms' rates profiled out.
    """
    by_arm = rewards.sum(0) + 0.5
    ballast = 0.5 * (exposures.sum() + 1) / (rewards.sum() + 0.5)  # with the 0.5, a prior at the pooled rate
    levels = np.ones(len(exposures))
    for _ in range(50):
        seen = levels[:, None] * exposures
        share = seen / (seen.sum(0) + ballast)
        expected = share @ by_arm + LEVEL_PRIOR * levels
        information = np.diag(expected) - (share * by_arm) @ share.T
        step = np.linalg.solve(information, rewards.sum(1) + LEVEL_PRIOR - expected)
        levels *= np.exp(step / max(1, np.abs(step).max()))
        if np.abs(step).max() < 1e-6:
            break
    # An arm that ran at other times than the best-known one inherits the doubt about those times' levels.
    apart = share - share[:, [running[by_arm[running].argmax()]]]
    doubt = (apart * np.linalg.solve(information, apart)).sum(0)
    sizes = exposures.sum(1) + 1e-12
    return levels * sizes.sum() / (levels @ sizes), 1 / (1 + by_arm * doubt)
