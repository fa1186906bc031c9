"""What earlier people's comparisons do for a newcomer. The people are simulated."""

import numpy as np
import pytest

from benchmarks.people import Person, Taste, study_for
from dialin import BestOf
from dialin.taste.advice import Advice
from dialin.tuned import TUNED

TASTE = Taste.drawn("likeness", 4, 3)


def after_three(taste, **options):
    study = study_for(taste, BestOf(4), 0, **options)
    for number in range(3):
        Person(taste.similar(number), number).takes_part(study, 14, f"earlier {number}")
    return study


def regret_after(answers, study, name="new"):
    Person(TASTE, 9).takes_part(study, answers, name)
    return TASTE.regret(study.best(name).params)


def test_the_advice_is_the_random_effects_prediction():
    """The oracle conditions a joint normal of everyone's variable on a noisy reading of each earlier one."""
    between, readings, noises = TUNED.ideal.between_manners**2, np.array([0.9, 1.6, -0.2]), [0.3, 0.5, 2]
    normals = np.tile([-1.0, 1.0], (1, 8))
    people = [y / (1 + v) + normals * np.sqrt(v / (1 + v)) for y, v in zip(readings, noises)]
    gain = np.linalg.solve(1 - between + np.diag(np.add(noises, between)), np.full(3, 1 - between))
    advice = Advice.of(people, inputs=0)
    assert advice.centre.item() == pytest.approx(gain @ readings, rel=1e-5)
    assert advice.width.item() ** 2 == pytest.approx(1 - gain.sum() * (1 - between), rel=1e-5)


def test_a_newcomer_begins_near_similar_people_unless_pooling_is_off():
    pooled, apart = after_three(TASTE), after_three(TASTE, pool=False)
    ours, theirs = (sum(regret_after(2, each, name) for name in "abcde") for each in (pooled, apart))
    assert ours < 0.7 * theirs
    assert "earlier people" in pooled.trials[-1].model and "earlier people" not in apart.trials[-1].model


def test_a_newcomer_gets_away_from_opposite_people():
    study = after_three(TASTE.opposite())
    assert regret_after(24, study) < 0.25 and "earlier people" not in study.trials[-1].model


def test_a_restart_asks_the_same_and_the_forgotten_give_no_advice(tmp_path):
    study = after_three(TASTE, storage=tmp_path / "s.db")
    regret_after(5, study)
    assert study_for(TASTE, BestOf(4), 0, storage=tmp_path / "s.db").best("new") == study.best("new")
    for number in range(3):
        study.forget(f"earlier {number}")
    assert "earlier people" not in study.ask("new").model
