import math

import numpy as np
import pytest

import dialin
from benchmarks.accuracy.findings import taste_of
from benchmarks.people import Person, study_for

SQUARE = {"x": (0, 1), "y": (0, 1)}


def filled(space, result, count, **options):
    study = dialin.Study(space, acquisition="random", seed=1, **{"goal": "maximize"} | options)
    for trial in study.ask_many(count):
        study.tell(trial, result(**trial.params))
    return study


def assert_shares(found, **truth):
    assert {name: each.value for name, each in found.items()} == pytest.approx(truth, abs=0.02)
    for name, each in found.items():
        assert each.low - 0.005 <= truth[name] <= each.high + 0.005 and (each.low > 0) == (truth[name] > 0)


def test_shares_are_total_sobol_indices_over_the_ranges_in_force():
    # On [-1, 1]³, a + 3ab has the variances 1/3 from a alone and 1 from a and b together.
    study = filled(dict.fromkeys("abc", (-1, 1)), lambda a, b, c: 100 + a + 3 * a * b, 40)
    assert_shares(study.importance(), a=1, b=0.75, c=0)
    # With b = 1/2 + e, it is 2.5 a + 3ae, whose variances are 25/12 and 1/4.
    study.set_range("b", 0, 1)
    assert_shares(study.importance(), a=1, b=3 / 28, c=0)
    study.set_range("b", 0, 0)
    assert_shares(study.importance(), a=1, b=0, c=0)


def test_every_kind_of_parameter_is_weighed_over_its_own_values():
    space = {
        "step": dialin.Integer(0, 2),
        "rate": dialin.Real(1e-4, 1, log=True),
        "hue": dialin.Real(0, 360, circular=True),
        "kind": ["a", "b", "c"],
        "fixed": (1, 1),
    }

    def result(step, rate, hue, kind, fixed):
        return step + math.log10(rate) + math.sin(math.radians(hue)) + 1.5 * (kind == "b")

    # The variances are 2/3, 16/12, 1/2 and 1/2.
    found = filled(space, result, 60).importance()
    assert_shares(found, step=2 / 9, rate=4 / 9, hue=1 / 6, kind=1 / 6, fixed=0)


def test_each_outcome_has_its_own():
    study = filled(SQUARE, lambda x, y: {"a": x, "b": y}, 14, goal={"a": "maximize", "b": "track"})
    assert_shares(study.importance(), x=1, y=0)
    assert_shares(study.importance(outcome="b"), x=0, y=1)
    with pytest.raises(dialin.Invalid, match="outcome"):
        study.importance(outcome="c")


def test_a_typo_and_a_new_days_level_are_not_put_down_to_a_parameter():
    study, rng = dialin.Study(SQUARE, goal="maximize"), np.random.default_rng(0)
    for at, (x, y) in enumerate(rng.random((40, 2))):
        result = 10 * x + 30 * (y > 0.5) + rng.normal(0, 0.3) - 2000 * (at == 7)
        study.add({"x": x, "y": y}, result, block=f"day {y > 0.5}")
    found = study.importance()
    assert found["x"].low > 0.5 and found["y"].low == 0


def test_there_must_be_an_answer():
    study = dialin.Study(SQUARE, feedback=dialin.Rating())
    study.ask("ana")
    for call in study.importance, study.groups, study.skill:
        with pytest.raises(dialin.NotFound, match="no answer"):
            call()
    study.add({"x": 0, "y": 0}, 3, person="ben")
    for call in study.importance, study.skill:
        with pytest.raises(dialin.NotFound, match="ana"):
            call("ana")


def test_two_of_eight_lead_after_25_galleries():
    led = 0
    for seed in range(4):
        taste = taste_of(8, 2, seed)
        Person(taste, seed).takes_part(study := study_for(taste, dialin.BestOf(4), seed), 25)
        shares, matters = list(study.importance().values()), taste.axes.any(1)
        assert not any(each.low for each, live in zip(shares, matters) if not live)
        led += matters[np.argsort([-each.value for each in shares])[:2]].all()
    assert led >= 3
