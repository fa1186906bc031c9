import openpyxl
import pytest

import dialin
from dialin.tables import Format, import_table, study_from_table

CLEAN = "step_rate,shoe,effort\n1200.5,flat,-3.25\n90,spring,4\n"
MEANT = [({"step_rate": 1200.5, "shoe": "flat"}, -3.25), ({"step_rate": 90, "shoe": "spring"}, 4)]


@pytest.fixture
def study():
    return dialin.Study(
        {"step_rate": dialin.Real(0, 2000, unit="rpm"), "shoe": ["flat", "spring"]}, goal="minimize"
    )


def results(study):
    return [(trial.params, trial.answer) for trial in study.trials]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        CLEAN.replace("step_rate", "Step Rate (rpm)").replace("flat", "FLAT"),
        CLEAN.replace("1200.5", '"1,200.50"').replace("-", "−"),
        "sep=;\nstep_rate;shoe;effort\n1.200,5;flat;-3,25\n90;spring;4\n",
        'step_rate,shoe,effort\n"1200,5",flat,"-3,25"\n90,spring,4\n',
        CLEAN.replace("effort\n", "effort\n1/min,,W\n"),
        "run,step_rate,shoe,effort\n1,1200.5,flat,-3.25\n2,９０,spring,4\n3,,,\n4,,,\n",
        "Walking, May 2024\nEffort by shoe\n\n" + CLEAN,
        CLEAN + "Mean,,0.375\n\nMeasured on a treadmill\n",
        "run,step_rate,shoe,effort\n# 1,1200.5,flat,-3.25\n# after lunch, indoors\n# 2,90,spring,4\n",
        ",effort,shoe,step_rate,run\n0,-3.25,flat,1200.5,1\n1,4,spring,90,2",
    ],
)
def test_a_table_as_people_save_it(write, study, text):
    import_table(study, write(text))
    assert results(study) == MEANT
    if "Step Rate" not in text:
        inferred = study_from_table(write(text), {"effort": "minimize"}).study
        assert [(params, answer["effort"]) for params, answer in results(inferred)] == MEANT


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (CLEAN + "\n900000,flat,1\n", "row 5: step_rate must be from"),
        (CLEAN + "90,boot,1\n", "row 4: shoe must be one of"),
        (CLEAN + "90,flat,1O\n", "row 4: .*'1O'"),
        (CLEAN + "90,flat,#DIV/0!\n", "row 4"),
        (CLEAN + ",flat,1\n", "row 4: step_rate has no value"),
        (CLEAN + "90,flat,1,5\n", "row 4 has 4 cells"),
        (CLEAN + '90,flat,"1\n80,flat,2\n', "row 4 is not valid CSV"),
        (CLEAN + '90,"flat" ,1\n90,flat,"1\n80,flat,2\n', "row 4 is not valid CSV"),
        ('step_rate,shoe,effort,notes\n1,flat,1,"wet\n2,flat,2,\n3,flat,3,a 2"\n', "row 2: a quote opens"),
        (CLEAN + "90,flat,≥90%\n", "row 4: effort is '≥90%'.*number to use, such as 90%"),
        (CLEAN + "90,flat,5%\n", "row 4: .*all alike"),
        ('step_rate,shoe,effort\n"1,200",flat,1\n', "row 2: .*1200 or 1.2"),
        ("step_rate;shoe;effort\n1.200;flat;1\n", "row 2: .*1.2 or 1200"),
        (CLEAN.replace("step_rate", "step_rate (Hz)"), "in Hz; the study has it in rpm. Convert"),
        (CLEAN.replace("shoe", "shoes"), "no column 'shoe'"),
        ("step_rate,shoe,Shoe,SHOE,a,b\n1,flat,x,y,2,3\n".replace(",shoe", ",ShoE"), "3 columns for shoe"),
        (CLEAN.encode("utf-16"), "--encoding"),
        ("\n\n", "empty"),
    ],
)
def test_a_bad_table_is_named_and_nothing_is_imported(write, study, text, says):
    with pytest.raises(dialin.Invalid, match=says):
        import_table(study, write(text))
    assert study.trials == []


@pytest.mark.parametrize(
    ("unit", "written", "same"),
    [
        ("°C", "degC", True),
        ("deg C", "℃", True),
        ("uL", "µl", True),
        ("°C", "°F", False),
        ("mW", "MW", False),
    ],
)
@pytest.mark.parametrize("in_the_name", [False, True])
def test_a_unit_in_any_spelling(write, unit, written, same, in_the_name):
    space = {f"x ({unit})": (0, 9)} if in_the_name else {"x": dialin.Real(0, 9, unit=unit)}
    study, path = dialin.Study(space, goal="minimize"), write(f"x [{written}],answer\n1,2\n")
    if same:
        assert import_table(study, path).added == 1
    else:
        with pytest.raises(dialin.Invalid):
            import_table(study, path)


def test_two_spellings_of_a_person_are_pointed_out(write, study):
    done = import_table(study, write("person,step_rate,shoe,answer\nAnn,1,flat,1\nann.,2,flat,2\n"))
    assert "'Ann' and 'ann.' count as two people" in done.notes[-1]


def test_what_is_unclear_can_be_stated(write, study):
    import_table(
        study, write("step_rate;shoe;é\n1.200;flat;1\n".encode("cp1252")), form=Format(None, "cp1252", ",")
    )
    assert results(study) == [({"step_rate": 1200, "shoe": "flat"}, 1)]


def test_one_column_shows_the_decimal_mark_for_another(write, study):
    import_table(study, write('step_rate,shoe,effort\n1.200,flat,"3,5"\n'))
    assert results(study) == [({"step_rate": 1200, "shoe": "flat"}, 3.5)]


def test_accents_match_however_they_are_encoded(write):
    study = dialin.Study({"cr\xe8me": ["br\xfbl\xe9e", "no"]}, goal="maximize")
    import_table(study, write("Cre\u0300me,answer\nbru\u0302le\u0301e,1\n"))
    assert results(study) == [({"cr\xe8me": "br\xfbl\xe9e"}, 1)]


def test_the_sheet_that_has_the_table_is_found(tmp_path, write, study):
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first"])
    for name in ("May", "June"):
        sheet = book.create_sheet(name)
        for row in [["Walking"], [], [None, "step_rate", "shoe", "effort"], [None, 90, "flat", len(name)]]:
            sheet.append(row)
        book.save(tmp_path / f"{name}.xlsx")
    import_table(study, tmp_path / "May.xlsx")
    with pytest.raises(dialin.Invalid, match="--sheet"):
        import_table(study, tmp_path / "June.xlsx")
    import_table(study, tmp_path / "June.xlsx", form=Format(sheet="June"))
    assert [trial.answer for trial in study.trials] == [3, 4]
    with pytest.raises(dialin.Invalid, match="cannot be read as a workbook"):
        import_table(study, write(CLEAN, "text.xlsx"))


def test_each_row_is_added_once_and_true_repeats_all_count(write, study):
    def added(name, *rows):
        return import_table(study, write("step_rate,shoe,answer\n" + "".join(rows), name)).added

    a, b, c = "90,flat,5\n", "80,flat,4\n", "70,flat,3\n"
    assert added("monday.csv", a, a, b) == 3
    assert added("monday.csv", b, a, a) == 0
    assert added("monday.csv", a, a, b, a) == 1
    assert added("monday copy.csv", a, a, b, a, c) == 1
    assert added("monday copy.csv", a, a, b, a, c) == 0
    assert added("tuesday.csv", a, b) == 2
    assert added("tuesday.csv", a, b) == 0


def test_rows_without_a_result_are_pending_until_the_table_has_one(write, study):
    head = "step_rate,shoe,answer\n"
    import_table(study, write(head + "90,flat,\n80,flat,NA\n70,flat,\n"))
    for completed in (2, 0):
        assert (
            import_table(study, write(head + "90,flat,5\n80,flat,failed\n70,flat,\n")).completed == completed
        )
        assert [trial.state for trial in study.trials] == ["answered", "failed", "pending"]


def inferred(write, text, **options):
    return study_from_table(write(text), {"y": "maximize"}, **options).study


def test_the_kind_of_each_column(write):
    text = "n,rate,on,oil,lot,same,y\n"
    text += "1,0.001,TRUE,None,007,5,1\n2,0.01,false,Olive,010,5,2\n4,1,true,olive,007,5,3\n"
    assert inferred(write, text).space.parameters == {
        "n": dialin.Integer(1, 4),
        "rate": dialin.Real(0.001, 1, log=True, step=0.001),
        "on": dialin.Category([True, False]),
        "oil": dialin.Category(["None", "Olive"]),
        "lot": dialin.Category(["007", "010"]),
        "same": dialin.Integer(5, 5),
    }
    assert inferred(write, text, ranges={"n": (0.0, 3.0)}).space["n"] == dialin.Real(0, 4, step=0.1)


def test_a_slip_in_a_column_of_numbers_does_not_make_it_a_category(write):
    text = "x,y\n1,1\n2,2\n3a,3\n"
    with pytest.raises(dialin.Invalid, match="row 4: x is '3a'"):
        inferred(write, text)
    assert inferred(write, text, categories=["x"]).space["x"] == dialin.Category(["1", "2", "3a"])


def test_a_mixture_is_kept(write):
    parts = [(50, 30, 20), (33.3, 33.3, 33.3), (10, 80, 10), (70, 0, 30), (20, 20, 60), (5, 50, 45)]
    rows = "".join(f"{a},{0.1 * i},{b},{c},{a * b}\n" for i, (a, b, c) in enumerate(parts))
    study = inferred(write, "oil,salt,egg yolk,in,y\n" + rows)
    assert study.spec.constraints == ["oil + `egg yolk` + `in` == 100"]
    for trial in study.ask_many(2):
        assert sum(trial.params.values()) - trial.params["salt"] == pytest.approx(100)
    assert inferred(write, "oil,salt,egg,in,y\n" + rows, mixtures=False).spec.constraints == []
    assert inferred(write, "a,b,y\n1,3,1\n2,2,1\n3,1,1\n").spec.constraints == []
