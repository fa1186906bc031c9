"""Circular parameters and vectors, through each way in."""

import json

import numpy as np
import pytest

import dialin
from dialin import BestOf, Invalid, Plane, Real, Slider, Study, Vector, tables
from dialin.space.region import Region
from tests.cli.conftest import cli as cli

HUE = Real(0, 360, circular=True, unit="deg")


def apart(a, b):
    return abs((a - b + 180) % 360 - 180)


def test_what_is_known_on_one_side_of_the_end_holds_on_the_other():
    study = Study({"hue": HUE}, goal="maximize")
    for hue in range(20, 350, 40):
        study.add({"hue": hue}, float(np.cos(np.radians(hue - 358))), sd=0.01)
    low, high = study.predict([{"hue": 0}, {"hue": 360}]).mean
    assert low == pytest.approx(high) == pytest.approx(1, abs=0.05)
    assert apart(study.best().params["hue"], 358) < 6


@pytest.mark.parametrize("feedback", [Slider(), Plane()])
def test_lines_go_the_short_way(feedback):
    study = Study({"hue": HUE}, feedback=feedback)
    corners = [{"hue": hue} for hue in (350, 30, 330, 10)][: feedback.size]
    trial = study.add(corners, 0.5 if feedback.size == 2 else (0.5, 0.25))
    assert trial.favourite["hue"] == pytest.approx(10 if feedback.size == 2 else 5)


def test_steps_and_ranges_cross_the_end():
    study = Study({"hue": HUE}, goal="minimize", start=[{"hue": 340}], max_step=0.05, seed=0)
    hues = [
        study.tell(trial := study.ask(), apart(trial.params["hue"], 40) ** 2).params["hue"] for _ in range(12)
    ]
    assert max(map(apart, hues, hues[1:])) <= 18.001 and apart(study.best().params["hue"], 40) < 5
    study = Study({"hue": HUE}, feedback=BestOf(4), seed=0)
    study.set_range("hue", -20, 10)
    assert study.ranges() == {"hue": (340, 10)}
    hues = [option["hue"] for _ in range(3) for option in study.tell(study.ask(), 0).options]
    assert all(apart(hue, 355) <= 15 for hue in hues) and min(hues) < 10 and max(hues) > 340
    assert study.add([{"hue": hue} for hue in (370, -5, 0, 360)], 0).options[:2] == [
        {"hue": 10},
        {"hue": 355},
    ]


def test_a_plane_that_would_go_round_the_other_way_is_not_within_a_range():
    space = Study({"hue": HUE}, feedback=Plane()).space
    planes = [space.encode([{"hue": h} for h in hues]) for hues in [(170, 90, 40, 170), (170, 120, 90, 40)]]
    assert Region(space, [], {"hue": (30, 200)}).joins(np.array(planes)).tolist() == [False, True]


@pytest.mark.parametrize("x", [Real(0, 1e-300, step=1e-301), Real(1e-301, 1e-300, log=True)])
def test_round_off_takes_no_position_past_a_corner(x):
    trial = Study({"x": x}, feedback=Slider()).add([{"x": 3e-301}, {"x": 9e-301}], 0.5)
    assert all(3e-301 <= trial.at(t)["x"] <= 9e-301 for t in (1e-17, 0.01, 0.99))


def test_a_stepped_circle_has_its_end_once():
    study = Study({"hue": Real(0, 360, step=90, circular=True)}, goal="minimize", feedback=dialin.Number(0))
    assert sorted(study.tell(study.ask(), n).params["hue"] for n in range(4)) == [0, 90, 180, 270]
    with pytest.raises(dialin.Exhausted):
        study.ask()


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ({"low": 1, "high": 9, "circular": True, "log": True}, "no log"),
        ({"low": 1, "high": 9, "circular": True, "integer": True}, "step = 1"),
        ({"size": 0, "low": 0, "high": 1}, "size"),
        ({"size": 200, "low": 0, "high": 1}, "1 to 200 parameters; got 201"),
        ({"size": 2, "values": [1, 2]}, "values"),
        ({"size": 2, "low": 0, "high": 1, "hunch": [0.5]}, "list of 2"),
    ],
)
def test_refusals(written, words):
    with pytest.raises(Invalid, match=words):
        Study({"w": written, "x": (0, 1)}, goal="minimize")


def test_a_function_of_a_vector():
    aim = np.array([0.2, 0.3, 0.5])
    study = dialin.minimize(
        lambda w: ((w - aim) ** 2).sum(),
        {"w": Vector(3, 0, 1)},
        constraints=["sum(w) == 1"],
        trials=14,
        seed=0,
    )
    assert study.best().params["w"] == pytest.approx(aim, abs=0.03)
    study.best().params["w"].clear(), study.trials[0].params["w"].clear()
    assert all(sum(trial.params["w"]) == pytest.approx(1) for trial in study.trials)
    for wrong in 0.5, [0.5, 0.5], [0.5, "a", 0.5]:
        with pytest.raises(Invalid, match="w"):
            study.add({"w": wrong}, 1)
    assert study.add({"w": aim}, 0, gradient={"w": [0, 0, 0]}).params == {"w": [0.2, 0.3, 0.5]}
    study.set_range("w", 0.25, 0.5)
    assert min(study.ask().params["w"]) >= 0.25 and "3 numbers from 0 to 1" in str(study)


@pytest.mark.parametrize("feedback", [dialin.Number(), BestOf(2), Plane()])
def test_tables_plots_and_the_report(feedback, tmp_path):
    space = {"w": Vector(2, -1, 1, unit="dB"), "hue": HUE}
    study, copy = (Study(space, goal="maximize", feedback=feedback, seed=0) for _ in range(2))
    for n in range(6):
        study.tell(study.ask(), {1: n**2, 2: n % 2, 4: (n / 7, 0.5)}[feedback.size])
    study.prefer({"w": [0.5, 0.25], "hue": 359})
    tables.export(study, tmp_path / "out.csv")
    for _ in range(2):
        tables.import_table(copy, tmp_path / "out.csv")
    assert [(t.options, t.answer) for t in copy.trials] == [(t.options, t.answer) for t in study.trials]
    assert copy.best().params == {"w": [0.5, 0.25], "hue": 359}
    assert "w[1]" in study.plot("model", x="w[1]", y="hue").get_label()
    study.report(tmp_path / "report.html")
    assert "circular" in (tmp_path / "report.html").read_text("utf-8")


def test_the_command_line(cli, tmp_path):
    (tmp_path / "s.toml").write_text(
        'feedback = "plane"\n[space]\nw = { size = 2, low = 0, high = 1 }\n'
        "hue = { low = 0, high = 360, circular = true }",
        encoding="utf-8",
    )
    assert "w[1]" in cli("ask s.toml").out
    assert cli("tell s.toml 1 0.25 0.75 --json").objects[0]["answer"] == [0.25, 0.75]
    cli("prefer s.toml --params w=0.1,0.2,hue=5")
    assert cli("best s.toml --json").objects[0]["params"] == {"w": [0.1, 0.2], "hue": 5}
    assert "--w-1: 0.2;" in cli("best s.toml --css").out
    assert "from 350 to 10" in cli("set-range s.toml hue 350 10").out
    (trial,) = cli("ask s.toml --fixed w[0]=0.5 --json").objects
    assert all(each["w"][0] == 0.5 and apart(each["hue"], 0) <= 10 for each in trial["options"]), json.dumps(
        trial
    )
