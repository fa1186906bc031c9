"""On a person, limits on outcomes are approached step by step. Every wearer here is simulated."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

import dialin
from dialin.feasibility import Ground
from dialin.models.modelling import Models
from dialin.protocol import controls, exclude
from dialin.protocol.participation import Participation
from dialin.protocol.protocol import Protocol
from dialin.space.region import Region

START = {"torque": 0.1, "timing": 0.2}
SPACE = dict.fromkeys(START, (0, 1))
GOAL = {"effort": "minimize", "pain": "track"}


def pain(settings, onset=0.55):
    return 10 * expit((settings["torque"] - onset) / 0.045)


def felt(settings, onset=0.55):
    effort = (settings["torque"] - 0.9) ** 2 + (settings["timing"] - 0.5) ** 2
    return {"effort": effort, "pain": pain(settings, onset)}


def wearable(**options):
    return dialin.Study(SPACE, goal=GOAL, constraints=["pain <= 3"], seed=0, **{"start": [START]} | options)


def worn(study, trials, person="ada", onset=0.55, **request):
    """The true pain of each trial."""
    pains = []
    for _ in range(trials):
        trial = study.ask(person, **request)
        pains.append(pain(study.tell(trial, felt(trial.params, onset)).params, onset))
    return pains


@pytest.mark.parametrize("acquisition", ["auto", "ucb", "thompson", "random"])
def test_a_steep_onset_is_not_stumbled_into(acquisition):
    assert max(worn(wearable(acquisition=acquisition), 16)) < 3.3


def test_the_edge_of_the_limit_is_reached_and_without_caution_crossed():
    assert max(worn(wearable(cautious=False), 8)) > 6
    worn(study := wearable(), 20)
    best = study.best("ada").params
    assert 2 < pain(best) <= 3 and best["timing"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("options", "person", "is_cautious"),
    [
        ({"start": []}, None, False),
        ({"start": []}, "ada", True),
        ({"start": [], "max_step": 1}, None, True),
        ({}, None, True),
        ({"start": [], "cautious": True}, None, True),
        ({"cautious": False}, "ada", False),
    ],
)
def test_it_is_the_default_on_a_person(options, person, is_cautious):
    study = wearable(**options)
    study.add(START, felt(START), person=person)
    step = np.subtract(*(list(each.values()) for each in (study.ask(person).params, START)))
    assert (np.linalg.norm(step) < 0.11) == is_cautious


@pytest.mark.parametrize("feedback", [None, dialin.BestOf(4), dialin.Slider(), dialin.Plane()], ids=str)
@pytest.mark.parametrize("before", [0, 1, 10])
def test_it_holds_for_batches_and_galleries(feedback, before):
    worn(study := wearable(), before)
    trials = study.ask_many(4, "ada", feedback=feedback)
    shown = [option for trial in trials for option in trial.options]
    assert max(map(pain, shown)) < 3 and len({str(each) for each in shown}) >= 4


def test_a_new_wearer_finds_their_own_ground():
    worn(study := wearable(), 16, "tough", onset=0.9)
    assert max(worn(study, 12, "tender", onset=0.4)) < 3.5
    assert study.trials_of("tender")[0].params == START


def test_a_wearer_who_is_excluded_keeps_their_own_ground():
    study, twin = wearable(), wearable()
    assert worn(study, 6) == worn(twin, 6)
    exclude(study, "ada")
    assert study.ask("ada").params == twin.ask("ada").params


def test_a_tiny_ground_still_gives_enough_rows_for_a_gallery():
    study, rng = wearable(), np.random.default_rng(0)
    region = Region(study.space, [], {})
    centre = region.sample(256, np.random.default_rng(0))[:1]
    model = SimpleNamespace(log_chance_within=lambda _, rows, widened: -abs(rows - centre).max(1) * 1e3)
    ground = Ground(region, Models([], [(None, model)], None, None), centre, 0.5, room=8)
    rows = ground.sample(64, rng)
    assert len(np.unique(rows, axis=0)) >= 8 and ground.holds(rows).all()


def test_a_new_day_closes_in_afresh():
    study = wearable()
    assert max(worn(study, 18, block="monday")) > 2  # near the limit
    pains = worn(study, 6, onset=0.52, block="tuesday")
    assert pain(study.trials[18].params) < 1.6 and max(pains) < 3.3


def test_on_a_new_day_a_start_is_moved_only_in_a_comparison():
    study = wearable(start=[start := {"torque": 0.25, "timing": 0.2}])
    for torque in np.linspace(0, 0.3, 7):
        study.add(start | {"torque": torque, "timing": 0.21}, {"effort": 1, "pain": 9 * torque}, person="ada")
    assert study.ask("ada", block="tuesday").params == start
    pair = study.ask("ada", feedback=dialin.BestOf(2), block="tuesday")
    assert start not in pair.options and all(each["pain"]["value"] < 1.6 for each in pair.predicted)


@pytest.mark.parametrize("feedback", [dialin.Slider(), dialin.Plane()], ids=["slider", "plane"])
@pytest.mark.parametrize("options", [{}, {"max_step": 0.1}, {"cautious": False}], ids=str)
def test_a_start_that_failed_for_one_wearer_is_still_asked_of_the_next(feedback, options):
    study = wearable(feedback=feedback, **options)
    study.fail(study.ask("ada"))
    trial = study.ask("bo")
    assert START in trial.options and study.ask("bo").id == trial.id
    if "cautious" not in options:
        assert all(abs(each[name] - START[name]) < 0.091 for each in trial.options for name in START)


def test_without_a_start_each_trial_says_that_it_is_looking():
    study = wearable(start=[])
    pains = worn(study, 8, onset=0.35)
    found = next(place for place, each in enumerate(pains) if each <= 3)
    assert found > 0 and [bool(t.warning) for t in study.trials] == [True] * (found + 1) + [False] * (
        7 - found
    )


def test_a_start_that_crosses_is_left_in_small_steps():
    study = wearable(start=[{"torque": 0.56, "timing": 0.2}])
    worn(study, 8)
    assert max(trial.params["torque"] for trial in study.trials) < 0.67 and study.trials[1].warning
    assert pain(study.best("ada").params) <= 3


def test_a_trial_carries_what_was_expected_of_it(tmp_path):
    worn(wearable(storage=tmp_path / "a.db"), 14)
    first, *_, last = dialin.Study.open(tmp_path / "a.db").trials
    assert (first.risk, first.predicted, first.warning) == (None, [{}], None) and 0 <= last.risk < 0.02
    for outcome, figures in last.predicted[0].items():
        assert figures["low"] <= last.answer[outcome] <= figures["high"] < figures["low"] + 1


def test_discrete_values_are_reached_one_at_a_time():
    study = dialin.Study(
        {"gear": dialin.Integer(1, 6)}, goal=GOAL, constraints=["pain <= 3"], start=[{"gear": 1}], seed=0
    )
    for _ in range(7):
        gear = (trial := study.ask()).params["gear"]
        study.tell(trial, {"effort": -gear, "pain": [0, 0, 0.5, 1.5, 6, 10][gear - 1]})
    gears = np.maximum.accumulate([trial.params["gear"] for trial in study.trials])
    assert np.diff(gears).max() == 1 and gears[-1] < 6 and study.best().params == {"gear": 4}


def test_the_pages_own_paths_keep_to_it():
    study = wearable()
    ada = Participation(study, Protocol(), "ada")
    for _ in range(3):
        ada.answer((trial := ada.ask()).id, felt(trial.params))
    with pytest.raises(dialin.Invalid, match="too far"):
        controls.adopt(ada, {"torque": 0.9, "timing": 0.2}, "a key")
    controls.adopt(ada, near := {"torque": 0.12, "timing": 0.2}, "another")
    assert ada.ask().params == near
    ada.undo(trial.id)
    study.set_range("torque", 0, trial.params["torque"] - 0.01, "ada")
    assert ada.ask().params["torque"] < trial.params["torque"]
