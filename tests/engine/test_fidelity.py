"""Cheap, rough trials: the search uses them, is not fooled by them, and recommends only the real thing."""

import numpy as np
import pytest

import dialin
from dialin import Integer, Levels, Real, Study
from dialin.plots import methods

EPOCHS = {"a": (0, 1), "b": (0, 1), "epochs": Integer(1, 27)}


def spend(budget, function):
    study = Study(EPOCHS, goal="minimize", fidelity="epochs", seed=0)
    while budget > 0:
        trial = study.ask()
        study.tell(trial, function(**trial.params))
        budget -= trial.params["epochs"] / 27
    return study


def learning(a, b, epochs):
    return (a - 0.3) ** 2 + (b - 0.7) ** 2 + 0.1 * np.sin(5 * a) ** 2 * (a - 0.3) ** 2 + 0.5 / epochs


@pytest.fixture(scope="module")
def trained():
    return spend(5, learning)


def test_the_cost_of_five_real_trials_finds_the_best(trained):
    best = trained.best()
    assert best.params == pytest.approx({"a": 0.3, "b": 0.7, "epochs": 27}, abs=0.04)
    assert best.value == pytest.approx(learning(**best.params), abs=0.01)
    assert len(trained.trials) > 10 and any(trial.params["epochs"] == 27 for trial in trained.trials)


def test_rough_trials_that_flatter_and_mislead_are_seen_through():
    def misleading(a, b, epochs):
        rough = (1 - epochs / 27) ** 0.5
        return (a - 0.2 - 0.6 * rough) ** 2 + (b - 0.7) ** 2 - rough

    assert spend(15, misleading).best().params == pytest.approx({"a": 0.2, "b": 0.7, "epochs": 27}, abs=0.05)


def test_reported_costs_decide_how_often_the_simulator_is_used():
    def share_simulated(price):
        rng, space = (
            np.random.default_rng(0),
            {"a": (0, 1), "b": (0, 1), "on": Levels(["simulator", "device"])},
        )
        study = Study(space, goal="minimize", fidelity="on", seed=0)
        for _ in range(25):
            a, b, on = (trial := study.ask()).params.values()
            result = learning(a, b, 27) + 0.2 * (on == "simulator") + rng.normal(0, 0.03)
            study.tell(trial, result, cost=price if on == "simulator" else 1)
        return np.mean([trial.params["on"] == "simulator" for trial in study.trials[7:]])

    assert share_simulated(0.02) > 0.5 and share_simulated(1) == 0


@pytest.mark.parametrize(
    ("parameter", "highest"),
    [
        (Real(0, 1), 1),
        (Real(1, 1000, log=True), 1000),
        (Real(1, 10, step=2), 9),
        ([10, 30, 100], 100),
        ((5, 5), 5),
    ],
)
def test_the_best_is_the_real_thing_from_the_first_result(parameter, highest):
    study = Study({"x": (0, 1), "effort": parameter}, goal="minimize", fidelity="effort", seed=0)
    for _ in range(7):
        trial = study.ask()
        study.tell(trial, trial.params["x"] + trial.params["effort"] / highest)
        assert study.best().params["effort"] == highest


def test_a_gallery_shows_the_real_thing_and_a_level_can_be_asked_for():
    study = Study(EPOCHS, feedback=dialin.BestOf(3), fidelity="epochs")
    assert [option["epochs"] for option in study.ask().options] == [27] * 3
    assert [option["epochs"] for option in study.ask(fixed={"epochs": 2}).options] == [2] * 3


@pytest.mark.parametrize(
    ("name", "words"), [("epoch", "Did you mean 'epochs'"), ("kind", "Levels"), (["a"], "fidelity")]
)
def test_what_cannot_be_a_fidelity_is_refused(name, words):
    with pytest.raises(dialin.Invalid, match=words):
        Study(EPOCHS | {"kind": ["x", "y"]}, goal="minimize", fidelity=name)


def test_a_rough_result_is_not_called_the_best_seen(trained, capsys):
    dialin.minimize(lambda a, b, epochs: epochs, EPOCHS, fidelity="epochs", trials=10, progress=True, seed=0)
    assert "best seen 27 " in capsys.readouterr().err.split("\r")[-1]
    assert "Rough trial" in [text.get_text() for text in trained.plot().legends[0].get_texts()]
    assert "at a low fidelity" in methods.paragraph(trained)
