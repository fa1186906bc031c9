import itertools
import math

import numpy as np
import pytest

import dialin

UNIT = {"x": (0, 1)}


def bowl(x):
    return (x - 0.3) ** 2


def acting(events):
    """`bowl`, except on the calls with these numbers, which return or raise something else."""
    calls = itertools.count(1)

    def function(x):
        if isinstance(result := events.get(next(calls), bowl(x)), BaseException):
            raise result
        return result

    return function


def states(study):
    return [trial.state for trial in study.trials]


def test_both_directions_in_the_users_sign(capsys):
    low = dialin.minimize(bowl, UNIT, trials=15, seed=0).best()
    high = dialin.maximize(lambda x: np.array([5 - bowl(x)]), UNIT, trials=15, seed=0).best()
    assert [low.params["x"], high.params["x"], high.value] == pytest.approx([0.3, 0.3, 5], abs=0.02)
    assert capsys.readouterr() == ("", "")


def test_nan_infinity_and_an_exception_fail_only_their_trials():
    study = dialin.minimize(acting({7: math.nan, 9: -math.inf, 11: KeyError("k")}), UNIT, trials=14, seed=0)
    failed = {trial.id: trial.reason for trial in study.trials if trial.state == "failed"}
    assert (list(failed), failed[11], states(study).count("answered")) == ([7, 9, 11], "KeyError: 'k'", 11)
    assert math.isfinite(study.best().value)


@pytest.mark.parametrize("trials", [2, 40])
def test_a_function_that_never_works_raises_its_first_error_and_teaches_nothing(tmp_path, trials):
    errors = {call: KeyError(call) for call in range(1, 99)}
    with pytest.raises(KeyError) as raised:
        dialin.minimize(acting(errors), UNIT, trials=trials, storage=tmp_path / "s.db")
    assert raised.value is errors[1]
    assert states(dialin.Study.open(tmp_path / "s.db")) == ["pending"] * min(trials, 5)
    assert states(dialin.minimize(bowl, UNIT, trials=6, storage=tmp_path / "s.db")) == ["answered"] * 6


def test_a_rerun_gets_past_settings_that_really_fail(tmp_path):
    with pytest.raises(dialin.Invalid, match="got None"):
        dialin.minimize(lambda x: None, UNIT, storage=tmp_path / "s.db")
    function = acting(dict.fromkeys(range(1, 6), math.nan))
    study = dialin.minimize(function, UNIT, trials=7, storage=tmp_path / "s.db")
    assert states(study) == ["failed"] * 5 + ["answered"] * 2


def test_exhaustion_ends_the_run_and_says_why():
    space = {"a": [1, 2, 3], "b": [1, 2, 3]}
    with pytest.warns(UserWarning, match=r"Stopped after 9 trials\. \w+"):
        study = dialin.minimize(lambda a, b: a + b, space, trials=10, feedback=dialin.Number(noise=0))
    assert len({tuple(trial.params.values()) for trial in study.trials}) == 9


def test_ctrl_c_then_a_rerun_asks_what_an_unbroken_run_does(tmp_path):
    options = {"trials": 8, "seed": 1, "storage": tmp_path / "s.db"}
    with pytest.raises(KeyboardInterrupt) as raised:
        dialin.minimize(acting({6: KeyboardInterrupt()}), UNIT, **options)
    assert states(raised.value.study) == ["answered"] * 5 + ["pending"]
    resumed = dialin.minimize(bowl, UNIT, **options)
    unbroken = dialin.minimize(bowl, UNIT, trials=8, seed=1)
    assert [trial.params for trial in resumed.trials] == [trial.params for trial in unbroken.trials]
    assert len(dialin.minimize(lambda x: 1 / 0, UNIT, **options).trials) == 8


def test_another_process_on_the_same_study_shares_the_budget_and_loses_nothing(tmp_path):
    def function(x):
        other = dialin.Study.open(tmp_path / "s.db")
        if len(other.trials) == 1:
            other.tell(1, 100)
        return 7

    study = dialin.minimize(function, UNIT, trials=4, storage=tmp_path / "s.db")
    assert [trial.answer for trial in study.trials] == [100, 7, 7, 7]


def test_results_with_details_and_several_outcomes():
    (trial,) = dialin.minimize(
        lambda x: dialin.Result(1, sd=0.1, gradient=[2], cost=3), UNIT, trials=1
    ).trials
    assert (trial.answer, trial.sd, trial.gradient, trial.cost) == (1, 0.1, {"x": 2}, 3)
    study = dialin.maximize(lambda x: {"up": x, "down": -x}, UNIT, goal=["up", "down"], trials=5)
    assert study.spec.goal == {"up": "maximize", "down": "maximize"}
    assert len(study.pareto()) > 1


def test_seconds_alone_bound_a_run():
    assert dialin.minimize(bowl, UNIT, seconds=0).trials == []
    assert "pending" not in states(dialin.minimize(bowl, UNIT, seconds=0.1))


def test_the_progress_bar(capsys):
    dialin.minimize(acting({1: 5, 2: -2, 3: math.nan}), UNIT, trials=3, progress=True)
    assert "#] 3/3  best seen -2  1 failed" in capsys.readouterr().err.split("\r")[-1]


@pytest.mark.parametrize(
    "options",
    [
        {"trials": -1},
        {"seconds": -1},
        {"workers": 0},
        {"executor": 4},
        {"goal": "maximize"},
        {"progress": 3},
        {"n_trials": 3},
    ],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(dialin.Invalid, match=next(iter(options))):
        dialin.minimize(bowl, UNIT, **options)


def test_searches_that_share_postgres_need_names(postgres_url):
    space = {"x": (0, 1)}
    for begin in (
        lambda: dialin.minimize(lambda x: x, space, trials=2, storage=postgres_url),
        lambda: dialin.Study(space, goal="minimize", storage=postgres_url),
        lambda: dialin.Bandit(["A", "B"], storage=postgres_url),
    ):
        with pytest.raises(dialin.Invalid, match="needs a name"):
            begin()
    for name, value in [("first", 1), ("second", 2)]:
        study = dialin.minimize(
            lambda x, value=value: value, space, trials=2, storage=postgres_url, name=name
        )
        assert [trial.answer for trial in study.trials] == [value] * 2
