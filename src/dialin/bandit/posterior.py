"""What the evidence says: a Beta posterior for each arm, the chance of being best, the expected loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv, expit

from dialin.bandit.evidence import Array, weigh
from dialin.bandit.tally import Tally

MOST_NODES = 600
_NODES = np.sinh(np.linspace(-3, 3, 81))  # in standard deviations: dense in the middle, and out to 10


@dataclass(frozen=True)
class ArmSummary:
    """What is known of one arm.

    Attributes:
        rate: The estimated reward per visitor: the mean of the posterior. It allows for rewards that are
            still to come and for shifts in all rates, so it can differ from `total / exposures`.
        low, high: The 95% credible interval of the rate.
        chance_best: The posterior chance that no running arm is better. It swings by luck while a test
            runs, so stop on `Verdict.settled` and not on this.
        expected_loss: The reward per visitor that is expected to be lost if this arm gets them all.
        exposures: The visitors counted.
        successes: Those of them who clicked or paid.
        total: The sum of their rewards.
        retired: Whether the arm is closed to new visitors.
        alpha, beta, scale: The posterior of the rate is `scale` times Beta(`alpha`, `beta`).
    """

    rate: float
    low: float
    high: float
    chance_best: float
    expected_loss: float
    exposures: int
    successes: int
    total: float
    retired: bool
    alpha: float
    beta: float
    scale: float


@dataclass(frozen=True)
class Verdict:
    """Which arm leads, and whether the test can stop.

    Attributes:
        arm: The leader among the running arms.
        settled: Whether its rate is shown to be the best, or at least 0.98 times the best (at most
            1 / 0.98 times, where lower is better). That is wrong at most about 1 time in 20, however
            often you look.
    """

    arm: str
    settled: bool


def betas(tally: Tally) -> tuple[Array, Array, float]:
    """Each arm's alpha and beta, and the scale."""
    textbook = tally.settings.policy == "thompson"
    evidence = weigh(tally, textbook=textbook)
    # A flat prior would make any new arm the favourite where rates are low. So by default the prior is
    # worth one click, at the rate of all arms together.
    rate = evidence.pooled_rate
    centred = [1.0, 1.0] if textbook else [max(1, rate / (1 - rate)), max(1, (1 - rate) / rate)]
    alpha, beta = tally.settings.prior or centred
    return alpha + evidence.successes, beta + evidence.exposures - evidence.successes, evidence.scale


def race(nodes: Array, cdf: Callable[[Array], Array]) -> tuple[Array, Array, Array]:
    """The chance that each of some independent variables is the highest; also the grid and the CDFs on it.

    Each row of `nodes` ascends and spans one variable. Quadrature, not sampling, so that the probability
    recorded with an assignment is the one that it had.
    """
    grid = np.sort(nodes[nodes >= nodes[:, 0].max()])
    grid = grid[:: -(1 + len(grid) // MOST_NODES)][::-1]
    below = np.maximum(cdf(grid), 1e-300)
    logs = np.log(below)
    # The chance that the highest falls in a cell is split by each variable's rise in log CDF across it.
    rises = np.maximum(logs[:, 1:] - logs[:, :-1], 0)
    highest = below.prod(0)
    chances = rises @ (np.maximum(highest[1:] - highest[:-1], 0) / (rises.sum(0) + 1e-300))
    return chances / chances.sum(), grid, below


def beta_race(alpha: Array, beta: Array, goal: str) -> tuple[Array, float]:
    """Each arm's chance of being best, and the expected rate of the best."""
    a, b = (alpha[:, None], beta[:, None]) if goal == "maximize" else (beta[:, None], alpha[:, None])
    nodes = expit(np.log(a / b) + _NODES * np.sqrt(1 / a + 1 / b + 1 / a**2 + 1 / b**2))
    chances, grid, below = race(nodes, lambda x: betainc(a, b, x))
    # E[max] − E[X] = ∫ (F_X − F_max). Of the X that the grid spans, the highest leaves least to integrate.
    means = (a / (a + b))[:, 0]
    chosen = np.where(below[:, 0] < below[:, 0].min() + 1e-4, means, -1).argmax()
    gap = below[chosen] - below.prod(0)
    highest = float(means[chosen] + np.diff(grid) @ (gap[1:] + gap[:-1]) / 2)
    return chances, highest if goal == "maximize" else 1 - highest


def summarize(tally: Tally) -> dict[str, ArmSummary]:
    alpha, beta, scale = betas(tally)
    running, goal = tally.running, tally.settings.goal
    chances = np.zeros(len(alpha))
    chances[running], best = beta_race(alpha[running], beta[running], goal)
    rates = alpha / (alpha + beta)
    losses = np.maximum(best - rates if goal == "maximize" else rates - best, 0)
    lows, highs = betaincinv(alpha, beta, [[0.025], [0.975]])
    return {
        arm.name: ArmSummary(
            rate=float(scale * rates[i]),
            low=float(scale * lows[i]),
            high=float(scale * highs[i]),
            chance_best=float(chances[i]),
            expected_loss=float(scale * losses[i]),
            exposures=arm.exposures,
            successes=arm.successes,
            total=arm.total,
            retired=arm.retired,
            alpha=float(alpha[i]),
            beta=float(beta[i]),
            scale=scale,
        )
        for i, arm in enumerate(tally.arms)
    }
