"""What is each ingredient of the model worth? Takes them out one at a time.

    python -m benchmarks.trials.ablation numbers
    python -m benchmarks.trials.ablation tables --data FOLDER --only prior

The figure is the steps needed without the ingredient over those needed with it, by the measure of
peers.py. The seeds are not those of the recorded peers. Choices are made by simulated people.
"""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.measure import Array, bracketed, geometric_mean, resampled_speedups
from benchmarks.problems.standard import NUMBERS, Problem, Table
from benchmarks.trials.peers import suite, trace
from dialin.engine.priors import PEAKED, PEAKED_TASTE, UNSHAPED, Expected
from dialin.gp.kernels import Matern

FIRST_SEED = 500
WITH_WILD_RESULTS = replace(NUMBERS[2], name="branin-2d-heavy-tails", noise=0.03, tails=1)


def without_terms(expected: Expected, *terms: int) -> Expected:
    trend: Any = tuple(1e-12 if term in terms else each for term, each in enumerate(expected.trend))
    return replace(expected, trend=trend)


# For each ingredient, names under dialin.engine and what replaces them.
INGREDIENTS: dict[str, dict[str, dict[str, Any]]] = {
    "numbers": {
        "the trend": {"frame.PEAKED": without_terms(PEAKED, 0, 1, 2, 3)},
        "the trend's waves": {"frame.PEAKED": without_terms(PEAKED, 3)},
        "the sagging mean": {"frame.PEAKED": replace(PEAKED, depth=0)},
        "warps": {"frame.PEAKED": replace(PEAKED, warps=())},
        "RBF": {"tuning.RBF": Matern},
        "the second start": {"tuning._second_start": lambda _, found: found.logs},
        "very uneven lengthscales": {"priors._VERY_UNEVEN": PEAKED.unevenness},
        "setting wild results aside": {"tuning._suspects": lambda *_: (np.zeros(1, bool), 0.0)},
        "the knowledge gradient": {"worth.looks_ahead": lambda _: False},
        "a narrower deviation in EI": {"worth._DARING": 1.0},
        "first trials near the centre": {"single._INNER": 1.0},
    },
    "choices": {
        "the trend": {"frame.PEAKED_TASTE": without_terms(PEAKED_TASTE, 0, 1, 2, 3)},
        "the sagging mean": {"frame.PEAKED_TASTE": replace(PEAKED_TASTE, depth=0)},
        "spreading the options": {"several._WIDTHS": ()},
        "careless answers": {"judgements.LAPSE": 1e-9},
    },
    "tables": {
        "a prior of their own": {"frame.TABLE": UNSHAPED},
        "evened columns": {"frame._EVENED": 0.0},
        "both": {"frame.TABLE": UNSHAPED, "frame._EVENED": 0.0},
    },
}
INGREDIENTS |= {"wide": INGREDIENTS["numbers"], "wide_choices": INGREDIENTS["choices"]}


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
    if args.kind == "tables" and args.data is None:
        parser.error("tables needs --data FOLDER, with the CSV files named in problems/standard.py")
    problems = [*suite(args.kind, args.data), *[WITH_WILD_RESULTS] * (args.kind == "numbers")]
    whole, rng = log_regrets(args.kind, problems, args.seeds), np.random.default_rng(0)
    for ingredient, stand_ins in INGREDIENTS[args.kind].items():
        if args.only not in ingredient:
            continue
        with ExitStack() as patches:
            for target, stand_in in stand_ins.items():
                patches.enter_context(patch(f"dialin.engine.{target}", stand_in))
            without = log_regrets(args.kind, problems, args.seeds)
        each = [resampled_speedups(a, b, rng) for a, b in zip(whole, without)]
        overall = bracketed([geometric_mean(list(draw)) for draw in zip(*each)])
        most = int(np.argmax([draws[0] for draws in each]))
        print(
            f"{ingredient:30} {overall}  most on {problems[most].name}: {bracketed(each[most])}", flush=True
        )


if __name__ == "__main__":
    main()
