"""The likelihood, its gradient and the sampler, each against a slower way to the same answer."""

from itertools import permutations

import numpy as np
import pytest

from dialin.taste.appearance import Appearance, main_axes
from dialin.taste.choices import Choices
from dialin.taste.sampling import Draws, updated
from dialin.taste.utility import TastePrior, Tastes

MIXED = [((2,), (0, 1, 3)), ((1,), (0,)), ((2,), (0,), (1,)), ((0, 3), (1,), (2,)), ((0, 1, 2),)]


def chance(tiers, utility, lapse=0.0):
    choices = Choices.of(np.zeros((len(utility), 1)), [tiers])
    return float(
        np.exp(choices.log_likelihood(np.array(utility, float)[:, None], np.array([lapse]))[0][0, 0])
    )


def prior_of(groups, described=False):
    """Parameter 2 is a circle."""
    rng, size = np.random.default_rng(0), len(groups)
    x = rng.random((200, size)) - 0.5
    looks = main_axes(np.sin(2 * x @ rng.normal(size=(size, 5))))
    return TastePrior(x, np.array(groups), np.arange(3) == 2, Appearance.fit(x, looks) if described else None)


def test_rankings_and_picks_are_as_frequent_as_among_people_with_gumbel_noise():
    utility, rng = np.array([0.3, -1.0, 1.2]), np.random.default_rng(0)
    felt = utility + rng.gumbel(size=(100_000, 3))
    felt[:10_000] = rng.random((10_000, 3))
    orders = np.argsort(-felt)
    for order in permutations(range(3)):
        seen = (orders == order).all(1).mean()
        assert chance(tuple((each,) for each in order), utility, 0.1) == pytest.approx(seen, abs=0.005)
    assert chance(((0,), (1, 2)), utility, 0.1) == pytest.approx((orders[:, 0] == 0).mean(), abs=0.005)


def test_a_tie_is_likeliest_between_equals_and_marks_leave_a_tier_unordered():
    assert chance(((0, 1),), [4, 4]) == pytest.approx(1)
    assert chance(((0, 1),), [4, 6]) == pytest.approx(1 / np.cosh(1) ** 2)
    assert chance(((0, 1), (2,)), [1, 3, 0]) == pytest.approx(chance(((0, 1), (2,)), [3, 1, 0]))


def test_padding_changes_no_answers_chance():
    rng, sizes = np.random.default_rng(1), [sum(map(len, tiers)) for tiers in MIXED]
    together = Choices.of(utility := rng.normal(size=(sum(sizes), 1)), MIXED)
    found = together.log_likelihood(together.x.reshape(-1, 1), np.array([0.05]))[0][:, 0]
    alone = [chance(t, u[:, 0], 0.05) for t, u in zip(MIXED, np.split(utility, np.cumsum(sizes)))]
    assert np.exp(found) == pytest.approx(alone, rel=1e-5)


@pytest.mark.parametrize(("groups", "described"), [([0, 1], False), ([0, 1, 1, 1, 2, 2], True)])
@pytest.mark.parametrize("advised", [False, True])
def test_the_gradient_is_that_of_finite_differences(groups, described, advised):
    prior, rng = prior_of(groups, described), np.random.default_rng(2)
    if advised:
        prior = prior.after([rng.normal(0.3, 0.4, (prior.size, 20)) for _ in range(3)])
    choices, normals = (
        Choices.of(rng.random((16, len(groups))) - 0.5, MIXED),
        rng.normal(size=(prior.size, 1)),
    )
    _, slope = Tastes(prior, normals).log_likelihood_and_slope(choices, prior.terms(choices.x))
    above, below = (
        Tastes(prior, normals + step * np.eye(prior.size)).log_likelihood(choices).sum(0)
        for step in (1e-4, -1e-4)
    )
    assert abs(slope).max() > 0.1
    assert slope[:, 0] == pytest.approx((above - below) / 2e-4, abs=2e-3)


def test_the_sampler_agrees_with_weighted_draws_from_the_prior():
    prior, rng, favourite = prior_of([0, 1]), np.random.default_rng(3), np.array([0.25, -0.1])
    x = rng.random((8, 3, 2)) - 0.5
    winners = np.linalg.norm(x - favourite, axis=2).argmin(1)
    choices = Choices.of(x.reshape(-1, 2), [((w,), tuple({0, 1, 2} - {w})) for w in winners.tolist()])

    def moments(tastes, weights=None):
        values = np.vstack([tastes.favourite, np.log(tastes.sharpness), tastes.shares[0]])
        mean = np.average(values, 1, weights)
        return mean, np.sqrt(np.average((values - mean[:, None]) ** 2, 1, weights))

    many = Tastes(prior, rng.standard_normal((prior.size, 100_000), np.float32))
    mean, sd = moments(many, np.exp(many.log_likelihood(choices).sum(0)))
    assert (sd[:2] < 0.7 * moments(many)[1][:2]).all()
    draws, visited = Draws.from_prior(prior, rng), []
    draws = updated(prior, draws, Tastes(prior, draws.normals).log_likelihood(choices), choices, rng)
    # With nothing new to weigh, moves that were wrong would carry the draws off.
    for _ in range(8):
        draws = updated(prior, draws, np.zeros((1, draws.normals.shape[1])), choices, rng)
        visited.append(draws.normals)
    found_mean, found_sd = moments(Tastes(prior, np.hstack(visited[2:])))
    assert (abs(found_mean - mean) < 0.2 * sd).all()
    assert found_sd == pytest.approx(sd, rel=0.15)


def test_appearance_foretells_the_distances_between_unseen_looks():
    rng = np.random.default_rng(4)
    mixing = rng.normal(size=(20, 3)) @ rng.normal(size=(3, 80)) / 4
    x, unseen = rng.random((2, 300, 20)) - 0.5
    appearance = Appearance.fit(x, main_axes(np.tanh(x @ mixing)))
    true, found = (
        np.linalg.norm(np.diff(f, axis=0), axis=1) for f in (np.tanh(unseen @ mixing), appearance(unseen))
    )
    assert np.corrcoef(true, found)[0, 1] > 0.98
    assert appearance.explained > 0.9
    assert Appearance.fit(x, main_axes(rng.normal(size=(300, 10)))) is None
