import csv
import random
import tomllib
from itertools import product
from pathlib import Path

import openpyxl
import pytest

import dialin
from tests.samples import CARD, DOTS, FORMULAS, HEADER, RINGS, baked, messy_workbook

GOALS = "--maximize taste --track hardness --constraint 'hardness <= 26'"


def write(name, header, rows, separator=","):
    text = "\n".join(separator.join(map(str, row)) for row in [header.split(), *rows])
    Path(name).write_text(text, encoding="utf-8")


def test_rows_can_be_weighed_out_and_say_what_to_expect(cli):
    messy_workbook("bakes.xlsx")
    outcome = cli(f"suggest bakes.xlsx {GOALS} -n 5 --json --report next.html")
    assert "Best" in outcome.err
    assert "results that it did not see" in outcome.err
    for trial in outcome.objects:
        row, expected = trial["params"], trial["predicted"]["Taste"]
        assert row["Flour (%)"] + row["Butter (%)"] + row["Sugar (%)"] == 100
        assert row["Butter (%)"] % 0.5 == row["Oven (°C)"] % 5 == row["Time (min)"] % 1 == 0
        assert expected["low"] - 0.6 < baked(row)[0] < expected["high"] + 0.6
        assert trial["purpose"] in ("improve", "explore")
    report = Path("next.html").read_text(encoding="utf-8")
    assert report.index("Try next") < report.index("NaHCO3") < report.index("How well it predicts")


@pytest.mark.parametrize(
    ("values", "options", "described"),
    [
        ([180, 200, 220, 190], "", "180 to 220 in steps of 10"),
        ([20, 80], "", "20 to 80 in steps of 10"),
        ([0.7, 1.05, 1.4], "", "0.7 to 1.4 in steps of 0.05"),
        ([3, 5, 9, 11], "", "3 to 11 in steps of 2"),
        ([-1.25, 0.5, 2, 0.75], "", "-1.25 to 2 in steps of 0.25"),
        ([13.10132159, 4.528634361, 42.8123], "", "4.6 to 42.8 in steps of 0.1"),
        ([181, 203, 224], "--step x=5", "185 to 220 in steps of 5"),
        ([180, 200, 220, 190], "--range x=150:250", "150 to 250 in steps of 10"),
        ([1, 2, 4], "--range x=0.0:3.0", "0 to 3 in steps of 0.1"),
        ([1.5, 2, 9], "--step x=1", "2 to 9 in steps of 1"),
    ],
)
def test_steps_come_from_the_columns_own_values(cli, values, options, described):
    write("t.csv", "x z y", [[x, i * i, i] for i, x in enumerate(values)])
    assert f"x: numbers from {described}" in cli(f"suggest t.csv --maximize y {options}").out


def test_thirds_still_add_up(cli):
    rng = random.Random(0)
    parts = [(a := rng.random(), b := rng.uniform(0, 1 - a), 1 - a - b) for _ in range(12)]
    write("t.csv", "a b c y", [[*each, each[0] * each[1]] for each in parts])
    for trial in cli("suggest t.csv --maximize y -n 4 --json").objects:
        assert sum(round(1000 * value) for value in trial["params"].values()) == 1000
        assert all(value == round(value, 3) for value in trial["params"].values())


def test_choosing_gives_only_rows_without_a_result(cli):
    rng = random.Random(0)
    scope = list(product("abcd", [20, 40, 60, 80], [1, 2, 5, 10, 20]))
    done = set(rng.sample(range(80), 12))
    rows = [
        [f"r{i}", *each, each[1] + rng.gauss(0, 30) if i in done else "PENDING", 0]
        for i, each in enumerate(scope)
    ]
    write("t.csv", "name base heat hours yield priority", rows)
    chosen = cli("suggest t.csv --maximize yield -n 30 --json --out next.csv").objects
    assert len({trial["row"] - 2 for trial in chosen} - done) == 30
    assert all(tuple(trial["params"].values()) == scope[trial["row"] - 2] for trial in chosen)
    assert Path("next.csv").read_text(encoding="utf-8").split()[1].startswith(f"r{chosen[0]['row'] - 2},")
    alike = cli("suggest t.csv --maximize yield -n 8 --same heat --json").objects
    assert len({trial["params"]["heat"] for trial in alike}) == 1
    assert "Only 68 rows" in cli("suggest t.csv --maximize yield -n 69 --choose", status=2).err

    cli("init s.toml --from t.csv --maximize yield")
    assert cli("import s.toml t.csv --json").objects[0]["added"] == 0
    asked = {tuple(trial["params"].values()) for trial in cli("suggest s.toml -n 5 --json").objects}
    assert len(asked & {each for i, each in enumerate(scope) if i not in done}) == 5


def test_column_names_alone_give_a_first_design(cli):
    write("t.csv", "heat flour taste", [])
    assert "--range" in cli("suggest t.csv --maximize taste", status=2).err
    design = cli(
        "suggest t.csv --maximize taste --range heat=150:250 --values flour=rye,oat -n 6 --json"
    ).objects
    assert {trial["purpose"] for trial in design} == {"first design"}
    assert {trial["params"]["flour"] for trial in design} == {"rye", "oat"}


def test_yes_and_no_give_a_chance(cli):
    write("t.csv", "dose set", [[dose, "yes" if dose > 30 else "no"] for dose in range(0, 70, 6)])
    (trial,) = cli("suggest t.csv --maximize set --json").objects
    assert trial["params"]["dose"] > 30
    assert 0.5 < trial["predicted"]["set"]["value"] <= trial["predicted"]["set"]["high"] <= 1


def test_new_rows_are_written_as_the_sheet_writes_its_own(cli):
    write(
        "t.csv", "Nr salt tilt y", [[7, "1,5%", "-2,5", 1], [8, "2,5%", "-1,5", 2], [9, "4%", "-4", 3]], ";"
    )
    (trial,) = cli("suggest t.csv --maximize y --json --out next.csv").objects
    salt, tilt = (str(value).replace(".", ",") for value in trial["params"].values())
    with Path("next.csv").open(encoding="utf-8") as file:
        assert list(csv.reader(file, delimiter=";"))[1] == ["10", f"{salt}%", tilt, ""]


def test_a_study_from_a_workbook_goes_on_week_after_week(cli):
    messy_workbook("bakes.xlsx")
    cli(f"init bakes.toml --from bakes.xlsx {GOALS} --range oven=170:200")
    assert cli("import bakes.toml bakes.xlsx --json").objects[0]["already_there"] == 24
    assert all(
        170 <= t["params"]["Oven (°C)"] <= 200
        for t in cli("suggest bakes.toml -n 3 --json --out next.xlsx").objects
    )
    book = openpyxl.load_workbook("next.xlsx")
    header, *rows = book.active.iter_rows()
    assert [cell.value for cell in header] == HEADER
    for number, cells in enumerate(rows, 125):
        row = {name: cell.value for name, cell in zip(HEADER, cells)}
        assert (row["Run"], row["Formula"]) == (number, FORMULAS[row["Leavener"]])
        cells[9].value, cells[10].value = baked(row)
    book.save("next.xlsx")
    assert "Completed 3" in cli("import bakes.toml next.xlsx").out
    assert "already exists" in cli(f"init bakes.toml --from bakes.xlsx {GOALS}", status=2).err
    assert len(dialin.Study.open("bakes.toml").trials) == 27


def test_any_names_survive_the_study_file(cli):
    names = ['say "hi"', "a.b\\c", "cost", "in", "über\x7f"]
    with Path("t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[*names, "y"], ["'x'", "007", 3, 1, "=1", 1], ["#", "8", 5, 7, "b", 2]])
    cli("init s.toml --from t.csv --maximize y")
    assert dialin.Study.open("s.toml").trials[0].params == dict(zip(names, ["'x'", "007", 3, 1, "=1"]))


def test_a_refusal_leaves_no_file(cli):
    write("t.csv", "x y", [[1, 1], [5, "oops"]])
    assert "row 3" in cli("init s.toml --from t.csv --maximize y", status=2).err
    assert "--from TABLE" in cli("init s.toml --maximize y", status=2).err
    Path("empty.css").write_text("p { color: red }", encoding="utf-8")
    assert "--radius: 8px" in cli("init s.toml --from empty.css", status=2).err
    assert sorted(path.name for path in Path().iterdir()) == ["empty.css", "t.csv"]


@pytest.mark.parametrize(
    ("name", "text", "preview", "expected"),
    [
        ("card.css", CARD, "s.html", {"radius": (0, 32), "lift": (0, 15), "accent-hue": (185, 305)}),
        ("card.html", f"<style>{CARD}</style>", "card.html", {"padding": (10, 40), "lift": None}),
        (
            "rings.frag",
            RINGS,
            "rings.frag",
            {"rings": (4, 40), "softness": (0, 1), "u_time": None, "unused": None},
        ),
        ("dots.js", DOTS, "dots.js", {"count": (2, 9), "size": (0.5, 3), "shape": ["round", "it's square"]}),
    ],
)
def test_a_study_from_a_preview(cli, name, text, preview, expected):
    Path(name).write_text("\ufeff" + text, encoding="utf-8", newline="\r")
    cli(f"init s.toml --from {name}")
    keys = tomllib.loads(Path("s.toml").read_text(encoding="utf-8"))
    found = {name: each.get("values") or (each["low"], each["high"]) for name, each in keys["space"].items()}
    assert {name: found.get(name) for name in expected} == expected
    assert keys["page"]["preview"] == preview
    cli("ask s.toml")
    cli("tell s.toml 1 A")
    assert ("--accent: hsl(" in cli("best s.toml --css").out) == ("card" in name)


def test_a_batch_that_comes_back_with_its_day_is_no_longer_pending(cli):
    write("t.csv", "block x y", [["mon", 10, 1], ["mon", 55, 2], ["mon", 93, 3]])
    cli("init s.toml --from t.csv --maximize y")
    assert "no folder" in cli("suggest s.toml --out a/b.csv", status=2).err
    rows = [["tue", trial["params"]["x"], 4] for trial in cli("suggest s.toml -n 2 --json").objects]
    write("tue.csv", "block x y", rows[:1])
    cli("import s.toml tue.csv")
    assert [t.state for t in dialin.Study.open("s.toml").trials[3:]] == ["skipped", "pending", "answered"]


def test_a_pinch_belongs_to_the_mixture(cli):
    write("t.csv", "a b c y", [[60, 39.75, 0.25, 1], [30, 69.5, 0.5, 2], [80, 19, 1, 3], [10, 89.9, 0.1, 2]])
    for trial in cli("suggest t.csv --maximize y -n 3 --json").objects:
        assert sum(trial["params"].values()) == pytest.approx(100)


def test_a_grid_that_has_all_been_run_gets_finer_or_says_so(cli):
    write("t.csv", "x y", [[x / 10, -abs(x - 3)] for x in range(1, 6)])
    assert "steps of 0.01" in cli("suggest t.csv --maximize y").out
    write("t.csv", "x y", [[x, -abs(x - 3)] for x in range(1, 6)])
    assert "only repeats are left" in cli("suggest t.csv --maximize y").out
    assert "finite" in cli("suggest t.csv --maximize y --range x=nan:inf", status=2).err


def test_a_target_a_shared_setting_and_a_missing_outcome(cli):
    messy_workbook("bakes.xlsx")
    rows = cli("suggest bakes.xlsx --target hardness=22 --track taste --same oven -n 4 --json").objects
    assert len({trial["params"]["Oven (°C)"] for trial in rows}) == 1
    assert baked(rows[0]["params"])[1] == pytest.approx(22, abs=2)
    assert "follows Leavener" in cli(f"suggest bakes.xlsx {GOALS} --same formula", status=2).err
    write("t.csv", "x y target", [[1, 1, ""], [5, 2, 3], [9, 3, 4], [7, "", 2]])
    cli("init s.toml --from t.csv --maximize y --target target=2.5")
    study = dialin.Study.open("s.toml")
    assert (study.spec.goal["target"], study.trial(1).answer) == (dialin.Target(2.5), {"y": 1})
