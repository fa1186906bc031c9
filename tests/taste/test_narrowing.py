"""Whole studies, answered by a simulated person who picks what looks nearest to a look in mind."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import dialin
from dialin.tuned import TUNED

PLACES = {"slider": np.linspace(0, 1, 21).tolist(), "plane": list(product(np.linspace(0, 1, 5), repeat=2))}


def answer(study, dislike, count, person=None):
    for _ in range(count):
        trial = study.ask(person)
        places = PLACES.get(trial.feedback.kind)
        order = np.argsort([dislike(each) for each in (map(trial.at, places) if places else trial.options)])
        marks = [2 * (at == order[0]) + (at == order[1]) for at in range(len(order))]
        answers = {"best-of": order[0], "ranking": order.tolist(), "marks": list(map(int, marks))}
        study.tell(trial, places[order[0]] if places else answers[trial.feedback.kind])
    return dislike(study.best(person).params)


def vector_study(size, feedback, **options):
    return dialin.Study({"x": dialin.Vector(size, 0, 1)}, feedback=feedback, seed=0, **options)


def from_look(mixing, seed=0):
    """1 for a typical setting."""
    favourite, *others = np.random.default_rng(seed).random((200, len(mixing)))
    typical = np.median(np.linalg.norm((others - favourite) @ mixing, axis=1))
    return lambda params: np.linalg.norm((params["x"] - favourite) @ mixing) / typical


@pytest.mark.parametrize(
    ("feedback", "count"),
    [(dialin.BestOf(4), 30), (dialin.Ranking(4), 16), (dialin.Marks(5), 16), (dialin.Plane(), 20)],
)
def test_twelve_parameters_do_not_stall(feedback, count):
    study = vector_study(12, feedback)
    assert answer(study, from_look(np.eye(12)), count) < 0.33
    assert {trial.model for trial in study.trials} == {"an ideal-point model"}


def test_intervals_hold_the_true_utility_and_still_tell_good_from_bad():
    study, dislike = vector_study(3, dialin.BestOf(4)), from_look(np.eye(3))
    answer(study, dislike, 12)
    settings = [{"x": row} for row in np.random.default_rng(1).random((400, 3)).tolist()]
    truth, found = -np.array(list(map(dislike, settings))), study.predict(settings)
    truth = (truth - truth.mean()) / truth.std()
    assert np.mean((found.low <= truth) & (truth <= found.high)) > 0.85
    assert np.corrcoef(found.mean, truth)[0, 1] > 0.9 and found.sd.mean() < 0.7


def test_a_description_finds_the_few_mixtures_that_matter():
    mixing, regrets = np.random.default_rng(1).normal(size=(30, 3)), []
    for seed in range(8):
        described, blind = vector_study(30, dialin.BestOf(4)), vector_study(30, dialin.BestOf(4))
        described.describe(lambda x: x @ mixing * [1, 1.5, 0.7], 100)
        regrets.append([answer(each, from_look(mixing, seed), 8) for each in (described, blind)])
    with_it, without = np.mean(regrets, axis=0)
    assert with_it < 0.6 * without


def test_a_description_that_misleads_loses_its_weight():
    study, dislike = vector_study(4, dialin.BestOf(4)), from_look(np.eye(4)[:, :2])
    study.describe(lambda x: x[2:], 60)
    assert answer(study, dislike, 20) < 0.12


def test_categories_steps_circles_conditions_and_constraints_are_searched_together():
    space = {
        "hue": dialin.Real(0, 360, circular=True),
        "font": ["serif", "sans", "mono", "script"],
        "size": dialin.Integer(8, 24),
        "shadow": [False, True],
        "blur": dialin.Real(0, 10, when={"shadow": True}),
    }

    def dislike(p):
        turn, blur = abs((p["hue"] - 355 + 180) % 360 - 180) / 180, abs(p.get("blur", -2) - 6) / 12
        return np.linalg.norm([turn, 0.5 * (p["font"] != "mono"), (p["size"] - 18) / 16, blur])

    for feedback in (dialin.BestOf(4), dialin.Plane()):
        study = dialin.Study(space, feedback=feedback, constraints=["size <= 20"], seed=0)
        assert answer(study, dislike, 20) < 0.2


def test_a_taste_with_no_one_favourite_goes_to_the_gaussian_process():
    study, rng = vector_study(1, dialin.BestOf(2)), np.random.default_rng(0)
    for pair in rng.random((70, 2)):
        study.add([{"x": [x]} for x in pair], int(np.cos(4 * np.pi * (pair - 0.25)).argmax()))
    assert study.ask().model == "a Gaussian process"
    high, low, high_too = study.predict([{"x": [x]} for x in (0.25, 0.5, 0.75)]).mean
    assert min(high, high_too) > low + 0.5


def test_a_favourite_made_by_hand_is_refined():
    study, dislike = vector_study(10, dialin.BestOf(4)), from_look(np.eye(10))
    near = {"x": np.clip(np.random.default_rng(0).random(10) + 0.1, 0, 1).tolist()}
    study.prefer(near)
    assert near in study.ask().options
    assert answer(study, dislike, 10) <= dislike(near)


@pytest.mark.parametrize("feedback", [dialin.BestOf(3), dialin.Slider()])
def test_a_restart_after_a_correction_asks_the_same(feedback, tmp_path):
    live = vector_study(5, feedback, storage=tmp_path / "live.db")
    live.describe(lambda x: np.cumsum(x), 40)
    answer(live, from_look(np.eye(5)), 15)
    live.correct(live.trials[2], int(live.trials[2].answer == 0))
    next_options = live.ask().options
    fresh = vector_study(5, feedback)
    fresh.describe(lambda x: np.cumsum(x), 40)
    for trial in live.trials[:15]:
        fresh.add(trial.options, trial.answer)
    assert fresh.ask().options == next_options
    assert dialin.Study.open(tmp_path / "live.db").best() == live.best()


def test_a_plane_is_laid_for_the_gaussian_process_too():
    with TUNED.changed(ideal=replace(TUNED.ideal, log_odds=-np.inf)):
        study = vector_study(3, dialin.Plane())
        assert answer(study, from_look(np.eye(3)), 8) < 0.3
        assert study.trials[-1].model == "a Gaussian process"


def test_someone_who_always_wants_more_reaches_the_corner():
    def shortfall(weights):
        return lambda params: (1 - np.array(params["x"])) @ weights / (weights.sum() / 2)

    tastes = np.random.default_rng(0).uniform(0.5, 1.5, (4, 5))
    assert np.mean([answer(vector_study(5, dialin.BestOf(2)), shortfall(each), 25) for each in tastes]) < 0.06
