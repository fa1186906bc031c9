"""Which parameters matter: draws of their shares, over hypotheses sampled by the Metropolis rule."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from dialin.gp.linalg import Array
from dialin.gp.statements import NO_POINT, Statements, joined
from dialin.inference.expansion import Expansion
from dialin.inference.hypotheses import Explanation, Hypothesis, Observations
from dialin.inference.records import as_pick
from dialin.models.answers import Answers
from dialin.models.scale import Scale
from dialin.space.region import Region
from dialin.tuned import TUNED

MAX_STATEMENTS, MAX_PEOPLE = 320, 16
DRAWS, _FEWEST_EACH = 600, 20
# After the parameters' own, the sampler's standard normal variables set these.
_CUT, _NOISE, _INTERACTION, _ROUGHNESS, _SIGNAL, _SHARED, _FINENESS = range(-7, 0)


def statements(people: Sequence[Answers]) -> Statements:
    """An even share of them. Each person has a level of their own, and with drift it moves."""
    if np.median([each.size for each in people]) >= _FEWEST_EACH:
        people = people[:: -(-len(people) // MAX_PEOPLE)]
    people = people[:: -(-len(people) * 3 // MAX_STATEMENTS)]
    people = [replace(each, trials=list(map(as_pick, each.trials))) for each in people]
    share = min(MAX_STATEMENTS / sum(each.size for each in people), 1.0)
    values = [each.numbers.values for each in people if each.numbers]
    scale, parts = Scale.of(np.concatenate(values), people[0].sign) if values else None, []
    for answers in people:
        count = max(int(share * len(answers)), 1)
        answers = answers.spaced(count) if answers.any_judged else answers
        if numbers := answers.numbers:
            numbers = replace(numbers, slopes=np.nan * numbers.slopes)
            # Averages of near results keep what a sample of them would lose.
            numbers = (
                numbers.thinned(count, answers.sign, True)
                if count > 64
                else numbers.part(np.linspace(0, len(numbers) - 1, min(count, len(numbers))).astype(int))
            )
        data = answers.statements(scale, numbers)
        ages = data.x[:, -1:] / max(np.ptp(data.x[:, -1]), 1e-9)
        levels = (2 * ages + 1) ** np.arange(4 if answers.frame.spec.drift else 1)
        if (data.minus == NO_POINT).any() and (len(people) > 1 or answers.frame.spec.drift):
            data = replace(data, effects=np.hstack([data.effects, data.contrast(levels)]))
        parts.append(data)
    return joined(parts, range(len(parts)))


def shares(
    expansion: Expansion, people: Sequence[Answers], peaked: bool, region: Region, rng: np.random.Generator
) -> Array:
    """Parameters by draws, given that something matters. Each person's own variation counts."""
    weights = _sampled(Observations(expansion, statements(people), peaked), rng)[:MAX_PEOPLE]
    whole, parts = expansion.variances(np.hstack(list(weights)), region)
    whole, parts = (each.reshape(*each.shape[:-1], len(weights), -1).sum(-2) for each in (whole, parts))
    # Where the ranges leave only idle parameters free, what is left is round-off.
    return np.asarray(parts / (whole + 1e-12 * (weights**2).sum((0, 1))))


def _hypothesis(normals: Array, compared: bool, several: bool) -> Hypothesis | None:
    """A parameter is idle if its variable is under the cut, so any number of them is as likely to be."""
    tuned, relevance = TUNED.inference, np.maximum(normals[:_CUT] - normals[_CUT], 0)
    if not relevance.any():
        return None
    noise, log_sd = tuned.compared_noise if compared else tuned.measured_noise
    return Hypothesis(
        relevance + tuned.slab * (relevance > 0),
        1.0 if compared else float(np.exp(normals[_SIGNAL])),
        noise * np.exp(log_sd * normals[_NOISE]) + 1e-3,
        expit(1 + 2 * normals[_SHARED]) if several else 1.0,
        tuned.interaction * np.exp(normals[_INTERACTION]),
        expit(logit(tuned.roughness) + (0.4 if compared else 1.2) * normals[_ROUGHNESS]),
        tuned.fineness * (1 + 0.7 * normals[_FINENESS]),
    )


def _sampled(seen: Observations, rng: np.random.Generator) -> Array:
    """Weights, as people by terms by draws."""
    size, compared = seen.expansion.size, bool((seen.data.minus != NO_POINT).all())
    several = seen.same is not None
    moving = [*range(size), _CUT, _NOISE, _INTERACTION, _ROUGHNESS]
    moving += [_FINENESS if compared else _SIGNAL] + [_SHARED] * several
    # About the work of one step, whose sums grow with the statements and the terms.
    work = 1 + len(seen.data) ** 2 * (len(seen.data) + len(seen.expansion.terms)) / 2e6
    sweeps = int(np.clip(TUNED.inference.work / (work * len(moving)), 12, 160))
    normals = np.append(np.full(size, 0.5), [-0.5, 0, 0, 0, 0, 0, 0])
    start = _hypothesis(normals, compared, several)
    assert start is not None
    here, draws, settling = Explanation(seen, start), [], sweeps // 4
    for sweep in range(sweeps):
        # A Crank-Nicolson step leaves the prior as it is, so only the evidence decides.
        for index, step in zip(moving, rng.choice([0.25, 0.6, 1.0], len(moving))):
            moved = normals.copy()
            moved[index] = np.sqrt(1 - step**2) * moved[index] + step * rng.standard_normal()
            if (hypothesis := _hypothesis(moved, compared, several)) is None:
                continue
            stays_idle = index >= 0 and max(moved[index], normals[index]) <= normals[_CUT]
            there = here if stays_idle else Explanation(seen, hypothesis, here.sites)
            bar = here.log_evidence - rng.exponential()
            if there is not here and len(seen.data.ordinal) and there.log_evidence > bar - 1:
                there = Explanation(seen, hypothesis, there.found_sites(here.sites))
            if there.log_evidence >= bar:
                here, normals = there, moved
        if sweep >= settling:
            draws.append(here.draws(-(-DRAWS // (sweeps - settling)), rng)[:MAX_PEOPLE])
    return np.concatenate(draws, axis=2)[:, :, -DRAWS:]
