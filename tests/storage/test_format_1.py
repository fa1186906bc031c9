"""A database as release 0.1 wrote it. Every later release must pass this with the file unchanged."""

import json
import shutil
from datetime import UTC
from pathlib import Path

import pytest

from dialin import BestOf, Integer, Levels, Marks, Number, Ranking, Rating, Real, Slider, Study, YesNo
from dialin.storage import open_log

FIRST = {"speed": 1.0, "gap": 0.25, "gear": 2, "size": "M", "shadow": False}
KINDS = [Number(), YesNo(), Rating(0, 10), BestOf(3), Ranking(3), Marks(3), Slider()]


@pytest.fixture
def path(tmp_path):
    return shutil.copy(Path(__file__).parents[1] / "fixtures" / "study-format-1.db", tmp_path)


def test_the_docs_list_each_of_its_events(path):
    page = (Path(__file__).parents[2] / "docs" / "storage.md").read_text(encoding="utf-8")
    documented = {
        line.split("`")[1] for line in page.partition("### Events")[2].splitlines() if line[:3] == "| `"
    }
    assert {json.loads(text)["type"] for text in open_log(path, "everything").read(0)} <= documented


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
