"""What the shells, pipes and file systems of macOS and Windows do, each brought about here."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click.core
import pytest

import dialin
from dialin.cli import main
from dialin.web.server import Server

STUDY = 'goal = "minimize"\n[space]\nx = { low = 0, high = 1 }\n'


@pytest.fixture(autouse=True)
def _study(cli):
    Path("walk.toml").write_text(STUDY, encoding="utf-8")


def test_windows_does_not_expand_what_was_typed(monkeypatch):
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["dialin", "ask", "walk.toml", "--person", "*"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert dialin.Study.open("walk.db").people == ["*"]


def test_serve_expands_a_star_itself(cli, monkeypatch):
    Path("run.toml").write_text(STUDY, encoding="utf-8")
    monkeypatch.setattr(Server, "run", Server.stop)
    assert "studies%2Frun=" in cli("serve *.toml --port 0").out


def test_a_pipe_gets_utf_8_whatever_the_code_page(cli):
    cli("add walk.toml 1 --params x=1 --person Łucja")
    command = [sys.executable, "-m", "dialin", "export", "walk.toml", "-"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert "Łucja" in done.stdout.decode()


def test_braces_that_powershell_took_are_explained(cli):
    taken = ["-encodedCommand", "eAA=", "-inputFormat", "xml", "-outputFormat", "text"]
    assert "in quotes" in cli("run walk.toml --", sys.executable, *taken, status=2).err


def test_a_file_that_excel_holds_is_explained(cli, monkeypatch):
    def held(path, target):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "replace", held)
    assert "close it" in cli("export walk.toml out.csv", status=2).err


def test_a_command_to_paste_quotes_its_path(cli):
    assert 'dialin ask "my walk.toml"' in cli("init 'my walk.toml'").out


def test_a_file_typed_in_another_case_is_the_same_study(cli, monkeypatch):
    cli("ask walk.toml")
    if not Path("Walk.toml").exists():
        Path("Walk.toml").symlink_to("walk.toml")
        monkeypatch.setattr(Path, "iterdir", lambda folder: [folder / "walk.toml"])
    assert cli("ask Walk.toml --json").objects[0]["id"] == 2


def test_a_backslash_that_toml_read_as_an_escape_is_refused(cli):
    Path("walk.toml").write_text('storage = "data\\new.db"\n' + STUDY, encoding="utf-8")
    assert "each backslash" in cli("ask walk.toml", status=2).err


def test_ctrl_c_ends_a_command_quietly_with_130(cli, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(dialin.Study, "ask", interrupted)
    assert cli("ask walk.toml", status=130).err == ""
