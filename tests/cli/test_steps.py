from pathlib import Path

import pytest

import dialin

SPACE = '[space]\nx = { low = -5, high = 5, unit = "px" }\nmode = { values = ["flat", "a,b"] }\n'


def write(top='goal = "minimize"', space=SPACE):
    Path("s.toml").write_text(f"seed = 0\n{top}\n{space}", encoding="utf-8")


def trials():
    return dialin.Study.open("s.db").trials


def test_a_new_file_works_as_it_is_and_is_never_overwritten(cli):
    cli("init walk.toml")
    assert "cadence" in cli("ask walk.toml").out
    cli("tell walk.toml 1 312.5")
    assert cli("best walk.toml --json").objects[0]["value"] == pytest.approx(312.5)
    assert cli("best walk.db --json").objects[0]["value"] == pytest.approx(312.5)
    assert "already exists" in cli("init walk.toml", status=2).err


def test_the_templates_commented_settings_work(cli):
    cli("init s.toml")
    text = Path("s.toml").read_text(encoding="utf-8")
    for key in ("constraints", "start", "max_step", "seed"):
        text = text.replace(f"# {key} =", f"{key} =")
    Path("s.toml").write_text(text, encoding="utf-8")
    assert cli("ask s.toml --json").objects[0]["params"] == {"cadence": 100, "gear": 2, "shoe": "flat"}


@pytest.mark.parametrize(
    ("feedback", "typed", "stored"),
    [
        ('"number"', "-3.5", -3.5),
        ('"number"', "-1e-3", -0.001),
        ('"yes-no"', "No", False),
        ('{ kind = "rating", low = -2, high = 2 }', "-2", -2),
        ('{ kind = "best-of", k = 3 }', "c", 2),
        ('{ kind = "best-of", k = 3 }', "tie", "tie"),
        ('{ kind = "ranking", k = 3 }', "B C A", [1, 2, 0]),
        ('{ kind = "ranking", k = 3 }', """'["B","C","A"]'""", [1, 2, 0]),
        ('{ kind = "marks", k = 3 }', "2,0,1", [2, 0, 1]),
        ('{ kind = "marks", k = 3 }', "C=1 A=2 B=0", [2, 0, 1]),
        ('"slider"', "0.25", 0.25),
    ],
)
def test_every_kind_of_answer(cli, feedback, typed, stored):
    write(f'goal = "maximize"\nfeedback = {feedback}')
    assert cli("ask s.toml").out.startswith("Trial 1")
    assert cli(f"tell s.toml 1 {typed} --json").objects == [trials()[0].to_json()]
    assert trials()[0].answer == stored


def test_an_option_is_named_by_letter_only(cli):
    write('feedback = { kind = "best-of", k = 3 }')
    cli("ask s.toml")
    assert "['A', 'B', 'C']" in cli("tell s.toml 1 1", status=2).err


def test_details_of_an_answer(cli):
    write()
    cli("ask s.toml")
    cli("tell s.toml 1 -2 --sd 0.5 --params x=-4px,mode=a,b --gradient -1.5 --cost 3 --tag note=ok")
    (trial,) = trials()
    assert (trial.params, trial.sd, trial.cost) == ({"x": -4, "mode": "a,b"}, 0.5, 3)
    assert (trial.gradient, trial.tags) == ({"x": -1.5}, {"note": "ok"})


def test_several_outcomes(cli):
    write('goal = { time = "minimize", score = "maximize" }\nfeedback = { kind = "number", noise = 0 }')
    for x, answer in [(0, "time=1 score=1"), (1, "time=2,score=5"), (2, """'{"time":3,"score":-1}'""")]:
        cli(f"add s.toml {answer} --params x={x},mode=flat")
    assert sorted(each["params"]["x"] for each in cli("pareto s.toml --json").objects) == [0, 1]
    assert cli("pareto s.toml").out.split()[:4] == ["x", "mode", "time", "score"]
    expected = cli("predict s.toml --params x=1,mode=flat --outcome score --json").objects[0]
    assert expected["mean"] == [pytest.approx(5, abs=0.3)]


def test_changing_a_study(cli):
    write()
    assert [each["id"] for each in cli("ask s.toml -n 3 --json").objects] == [1, 2, 3]
    cli("fail s.toml 1 --reason jammed")
    cli("skip s.toml 2")
    cli("tell s.toml 3 0.5")
    cli("correct s.toml 3 -50")
    assert [(t.state, t.answer) for t in trials()] == [("failed", None), ("skipped", None), ("answered", -50)]
    assert "jammed" in cli("trials s.toml").out
    assert cli("undo s.toml --json").objects[0]["state"] == "pending"
    cli("set-range s.toml x -9 -8")
    (asked,) = cli("ask s.toml --person ann --fixed mode=FLAT --feedback best-of:2 --block d1 --json").objects
    assert all(-9 <= each["x"] <= -8 and each["mode"] == "flat" for each in asked["options"])
    cli("tell s.toml 4 A --person bob", status=2)
    cli("add s.toml B --feedback best-of:2 --params A.x=1,A.mode=flat,B.x=2,B.mode=flat --person ann")
    assert len(cli("trials s.toml --person ann --json").objects) == 2
    cli("forget s.toml ann")
    for _ in range(2):
        cli("add s.toml failed --params x=0,mode=flat --key once")
    assert [t.state for t in trials()] == ["failed", "skipped", "pending", "failed"]


def test_css_has_units_and_keeps_text_inside_its_declaration(cli):
    write(space=SPACE + '"a b" = { values = ["red; } body { x"] }\non = { values = [true, false] }')
    cli("add s.toml 1 --params x=1.5,mode=flat,on=yes")
    lines = ["--x: 1.5px;", "--mode: flat;", '--a\\20 b: "red; } body { x";', "--on: 1;"]
    assert cli("best s.toml --css").out == ":root {\n  " + "\n  ".join(lines) + "\n}\n"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("tell s.toml 9 1", "no trial 9"),
        ("tell s.toml 1 nan", "finite"),
        ("tell s.toml 1 3,5", "'3,5'"),
        ("tell s.toml 1 1 --sdd 2", "no option --sdd"),
        ("tell s.toml 1 1 --params y=2", "no parameter 'y'"),
        ("tell s.toml 1 1 --params x=600", "from -5.0 to 5.0"),
        ("tell s.toml 1 1 --params '{x'", "not valid JSON"),
        ("ask s.toml --feedback best-of", "needs k"),
        ("ask s.toml -n 0", "n must be"),
        ("ask other.toml", "dialin init"),
        ("best s.toml", ""),
        ("export s.toml s.db", ".csv"),
        ("export s.toml nowhere/out.csv", "out.csv"),
        ("report s.toml s.toml", ".html"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(cli, line, says):
    write()
    cli("ask s.toml")
    before = trials()
    outcome = cli(line, status=2)
    assert (outcome.out, len(outcome.err.splitlines())) == ("", 1)
    assert says in outcome.err
    assert trials() == before


def test_report(cli):
    write()
    cli("add s.toml 1 --params x=1,mode=flat")
    cli("report s.toml out.html")
    assert "<html" in Path("out.html").read_text(encoding="utf-8")


def test_best_prints_units(cli):
    study = dialin.Study({"delay": dialin.Real(0, 500, unit="ms")}, goal="minimize", storage="a.db")
    study.add({"delay": 120}, 1)
    assert "120 ms" in cli("best a.db").out
