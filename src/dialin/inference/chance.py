"""Whether answers depend on what was shown: the odds of that against chance.

The odds are a Bayes factor, so they hold however the questions were chosen. Where answers are random, they
pass k with a chance of at most 1 / k (Ville's inequality).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import comb

import numpy as np
from scipy.special import logsumexp

from dialin.gp.linalg import Array
from dialin.gp.statements import Statements
from dialin.inference.expansion import Expansion
from dialin.inference.hypotheses import Explanation, Hypothesis, Observations
from dialin.inference.records import Record
from dialin.tuned import TUNED

# Answers are weighed in batches of this many statements, or of twice as many numbers.
_BATCH, _MAX_BATCHES = 200, 6
_FEW, _BEYOND_DOUBT = 3, 7.0


@dataclass(frozen=True)
class Odds:
    log_odds: float
    # Which record gave the highest odds, the hypotheses that were weighed on it, and each one's part.
    record: int = 0
    hypotheses: Sequence[Hypothesis] = ()
    parts: Array | None = None

    @property
    def credence(self) -> float:
        """1 where an effect is shown, and less in proportion to the odds."""
        return float(np.exp(min(self.log_odds - np.log(TUNED.inference.odds_of_an_effect), 0)))

    @property
    def beyond_doubt(self) -> bool:
        """So that no more need be weighed."""
        return self.log_odds > _BEYOND_DOUBT - 1

    @property
    def shown(self) -> bool:
        return self.credence == 1


def odds_of_an_effect(expansion: Expansion, records: Sequence[Record], peaked: bool) -> Odds:
    """The mean of each record's odds."""
    found = [Odds(-np.inf)]
    for index, record in enumerate(records):
        if not found[-1].beyond_doubt:
            found.append(replace(_weighed(expansion, record, peaked), record=index))
    mean = logsumexp([each.log_odds for each in found]) - np.log(max(len(records), 1))
    return replace(max(found, key=lambda each: each.log_odds), log_odds=float(mean))


def _weighed(expansion: Expansion, record: Record, peaked: bool) -> Odds:
    """Half the prior is on all parameters mattering, and half on a few.

    Only the likeliest few are weighed. Leaving out the others can only lower the odds.
    """
    tuned, size, batches = TUNED.inference, expansion.size, _batches(record.data)
    levels = tuned.ranked_levels if record.stratum.max() >= 0 else tuned.compared_levels
    levels += tuned.exact_levels * (not len(record.data.ordinal))
    sharing = tuned.sharing if np.ptp(record.data.group) else (1.0,)
    hypotheses = [Hypothesis(np.ones(size), *level, shared) for level, shared in product(levels, sharing)]
    if not len(record.data.ordinal):
        hypotheses += [Hypothesis(np.ones(size), a, b, bumps=length) for a, b, length in tuned.bumpy_levels]
    log_prior, few = -np.log(len(hypotheses) * (1 + (size > 1))), min(_FEW, size - 1)
    logs = np.full(len(hypotheses), log_prior)
    for batch in batches:
        seen, chance = (
            Observations(expansion, record.data.part(batch), peaked),
            record.log_chance[batch].sum(),
        )
        found = [Explanation(seen, each) for each in hypotheses]
        logs += [each.log_evidence - chance for each in found]
        if batch is batches[0] and logsumexp(logs) < _BEYOND_DOUBT:
            for each, count in _with_few(expansion, found, int(logs.argmax()), len(sharing), few):
                hypotheses.append(each)
                log_odds = Explanation(seen, each).log_evidence - chance
                logs = np.append(logs, log_odds + log_prior - np.log(few * comb(size, count)))
        if logsumexp(logs) > _BEYOND_DOUBT:
            break
    return Odds(total := float(logsumexp(logs)), 0, hypotheses, np.exp(logs - total))


def _with_few(
    expansion: Expansion, found: list[Explanation], best: int, stride: int, few: int
) -> list[tuple[Hypothesis, int]]:
    """The best explanation's leading parameters alone, at its level of noise and the next lower one."""
    weights = found[best].draws(64, np.random.default_rng(0))
    ranks = np.argsort(np.argsort(-(expansion.involved @ (weights**2).mean((0, 2)))))
    return [
        (replace(each.hypothesis, relevance=1.0 * (ranks < count)), count)
        for each in found[best::stride][:2]
        for count in range(1, few + 1)
    ]


def _batches(data: Statements) -> list[Array]:
    """Whole answers. With too many, an even share of the batches."""
    _, first, answer = np.unique(data.answer, return_index=True, return_inverse=True)
    count = -(-len(data) // (_BATCH if len(data.ordinal) else 2 * _BATCH))
    batch = first[answer] * count // len(data)
    return [np.flatnonzero(batch == at) for at in np.unique(np.linspace(0, count - 1, _MAX_BATCHES).round())]
