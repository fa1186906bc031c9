"""How much sooner eight Dask workers reach a target than one, when trials take uneven time.

python -m benchmarks.speed.parallel [--seeds 3] [--sleep 0.3]

Each trial sleeps for a log-normal time, then gives the value of a rippled bowl in 6 parameters.
The clock runs from the start of the search, so it includes every fit and all of Dask's overhead.
"""

import argparse
import math
import time
from functools import partial

import numpy as np
from distributed import Client, LocalCluster

import dialin
from dialin.loop import Budget, Run
from dialin.loop.attempt import Keywords

DIMENSIONS, WORKERS, MOST_TRIALS = 6, 8, 300
SPACE = {f"x{index}": (0, 1) for index in range(DIMENSIONS)}


class Reached(Exception):
    pass


def slow_bowl(seed: int, mean_sleep: float, **params: float) -> float:
    """Its minimum is 0. The middle 90% of its sleeps span a factor of 7."""
    time.sleep(mean_sleep * np.random.default_rng().lognormal(-0.18, 0.6))
    rng = np.random.default_rng(seed)
    centre, turn = rng.uniform(0.15, 0.85, DIMENSIONS), np.linalg.qr(rng.normal(size=(DIMENSIONS,) * 2))[0]
    offsets = turn @ (np.array(list(params.values())) - centre)
    return float(np.sum(np.linspace(1, 4, DIMENSIONS) * offsets**2 + 0.05 * (1 - np.cos(8 * offsets))))


def race(client: Client, workers: int, seed: int, sleep: float, target: float) -> tuple[float, int]:
    """Seconds and trials until a result is at or under the target. Infinite if none is."""

    def check(trial: dialin.Trial) -> None:
        if trial.answer is not None and trial.answer <= target:
            raise Reached

    study, began = dialin.Study(SPACE, goal="minimize", seed=seed), time.perf_counter()
    job = Keywords(partial(slow_bowl, seed, sleep))
    try:
        Run(study, job, Budget(MOST_TRIALS, None, client, workers), False, check).finish()
    except Reached:
        return time.perf_counter() - began, sum(trial.state == "answered" for trial in study.trials)
    return math.inf, MOST_TRIALS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sleep", type=float, default=0.3, help="a trial's mean seconds")
    parser.add_argument("--target", type=float, default=0.02)
    options = parser.parse_args()
    cluster = LocalCluster(n_workers=WORKERS, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:
        client.run(__import__, "dialin.loop")  # start-up is not part of either race
        totals = np.zeros(2)
        for seed in range(options.seeds):
            races = []
            for workers in (1, WORKERS):
                races.append(race(client, workers, seed, options.sleep, options.target))
                time.sleep(3 * options.sleep * (workers > 1))  # for the trials left running
            (one, few), (eight, many) = races
            totals += one, eight
            print(f"seed {seed}: one {one:.1f} s, {few} trials; eight {eight:.1f} s, {many} trials")
    print(f"{WORKERS} workers reach {options.target} {totals[0] / totals[1]:.1f} times sooner (wanted: 4)")


if __name__ == "__main__":
    main()
