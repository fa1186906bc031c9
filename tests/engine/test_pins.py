"""Settings picked by hand keep the steps and the cautious ground; a context need not."""

import re

import pytest

import dialin
from dialin.evaluation.planning import Assumptions, plan
from dialin.protocol import checking, participation_of

START = {"torque": 0.25, "peak": 46}
FINE = {"watts": 301, "discomfort": 1}


def ankle(**options):
    usual = {"constraints": ["discomfort <= 3"], "start": [START], "max_step": 0.25, "seed": 0}
    space = options.pop("space", {"torque": (0.1, 1.0), "peak": (40, 56)})
    return dialin.Study(space, goal={"watts": "minimize", "discomfort": "track"}, **usual | options)


def worn(study, trials=1, person="ada", **request):
    for _ in range(trials):
        study.tell(study.ask(person, **request), FINE)
    return study


def offered(study, rule, person="ada", **fixed):
    """The nearest settings that the refusal names."""
    version = study.version
    with pytest.raises(dialin.Conflict, match=rule) as refusal:
        study.ask(person, fixed=fixed)
    assert study.version == version
    return {n: float(v) for n, v in re.findall(r"(\w+)=([\d.]+\d|\d)", str(refusal.value).split(" are ")[1])}


@pytest.mark.parametrize("trials", [0, 1, 6])
@pytest.mark.parametrize("person", ["ada", None])
def test_a_jump_is_refused_and_what_is_offered_instead_is_asked(trials, person):
    study = worn(ankle(), trials)
    nearest = offered(
        study, r"max_step=0.25, torque cannot move from [\d.]+ to 1 ", person, torque=1, peak=46
    )
    trial = study.ask(person, fixed=nearest)
    assert trial.params == nearest and not trial.warning
    assert nearest["torque"] < max([0.25, *(t.params["torque"] for t in study.trials[:-1])]) + 0.09


def test_the_nearest_is_a_whole_step_away_where_nothing_else_holds_it_back():
    study = worn(ankle(constraints=[]))
    assert offered(study, "max_step", torque=1, peak=47) == {"torque": 0.475, "peak": 47}
    worn(study, fixed={"torque": 0.475, "peak": 47})
    assert offered(study, "max_step", torque=1) == {"torque": 0.7}


@pytest.mark.parametrize("max_step", [0.25, None])
@pytest.mark.parametrize("fixed", [{"torque": 0.45}, {"torque": 0.45, "peak": 46}], ids=["some", "all"])
def test_a_pin_within_the_step_must_still_be_on_known_ground(fixed, max_step):
    study = worn(ankle(max_step=max_step), 2)
    nearest = offered(study, "cautious.*torque=0.45.*discomfort", **fixed)
    assert 0.25 < nearest["torque"] < 0.42 and not study.ask("ada", fixed=nearest).warning
    with pytest.raises(dialin.Conflict, match="cautious"):
        study.ask_many(2, "ada", fixed=fixed, same=["torque"])
    assert worn(ankle(cautious=False)).ask("ada", fixed=fixed).params["torque"] == 0.45


def test_a_newcomer_cannot_be_begun_far_from_the_start_in_what_is_searched_for_others():
    study = worn(ankle())
    assert offered(study, "max_step", "bob", torque=1)["torque"] < 0.34
    assert study.ask("bob", fixed=START).params == START


def test_a_parameter_that_max_step_singles_out_is_no_context():
    study = worn(ankle(max_step={"torque": 0.25}, constraints=[]), fixed={"torque": 0.25})
    assert offered(study, "max_step", torque=1) == {"torque": 0.475}
    assert study.ask("ada", fixed={"peak": 56}).params["peak"] == 56


def test_a_pick_that_has_fallen_out_of_reach_is_not_handed_back():
    study = worn(ankle(constraints=[]))
    picked = study.ask("ada", fixed={"torque": 0.45, "peak": 46})
    study.add({"torque": 0.1, "peak": 46}, FINE, person="ada")
    assert study.ask("ada").id != picked.id


def test_with_no_known_ground_a_pick_may_look_like_any_trial():
    assert ankle(start=[]).ask("ada", fixed={"torque": 1, "peak": 50}).warning


def test_a_context_moves_freely_and_warns_where_it_is_new():
    space = {"torque": (0.1, 1.0), "slope": (0, 10)}
    study = ankle(space=space, start=[{"torque": 0.25, "slope": 0}])
    for person in ("ada", "bob"):
        for slope in (10, 0, 10):
            worn(study, person=person, fixed={"slope": slope})
    assert [bool(trial.warning) for trial in study.trials] == [True, False, False] * 2
    worn(study, fixed=study.trials[2].params)  # one pick by hand does not make a setting of it
    assert study.ask("ada", fixed={"slope": 5}).params["slope"] == 5


def test_a_shared_value_and_a_fidelity_are_not_picks():
    batch = worn(ankle(), 3).ask_many(3, "ada", same=["torque"])
    assert len({trial.params["torque"] for trial in batch}) == 1
    study = dialin.Study({"x": (0, 1), "epochs": (1, 30)}, goal="minimize", fidelity="epochs", max_step=0.2)
    for epochs in (None, 30, 1):
        trial = study.tell(study.ask(fixed=epochs and {"epochs": epochs}), 1.0)
    assert trial.params["epochs"] == 1


@pytest.mark.parametrize("fixed", [{"torque": 0.8}, {"torque": 0.8, "peak": 50}], ids=["some", "all"])
def test_a_condition_keeps_its_pins_and_lends_them_to_nobody(fixed):
    study = worn(ankle(max_step={"torque": 0.25}), person="pilot")
    protocol = checking.install(study, {"conditions": {"held": {"fixed": fixed}, "free": {}}, "questions": 2})
    (ann := participation_of(study, protocol, "ann")).assign(["held"])
    assert ann.ask().params["torque"] == 0.8
    assert offered(study, "max_step", "pilot", **fixed)


def test_a_condition_with_pins_can_be_planned():
    study = dialin.Study(
        {"x": (0, 1), "y": (0, 1)}, goal="minimize", start=[{"x": 0, "y": 0}], max_step={"x": 0.1}
    )
    assert plan(study, [2], Assumptions(people=1, groups=1), condition={"fixed": {"x": 1}})


@pytest.mark.parametrize("seed", range(4))
def test_a_shared_parameter_that_the_first_trial_lacks_is_absent_from_all(seed):
    space = {"on": [True, False], "gain": dialin.Real(0, 1, when={"on": True}), "x": (0, 1)}
    study = dialin.Study(space, goal="minimize", start=[{"on": False, "x": 0}], seed=seed)
    assert not any("gain" in trial.params for trial in study.ask_many(4, same=["gain"]))


def test_reading_importance_does_not_pin_the_fidelity_past_a_step():
    study = dialin.Study({"x": (0, 1), "epochs": (1, 30)}, goal="minimize", fidelity="epochs", max_step=0.2)
    study.add_many({"params": {"x": x / 7, "epochs": 1 + x % 2}, "answer": x} for x in range(8))
    study.importance()
    assert study.ask().params["epochs"] < 8
