"""What is each ingredient of the model worth? Takes them out one at a time.

    python -m benchmarks.trials.ablation numbers
    python -m benchmarks.trials.ablation tables --data FOLDER --only neighbours

The figure is the steps needed without the ingredient over those needed with it, by the measure of
peers.py. The seeds are not those of the recorded peers. Choices are made by simulated people.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Array, bracketed, geometric_mean, resampled_speedups
from benchmarks.problems.standard import NUMBERS, Problem, Table
from benchmarks.trials.peers import suite, trace
from dialin.tuned import TUNED, Shape

FIRST_SEED = 500
WITH_WILD_RESULTS = replace(NUMBERS[2], name="branin-2d-heavy-tails", noise=0.03, tails=1)


def without_terms(shape: Shape, *terms: int) -> Shape:
    trend: Any = tuple(1e-12 if term in terms else each for term, each in enumerate(shape.trend))
    return replace(shape, trend=trend)


# For each ingredient, the tuned constants that take it out.
INGREDIENTS: dict[str, dict[str, dict[str, Any]]] = {
    "numbers": {
        "the trend": {"peaked": without_terms(TUNED.peaked, 0, 1, 2, 3)},
        "the trend's waves": {"peaked": without_terms(TUNED.peaked, 3)},
        "the sagging mean": {"peaked": replace(TUNED.peaked, depth=0)},
        "warps": {"peaked": replace(TUNED.peaked, warps=())},
        "RBF": {"smooth_kernel": False},
        "the second start": {"second_start": False},
        "very uneven lengthscales": {"very_uneven": TUNED.peaked.unevenness},
        "setting outliers aside": {"bad_outliers": 1e-300, "good_outliers": 1e-300},
        "the knowledge gradient": {"looks_ahead": False},
        "a narrower deviation in EI": {"daring": 1.0},
        "first trials near the centre": {"inner": 1.0},
    },
    "choices": {
        "the ideal point": {"ideal": replace(TUNED.ideal, log_odds=-np.inf)},
        "the Gaussian process": {"ideal": replace(TUNED.ideal, log_odds=np.inf, found=0)},
    },
    "tables": {
        "normal scores": {"screening": replace(TUNED.screening, ranks=0)},
        "the firm model": {"screening": replace(TUNED.screening, firm_for=0)},
        "the best row's neighbours": {"screening": replace(TUNED.screening, neighbours=0)},
        "first rows far apart": {"screening": replace(TUNED.screening, spread=0)},
        "square roots of a mixture's parts": {"trace_power": 1.0},
    },
}
INGREDIENTS |= {"wide": INGREDIENTS["numbers"], "wide_choices": INGREDIENTS["choices"]}
INGREDIENTS |= dict.fromkeys(["screens", "unseen_tables"], INGREDIENTS["tables"])


def log_regrets(kind: str, problems: Sequence[Problem | Table], seeds: int) -> list[Array]:
    runs = range(FIRST_SEED, FIRST_SEED + seeds)
    return [
        np.log(np.maximum([trace(kind, "dialin", each, seed)["regret"] for seed in runs], each.floor))
        for each in problems
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=list(INGREDIENTS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", default="", help="ingredients whose name contains this")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="where the real tables are")
    args = parser.parse_args()
    problems = [*suite(args.kind, args.data), *[WITH_WILD_RESULTS] * (args.kind == "numbers")]
    whole, rng = log_regrets(args.kind, problems, args.seeds), np.random.default_rng(0)
    for ingredient, stand_ins in INGREDIENTS[args.kind].items():
        if args.only not in ingredient:
            continue
        with TUNED.changed(**stand_ins):
            without = log_regrets(args.kind, problems, args.seeds)
        each = [resampled_speedups(a, b, rng) for a, b in zip(whole, without)]
        overall = bracketed([geometric_mean(list(draw)) for draw in zip(*each)])
        most = int(np.argmax([draws[0] for draws in each]))
        print(
            f"{ingredient:30} {overall}  most on {problems[most].name}: {bracketed(each[most])}", flush=True
        )


if __name__ == "__main__":
    main()
