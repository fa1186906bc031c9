"""What is concluded, against SciPy and in simulation. benchmarks/bandit has the larger simulations."""

import heapq
import time

import numpy as np
import pytest
from scipy import stats

from benchmarks.bandit.regret import lost_by_dialin, lost_by_thompson
from benchmarks.bandit.settling import by_counts
from dialin import Bandit

HOUR = 3600


def counted(table, **keywords):
    test = Bandit(list(table), **keywords)
    for arm, (successes, exposures) in table.items():
        test.add_counts(arm, successes, exposures)
    return test


@pytest.mark.parametrize("goal", ["maximize", "minimize"])
@pytest.mark.parametrize(
    ("table", "prior"),
    [
        ([(12, 340), (20, 360), (0, 5)], (1, 1)),
        ([(0, 0), (0, 0)], (0.5, 0.5)),
        ([(50_000, 10**6), (50_300, 10**6), (4, 100)], (2, 30)),
        ([(99, 100), (1000, 1000)], (1, 1)),
        ([(n % 7, 100 + n) for n in range(40)], (1, 1)),
    ],
)
def test_thompson_is_the_textbooks(table, prior, goal):
    test = counted({str(n): row for n, row in enumerate(table)}, policy="thompson", prior=prior, goal=goal)
    successes, exposures = np.transpose(table)
    posterior = stats.beta(prior[0] + successes, prior[1] + exposures - successes)
    draws = posterior.rvs((40_000, len(table)), random_state=0) * (1 if goal == "maximize" else -1)
    chances = np.bincount(draws.argmax(1), minlength=len(table)) / len(draws)
    losses = draws.max(1, keepdims=True) - draws
    arms = list(test.summary().values())
    assert list(test.weights().values()) == pytest.approx(chances, abs=0.008)
    assert [arm.chance_best for arm in arms] == pytest.approx(chances, abs=0.008)
    assert [arm.rate for arm in arms] == pytest.approx(posterior.mean())
    assert np.allclose([(arm.low, arm.high) for arm in arms], np.transpose(posterior.interval(0.95)))
    assert np.allclose([arm.expected_loss for arm in arms], losses.mean(0), 0.01, losses.std(0) / 50 + 1e-7)


def test_the_chance_of_being_best_matches_quadrature():
    test = counted({"A": (12, 340), "B": (20, 360)}, policy="thompson")
    exact = stats.beta(21, 341).expect(stats.beta(13, 329).cdf)
    assert test.weights()["B"] == pytest.approx(exact, abs=2e-4)


@pytest.mark.parametrize(("goal", "winner"), [("maximize", "B"), ("minimize", "A")])
def test_a_clear_winner_settles_and_a_slight_lead_does_not(goal, winner):
    clear = counted({"A": (400, 10_000), "B": (540, 10_000)}, goal=goal)
    assert (clear.best().arm, clear.best().settled) == (winner, True)
    assert 0.99 < clear.weights()[winner] < 1
    slight = counted({"A": (400, 10_000), "B": (440, 10_000)}, goal=goal)
    assert (slight.best().arm, slight.best().settled) == (winner, False)
    assert 0.8 < slight.weights()[winner] < 0.95


def test_checking_begins_early_with_two_arms_and_grows_as_a_verdict_nears():
    near, far = (counted({"A": (clicks, 3000), "B": (170, 3000)}) for clicks in (135, 148))
    assert not near.best().settled and near.weights()["A"] > max(0.1, far.weights()["A"])


@pytest.mark.parametrize(
    ("table", "settled"),
    [
        ({"A": (0, 0), "B": (0, 0)}, False),
        ({"A": (1, 1), "B": (0, 1)}, False),
        ({"A": (0, 10**6), "B": (0, 10**6)}, False),
        ({"A": (500, 1000), "B": (0, 0)}, False),
        ({"A": (20, 20), "B": (20, 20)}, False),
        ({"A": (10**5, 10**6), "B": (10**5, 10**6)}, True),  # either will do
        ({"A": (10**12, 10**12), "B": (0, 10**12)}, True),
    ],
)
def test_extreme_counts(table, settled):
    test = counted(table)
    assert test.best().settled is settled
    assert sum(test.weights().values()) == pytest.approx(1) and min(test.weights().values()) > 0
    assert sum(arm.chance_best for arm in test.summary().values()) == pytest.approx(1)


def test_the_default_loses_fewer_clicks_than_thompson():
    rates = np.array([0.1, 0.2])
    ours, theirs = ([lost(rates, 1000, n) for n in range(100)] for lost in (lost_by_dialin, lost_by_thompson))
    assert np.mean(ours) < 0.95 * np.mean(theirs)


def test_settled_comes_and_is_right():
    outcomes = [outcome for seed in range(30) if (outcome := by_counts([0.04, 0.05], seed))]
    assert len(outcomes) >= 24 and all(right for _, right in outcomes)


def test_late_clicks_do_not_hide_the_arm_that_got_the_recent_visitors():
    rng, rates = np.random.default_rng(0), {"A": 0.2, "B": 0.26}
    test, end = Bandit(list(rates), seed=0), 96 * HOUR
    test.retire("B")
    events = [(at, visitor) for visitor, at in enumerate(np.linspace(0, end, 12_000))]
    clicks = []
    for at, visitor in events:  # the clicks are told afterwards, so that the split stays even
        if visitor == 9000:
            test.add_arm("B")
        if rng.random() < rates[test.assign(visitor, at=at)]:
            clicks.append((at + rng.exponential(12 * HOUR), visitor))
    for at, visitor in sorted(clicks):
        at <= end and test.reward(visitor, at=at)
    a, b = test.summary().values()
    assert b.successes / b.exposures < a.successes / a.exposures
    assert (a.rate, b.rate) == pytest.approx((0.2, 0.26), rel=0.12)
    assert test.best().arm == "B" and b.chance_best > 0.9


@pytest.mark.parametrize("window", [None, HOUR])
def test_a_rush_of_visitors_is_not_read_as_misses(window):
    test = counted({"A": (50, 1000), "B": (60, 1000)}, window=window)
    before = test.summary()["B"]
    for visitor in range(3000):
        test.assign(visitor, at=time.time() if window else 0)
    after = test.summary()["B"]
    assert after.exposures > before.exposures + 1500
    assert (after.rate, after.chance_best) == pytest.approx((before.rate, before.chance_best), rel=0.01)


def test_exposures_count_once_they_are_a_window_old():
    test = Bandit(["A", "B"], window=HOUR, policy="thompson")
    test.retire("B")
    for visitor in range(40):
        test.assign(visitor, at=time.time() - (2 * HOUR if visitor < 10 else 60))
    arm = test.summary()["A"]
    assert (arm.exposures, arm.alpha, arm.beta) == (40, 1, 11)


def test_an_arm_whose_clicks_come_later_does_not_lose_for_that():
    rng, test, due, named = np.random.default_rng(0), Bandit(["now", "trial"], seed=0), [], set()
    for visitor, at in enumerate(np.linspace(0, 400 * HOUR, 20_000)):
        while due and due[0][0] <= at:
            when, who = heapq.heappop(due)
            test.reward(who, at=when)
        rate, delay = {"now": (0.1, 0), "trial": (0.15, 40 * HOUR)}[test.assign(visitor, at=at)]
        if rng.random() < rate:
            heapq.heappush(due, (at + rng.exponential(delay), visitor))
        if visitor % 500 == 499 and (best := test.best()).settled:
            named.add(best.arm)
    assert named == {"trial"}
    assert test.summary()["trial"].rate == pytest.approx(0.15, rel=0.1)


@pytest.mark.parametrize("policy", ["auto", "thompson"])
def test_no_running_arm_gets_less_than_min_share(policy):
    table = {"A": (10, 1000), "B": (190, 1000), "C": (200, 1000), "D": (0, 1000), "E": (170, 1000)}
    free, test = (counted(table, policy=policy, min_share=least, seed=0) for least in (0, 0.1))
    free.retire("D"), test.retire("D")
    before, weights = free.weights(), test.weights()
    assert (weights["A"], weights["D"], weights["E"], sum(weights.values())) == pytest.approx(
        (0.1, 0, 0.1, 1)
    )
    assert weights["B"] / weights["C"] == pytest.approx(before["B"] / before["C"])
    assert [test.assign(visitor) for visitor in range(400)].count("A") > 20
    assert min(each.probability for each in test.assignments()) >= 0.1
    assert counted({arm: table[arm] for arm in "ABCD"}, min_share=0.25).weights() == dict.fromkeys(
        "ABCD", 0.25
    )


def test_an_equal_arm_that_joins_as_all_rates_rise_is_no_winner():
    test = counted({"A": (2000, 40_000), "B": (2000, 40_000)})
    test.add_arm("C")
    assert 0.2 < test.summary()["C"].chance_best < 0.5
    for arm, exposures in {"A": 2000, "B": 2000, "C": 20_000}.items():
        test.add_counts(arm, int(0.065 * exposures), exposures)
    assert 0.3 < test.summary()["C"].chance_best < 0.6
    assert not test.best().settled


def test_a_rise_while_the_traffic_shifts_is_not_credited_to_an_arm():
    test = Bandit(["A", "B"])
    for day, (rate, split) in enumerate([(0.05, (18_000, 2000)), (0.08, (2000, 18_000))]):
        for arm, exposures in zip("AB", split):
            test.add_counts(arm, int(rate * exposures), exposures, at=24 * HOUR * day)
    assert test.summary()["B"].chance_best == pytest.approx(0.5, abs=0.05)
    assert not test.best().settled


def test_amounts_go_by_revenue_and_their_intervals_hold():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        test = Bandit(["cheap", "dear"], kind="amount")
        for arm, buying, price in ("cheap", 0.08, 10), ("dear", 0.04, 50):
            amounts = price * rng.lognormal(-0.5, 1, rng.binomial(4000, buying))  # with a mean of the price
            test.add_counts(arm, exposures=4000, amounts=amounts)
        dear = test.summary()["dear"]
        covered.append(dear.low < 0.04 * 50 < dear.high)
        assert test.best().arm == "dear"
    assert 0.9 <= np.mean(covered) < 1


def test_one_big_spender_settles_nothing():
    test = Bandit(["A", "B"], kind="amount")
    test.add_counts("A", exposures=5000, amounts=[20] * 250)
    test.add_counts("B", exposures=5000, amounts=[20] * 200 + [50_000])
    assert not test.best().settled and test.summary()["B"].chance_best < 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_any_history_gives_sound_figures(seed):
    rng = np.random.default_rng(seed)
    kind, goal = ["click", "amount"][seed % 2], ["maximize", "minimize"][seed // 2 % 2]
    options = [{}, {"window": HOUR}, {"policy": "thompson"}][seed % 3]
    test, times = Bandit(["A", "B"], kind=kind, goal=goal, seed=seed, **options), {}
    for step in range(90):
        at, arm, action = 10 ** rng.uniform(0, 9.5), str(rng.choice(test.arms)), rng.integers(8)
        amount = 10 ** rng.uniform(-9, 12) if kind == "amount" else None
        if action == 0:
            test.add_arm(str(rng.choice(list("ABCDE"))))
        elif action == 1 and len(test.arms) > 1:
            test.retire(arm)
        elif action in (2, 3):
            seen = int(10 ** rng.uniform(0, 11))
            counts = {"amounts": [amount]} if amount else {"successes": int(seen * rng.choice([0, 0.01, 1]))}
            test.add_counts(arm, exposures=seen, at=at, **counts)
        else:
            test.assign(step, at=times.setdefault(step, at))
            visitor = rng.choice(list(times))
            test.reward(visitor, amount, event=step, at=times[visitor] + 10 ** rng.uniform(0, 5))
        if step % 10 == 9:
            arms = test.summary().values()
            assert sum(test.weights().values()) == pytest.approx(1) == sum(arm.chance_best for arm in arms)
            assert all(0 <= arm.low <= arm.high < np.inf and 0 <= arm.expected_loss < np.inf for arm in arms)
            assert test.best().arm in test.arms
