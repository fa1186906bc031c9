"""dialin's sampler beside Optuna's GPSampler, inside Optuna: CPU time, and regret at the end.

    python -m benchmarks.trials.optuna_sampler [--seeds 8] [--trials 50]

GPSampler needs PyTorch. Each runs on one thread, after a run that is not timed.
"""

import argparse
import math
import time
from collections.abc import Callable

import numpy as np
import optuna
import torch
from threadpoolctl import threadpool_limits

from benchmarks.problems import standard
from dialin.optuna import Sampler

Objective = Callable[[optuna.Trial], float]


def branin(trial: optuna.Trial) -> float:
    a, b = trial.suggest_float("a", -5, 10), trial.suggest_float("b", 0, 15)
    return float(standard.branin(np.array([a, b]))) - 0.39788735


def levy(trial: optuna.Trial) -> float:
    w = 1 + (np.array([trial.suggest_float(f"x{i}", -10, 5) for i in range(6)]) - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)).sum()
    return float(np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2))


def mixed(trial: optuna.Trial) -> float:
    rate, depth = trial.suggest_float("rate", 1e-5, 1, log=True), trial.suggest_int("depth", 1, 12)
    kind, share = trial.suggest_categorical("kind", ["a", "b", "c"]), trial.suggest_float("share", 0, 1)
    ridge = math.log10(rate) + 0.25 * depth + 1.5
    return (
        math.log1p(ridge**2) + 0.03 * (depth - 9) ** 2 + abs(share - 0.2) + {"a": 0.6, "b": 0, "c": 0.3}[kind]
    )


def run(sampler: optuna.samplers.BaseSampler, objective: Objective, trials: int) -> tuple[float, float]:
    study, began = optuna.create_study(sampler=sampler), time.process_time()
    study.optimize(objective, n_trials=trials)
    return time.process_time() - began, study.best_value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--trials", type=int, default=50)
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    torch.set_num_threads(1)
    kinds = [optuna.samplers.GPSampler, Sampler]
    for kind in kinds:
        run(kind(seed=0), branin, 12)
    print(f"{'':10}{'times as fast':>14}{'median regret: GPSampler':>26}{'dialin':>10}")
    with threadpool_limits(1):
        for objective in (branin, levy, mixed):
            theirs, ours = (
                np.array(
                    [run(kind(seed=seed), objective, arguments.trials) for seed in range(arguments.seeds)]
                )
                for kind in kinds
            )
            print(
                f"{objective.__name__:10}{theirs[:, 0].sum() / ours[:, 0].sum():14.1f}"
                f"{np.median(theirs[:, 1]):26.2g}{np.median(ours[:, 1]):10.2g}"
            )


if __name__ == "__main__":
    main()
