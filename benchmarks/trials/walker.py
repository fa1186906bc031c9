"""Walking time until a simulated walker's step frequency is within 2% of the lowest cost, and stays there.

python -m benchmarks.trials.walker [--walkers 40]

Both methods start at the same frequency, and use the same estimate of the steady state. Gradient descent
walks a bout on each side of its frequency, then steps down the slope by a gain that decays. Its gain, decay
and bout length are the best of a grid on these very walkers; the lines with half and twice that gain show
what a guess made beforehand might give. dialin has the example's settings. A method that is not within 2% at
the end counts as taking the whole session.
"""

import argparse
from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from examples.step_frequency import BOUT, FASTEST, SLOWEST, Walker, bouts, steady_state

SESSION, WITHIN = 2400, 0.02
# Gain, iterations after which it has halved, and seconds in a bout.
GRID = list(product([0.06, 0.09, 0.12, 0.16], [1, 3], [60, 120]))


def descend(walker: Walker, probe: float, gain: float, decay: float, seconds: float) -> Iterator[float]:
    """The frequency after each bout. Frequency and cost count in shares, so one gain suits every walker."""
    frequency = float(walker.first_frequency)
    for iteration in range(SESSION):
        sides = np.clip(frequency * (1 + probe * (-1) ** iteration * np.array([1, -1])), SLOWEST, FASTEST)
        first, second = (steady_state(*walker.walk(side, seconds))[0] for side in sides)
        yield frequency
        slope = 2 * (first - second) / (first + second) / np.log(sides[0] / sides[1])
        frequency = np.clip(frequency * np.exp(-gain / (1 + iteration / decay) * slope), SLOWEST, FASTEST)
        yield frequency


def minutes(walker: Walker, frequencies: Iterator[float], seconds: float) -> float:
    costs = [walker.steady_watts(each) for each in islice(frequencies, int(SESSION / seconds))]
    last_miss = max(np.flatnonzero(np.array(costs) > (1 + WITHIN) * walker.least_watts), default=-1)
    return min((last_miss + 2) * seconds, SESSION) / 60


def by_dialin(seed: int) -> float:
    walker = Walker(seed)
    return minutes(walker, (study.best().params["frequency"] for study in bouts(walker, seed)), BOUT)


def by_descent(seed: int, probe: float, gain: float, decay: float, seconds: float) -> float:
    walker = Walker(seed)
    return minutes(walker, descend(walker, probe, gain, decay, seconds), seconds)


def summary(times: list[float]) -> str:
    doubt = np.std(times, ddof=1) / np.sqrt(len(times))
    return f"mean {np.mean(times):.1f} ± {doubt:.1f} min, median {np.median(times):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--walkers", type=int, default=40)
    seeds = range(parser.parse_args().walkers)
    ours = [by_dialin(seed) for seed in seeds]
    print(f"dialin: {summary(ours)}. Wanted: at most 0.5 of gradient descent's time.")
    for probe in 0.05, 0.10:
        gain, decay, seconds = min(GRID, key=lambda each: sum(by_descent(s, probe, *each) for s in seeds))
        print(
            f"gradient descent, probing ±{probe:.0%}, best with gain {gain}, decay {decay}, {seconds} s bouts"
        )
        for name, factor in {"best": 1, "half": 0.5, "twice": 2}.items():
            theirs = [by_descent(seed, probe, factor * gain, decay, seconds) for seed in seeds]
            print(f"  {name:6}{summary(theirs)}; dialin takes {np.mean(ours) / np.mean(theirs):.2f} of it")


if __name__ == "__main__":
    main()
