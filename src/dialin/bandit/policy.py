"""How the traffic is split, and which arm leads."""

from hashlib import blake2b

import numpy as np
from scipy.special import betaln, ndtr

from dialin.bandit.evidence import Array, Evidence, weigh
from dialin.bandit.posterior import Verdict, beta_race, betas, race
from dialin.bandit.settings import Settings
from dialin.bandit.settling import ODDS, odds_against, rivals
from dialin.bandit.tally import Tally

# Thompson sampling explores more than pays, so draw from a posterior with this many times less variance:
# the first where arms differ widely and dropping the wrong one is dear, the second where they are alike.
SHARPNESS = (3.0, 6.5)
# A share of the traffic goes to the leader's rivals, or a long test would never settle. It grows with
# the log of the odds against a rival, so that most is spent where a verdict is within reach.
LOG_ODDS, CHECKING = (-1.0, 2.5), (0.03, 0.17)
# The clicks for each arm, or in all, from which that begins. It is in full force a quarter later.
CHECKING_FROM = (100, 400)
LEAST = 1e-4  # of the traffic is spread evenly, so that every arm has a probability above zero

# How alike the arms are, as the number of clicks that the pooled rate is worth to each; and its
# prior. 12 clicks mean that the rates differ by about 30%.
_LIKENESS = 2.0 ** np.arange(-3, 9)[:, None]
_LIKENESS_PRIOR = np.exp(-0.5 * (np.log(_LIKENESS[:, 0] / 12) / 1.5) ** 2)
_NODES = np.linspace(-6, 6, 25)


def shares(tally: Tally) -> list[float]:
    """The probability of each arm for a new visitor."""
    running, weights = tally.running, np.zeros(len(tally.arms))
    if tally.settings.policy == "thompson":
        alpha, beta, _ = betas(tally)
        weights[running] = beta_race(alpha[running], beta[running], tally.settings.goal)[0]
    elif any(arm.successes for arm in tally.arms):
        weights[running] = _sharpened(weigh(tally).of(running), tally.settings)
    else:
        weights[running] = 1 / len(running)
    weights[running] = _raised(weights[running], tally.settings.min_share)
    return list(weights.tolist())


def _raised(weights: Array, least: float) -> Array:
    """No weight under `least`. The others pay for that in proportion."""
    while (weights < least).any():
        free = weights > least
        left = 1 - least * (~free).sum()
        weights = np.where(free, weights * left / (weights[free].sum() or 1), least)
    return weights


def draw(shares: list[float], salt: str) -> int:
    """A hash is the random number, so there is no generator's state to store or share."""
    left = int.from_bytes(blake2b(salt.encode(), digest_size=8).digest()) / 2**64
    for index, share in enumerate(shares):
        if (left := left - share) < 0:
            return index
    return shares.index(max(shares))  # the shares fell short of 1 by rounding


def verdict(tally: Tally) -> Verdict:
    evidence = weigh(tally).of(tally.running)
    # An arm that nobody has seen has only the prior's merit, which is no lead.
    leader = int(np.where(evidence.exposures > 0, _merits(evidence, tally.settings)[0], -np.inf).argmax())
    settled = not rivals(evidence.raw, leader, tally.settings.goal).any()
    return Verdict(tally.arms[tally.running[leader]].name, settled)


def _sharpened(evidence: Evidence, settings: Settings) -> Array:
    mean, variance, likeness = _merits(evidence, settings)
    sharpness = np.interp(likeness, (0.5, 4), SHARPNESS)
    centre, sd = mean[:, None], np.sqrt(variance / sharpness)[:, None]
    weights = race(centre + sd * _NODES, lambda x: ndtr((x - centre) / sd))[0]
    clicks = evidence.successes.sum() * (1 - evidence.pooled_rate)
    if clicks > (first := min(CHECKING_FROM[0] * len(mean), CHECKING_FROM[1])):
        leader = int(mean.argmax())
        threat = ndtr((mean - mean[leader]) / np.sqrt(variance + variance[leader])) + 1e-12
        odds = odds_against(evidence.raw, leader, settings.goal)
        if (threat := threat * (odds < ODDS)).any():
            checking = np.interp(np.log(odds + 1e-300), LOG_ODDS, CHECKING) * min(1, 4 * (clicks / first - 1))
            weights = np.maximum(weights, checking * threat / threat.sum())
    spread: Array = (1 - LEAST) * weights / weights.sum() + LEAST / len(weights)
    return spread


def _merits(evidence: Evidence, settings: Settings) -> tuple[Array, Array, float]:
    """The mean (negated if lower is better) and variance of each arm's rate; and log2 of their likeness.

    The arms are drawn from one Beta, so each is shrunk to the others as far as they prove to be alike.
    """
    successes, exposures, pooled = evidence.successes, evidence.exposures, evidence.pooled_rate
    if settings.prior:  # what it knows beyond a flat one
        known = [max(count - 1, 0) for count in settings.prior]
        successes, exposures = successes + known[0], exposures + sum(known)
    strength = _LIKENESS / min(pooled, 1 - pooled)  # rows are likenesses, and columns arms
    size = exposures + strength
    centre = ((successes / size).sum(1) + 0.01 * pooled) / ((exposures / size).sum(1) + 0.01)
    prior_hits = centre[:, None] * strength
    hits = prior_hits + successes
    fit = (betaln(hits, size - hits) - betaln(prior_hits, strength - prior_hits)).sum(1)
    # Where rates are high, it is also plausible that the arms are unrelated: a Beta that is nearly flat.
    belief = np.exp(fit - fit.max()) * (_LIKENESS_PRIOR + 3 * (strength[:, 0] <= 5))
    belief /= belief.sum()
    rates = hits / size
    mean = belief @ rates
    variance = belief @ (rates * (1 - rates) / (size + 1) + (rates - mean) ** 2)
    return mean if settings.goal == "maximize" else -mean, variance, float(belief @ np.log2(_LIKENESS[:, 0]))
