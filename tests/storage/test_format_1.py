"""A database as release 0.1 wrote it. Every later release must pass this with the file unchanged."""

import json
import shutil
from datetime import UTC
from pathlib import Path

import pytest

from dialin import (
    BestOf,
    Integer,
    Levels,
    Marks,
    Number,
    Ranking,
    Rating,
    Real,
    SimulatorFit,
    Slider,
    Study,
    Target,
    YesNo,
)
from dialin.storage import open_log, study_names

FIRST = {"speed": 1.0, "gap": 0.25, "gear": 2, "size": "M", "shadow": False}
KINDS = [Number(), YesNo(), Rating(0, 10), BestOf(3), Ranking(3), Marks(3), Slider()]


@pytest.fixture
def path(tmp_path):
    return shutil.copy(Path(__file__).parents[1] / "fixtures" / "study-format-1.db", tmp_path)


def test_the_fixtures_have_every_event_that_the_docs_list(path, later):
    page = (Path(__file__).parents[2] / "docs" / "storage.md").read_text(encoding="utf-8")
    rows = page.partition("### Events")[2].partition("`tests/fixtures")[0].splitlines()
    logs = [open_log(path, "everything"), *(open_log(later, name) for name in study_names(later))]
    stored = {json.loads(text)["type"] for log in logs for text in log.read(0)}
    assert stored == {line.split("`")[1] for line in rows if line[:3] == "| `"}


def test_the_settings(path):
    study = Study.open(path, "everything")
    spec = study.spec
    assert spec.space["speed"] == Real(0.1, 8, log=True, unit="s", hunch=1)  # revised, from 4
    assert (spec.space["gap"], spec.space["gear"]) == (Real(0, 1, step=0.25), Integer(1, 5))
    assert spec.space["size"] == Levels(["S", "M", "L"])
    assert spec.space["blur"] == Real(0, 8, when={"shadow": True})
    assert spec.goal == {"effort": "minimize", "pain": "track"}
    assert spec.constraints == ["gear * gap <= 4", "pain <= 3"]
    assert (spec.start, spec.max_step, spec.drift, spec.seed) == ([FIRST], {"speed": 0.5}, True, 7)
    assert (spec.acquisition.kind, spec.acquisition.margin, study.learns_from) == ("ei", 0.01, 1)
    assert study.ranges()["gear"] == (1, 6)
    assert study.ranges("bob")["size"] == ("M", "M") and "size" not in study.ranges("ann")
    assert study.people == ["ann", "bob"]
    assert study.claim("ann", "proof of ann") and not study.claim("ann", "another")
    assert b"forgotten" not in Path(path).read_bytes()


def test_the_trials(path):
    trials = Study.open(path, "everything").trials
    asked, added, (failed, skipped, undone) = trials[:7], trials[7:14], trials[14:]
    assert [trial.feedback for trial in asked] == [trial.feedback for trial in added] == KINDS
    assert {(t.person, t.asked, t.state) for t in asked} == {("ann", True, "answered")}
    assert {(t.person, t.asked, t.state) for t in added} == {("bob", False, "answered")}
    assert [t.answer for t in asked] == [
        {"effort": 10, "pain": 1},
        True,
        7,
        "tie",
        [2, 0, 1],
        [0, 2, 1],
        0.25,
    ]
    assert [t.answer for t in added] == [{"effort": 7.5, "pain": 2}, True, 7, 2, [2, 0, 1], [0, 2, 1], 0.25]
    first = asked[0]
    assert (first.params, first.suggested, first.block) == (FIRST | {"gear": 3}, [FIRST], "day 1")
    assert (first.sd, first.gradient, first.cost) == ({"effort": 0.5}, {"speed": -1.5}, 30)
    assert first.tags == {"note": "größe 🙂"}
    assert first.answered_at.tzinfo == UTC and first.answered_at.timestamp() == 1798881110.094007
    assert asked[6].at(0.25)["blur"] == 2
    assert (added[0].key, added[0].earlier_answers) == ("first", ({"effort": 8, "pain": 2},))
    assert (failed.state, failed.reason, failed.fixed) == ("failed", "it stalled", {"gear": 5})
    assert (skipped.state, skipped.answer) == ("skipped", None)
    assert (undone.state, undone.earlier_answers) == ("pending", ({"effort": 11, "pain": 4},))


def test_it_goes_on(path):
    study = Study.open(path, "everything")
    study.tell(study.ask("ann"), {"effort": 6, "pain": 0})
    trial = study.ask("bob")
    assert (study.trial(17).state, trial.id, trial.params["size"]) == ("answered", 19, "M")  # 18 was erased
    best = study.best("ann")
    assert best.low["effort"] <= best.value["effort"] <= best.high["effort"]
    assert Study.open(path, "everything").trials == study.trials


def test_its_candidates_go_on(path):
    study = Study.open(path, "table")
    assert (study.spec.feedback, study.spec.pool) == (Number(0), False)
    assert study.best().params == {"dose": 2.5, "salt": "KCl"}
    last_two = [study.trial(3).params, study.ask().params]
    assert sorted((each["dose"], each["salt"]) for each in last_two) == [(1, "NaCl"), (2.5, "NaCl")]


@pytest.fixture
def later(tmp_path):
    """The same format, with the events and keys that came after 0.1.0."""
    return shutil.copy(Path(__file__).parents[1] / "fixtures" / "study-format-1-more.db", tmp_path)


def test_a_wearers_study_goes_on(later):
    study = Study.open(later, "wearer")
    first, second, added = study.trials
    assert first.answer == {"liking": 1, "pain": [0.5, None], "nausea": [False, False]}
    assert {"hue": 350, "gains": [0.1, 0.2]} in first.options and second.predicted[0]["pain"]
    assert added.params["gains"] == [1.02, 0.5] and study.ranges()["gains[0]"] == (0, 1)
    assert study.spec.cautious and study.spec.feedback.of("nausea") == YesNo(0.1)
    assert study.journal.snapshot().steps["ann"][0]["step"] == "consent"
    assert all(max(option["gains"]) < 0.5 for option in study.ask("ann").options)


def test_the_later_goals_and_descriptions_go_on(later):
    looks, rough = Study.open(later, "looks"), Study.open(later, "rough")
    assert (looks.description.samples, looks.trial(1).answer) == (20, [0.25, 1])
    assert looks.best().params == {"x": 0.2, "y": 0.3} and len(looks.ask().options) == 4
    assert (rough.spec.goal, rough.spec.fidelity, rough.ask().id) == (Target(2), "epochs", 2)
    assert Study.open(later, "threshold").threshold("x").value == pytest.approx(0.3, abs=0.05)
    assert SimulatorFit(Study.open(later, "simulator")).best().params["x"] == pytest.approx(0.3, abs=0.2)
