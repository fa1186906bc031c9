"""People who fall into camps: a mixture over their favourites, each known only roughly.

In each parameter, favourites scatter about a centre, which is either everyone's or their camp's own. Camps
are named only if they explain the favourites better than one wider scatter does.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from dialin.gp.linalg import Array, squared_distances
from dialin.inference.expansion import Expansion, even_rows
from dialin.models.frame import Frame
from dialin.tuned import TUNED

FEWEST_IN_A_CAMP, MAX_CAMPS = 2, 4
_PLACES, _STARTS = 11, 2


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
    logs = [np.array(each) for each in zip(*people)]
    bar, labels = 0.0, np.zeros(len(people), int)
    for count in range(2, min(MAX_CAMPS, len(people) // FEWEST_IN_A_CAMP) + 1):
        starts = np.unique([_seeded(each, count) for each in logs], axis=0)
        for start in starts[np.argsort(-_log_odds(logs, starts, count))[:_STARTS]]:
            log_odds, found = _climbed(logs, start, count)
            # Each further camp must earn its place.
            log_odds -= (count - 1) * np.log(TUNED.inference.odds_of_camps)
            if log_odds > bar and np.bincount(found, minlength=count).min() >= FEWEST_IN_A_CAMP:
                bar, labels = log_odds, found
    return [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]


def nearest_camp(person: list[Array], found: Sequence[Sequence[list[Array]]]) -> int:
    """The camp that best foretells one more person's favourite, from the likelihoods of each one's people."""
    scores = np.log(list(map(len, found)))
    for place, members in enumerate(found):
        for own, theirs in zip(person, map(sum, zip(*members))):
            scores[place] += logsumexp(own + theirs) - logsumexp(theirs)
    return int(scores.argmax())


def _seeded(logs: Array, count: int) -> Array:
    """By one parameter: the people who are least alike, and everyone with the nearest of them."""
    profiles = softmax(logs[:, len(logs[0]) // 2], 1)
    distances = squared_distances(profiles, profiles)
    seeds = [distances.sum(1).argmax()]
    while len(seeds) < count:
        seeds.append(distances[seeds].min(0).argmax())
    return np.asarray(distances[seeds].argmin(0))


def _climbed(logs: list[Array], labels: Array, count: int) -> tuple[float, Array]:
    """One person at a time changes camp, while that helps."""
    while True:
        moves = np.kron(np.arange(1, count)[:, None], np.eye(len(labels), dtype=int))
        options = np.vstack([labels, (labels + moves) % count])
        if (odds := _log_odds(logs, options, count)).max() < odds[0] + 1e-9:
            return float(odds[0]), labels
        labels = options[odds.argmax()]


def _log_odds(logs: list[Array], labels: Array, count: int) -> Array:
    """Of each way to label the people, against one camp. The camps' shares are uniform."""
    members = 1.0 * (labels[:, None] == np.arange(count)[:, None])
    total = gammaln(members.sum(2) + 1).sum(1) + gammaln(count) - gammaln(labels.shape[1] + count)
    total += gammaln(count + 1)  # the order of the camps is nothing to them
    differs = 1 / (1 + np.sqrt(len(logs)))
    for each in logs:
        apart = _log_mean(_log_mean(np.tensordot(members, each, 1)).sum(1)) - _log_mean(each.sum(0).ravel())
        total += np.logaddexp(np.log(differs) + apart, np.log1p(-differs))
    return np.asarray(total)


def _log_mean(logs: Array) -> Array:
    return np.asarray(np.log(np.exp(logs - (top := logs.max(-1))[..., None]).mean(-1)) + top)
