import zipfile

import openpyxl
import pytest

import dialin
from dialin.tables import import_table


@pytest.fixture
def study():
    return dialin.Study({"x": (0, 100)}, goal="maximize")


@pytest.fixture
def workbook(tmp_path):
    """`xml` edits the saved file, to give what other programs write."""

    def workbook(rows, merged=(), formats=None, xml=()):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        for cell, shown in (formats or {}).items():
            book.active[cell].number_format = shown
        book.save(tmp_path / "plain.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "plain.xlsx") as old,
            zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new,
        ):
            for name in old.namelist():
                text = old.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
                for before, after in xml:
                    text = text.replace(before, after)
                new.writestr(name, text)
        return tmp_path / "t.xlsx"

    return workbook


@pytest.mark.parametrize("saved", ["", "0"])
def test_a_formula_that_was_never_worked_out_is_refused(study, workbook, saved):
    path = workbook([["x", "answer"], [1, 2], [3, "=A3*2"]], xml=[("<v></v>", f"<v>{saved}</v>")])
    with pytest.raises(dialin.Invalid, match="row 3: answer is a formula with no saved value"):
        import_table(study, path)


def test_formulas_that_were_worked_out_are_read(study, workbook):
    rows = [["x", "answer"], [1, "=A2-1"], [2, '=""'], ["Total", "=SUM(B2:B3)"]]
    xml = [("-1</f><v>", "-1</f><v>0"), ('r="B3"', 'r="B3" t="str"'), (' fullCalcOnLoad="1"', "")]
    import_table(study, workbook(rows, xml=xml))
    assert [trial.answer for trial in study.trials] == [0, None]


def test_a_merged_cell_holds_for_its_rows_unless_it_is_a_result(study, workbook):
    rows = [["Tasting"], ["person", "x", "answer"], ["ann", 1, 5], [None, 2, 6], ["bo", None, 7]]
    with pytest.raises(dialin.Invalid, match="row 4: answer is merged"):
        import_table(study, workbook(rows, ["B4:B5", "C3:C4"]))
    import_table(study, workbook(rows, ["A1:C1", "A3:A4", "B4:B5"]))
    assert [(t.person, t.params["x"]) for t in study.trials] == [("ann", 1), ("ann", 2), ("bo", 2)]


def test_a_percentage_is_what_it_shows(study, workbook, write):
    rows, formats = [["x", "answer"], [7, 0.12], [8, 0.285]], {"A2": '0"%"', "B2": "0%", "B3": "0.0%"}
    with pytest.raises(dialin.Invalid, match="all alike"):
        import_table(study, workbook(rows, formats={"B2": "0%"}))
    import_table(study, workbook(rows, formats=formats))
    assert [(t.params["x"], t.answer) for t in study.trials] == [(7, 12), (8, 28.5)]
    assert import_table(study, write("x,answer\n7,12%\n8,28.5%\n")).already_there == 2
