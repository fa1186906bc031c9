import csv
import io

import openpyxl
import pytest

import dialin
from dialin.tables import csv_text, export, import_table

SPACE = {
    "x": (-1, 1),
    "Cost": dialin.Integer(1, 9),
    "=kind": ["=1+1", "'@x", "None", "007", 'é, "so"', "#N/A"],
    "on": [True, False],
    "radius": dialin.Real(1e-9, 1, log=True, when={"on": True}),
}
ANSWERS = [
    (dialin.Number(), -1 / 3),
    (dialin.YesNo(), False),
    (dialin.Rating(-2, 2), 0),
    (dialin.BestOf(3), 0),
    (dialin.BestOf(2), "tie"),
    (dialin.Ranking(3), [2, 0, 1]),
    (dialin.Marks(3), [0, 0, 2]),
    (dialin.Slider(), 1.0),
]
FACTS = [
    "options",
    "feedback",
    "state",
    "answer",
    "person",
    "block",
    "sd",
    "gradient",
    "cost",
    "tags",
    "reason",
]


def facts(study):
    return [[getattr(trial, name) for name in FACTS] for trial in study.trials]


def new(**options):
    return dialin.Study(SPACE, **{"goal": "minimize", "acquisition": "random", "seed": 0} | options)


def check_round_trip(study, copy, path):
    export(study, path)
    assert import_table(copy, path).added == len(study.trials)
    assert facts(copy) == facts(study)
    for each in (copy, study):
        assert import_table(each, path).already_there == len(each.trials)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_every_fact_survives(tmp_path, suffix):
    study = new()
    for feedback, answer in ANSWERS:
        study.tell(study.ask(person="007", feedback=feedback, block="-1"), answer)
    for kind in SPACE["=kind"]:
        study.add(
            {"x": 0, "Cost": 1, "=kind": kind, "on": False}, 1, sd=0, gradient=[2], cost=3, tags={"a": [1]}
        )
    study.fail(study.ask(), "+ broke\nbadly")
    study.skip(study.ask())
    study.ask()
    check_round_trip(study, new(), tmp_path / f"out.{suffix}")


@pytest.mark.parametrize(("feedback", "answer"), ANSWERS, ids=str)
def test_each_kind_as_the_studys_own(tmp_path, feedback, answer):
    study = new(feedback=feedback)
    study.tell(study.ask(), answer)
    check_round_trip(study, new(feedback=feedback), tmp_path / "out.csv")


def test_outcomes_named_like_dialins_columns(tmp_path):
    goal = {"state": "minimize", "answer": "maximize", "id": "track"}
    study = new(goal=goal)
    study.tell(study.ask(), {"state": 1, "answer": 2}, sd={"answer": 0.5}, cost=4)
    check_round_trip(study, new(goal=goal), tmp_path / "out.csv")


@pytest.mark.parametrize("goal", ["minimize", "maximize"])
def test_exports_keep_the_users_sign(goal):
    study = dialin.Study({"x": (0, 1)}, goal=goal)
    for x, score in [(0.1, 20), (0.5, 50), (0.9, -80)]:
        study.add({"x": x}, score)
    assert [float(row["answer"]) for row in csv.DictReader(io.StringIO(csv_text(study)))] == [20, 50, -80]
    assert study.to_frame()[["x", "answer"]].to_numpy().tolist() == [[0.1, 20], [0.5, 50], [0.9, -80]]


def test_no_text_becomes_a_formula(tmp_path):
    study = new()
    study.add({"x": -1, "Cost": 1, "=kind": "=1+1", "on": False}, -2, person="@me", block="+1")
    (row,) = csv.DictReader(io.StringIO(csv_text(study)))
    assert [row[name] for name in ("'=kind", "person", "block", "x")] == ["'=1+1", "'@me", "'+1", "-1.0"]
    export(study, tmp_path / "out.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n", "b"}


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_no_part_of_a_text_is_a_formula_under_another_separator(tmp_path, suffix):
    study, params = new(), {"x": 0.5, "Cost": 1, "=kind": "None", "on": False}
    for text in ["a;=1+1;", "a,=1+1,", 'a;"=1+1";', "a;'=1", "a,'-1", "a; @b"]:
        study.add(params, None, state="failed", person=text, reason=f"{text}\n=2\t+3")
    check_round_trip(study, new(), path := tmp_path / f"out.{suffix}")
    for separator in ",;\t":
        with path.open(encoding="utf-8", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]


def test_an_export_can_be_filled_in_and_brought_back(tmp_path):
    study = dialin.Study({"x": (0, 1)}, goal="minimize")
    study.ask_many(2)
    export(study, path := tmp_path / "sheet.xlsx")

    def fill(**cells):
        book = openpyxl.load_workbook(path)
        for place, value in cells.items():
            book.active[place] = value
        book.save(path)

    fill(C2=0.25, D2=7)
    assert import_table(study, path).completed == 1
    assert [(t.state, t.answer) for t in study.trials] == [("answered", 7), ("pending", None)]
    assert study.trials[0].params == {"x": 0.25}
    fill(D2=8, D3=1)
    with pytest.raises(dialin.Conflict, match="row 2: trial 1 is already answered 7"):
        import_table(study, path)
    assert study.trials[1].state == "pending"


def test_an_import_that_completes_trials_is_one_transaction(tmp_path, monkeypatch):
    study, rival = (dialin.Study({"x": (0, 1)}, goal="minimize", storage=tmp_path / "a.db") for _ in range(2))
    pending = study.add({"x": 0.5}, None, state="pending")
    (tmp_path / "a.csv").write_text("x,answer\n0.1,1\n0.5,2\n", encoding="utf-8")
    add_many = study.add_many
    monkeypatch.setattr(study, "add_many", lambda *rows: (rival.tell(pending, 9), add_many(*rows)))
    with pytest.raises(dialin.Conflict, match="row 3"):
        import_table(study, tmp_path / "a.csv")
    assert [trial.answer for trial in study.trials] == [9]
