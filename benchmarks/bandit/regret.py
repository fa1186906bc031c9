"""How many clicks does the default policy lose, as a share of what textbook Thompson sampling loses?

    python -m benchmarks.bandit.regret [--data FOLDER]

Each test is played in 40 rounds. FOLDER holds upworthy.csv (test_id, clicks, impressions), from the
Upworthy Research Archive (Matias et al., Sci. Data 2021); its observed rates stand in for the true ones.

Then the same until `settled`, which judges the default policy and `policy="thompson"` by one rule. A run
that has not settled by the last visitor counts with what it has lost by then.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import dialin

ROUNDS = 40
LOOK_EVERY, SOON, AT_MOST, RUNS = 1000, 40_000, 200_000, 400
Case = tuple[np.ndarray, int]  # the arms' true rates, and the number of visitors


def lost_in_a_round(test: dialin.Bandit, rates: np.ndarray, visitors: int, rng: np.random.Generator) -> float:
    shown = rng.multinomial(visitors, list(test.weights().values()))
    for arm in shown.nonzero()[0]:
        test.add_counts(str(arm), rng.binomial(shown[arm], rates[arm]), shown[arm])
    return float(shown @ (rates.max() - rates))


def lost_by_dialin(rates: np.ndarray, visitors: int, seed: int) -> float:
    rng, test = np.random.default_rng(seed), dialin.Bandit([str(arm) for arm in range(len(rates))])
    return sum(lost_in_a_round(test, rates, visitors // ROUNDS, rng) for _ in range(ROUNDS))


def until_settled(rates: np.ndarray, policy: str, seed: int) -> tuple[float, float]:
    """The clicks lost, and the visitors that it took: infinitely many if it never settled."""
    rng, lost = np.random.default_rng(seed), 0.0
    test = dialin.Bandit([str(arm) for arm in range(len(rates))], policy=policy)
    for visitors in range(LOOK_EVERY, AT_MOST + 1, LOOK_EVERY):
        lost += lost_in_a_round(test, rates, LOOK_EVERY, rng)
        if test.best().settled:
            return lost, visitors
    return lost, np.inf


def lost_by_thompson(rates: np.ndarray, visitors: int, seed: int) -> float:
    rng, counts = np.random.default_rng(seed), np.ones((2, len(rates)))
    for _ in range(ROUNDS):
        winners = rng.beta(*counts, (visitors // ROUNDS, len(rates))).argmax(1)
        shown = np.bincount(winners, minlength=len(rates))
        clicks = rng.binomial(shown, rates)
        counts += clicks, shown - clicks
    return (counts.sum(0) - 2) @ (rates.max() - rates)


def upworthy(folder: Path) -> list[Case]:
    tests: dict[str, list[tuple[int, int]]] = {}
    for row in csv.DictReader((folder / "upworthy.csv").read_text(encoding="utf-8").splitlines()):
        tests.setdefault(row["test_id"], []).append((int(row["clicks"]), int(row["impressions"])))
    return [(arms[:, 0] / arms[:, 1], int(arms[:, 1].sum())) for arms in map(np.array, tests.values())][::3]


def shapes() -> dict[str, list[Case]]:
    rng = np.random.default_rng(1)
    return {
        "10% and 20%, 1,000 visitors": [(np.array([0.1, 0.2]), 1000)] * 2000,
        "4% and 5%, 40,000": [(np.array([0.04, 0.05]), 40_000)] * 3000,
        "very close: 5% and 5.2%, 40,000": [(np.array([0.05, 0.052]), 40_000)] * 3000,
        "close: 10% and 11%, 20,000": [(np.array([0.1, 0.11]), 20_000)] * 3000,
        "one far ahead: 50% and four of 10%, 4,000": [(np.array([0.5, 0.1, 0.1, 0.1, 0.1]), 4000)] * 100,
        "ten arms of any rate, 2,000": [(rng.random(10), 2000) for _ in range(500)],
        "100 arms below 10%, 40,000": [(rng.random(100) / 10, 40_000) for _ in range(20)],
    }


def compared(ours: np.ndarray, theirs: np.ndarray) -> str:
    ratio = ours.mean() / theirs.mean()
    error = np.std(ours - ratio * theirs) / np.sqrt(len(ours)) / theirs.mean()
    return f"dialin {ours.mean():6.1f}  Thompson {theirs.mean():6.1f}  {ratio:.2f} ± {error:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    folder = parser.parse_args().data
    suites = shapes() | ({"Upworthy headline tests": upworthy(folder)} if folder else {})
    for name, cases in suites.items():
        ours, theirs = (
            np.array([lost(*case, seed) for seed, case in enumerate(cases)])
            for lost in (lost_by_dialin, lost_by_thompson)
        )
        print(f"{name:44} {compared(ours, theirs)}", flush=True)
    print(f"Until settled; and the share of runs that settle by {SOON:,} and by {AT_MOST:,} visitors")
    for rates in ([0.04, 0.05], [0.1, 0.11], [0.05, 0.052], [0.04, 0.045, 0.05]):
        ours, theirs = (
            np.array([until_settled(np.array(rates), policy, seed) for seed in range(RUNS)]).T
            for policy in ("auto", "thompson")
        )
        shares = (
            f"{(each[1] <= SOON).mean():.0%}, {(each[1] <= AT_MOST).mean():.0%}" for each in (ours, theirs)
        )
        print(f"{rates!s:44} {compared(ours[0], theirs[0])}  {' against '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()
