"""Can `settled` be trusted when it is checked after every round?

    python -m benchmarks.bandit.settling [--runs N] [WORD]

For each scenario (or those whose name has WORD): how often it turns true within 40,000 visitors, how
often it then names an arm that is more than 2% below the best, and the median visitors until then.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

import dialin

ROUNDS, VISITORS, HOUR = 80, 500, 3600  # a round takes an hour
Outcome = tuple[int, bool] | None  # the visitors until it settled, and whether it named a good arm


def judged(test: dialin.Bandit, rates: dict[str, float], rounds: int) -> Outcome:
    best = test.best()
    return (rounds * VISITORS, rates[best.arm] >= 0.98 * max(rates.values())) if best.settled else None


def by_counts(listed: list[float], seed: int, newcomer: float = 0, spread: float = 0) -> Outcome:
    """`newcomer` is the rate of an arm that joins in round 10, just as all rates rise by 30%.

    With `spread`, each click pays a log-normal amount.
    """
    rng, rates = np.random.default_rng(seed), dict(zip("ABCDEFGH", listed))
    test = dialin.Bandit(list(rates), kind="amount" if spread else "click")
    for hour in range(ROUNDS):
        if newcomer and hour == 10:
            test.add_arm("new")
            rates = {arm: 1.3 * rate for arm, rate in {**rates, "new": newcomer}.items()}
        for arm, shown in zip(rates, rng.multinomial(VISITORS, list(test.weights().values()))):
            clicks = rng.binomial(shown, rates[arm])
            amounts = rng.lognormal(3, spread, clicks) if spread else None
            test.add_counts(arm, clicks, shown, amounts=amounts)
        if (not newcomer or hour >= 10) and (outcome := judged(test, rates, hour + 1)):
            return outcome
    return None


def by_visitor(listed: list[float], seed: int, delay: float = 0, rise: float = 1) -> Outcome:
    """Clicks come `delay` hours late on average. All rates are multiplied by `rise` after round 10."""
    rng, rates = np.random.default_rng(seed), dict(zip("ABCDEFGH", listed))
    test, due = dialin.Bandit(list(rates), seed=seed), defaultdict(list)
    for hour in range(ROUNDS):
        luck = rng.random(VISITORS) / (rise if hour >= 10 else 1)
        for place, chance in enumerate(luck.tolist()):
            visitor, at = f"{hour} {place}", HOUR * (hour + place / VISITORS)
            if chance < rates[test.assign(visitor, at=at)]:
                at += HOUR * rng.exponential(delay)
                due[at // HOUR].append((visitor, at))
        for visitor, at in due.pop(hour, []):
            test.reward(visitor, at=at)
        if outcome := judged(test, rates, hour + 1):
            return outcome
    return None


SCENARIOS: dict[str, Callable[[int], Outcome]] = {
    "4% and 5%": partial(by_counts, [0.04, 0.05]),
    "5% and 5.15%": partial(by_counts, [0.05, 0.0515]),
    "50% and 51.1%": partial(by_counts, [0.5, 0.511]),
    "five arms from 4.6% to 5%": partial(by_counts, [0.046, 0.047, 0.048, 0.0485, 0.05]),
    "4% and 5%; 4.85% joins as all rise": partial(by_counts, [0.04, 0.05], newcomer=0.0485),
    "amounts, 4% and 6% buy": partial(by_counts, [0.04, 0.06], spread=1),
    "amounts, long tail, 5% and 5.15% buy": partial(by_counts, [0.05, 0.0515], spread=1.5),
    "by visitor, 4% and 5%": partial(by_visitor, [0.04, 0.05]),
    "by visitor, 4% and 5%, 12 hours late": partial(by_visitor, [0.04, 0.05], delay=12),
    "by visitor, 5% and 5.15%, 12 hours late": partial(by_visitor, [0.05, 0.0515], delay=12),
    "by visitor, 5% and 5.15%, all rise by 30%": partial(by_visitor, [0.05, 0.0515], rise=1.3),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("word", nargs="?", default="")
    options = parser.parse_args()
    for name, play in SCENARIOS.items():
        if options.word in name:
            settled = [outcome for seed in range(options.runs) if (outcome := play(seed))]
            wrong = sum(not right for _, right in settled)
            median = f"{np.median([visitors for visitors, _ in settled]):,.0f}" if settled else "-"
            shares = f"settled {len(settled) / options.runs:4.0%}  wrong {wrong / options.runs:5.1%}"
            print(f"{name:44} {shares}  after {median}", flush=True)


if __name__ == "__main__":
    main()
