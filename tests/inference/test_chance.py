import numpy as np
import pytest

import dialin
from benchmarks.people import Person, Taste, study_for

KINDS = [dialin.Number(), dialin.YesNo(), dialin.Rating(), dialin.BestOf(4), dialin.Ranking(3)]
KINDS += [dialin.Marks(4), dialin.Slider(), dialin.Plane()]


def assert_claims_nothing(study, typical):
    best = study.best()
    assert not best.effect and not best.settled and best.low <= typical <= best.high
    assert "show no effect" in str(study)
    assert all(each.low == 0 and each.value < 0.2 for each in study.importance().values())
    assert not study.skill().beats_chance and len(study.groups()) == 1


@pytest.mark.parametrize("noise", ["normal", "standard_cauchy", "lognormal"])
def test_pure_noise_shows_nothing(noise, tmp_path):
    study, rng = dialin.Study(dict.fromkeys("abcd", (0, 1)), goal="maximize"), np.random.default_rng(0)
    results = getattr(rng, noise)(size=200)
    study.add_many([{"params": dict(zip("abcd", rng.random(4))), "answer": each} for each in results])
    assert_claims_nothing(study, study.predict([trial.params for trial in study.trials]).mean.mean())
    if noise == "normal":
        study.report(tmp_path / "report.html")
        assert "show no effect" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("feedback", KINDS[3:], ids=str)
def test_random_clicks_show_nothing(feedback):
    taste = Taste.drawn("bowl", 3, 0)
    Person(taste, 0, careless=1).takes_part(study := study_for(taste, feedback, 0), 25)
    assert_claims_nothing(study, 0)
    predicted = study.predict([trial.options[0] for trial in study.trials])
    assert (predicted.low <= 0).all() and (predicted.high >= 0).all()


@pytest.mark.parametrize("feedback", KINDS, ids=str)
def test_careful_answers_show_which_parameter_matters(feedback):
    taste = Taste("bowl", np.array([0.25, 0.5, 0.5]), np.zeros(3), np.diag([1.0, 0, 0]))
    study = study_for(taste, feedback, 0, acquisition="random")
    Person(taste, 0).takes_part(study, 40)
    found, skill = study.importance(), study.skill()
    assert found["x0"].low > 0.5 and found["x1"].low == found["x2"].low == 0
    assert study.best().effect and skill.beats_chance and skill.answers == 40


def test_skill_is_how_far_a_taste_agrees_with_the_answers():
    taste = Taste.drawn("bowl", 2, 0)
    study = study_for(taste, dialin.BestOf(2), 0, acquisition="random")
    for name, careless in ("sharp", 0), ("tired", 0.4), ("random", 1):
        Person(taste, 1, careless=careless).takes_part(study, 100, name)
        agreed = np.mean([taste.regrets(t.options).argmin() == t.answer for t in study.trials_of(name)])
        skill = study.skill(name)
        assert skill.low <= max(2 * agreed - 1, 0) <= skill.high and skill.beats_chance == (careless < 1)


def test_exact_results_that_differ_need_no_statistics():
    study = dialin.Study({"x": (0, 1)}, goal="maximize", feedback=dialin.Number(noise=0))
    study.add({"x": 0}, 1)
    assert not study.best().effect
    study.add({"x": 1}, 2)
    assert study.best().effect


def test_a_rough_function_is_an_effect():
    study = dialin.minimize(lambda x: (6 * x - 2) ** 2 * np.sin(12 * x - 4), {"x": (0, 1)}, trials=14, seed=0)
    assert study.best().effect


def test_others_and_earlier_studies_can_show_it_for_a_newcomer():
    taste = Taste.drawn("bowl", 2, 0)
    earlier = study_for(taste, dialin.Number(), 0, acquisition="random")
    Person(taste, 0).takes_part(earlier, 20, "ana")
    for study in study_for(taste, dialin.Number(), 0, learn_from=[earlier]), earlier:
        Person(taste, 1).takes_part(study, 2, "ben")
        assert study.best("ben").effect and not study.skill("ben").beats_chance


def test_a_few_late_checks_tell_a_careful_search_from_chance_and_then_stop():
    taste, settled = Taste.drawn("bowl", 2, 0), 0
    for seed in range(5):
        Person(taste, 0).takes_part(study := study_for(taste, dialin.BestOf(4), seed), 36)
        checks = [trial.id for trial in study.trials if "chance" in trial.strategy]
        assert 1 <= len(checks) <= 5 and min(checks) > 12 and max(checks) < 30
        settled += (best := study.best()).settled
        assert best.effect and best.low > 0 and study.skill().beats_chance
    assert settled >= 3
