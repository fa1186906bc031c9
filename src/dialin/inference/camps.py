"""People who fall into camps: a mixture over their favourites, each known only roughly.

In each parameter, favourites scatter about a centre, which is either everyone's or their camp's own. A camp
is split only if that explains the favourites much better than one wider scatter does.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import betaln, logsumexp

from dialin.gp.linalg import Array
from dialin.inference.expansion import Expansion, even_rows
from dialin.models.frame import Frame
from dialin.tuned import TUNED

FEWEST_IN_A_CAMP = 2
_PLACES, _MAX_STARTS = 11, 8


class Favourites:
    """Each parameter's range as a few places, and how likely a person's favourite is to be at each."""

    def __init__(self, frame: Frame, expansion: Expansion) -> None:
        rows, self._expansion = even_rows(frame.region({})), expansion
        self._factors, self._scatters = list[Array](), list[Array]()
        for group, column in enumerate(expansion.columns):
            values, first = np.unique(rows[:, column], return_index=True)
            listed = group >= len(frame.space.layout[0]) and not frame.space.circular[column]
            count = len(values) if listed else min(_PLACES, len(values))
            x = frame.inputs(rows[first[np.linspace(0, len(values) - 1, count).round().astype(int)]])
            self._factors.append(expansion.factors(x)[:, expansion.owner == group])
            own = x[:, np.flatnonzero(frame.space.feature_groups() == group)]
            squares = ((own[:, None] - own) ** 2).sum(2)
            spreads = np.array(TUNED.inference.camp_spreads)[:, None, None]
            near = np.exp(-0.5 * squares / spreads**2) + 0.01 / count
            self._scatters.append(near / near.sum(2, keepdims=True))

    def likelihoods(self, weights: Array, trust: float) -> list[Array]:
        """From draws of a person's function: by parameter, the log likelihood of each spread and centre."""
        found = []
        for group, (factors, scatter) in enumerate(zip(self._factors, self._scatters)):
            values = factors @ weights[np.flatnonzero(self._expansion.owner == group)]
            # A draw in which the parameter is idle favours every place.
            tops = values == values.max(0)
            chances = (tops / tops.sum(0)).mean(1)
            found.append(np.log(trust * len(chances) * scatter @ chances + 1 - trust))
        return found


def camps(people: Sequence[list[Array]]) -> list[Array]:
    """From each person's likelihoods, the indices of each camp's people."""
    return _split([np.array(each) for each in zip(*people)], np.arange(len(people)))


def _split(everyone: list[Array], members: Array) -> list[Array]:
    if len(members) < 2 * FEWEST_IN_A_CAMP:
        return [members]
    logs = [each[members] for each in everyone]
    starts = sorted(_starts(logs), key=lambda start: -_log_odds(logs, start[None])[0])[:_MAX_STARTS]
    log_odds, side = max((_climbed(logs, start) for start in starts), key=lambda found: found[0])
    if log_odds < np.log(TUNED.inference.odds_of_camps) or min(side.sum(), (~side).sum()) < FEWEST_IN_A_CAMP:
        return [members]
    return [*_split(everyone, members[side]), *_split(everyone, members[~side])]


def _starts(logs: list[Array]) -> list[Array]:
    """For each parameter, cuts across the line along which people differ most."""
    starts = []
    for each, share in product(logs, (0.5, 0.25, 0.75)):
        centred = each[:, 1] - each[:, 1].mean(0)
        along = centred @ np.linalg.svd(centred, full_matrices=False)[2][0]
        starts.append(along > along.min() + share * np.ptp(along))
    return starts


def _climbed(logs: list[Array], side: Array) -> tuple[float, Array]:
    """One person at a time changes sides, while that helps."""
    while True:
        sides = np.vstack([side, side ^ np.eye(len(side), dtype=bool)])
        if not (best := (odds := _log_odds(logs, sides)).argmax()) or odds[best] < odds[0] + 1e-9:
            return float(odds[0]), side
        side = sides[best]


def _log_odds(logs: list[Array], sides: Array) -> Array:
    """Of each division of the people in two, against none. The size of a camp is uniform."""
    total = np.log(2) + betaln(sides.sum(1) + 1, (~sides).sum(1) + 1)
    differs = 1 / (1 + np.sqrt(len(logs)))
    for each in logs:
        first, both = np.tensordot(sides.astype(float), each, 1), each.sum(0)
        apart = _log_mean(_log_mean(first) + _log_mean(both - first))
        total += np.logaddexp(np.log(differs) + apart - _log_mean(_log_mean(both)), np.log1p(-differs))
    return np.asarray(total)


def _log_mean(logs: Array) -> Array:
    return np.asarray(logsumexp(logs, -1) - np.log(logs.shape[-1]))
