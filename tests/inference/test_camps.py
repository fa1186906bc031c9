import numpy as np
import pytest

import dialin
from benchmarks.people import Person, Taste, study_for
from dialin.protocol.roster import exclude


def crowd(favourites, feedback, answers=12, careless=0, **options):
    tastes = [Taste("bowl", np.array([x, 0.5]), np.zeros(2), np.eye(2)) for x in favourites]
    study = study_for(tastes[0], feedback, 0, **options)
    for index, taste in enumerate(tastes):
        Person(taste, index, careless=careless).takes_part(study, answers, f"p{index}")
    return study


@pytest.mark.parametrize("feedback", [dialin.BestOf(4), dialin.Number()], ids=str)
def test_opposed_camps_are_named_and_the_best_is_between_them(feedback):
    study = crowd([0.1, 0.9] * 6, feedback, answers=12 if feedback.size > 1 else 18)  # a number says less
    groups = sorted(study.groups(), key=lambda group: group.best.params["x0"])
    assert [group["people"] for group in groups] == [[f"p{i}" for i in range(at, 12, 2)] for at in (0, 1)]
    assert [group.best.params["x0"] for group in groups] == pytest.approx([0.1, 0.9], abs=0.1)
    assert study.best().params == pytest.approx({"x0": 0.5, "x1": 0.5}, abs=0.12)
    assert (
        study.predict([{"x0": x, "x1": 0.5} for x in (0.1, 0.5, 0.9)]).mean.argmax() == 1
        or feedback.size == 1
    )
    # The variance of (x − 0.1)² is 0.0589, and that of (y − 0.5)² is 0.0056.
    share = study.importance()["x0"]
    assert 0.1 < share.low <= 0.914 <= share.high + 0.01

    study.add([{"x0": 0.9, "x1": 0.5}, {"x0": 0.1, "x1": 0.5}], 0, person="late", feedback=dialin.BestOf(2))
    assert sorted(len(group.people) for group in study.groups()) == [6, 7]


def test_three_camps_come_largest_first():
    study = crowd([0.05] * 5 + [0.5] * 7 + [0.95] * 6, dialin.BestOf(4), 20, acquisition="random")
    assert [len(group.people) for group in study.groups()] == [7, 6, 5]


@pytest.mark.parametrize("careless", [0, 1])
def test_people_who_differ_by_degrees_or_click_at_random_are_one_group(careless):
    study = crowd(np.random.default_rng(0).normal(0.4, 0.12, 8), dialin.BestOf(4), careless=careless)
    (group,) = study.groups()
    assert group.people == study.people and group.best == study.best()


def test_a_camps_best_keeps_a_limit_that_only_the_other_camp_has_met():
    goal = {"joy": "maximize", "pain": "track"}
    study = dialin.Study({"x": (0, 1)}, goal=goal, constraints=["pain <= 7"])
    for person, favourite in enumerate([0.1, 0.9] * 5):
        for x in np.linspace(0, 1, 12):
            if favourite < 0.5 or x < 0.6:
                study.add({"x": x}, {"joy": -((x - favourite) ** 2), "pain": 10 * x}, person=person)
    low, high = sorted(group.best.params["x"] for group in study.groups())
    assert low == pytest.approx(0.1, abs=0.05) and 0.55 < high <= 0.7


def test_someone_who_was_excluded_is_in_no_group_but_has_a_skill():
    study = crowd([0.4, 0.4], dialin.Number(), acquisition="random", answers=20)
    exclude(study, "p1", "left early")
    assert study.groups()[0].people == ["p0"] and study.skill("p1").answers == 20
