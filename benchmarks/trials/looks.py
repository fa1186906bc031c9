"""Tuning by eye: how many times fewer answers than a gallery of four with the Gaussian process alone.

    python -m benchmarks.trials.looks [--seeds 8] [--only plane]

The people are simulated, and the measure is that of peers.py.
"""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np

import dialin
from benchmarks.measure import Array, bracketed, geometric_mean, resampled_speedups
from benchmarks.problems.looks import LOOKS, Look, Viewer
from dialin.tuned import TUNED

LEAST_REGRET = 0.02
GALLERY = dialin.BestOf(4)
# Each with what its description is of.
WAYS = {
    "gallery": (GALLERY, None),
    "slider": (dialin.Slider(), None),
    "plane": (dialin.Plane(), None),
    "gallery, described": (GALLERY, "the look"),
    "plane, described": (dialin.Plane(), "the look"),
    "gallery, misled": (GALLERY, "other settings"),
}


def regrets(look: Look, feedback: Any, described: str | None, seed: int) -> list[float]:
    study = dialin.Study({"x": dialin.Vector(look.size, 0, 1)}, feedback=feedback, seed=seed)
    viewer, found = Viewer(look, seed), []
    if described:
        study.describe(lambda x: look.render(np.roll([x], (described != "the look") * 2)))
    for _ in range(look.budget):
        study.tell(trial := study.ask(), viewer.answer(trial))
        found.append(max(viewer.regrets([study.best().params])[0], LEAST_REGRET))
    return found


def log_regrets(feedback: Any, described: str | None, seeds: int) -> list[Array]:
    return [np.log([regrets(look, feedback, described, seed) for seed in range(seeds)]) for look in LOOKS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--only", default="", help="ways of asking whose name contains this")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    with TUNED.changed(ideal=replace(TUNED.ideal, log_odds=-np.inf)):
        baseline = log_regrets(GALLERY, None, arguments.seeds)
    print(f"{'':41}", *(look.name for look in LOOKS))
    for name, way in WAYS.items():
        if arguments.only in name:
            ours = log_regrets(*way, arguments.seeds)
            each = [resampled_speedups(a, b, rng) for a, b in zip(ours, baseline)]
            overall = bracketed([geometric_mean(list(draw)) for draw in zip(*each)])
            print(f"{name:20} {overall:20}", *(f"{draws[0]:.2f}" for draws in each), flush=True)


if __name__ == "__main__":
    main()
