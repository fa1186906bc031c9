import csv
import io
import json
import random
from pathlib import Path

import pytest

import dialin
from dialin.cli import main
from dialin.tables import study_from_table


@pytest.fixture
def table(write):
    def table(header, rows):
        csv.writer(text := io.StringIO()).writerows([header.split(","), *rows])
        return write(text.getvalue())

    return table


@pytest.fixture
def suggest(capsys):
    def suggest(path, *options):
        with pytest.raises(SystemExit) as stop:
            main(["suggest", str(path), "--maximize", "y", "-n", "6", "--json", *options])
        out, suggest.said = capsys.readouterr()
        assert not stop.value.code, suggest.said
        return [json.loads(line)["params"] for line in out.splitlines()]

    return suggest


def test_columns_that_determine_each_other_move_together(table, suggest):
    rng = random.Random(0)
    bases = {"lime": "Ca(OH)2", "soda": "Na2CO3", "lye": "NaOH"}
    ligands = {"L1": (145, 1), "L2": (170, 1), "L3": (182, 2), "L4": (132, 3)}
    rows = []
    for _ in range(14):
        base, ligand, heat = rng.choice([*bases]), rng.choice([*ligands]), rng.randrange(20, 90)
        rows.append(
            [base, bases[base], *ligands[ligand], ligand, heat, round(heat * 1.8 + 32, 1), rng.random()]
        )
    path = table("base,formula,cone,charge,ligand,celsius,fahrenheit,y", rows)
    for row in suggest(path, "--out", str(path.with_name("next.csv"))):
        assert row["formula"] == bases[row["base"]]
        assert (row["cone"], row["charge"]) == ligands[row["ligand"]]
        assert row["fahrenheit"] == pytest.approx(row["celsius"] * 1.8 + 32)
    assert Path(path.with_name("next.csv")).read_text(encoding="utf-8").count(",,") == 0
    assert "cone" in study_from_table(path, {"y": "maximize"}, ranges={"cone": (130, 190)}).study.space.names


def test_independent_columns_are_seldom_tied_or_dropped(table):
    wrong = 0
    for seed in range(100):
        rng = random.Random(seed)
        rows = [
            [
                rng.choice("ab"),
                rng.choice("cde"),
                rng.choice([1, 2]),
                *rng.sample(range(10, 60), 3),
                rng.random(),
            ]
            for _ in range(rng.randrange(6, 20))
        ]
        study = study_from_table(table("a,b,c,d,e,f,y", rows), {"y": "maximize"}).study
        wrong += len(study.space.names) < 6 or bool(study.spec.constraints)
    assert wrong <= 5


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("entry", [1727, 3, 88, 410, 9, 12, 700, 31]),
        ("NAME", range(8)),
        ("Versuch", [11, 12, 13, 15, 16, 17, 18, 19]),
        ("Versuch", [3, 1, 8, 2, 7, 5, 4, 6]),
    ],
)
def test_a_running_number_is_no_setting(table, name, numbers):
    rows = [[number, 150 + 10 * i, i * 5 % 7, i % 3] for i, number in enumerate(numbers)]
    assert study_from_table(table(f"{name},heat,x,y", rows), {"y": "maximize"}).study.space.names == [
        "heat",
        "x",
    ]


def test_a_lone_sweep_is_a_setting(table):
    assert study_from_table(table("dose,y", [[i, i] for i in range(9)]), {"y": "maximize"}).study.space.names


def test_sums_stay_as_seen(table, suggest):
    rng, rows = random.Random(0), []
    for total in [95, 99, 97, 96, 98, 97, 95, 99]:
        a, b = rng.randrange(30, 60), rng.randrange(5, 30)
        rows.append([a, rng.randrange(150, 200), b, total - a - b, a * b])
    for row in suggest(table("flour,heat,fat,sugar,y", rows)):
        assert 95 - 1e-9 <= row["flour"] + row["fat"] + row["sugar"] <= 99 + 1e-9


def test_one_mistyped_row_does_not_end_a_mixture(table, suggest):
    rows = [[a, b, 100 - a - b, a] for a in (20, 40, 60) for b in (5, 15, 30)]
    rows[4][2] = 54
    for row in suggest(table("a,b,c,y", rows)):
        assert sum(row.values()) == pytest.approx(100)
    assert "row 6: the parts add up to 109" in suggest.said


def test_a_likely_slip_in_a_name_is_named(table):
    def read(odd, **options):
        rows = [[flour, i * i, i] for i, flour in enumerate(["rye", "wheat"] * 3 + [odd])]
        return study_from_table(table("flour,x,y", rows), {"y": "maximize"}, **options)

    with pytest.raises(dialin.Invalid, match=r"row 8: flour is 'rye\.'.*slip for 'rye'"):
        read("rye.")
    assert read("rye.", categories=["flour"]).study.space["flour"].count == 3
    assert "slip for 'wheat'" in read("whaet").notes[0]
    assert read("spelt").notes == []


@pytest.mark.parametrize(
    ("rule", "limit"),
    [
        ("Hardness <= 23", ("Hardness (N)", "high", 23)),
        ("hardness (N) ≤ 23", ("Hardness (N)", "high", 23)),
        ("`hardness` <= 23", ("Hardness (N)", "high", 23)),
        ("yield ≥90%", ("Yield", "low", 90)),
    ],
)
def test_a_constraint_may_name_a_column_loosely(table, rule, limit):
    path = table("x,Hardness (N),Yield,y", [[1, 20, "80%", 1], [5, 25, "95%", 2]])
    goal = {"y": "maximize", "Hardness": "track", "yield": "track"}
    (found,) = study_from_table(path, goal, constraints=[rule]).study.spec.limits
    assert (found.outcome, limit[1], getattr(found, limit[1])) == limit


def test_a_percentage_against_fractions_is_refused(table):
    with pytest.raises(dialin.Invalid, match=r"0\.9 for 90%"):
        study_from_table(table("x,y", [[1, 0.8], [5, 0.95]]), {"y": "maximize"}, constraints=["y >= 90%"])
