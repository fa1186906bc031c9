"""A test in a database: resumed, edited, shared and large."""

import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from dialin import Bandit, Conflict, Invalid, NotFound
from dialin.storage import bandit_names, open_log, study_names
from tests.bandit.test_recording import counts


def test_a_restart_or_a_look_does_not_change_the_assignments(database):
    steady, test = (
        Bandit(["A", "B", "C"], seed=3),
        Bandit(["A", "B", "C"], seed=3, storage=database, name="study"),
    )
    for visitor in range(40):
        if visitor % 9 == 0:
            test = Bandit.open(database)
            test.summary(), test.weights(), test.best()
        for each in steady, test:
            if each.assign(visitor, at=100 * visitor) == "B":
                each.reward(visitor, at=100 * visitor + 50)
    assert list(test.assignments()) == list(steady.assignments())


def test_two_handles_see_each_other(database):
    one, two = (Bandit(["A", "B"], storage=database, name="study") for _ in range(2))
    assert one.assign("v") == two.assign("v")
    assert (two.reward("v"), one.reward("v")) == (True, False)
    one.add_arm("C")
    assert two.summary() == one.summary()


def test_an_interrupted_batch_is_undone_whole(database):
    test = Bandit(["A", "B"], storage=database, name="study")
    with pytest.raises(KeyboardInterrupt), test.batch():
        test.assign("v")
        raise KeyboardInterrupt
    assert counts(test) == {"A": (0, 0, 0), "B": (0, 0, 0)}
    assert list(test.assignments()) == []


def test_edits_that_fit_take_effect_and_others_are_refused(tmp_path):
    def resume(arms, **keywords):
        return Bandit(list(arms), storage=tmp_path / "ads.db", **keywords)

    resume("XY", goal="minimize")
    test = resume("AB")  # with nothing recorded, any edit fits
    assert (list(test.weights()), test.goal) == (["A", "B"], "maximize")
    test.add_counts("A", 1, 10)
    test.add_arm("C")
    test.retire("B")
    assert resume("AB").arms == ["A", "C"]
    assert resume("AD", policy="thompson").arms == ["A", "C", "D"]
    for edit in {"goal": "minimize"}, {"kind": "amount"}, {"window": 5}:
        with pytest.raises(Conflict, match=next(iter(edit))):
            resume("AD", **edit)
    with pytest.raises(Conflict, match="lacks 'A'"):
        resume("DE")
    assert (test.arms, counts(test)["A"]) == (["A", "C", "D"], (10, 1, 1))


def test_a_script_that_only_reads_leaves_the_options_as_they_are(tmp_path):
    def resume(arms="AB", **keywords):
        return Bandit(list(arms), storage=tmp_path / "ads.db", **keywords)

    test = resume(min_share=0.4, policy="thompson", prior=(2, 3))
    test.add_counts("A", 0, 1000), test.add_counts("B", 500, 1000)
    assert (resume().weights()["A"], test.summary()["A"].alpha) == (0.4, 2)
    for refused in lambda: resume("ABC"), lambda: test.add_arm("C"), lambda: resume(min_share=5):
        with pytest.raises(Invalid, match="min_share"):
            refused()
    assert list(test.weights()) == ["A", "B"]
    assert resume("ABC", min_share=0, prior=()).weights()["A"] < 0.001
    assert test.summary()["A"].alpha == 1


def test_an_offer_counts_once_it_is_taken_up(storage):
    test = Bandit(["A", "B", "C"], name="ads", storage=storage, window=60)
    assert test.offer("v", among=["C", "Z"]) is None
    offer = test.offer("v", among=["B", "C"])
    assert list(test.assignments()) == [] and offer.arm != "A"
    test.retire(offer.arm)  # they have seen it all the same
    assert test.assign("v", offer=offer, at=100) == test.offer("v", among=[]).arm == offer.arm
    assert (test.reward("v"), test.reward("v", after=61), test.reward("v", after=5)) == (False, False, True)
    assert [(each.probability, each.rewarded_at) for each in test.assignments()] == [(0.5, 105)]


def test_tests_and_studies_share_a_database_but_not_a_name(database):
    with open_log(database, "walk").change(0) as change:
        change.appended.append("{}")
    Bandit(["A", "B"], name="ads", storage=database)
    assert (study_names(database), bandit_names(database)) == (["walk"], ["ads"])
    with pytest.raises(Conflict, match="is a study"):
        Bandit(["A", "B"], name="walk", storage=database)
    with pytest.raises(Conflict, match="is an A/B test"):
        open_log(database, "ads")
    with pytest.raises(NotFound, match="'ads'"):
        Bandit.open(database, "adds")


def test_a_study_file(tmp_path):
    (file := tmp_path / "ads.toml").write_text('arms = ["A", "B"]\nprior = [1, 9]\n', encoding="utf-8")
    arm = Bandit.open(file).assign("v")
    assert Bandit.open(file).assign("v") == Bandit.open(tmp_path / "ads.db").assign("v") == arm
    file.write_text('arms = ["A", "B"]\nwindows = 60\n', encoding="utf-8")
    with pytest.raises(Invalid, match="Did you mean 'window'"):
        Bandit.open(file)


def test_what_is_loaded_does_not_grow_with_the_visitors(tmp_path):
    test, sizes, peaks = Bandit(["A", "B"], storage=(path := tmp_path / "ads.db"), seed=0), [], []
    for visitors in range(8000), range(8000, 24_000):
        with test.batch(visitors):
            for visitor in visitors:
                test.assign(visitor, at=visitor)
                visitor % 10 or test.reward(visitor, at=visitor)
        with closing(sqlite3.connect(path)) as connection:
            sizes += connection.execute("SELECT length(body) FROM dialin_tallies").fetchone()
        tracemalloc.start()
        Bandit.open(path).best()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert sizes[1] < 1.2 * sizes[0] and peaks[1] < 1.2 * peaks[0]
    assert [row.number for row in test.assignments()] == list(range(24_000))
    assert sum(sum(period.exposures.values()) for period in test.traffic()) == 24_000


def test_format_1_opens_whole(tmp_path):
    """The file was written by the first release. Never make it again: add one for each new format."""
    path = shutil.copy(Path(__file__).parents[1] / "fixtures" / "bandit-format-1.db", tmp_path)
    ads, shop = Bandit.open(path, "ads"), Bandit.open(path, "shop")
    assert counts(ads) == {"A": (344, 12, 12), "B": (15, 3, 3), "Ç": (11, 3, 3)}
    assert ads.arms == ["B", "Ç"]
    assert (ads.assign("v0"), ads.reward("v0"), ads.reward("v1")) == ("B", False, True)
    ads.add_counts("A", 12, 340, key="monday")
    assert counts(ads)["A"][0] == 344
    assert [(row.visitor, row.probability, row.at, row.reward) for row in shop.assignments()] == [
        ("17", 0.5, 1000, 25.5)
    ]
    assert not shop.reward(17, 20, event="order-1", at=1001)
    assert not shop.reward(17, 9, event="after the window", at=9000)
    assert sum(arm.total for arm in shop.summary().values()) == 25.5 + 30
    assert Bandit(["old", "new"], kind="amount", window=3600, name="shop", storage=path).assign("another")
