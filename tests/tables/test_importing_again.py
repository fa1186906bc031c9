import csv
import io
import random

import pytest

import dialin
from dialin.tables import csv_text, import_table


@pytest.fixture
def study():
    return dialin.Study({"x": (0, 100)}, goal="maximize")


@pytest.fixture
def bring(study, write):
    def bring(rows, name="t.csv", **options):
        text = "x,answer\n" + "".join(f"{x},{answer}\n" for x, answer in rows)
        return import_table(study, write(text, name), **options)

    return bring


def results(study):
    return [(trial.params["x"], trial.answer) for trial in study.trials]


WEEK = [(1, 5), (2, 70), (3, 6), (4, 4)]


@pytest.mark.parametrize("mended", [(2, 7), (20, 70)])
def test_a_mended_cell_is_a_correction(study, bring, mended):
    bring(WEEK)
    rows = [WEEK[0], mended, *WEEK[2:], (5, 8)]
    done = bring(rows)
    assert (done.added, done.corrected, done.already_there) == (1, 1, 3)
    assert "row 3: corrected trial 2" in done.notes[-1]
    assert bring(rows).already_there == 5
    assert results(study) == rows
    bring(WEEK)
    assert results(study) == [*WEEK, (5, 8)]


def test_a_table_does_not_undo_a_later_correction(study, bring):
    bring(WEEK)
    study.correct(2, 7)
    assert bring(WEEK).already_there == 4
    assert study.trial(2).answer == 7


def test_two_days_of_one_name_are_both_added(study, bring):
    tuesday = [(1, 5), (2, 7), (3, 6), (4, 3)]
    for _ in range(2):
        bring(WEEK, "mon/results.csv")
        bring(tuesday, "tue/results.csv")
        assert results(study) == WEEK + tuesday


def test_a_file_that_is_overwritten_with_other_rows(study, bring):
    for rows in (WEEK, [(7, 1), (8, 2)], [(7, 1), (8, 2), (9, 3)]):
        bring(rows)
    assert results(study) == [*WEEK, (7, 1), (8, 2), (9, 3)]


@pytest.mark.parametrize(
    ("name", "rows"),
    [("copy.csv", [(1, 5), (2, 7), (3, 6), (4, 4)]), ("t.csv", [(1, 5), (2, 7), (3, 1), (4, 2)])],
)
@pytest.mark.parametrize("edited", [True, False])
def test_where_it_could_be_either_the_user_says(study, bring, name, rows, edited):
    bring(WEEK)
    with pytest.raises(dialin.Conflict, match=r"--edited.*--new"):
        bring(rows, name)
    assert results(study) == WEEK
    bring(rows, name, edited=edited)
    assert bring(rows, name).already_there == 4
    assert results(study) == (rows if edited else WEEK + rows)


def test_two_tables_pasted_into_one(study, bring):
    later = [(7, 1), (8, 2), (9, 3)]
    bring(WEEK, "a.csv")
    bring(later, "b.csv")
    assert bring([*later, *WEEK, (10, 1)], "all.csv").added == 1
    assert bring([*later, *WEEK, (10, 1)], "all.csv").added == 0


def test_a_deleted_row_stays_and_is_named(study, bring):
    bring(WEEK)
    assert "keeps the trials [4]" in bring(WEEK[:3]).notes[-1]
    assert results(study) == WEEK


def test_an_outcome_measured_later_joins_its_row(write):
    study = dialin.Study({"x": (0, 9)}, goal={"a": "maximize", "b": "track"})
    import_table(study, write("x,a,b\n1,5,\n2,6,\n"))
    import_table(study, write("x,a,b\n1,5,7\n2,6,8\n"))
    assert [trial.answer for trial in study.trials] == [{"a": 5, "b": 7}, {"a": 6, "b": 8}]


def test_the_project_can_move(tmp_path, write):
    def bring(folder, answer):
        study = dialin.Study({"x": (0, 9)}, goal="maximize", storage=tmp_path / folder / "s.db")
        return import_table(study, write(f"x,answer\n1,5\n2,{answer}\n", f"{folder}/t.csv"))

    (tmp_path / "old").mkdir()
    bring("old", 70)
    write((tmp_path / "old/s.db").read_bytes(), "new/s.db")
    assert bring("new", 7).corrected == 1


@pytest.mark.parametrize("shown", [".10g", ".9g", ".6g", ".4f", ".2f", ".2E"])
@pytest.mark.parametrize("times", ["kept", "rewritten", "deleted"])
def test_an_export_saved_with_the_digits_shown(write, shown, times):
    def new():
        return dialin.Study({"x": (0, 100), "y": (0, 1)}, goal="maximize", acquisition="random", seed=1)

    study, copy, rng = new(), new(), random.Random(0)
    for trial in study.ask_many(10):
        study.tell(trial, rng.uniform(1, 9))
    study.ask()
    import_table(copy, write(csv_text(study)))
    rows = list(csv.reader(io.StringIO(csv_text(study))))
    rows[-1][4] = "3"
    for row in rows[1:]:
        row[2:5] = (format(float(cell), shown) for cell in row[2:5])
        row[5] = "1/2/2027 10:00" if times == "rewritten" else row[5]
    path = write("\n".join(",".join(row[2:5] if times == "deleted" else row) for row in rows))
    for each in (study, copy):
        before = [trial.answer for trial in each.trials[:10]]
        done = import_table(each, path)
        assert (done.added, done.completed, done.already_there) == (0, 1, 10)
        assert import_table(each, path).already_there == 11
        assert [trial.answer for trial in each.trials] == [*before, 3]


def test_a_changed_digit_is_not_taken_for_rounding(study, bring):
    bring([(1, 7.4), (2, 6.3), (3, 5)])
    assert bring([(1, 7), (2, 6.3), (3, 5)]).corrected == 1


def test_a_changed_export_corrects_when_told(study, write):
    study.add({"x": 1}, 70)
    path = write(csv_text(study).replace("70.0", "7"))
    with pytest.raises(dialin.Conflict, match="--edited"):
        import_table(study, path)
    import_table(study, path, edited=True)
    assert results(study) == [(1, 7)]
