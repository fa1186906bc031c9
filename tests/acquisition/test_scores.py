import itertools

import numpy as np
import pytest
from scipy import integrate, stats

from dialin import acquisition
from dialin.acquisition.hypervolume import VolumeGain, open_boxes, undominated
from dialin.acquisition.lookahead import best_of, knowledge_gradient, outcomes_between
from dialin.acquisition.scores import expected_improvement, log_expected_improvement
from dialin.acquisition.search import search
from dialin.space import Category, Integer, Space
from dialin.space.region import Region


@pytest.mark.parametrize("mean, sd", [(0.3, 0.5), (2.0, 0.1), (-1.0, 0.4), (1.01, 3.0)])
def test_improvement_agrees_with_quadrature(mean, sd):
    density = stats.norm(mean, sd).pdf
    expected = integrate.quad(lambda f: (f - 1.01) * density(f), 1.01, mean + 12 * sd)[0]
    assert acquisition.expected_improvement(mean, sd, 1.0, 0.01) == pytest.approx(expected, rel=1e-5)
    chance = acquisition.probability_of_improvement(mean, sd, 1.0, 0.01)
    assert chance == pytest.approx(stats.norm(mean, sd).sf(1.01))
    assert acquisition.upper_confidence_bound(mean, sd, 1.5) == pytest.approx(mean + 1.5 * sd)


def test_improvement_keeps_its_order_far_below_the_best_and_with_no_doubt():
    assert (np.diff(log_expected_improvement(-np.geomspace(1, 1e7, 50), 1.0, 0.0)) < 0).all()
    np.testing.assert_allclose(acquisition.expected_improvement([0.5, 1, 3], 0.0, 1.0), [0, 0, 2], atol=1e-12)


def test_knowledge_gradient_agrees_with_simulation():
    rng = np.random.default_rng(0)
    mean, shifts = rng.normal(size=6), rng.normal(size=(4, 6))
    simulated = (mean + shifts[:, None] * rng.normal(size=(200_000, 1))).max(2).mean(1) - mean.max()
    answers = outcomes_between(np.linspace(-4, 4, 80)[None])
    np.testing.assert_allclose(knowledge_gradient(mean, shifts, *answers), simulated, atol=0.01)


def test_the_chosen_gallery_is_nearly_the_best_of_all():
    draws = np.random.default_rng(1).normal(size=(9, 3)) @ np.random.default_rng(2).normal(size=(3, 500))
    best = max(draws[list(three)].max(0).mean() for three in itertools.combinations(range(9), 3))
    assert draws[best_of(draws, 3, ~np.eye(9, dtype=bool), [])].max(0).mean() > 0.97 * best


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_expected_volume_agrees_with_simulation(objectives):
    rng = np.random.default_rng(objectives)
    points = rng.random((12, objectives))
    front = points[undominated(points)]
    assert {tuple(p) for p in front} == {tuple(p) for p in points if not (points > p).all(1).any()}
    mean, sd = np.full(objectives, 0.7), np.full(objectives, 0.15)
    probes, results = 1.4 * rng.random((600_000, objectives)), rng.normal(mean, sd, (600_000, objectives))
    gained = (results > probes).all(1) & ~(front[:, None] > probes).all(2).any(0)
    volume = VolumeGain(*open_boxes(front, np.zeros(objectives)))(
        [lambda edges: expected_improvement(0.7, 0.15, edges[:, None])] * objectives
    )
    assert volume[0] == pytest.approx(gained.mean() * 1.4**objectives, rel=0.05)


def test_search_finds_a_narrow_top_among_mixed_parameters():
    space = Space({f"x{i}": (0, 1) for i in range(8)} | {"n": Integer(0, 20), "c": Category(list("abcde"))})
    top = np.array([*np.linspace(0.1, 1, 8), 0.35, 0.75])

    def score(rows):
        return -((rows - top)[:, :9] ** 2 @ np.geomspace(1, 30, 9)) - (rows[:, 9] != 0.75)

    rows, scores = search(
        score, Region(space, [], space.ranges()), np.empty((0, 10)), np.random.default_rng(0)
    )
    np.testing.assert_allclose(rows[0], top, atol=1e-3)
    assert (np.diff(scores) <= 0).all()
