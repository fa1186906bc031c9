"""Input past a limit of docs/limits.md is refused, under a cap on memory and CPU time. Input at one works."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import dialin
from dialin import Study

PAST_THE_LIMITS = """
import itertools, resource, sys
from pathlib import Path
import dialin
from dialin import *
from dialin import gp, studyfile, tables

resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)
X, HUGE, endless = {"x": (0, 1)}, range(10**12), itertools.repeat

def new(space=X, goal="minimize", **options):
    return Study(space, goal=goal, **options)

def file(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name

study = new()
for line in sys.stdin:
    call, _, expected = line.strip().partition("  # ")
    print(call, file=sys.stderr)
    try:
        eval(call)
    except Invalid as error:
        assert expected in str(error) and len(str(error)) < 400, error
    else:
        sys.exit("not refused")
assert not study.trials
"""
CALLS = r"""new({f"x{n}": (0, 1) for n in range(201)})  # 200
new({"x": HUGE})  # 1000
new({"x": Category(range(1001))})  # 1000
Levels(HUGE)  # 2,000,000
Real(0, 1, step=1e-320)  # steps
Integer(0, 10**5000)  # 9007199254740992
new({"x" * 201: (0, 1)})  # 200
Candidates(endless({"x": 1}))  # 2,000,000
Candidates([dict.fromkeys(map(str, range(200)), 1)] * 200_001)  # 40,000,000
BestOf(13)  # 12
Rating(0, 101)  # 100
new(goal={f"y{n}": "minimize" for n in range(7)})  # 6
new(goal={f"y{n}": "track" for n in range(51)})  # 50
new(constraints=endless("x < 1"))  # 200
new(constraints=["x < 1" + " " * 5000])  # 5000
new(constraints=["x" + "+x" * 300 + " < 1"])  # 250
new(constraints=["(" * 2000 + "x" + ")" * 2000])  # cannot be read
new(constraints=["x > 9**9**9**9"], storage="never.db")  # No settings
new(start=endless({"x": 0.5}))  # 10,000
new(learn_from=endless(study))  # 200
study.ask_many(501)  # 500
study.ask(person="p" * 201)  # 200
study.add_many(endless({"params": {"x": 0.5}, "answer": 1}))  # 200,000
study.add(endless({"x": 0.5}), 1)  # 12
study.add({"x": 0.5}, 1e150)  # 1e150
study.add({"x": 0.5}, 1, tags={"note": "n" * 10_000})  # 10,000
study.add({"x": 0.5}, 1, gradient=HUGE)  # 2,000,000
study.add([{"x": 0}, {"x": 1}], itertools.count(), feedback=Ranking(2))  # 2,000,000
study.predict(endless({"x": 0.5}))  # 1,000,000
minimize(abs, X, workers=501)  # 500
fit_simulator(abs, X, trials=5001)  # 5000
gp.fit([[n] for n in range(5001)], [0] * 5001)  # 5
gp.fit([[0], [1]], [0, 1], restarts=1001)  # 1000
Bandit(map(str, itertools.count()))  # at most
Bandit([str(n) for n in range(501)])  # 500
Bandit(["A", "B"]).add_counts("A", successes=0, exposures=10**13)  # 1000000000000
studyfile.load(file("big.toml", "#" * 5_000_001))  # 5,000,000
tables.import_table(study, file("long.csv", "x,answer\n" + "0,1\n" * 20_000_000))  # 200,000
tables.import_table(study, file("wide.csv", "x,answer" + ",z" * 3000))  # 3,000
tables.import_table(study, file("line.csv", "x,answer\n" + "0," * 30_000_000))  # 1,000,000"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_input_past_each_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    command = [sys.executable, "-c", PAST_THE_LIMITS]
    done = subprocess.run(command, input=CALLS, text=True, capture_output=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-1500:]
    assert len(done.stderr.splitlines()) == len(CALLS.splitlines())


def test_200_parameters_and_12_options():
    study = Study({f"x{n}": (0, 1) for n in range(200)}, feedback=dialin.BestOf(12), seed=0)
    for _ in range(2):
        trial = study.ask()
        assert len({tuple(option.values()) for option in trial.options}) == 12
        study.tell(trial, "L")
    assert len(study.best().params) == 200


def test_a_batch_of_500():
    study = Study({"x": (0, 1), "y": (0, 1)}, goal="minimize", seed=0)
    assert len({tuple(trial.params.values()) for trial in study.ask_many(500)}) == 500


@pytest.mark.parametrize("stored", [False, True])
def test_many_candidates(tmp_path, stored):
    count, storage = int(os.environ.get("CANDIDATES", 100_000)), tmp_path / "many.db" if stored else None
    frame = pd.DataFrame(np.random.default_rng(0).integers(1000, size=(count, 3)), columns=list("abc"))
    study = Study(dialin.Candidates(frame), goal="minimize", storage=storage, name="study", seed=0)
    for _ in range(6):
        study.tell(trial := study.ask(), trial.params["a"])
    study = Study.open(storage) if stored else study
    assert (frame == pd.Series(study.ask().params)).all(axis=1).any()


def test_10_000_results_reopened(tmp_path):
    study = Study({"x": (0, 1)}, goal="minimize", storage=tmp_path / "long.db", seed=0)
    study.add_many({"params": {"x": x}, "answer": (x - 0.3) ** 2} for x in np.linspace(0, 1, 10_000))
    again = Study.open(study.storage)
    assert again.trials == study.trials
    assert again.best().params["x"] == pytest.approx(0.3, abs=0.01)
    assert again.ask().id == 10_001


def test_the_most_outcomes_and_constraints():
    goal = {f"y{n}": "minimize" if n < 6 else "track" for n in range(50)}
    rules = [f"a + {n / 200} * b <= 1" for n in range(200)]
    study, rng = (
        Study({"a": (0, 1), "b": (0, 1)}, goal=goal, constraints=rules, seed=0),
        np.random.default_rng(0),
    )
    for _ in range(6):
        trial = study.ask()
        assert trial.params["a"] + 0.995 * trial.params["b"] <= 1
        study.tell(trial, dict(zip(goal, rng.random(50))))
    assert len(study.pareto()[0].value) == 50
