"""A command's time is mostly imports, so each loads only what it needs."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest

STUDY = "[space]\nx = { low = 0, high = 1 }\n"
LIST_MODULES = """
import atexit, sys
from dialin.cli import main
atexit.register(lambda: print(*sys.modules))
main()
"""
NEVER = {"pydantic", "fastapi", "matplotlib", "psycopg", "scipy.stats", "scipy.optimize", "dialin.bandit"}
MODELS = {"scipy", "dialin.gp", "dialin.models", "dialin.strategies", "dialin.study.engine"}


def loaded(line):
    printed = subprocess.check_output([sys.executable, "-c", LIST_MODULES, *line.split()], text=True)
    modules = set(printed.splitlines()[-1].split())
    assert "click" in modules
    return modules


@pytest.fixture(autouse=True)
def _studies(cli):
    for name, keys in [
        ("number", 'goal = "minimize"'),
        ("gallery", 'feedback = { kind = "best-of", k = 2 }'),
    ]:
        Path(f"{name}.toml").write_text(f"{keys}\n{STUDY}", encoding="utf-8")
        cli(f"ask {name}.toml")


def test_help_loads_no_heavy_library():
    assert not loaded("--help") & {"numpy", "sqlite3", *NEVER}


@pytest.mark.parametrize(
    "line",
    [
        "tell number.toml 1 -2.5",
        "tell gallery.toml 1 A",
        "add number.toml 1 --params x=0.2",
        "fail number.db 1",
        "trials number.toml",
        "export number.toml out.csv",
    ],
)
def test_recording_and_listing_load_no_model(line):
    assert not loaded(line) & (MODELS | NEVER)


def test_ask_loads_no_other_job():
    others = {"dialin.tables", "dialin.protocol", "dialin.analysis", "dialin.cli.results"}
    assert not loaded("ask number.toml") & (others | NEVER)


def test_a_command_leaves_its_callers_process_as_it_was(cli):
    before = gc.get_threshold(), dict(os.environ)
    cli("tell number.toml 9 1", status=2)
    assert (gc.get_threshold(), dict(os.environ)) == before
    assert gc.get_threshold()[0] < 10_000


def test_a_mistyped_command_gets_a_hint(cli):
    assert "Did you mean 'ask'" in cli("aks", status=2).err


@pytest.mark.parametrize("server", ["dialin.web.server", "dialin.workbench.server"])
def test_a_server_loads_the_models_before_its_first_request(server):
    code = f"import sys, {server}; assert 'dialin.study.engine' in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
