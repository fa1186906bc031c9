import io

import numpy as np
import pytest
from matplotlib.image import imread

import dialin
from dialin.analysis import explain, held_out
from dialin.analysis.points import sliders, what_if
from dialin.analysis.view import View


def study_of(function, count=30, seed=0, repeats=1, **options):
    rng = np.random.default_rng(seed)
    study = dialin.Study({"x": (0, 1), "z": (0, 1)}, **{"goal": "maximize", "seed": 0} | options)
    for x, z in rng.random((count, 2)).tolist():
        study.add_many([{"params": {"x": x, "z": z}, "answer": function(x, z, rng)}] * repeats)
    return study


def test_a_smooth_function_is_predicted_to_its_noise():
    study = study_of(lambda x, z, rng: 5 * x - 3 * z + rng.normal(0, 0.1))
    version, check = study.version, held_out(study)
    assert (check.grade, len(check.trials), study.version) == ("good", 30, version)
    assert 0.07 < check.error < 0.16


def test_noise_is_seldom_called_predictable_though_it_repeats():
    checks = [held_out(study_of(lambda x, z, rng: rng.normal(), 16, seed, repeats=2)) for seed in range(12)]
    assert sum(check.grade != "none" for check in checks) <= 2
    assert "does not yet predict" in str(min(checks, key=lambda check: check.explained))


def test_too_few_results_are_not_graded():
    with pytest.raises(dialin.NotFound, match="8 settings"):
        held_out(study_of(lambda x, z, rng: x, 7, repeats=3))


@pytest.mark.parametrize(("goal", "sign"), [("maximize", 1), ("minimize", -1)])
def test_a_row_improves_only_near_the_best_and_within_the_limits(goal, sign):
    def measured(x, z, rng):
        return {"y": -sign * (x - 0.7) ** 2, "pain": z}

    study = study_of(measured, goal={"y": goal, "pain": "track"}, constraints=["pain <= 0.5"])
    trials = [
        study.add({"x": x, "z": z}, None, state="pending") for x, z in [(0.7, 0.2), (0.1, 0.2), (0.7, 0.9)]
    ]
    batch = explain(study, trials)
    assert [each.purpose for each in batch] == ["improve", "explore", "explore"]
    assert batch[1].predicted["y"]["value"] == pytest.approx(-sign * 0.36, abs=0.02)


def test_what_if_keeps_a_sum_and_names_what_is_broken():
    space = dict.fromkeys("abc", dialin.Real(0, 100, step=5))
    rules = ["a + b + c == 100", "a <= 80", "y <= 50"]
    study = dialin.Study(space, goal={"y": "maximize"}, constraints=rules)
    for a, b in [(0, 50), (20, 20), (40, 10), (60, 35), (80, 5), (30, 60)]:
        study.add({"a": a, "b": b, "c": 100 - a - b}, a)
    reply = what_if(View(study), {"a": 70, "b": 30, "c": 30}, "a")
    assert (reply["params"]["a"], sum(reply["params"].values()), reply["broken"]) == (70, 100, [])
    (outcome,) = reply["outcomes"]
    assert outcome["value"] == pytest.approx(70, abs=3)
    assert (outcome["limits"], outcome["within_limits"]) == ([{"at": 50, "name": "y ≤ 50"}], False)
    assert "a <= 80" in what_if(View(study), {"a": 90, "b": 5, "c": 5}, "a")["broken"]


@pytest.mark.parametrize("kind", ["progress", "pareto", "model", "fit"])
def test_each_point_lies_on_a_mark_of_the_picture(kind):
    study = study_of(lambda x, z, rng: {"a": x + z / 9, "b": z}, 10, goal={"a": "maximize", "b": "minimize"})
    figure = study.plot(kind)
    pixels = imread(io.BytesIO(figure.png()))
    points = [point for point in figure.points() if point["title"].startswith("Trial")]
    assert {point["title"] for point in points} == {f"Trial {trial.id}" for trial in study.trials}
    for point in points:
        assert point["params"] == study.trial(int(point["title"].split()[1])).params
        colour = pixels[round(point["y"] * len(pixels)), round(point["x"] * pixels.shape[1]), :3]
        assert colour.mean() < (0.5 if kind == "model" else 0.8)


def test_vectors_circles_and_conditions_can_be_explored():
    space = {"v": dialin.Vector(2, 0, 1), "hue": dialin.Real(0, 360, circular=True), "on": [True, False]}
    study = dialin.Study(space | {"size": dialin.Real(1, 2, when={"on": True})}, goal="maximize", seed=0)
    for trial in study.ask_many(10):
        study.tell(trial, trial.params["v"][1])
    view = View(study)
    assert [each["name"] for each in sliders(view)["parameters"]] == ["v[0]", "v[1]", "hue", "on", "size"]
    reply = what_if(view, sliders(view)["params"] | {"v[1]": 0.25, "on": False}, "v[1]")
    assert (reply["params"]["v"][1], "size" in reply["params"]) == (0.25, False)
    assert reply["outcomes"][0]["value"] == study.predict([reply["params"]]).mean[0]
    assert len(held_out(study).trials) == 10
    assert list(explain(study, study.ask_many(1))[0].predicted) == ["value"]
