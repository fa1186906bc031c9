"""What is counted, on every kind of storage."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from dialin import Bandit, Conflict, Invalid, NotFound


def counts(test):
    return {name: (arm.exposures, arm.successes, arm.total) for name, arm in test.summary().items()}


def test_a_visitor_keeps_their_arm_and_counts_once(storage):
    test = Bandit(["A", "B"], storage=storage, name="study")
    arm = test.assign(17)
    other = "B" if arm == "A" else "A"
    assert (test.reward("17"), test.reward(np.int64(17))) == (True, False)
    test.add_counts(other, successes=900, exposures=1000)
    test.retire(arm)
    assert test.assign("17") == arm
    assert counts(test) == {arm: (1, 1, 1), other: (1000, 900, 900)}


def test_each_event_of_an_amount_counts_once(storage):
    test = Bandit(["A", "B"], kind="amount", storage=storage, name="study")
    arm = test.assign("v", at=100)
    told = [test.reward("v", amount, event=event, at=130) for amount, event in [(20, 1), (5.5, 2), (20, "1")]]
    assert [*told, test.reward("v", 1), test.reward("v", 1)] == [True, True, False, True, False]
    with pytest.raises(Conflict, match="its own event"):
        test.reward("v", 2)
    assert counts(test)[arm] == (1, 1, 26.5)
    assert [(row.reward, row.rewarded_at) for row in test.assignments()] == [(26.5, 130)]


def test_a_reward_after_the_window_does_not_count(storage):
    test = Bandit(["A", "B"], window=60, storage=storage, name="study")
    for visitor in "early", "late":
        test.assign(visitor, at=datetime.fromtimestamp(1000, UTC))
    assert (test.reward("early", at=1060), test.reward("late", at=1061)) == (True, False)
    assert sum(arm.successes for arm in test.summary().values()) == 1


def test_keyed_counts_can_be_sent_again(storage):
    test = Bandit(["A", "B"], storage=storage, name="study")
    for arm in "AAB":
        test.add_counts(arm, 3, 50, key="monday")
    with pytest.raises(Conflict, match="its own key"):
        test.add_counts("A", 3, 60, key="monday")
    assert counts(test) == {"A": (50, 3, 3), "B": (50, 3, 3)}


def test_a_batch_gives_what_single_calls_give(storage):
    single, batched = Bandit(["A", "B"], seed=1), Bandit(["A", "B"], seed=1, storage=storage, name="study")

    def play(test):
        for visitor in [*range(60), *range(30)]:
            if test.assign(visitor, at=5) == "B" and visitor % 2:
                test.reward(visitor, at=6)

    play(single)
    with batched.batch([*range(40), None]):
        play(batched)
    assert list(batched.assignments()) == list(single.assignments())
    assert batched.summary() == single.summary()


def test_threads_share_a_test(storage):
    test = Bandit(["A", "B"], storage=storage, name="study")
    with ThreadPoolExecutor(4) as threads:
        seen = set(threads.map(lambda n: (n // 4, test.assign(n // 4), test.reward(n // 4)), range(40)))
    assert Counter(counted for *_, counted in seen) == {True: 10, False: 10}
    assert np.sum(list(counts(test).values()), axis=0).tolist() == [10, 10, 10]


@pytest.mark.parametrize("policy", ["auto", "thompson"])
def test_the_recorded_probability_is_the_one_that_was_used(policy):
    rng, rates = np.random.default_rng(0), {"A": 0.3, "B": 0.33, "C": 0.3}
    test, offered = Bandit(list(rates), policy=policy, seed=0), []
    for visitor in range(1500):
        offered.append(test.weights())
        if rng.random() < rates[test.assign(visitor)]:
            test.reward(visitor)
    rows = list(test.assignments())
    # A pause of the machine can end a period between the two calls; the weights are the same up to rounding.
    same = [row.probability == pytest.approx(shares[row.arm]) for row, shares in zip(rows, offered)]
    assert np.mean(same) > 0.99
    for arm in rates:
        chances = np.array([shares[arm] for shares in offered])
        surplus = sum(row.arm == arm for row in rows) - chances.sum()
        assert abs(surplus) < 4 * np.sqrt(chances @ (1 - chances))


def test_arms_come_and_go():
    test = Bandit(["A", "B"])
    test.add_arm("C")
    test.add_arm("C")
    test.retire("A")
    assert test.weights() == {"A": 0, "B": 0.5, "C": 0.5}
    assert {test.assign(visitor) for visitor in range(60)} == {"B", "C"}
    test.retire("B")
    assert (test.best().arm, test.best().settled, test.summary()["C"].chance_best) == ("C", True, 1)
    with pytest.raises(Conflict, match="last arm"):
        test.retire("C")
    test.add_arm("A")
    assert test.arms == ["A", "C"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"arms": "AB"}, "arms must be a list"),
        ({"arms": ["A"]}, "2 to 500"),
        ({"arms": list(map(str, range(501)))}, "2 to 500"),
        ({"arms": ["A", "A"]}, "'A' twice"),
        ({"arms": [1, 2]}, "text"),
        ({"kind": "amounts"}, "Did you mean 'amount'"),
        ({"goal": ["minimize"]}, "goal"),
        ({"policy": "Thompson"}, "Did you mean 'thompson'"),
        ({"prior": (0, 1)}, "prior"),
        ({"prior": 1}, "prior"),
        ({"prior": (1, 1), "kind": "amount"}, "prior is for clicks"),
        ({"window": 0}, "window"),
        ({"window": "1h"}, "window"),
        ({"seed": 0.5}, "seed"),
        ({"name": ""}, "name"),
    ],
)
def test_bad_settings_are_refused_before_a_file_is_made(tmp_path, keywords, message):
    with pytest.raises(Invalid, match=message):
        Bandit(**{"arms": ["A", "B"], "storage": tmp_path / "ads.db"} | keywords)
    assert list(tmp_path.iterdir()) == []


def test_a_refused_call_changes_nothing(storage):
    clicks = Bandit(["A", "B"], storage=storage, name="clicks")
    sales = Bandit(["A", "B"], storage=storage, name="sales", kind="amount")
    for test in clicks, sales:
        test.assign("v", at=1000)
    before = clicks.summary(), sales.summary()
    for error, message, call in [
        (Invalid, "visitor", lambda: clicks.assign("")),
        (Invalid, "visitor", lambda: clicks.assign(None)),
        (Invalid, "visitor", lambda: clicks.assign("a\0b")),
        (Invalid, "milliseconds", lambda: clicks.assign("w", at=1.8e12)),
        (NotFound, "assign first", lambda: clicks.reward("w")),
        (Invalid, "before the visitor came", lambda: clicks.reward("v", at=5)),
        (Invalid, "takes no amount", lambda: clicks.reward("v", 0)),
        (Invalid, "amount", lambda: sales.reward("v")),
        (Invalid, "amount", lambda: sales.reward("v", -1)),
        (Invalid, "amount", lambda: sales.reward("v", float("nan"))),
        (NotFound, "Did you mean 'A'", lambda: clicks.add_counts("a", 1, 2)),
        (Invalid, "successes must be from 0 to 2", lambda: clicks.add_counts("A", 3, 2, key="k")),
        (Invalid, "exposures", lambda: clicks.add_counts("A", 3)),
        (Invalid, "amounts", lambda: sales.add_counts("A", 1, 2)),
        (Invalid, "at most the exposures", lambda: sales.add_counts("A", exposures=1, amounts=[1, 2])),
        (NotFound, "no arm", lambda: clicks.retire("C")),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert (clicks.summary(), sales.summary()) == before
