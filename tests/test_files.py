import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import dialin
from dialin.files import write_file
from dialin.tables import bandits, export


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_study(**options):
    return dialin.Study({"x": (0, 1)}, goal="minimize", acquisition="random", seed=0, **options)


@pytest.mark.parametrize("name", ["stock.csv", "stock.tsv", "stock.xlsx", "stock.html"])
def test_a_users_file_is_never_replaced(name):
    Path(name).write_bytes(b"x\n0.5\n")
    with pytest.raises(dialin.Conflict, match=name):
        new_study().report(name) if name.endswith("html") else export(new_study(), name)
    assert [(path.name, path.read_bytes()) for path in Path().iterdir()] == [(name, b"x\n0.5\n")]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_an_unedited_export_is_replaced_whatever_the_study_did_since(name):
    study = new_study()
    for change in [
        lambda: study.ask(person="=ann;-1"),
        lambda: study.tell(1, 70, cost=2, params={"x": 0.25}),
        lambda: study.correct(1, 7),
        lambda: study.tell(study.ask(person="bo"), 1),
        lambda: study.undo("bo"),
        lambda: study.forget("=ann;-1"),
        lambda: study.fail(2, "it\nbroke"),
    ]:
        export(study, name)
        before = Path(name).read_bytes()
        change()
        export(study, name)
        assert Path(name).read_bytes() != before


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("7.0", "8.0"),
        lambda text: text.replace(",,2", ",3,2"),
        lambda text: text.replace("pending", "failed"),
        lambda text: text.replace("\n", ",note\n"),
        lambda text: text + "3,pending,0.5,,,\n",
        lambda text: text + "Ask Bo\n",
    ],
)
def test_an_edited_export_takes_force(edit):
    study = new_study()
    study.add({"x": 0.5}, 7)
    study.ask()
    export(study, path := Path("out.csv"))
    path.write_text(edited := edit(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(dialin.Conflict, match="--force"):
        export(study, path)
    assert path.read_text(encoding="utf-8") == edited
    export(study, path, force=True)
    assert path.read_text(encoding="utf-8") != edited


def test_another_studys_export_a_saved_workbook_and_an_annotated_report_are_kept():
    study = new_study()
    study.ask()
    export(study, "out.csv")
    export(study, "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.create_sheet("my chart")
    book.save("out.xlsx")
    study.report("out.html")
    study.report("out.html")
    Path("out.html").write_bytes(Path("out.html").read_bytes().replace(b"<main>", b"<main>My notes"))
    for write in (
        lambda: export(new_study(), "out.csv"),
        lambda: export(study, "out.xlsx"),
        lambda: study.report("out.html"),
    ):
        with pytest.raises(dialin.Conflict):
            write()


def test_an_ab_tests_export():
    test = dialin.Bandit(["A", "B"])
    for visitor in ("a", "b"):
        test.assign(visitor)
        bandits.export(test, "out.csv")
        test.reward(visitor)
    bandits.export(test, path := Path("out.csv"))
    path.write_bytes(path.read_bytes().replace(b"\nb,", b"\nBo,"))
    with pytest.raises(dialin.Conflict):
        bandits.export(test, path)


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_leaves_the_old_file_whole():
    script = """
import pathlib, resource, dialin, dialin.tables
study = dialin.Study({"x": (0, 1)}, goal="minimize")
dialin.tables.export(study, "out.csv")
study.add_many([{"params": {"x": 0.5}, "answer": 1}] * 200)
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
dialin.tables.export(study, "out.csv")
"""
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "File too large: 'out.csv'" in done.stderr
    assert os.listdir() == ["out.csv"]  # noqa: PTH208
    assert Path("out.csv").read_text(encoding="utf-8") == "id,state,x,answer,asked_at,answered_at\n"


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_replaced_file_keeps_its_link_and_its_mode():
    (real := Path("real")).write_bytes(b"old")
    real.chmod(0o600)
    Path("link").symlink_to(real)
    write_file("link", b"new", replace=True)
    assert (real.read_bytes(), real.stat().st_mode & 0o777, Path("link").is_symlink()) == (
        b"new",
        0o600,
        True,
    )
