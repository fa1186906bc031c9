"""Whether the 95% intervals cover the truth, and whether `settled` can be believed.

python -m benchmarks.accuracy.honesty [--seeds 16]
"""

import argparse

import numpy as np

import dialin
from benchmarks.people import Person, Taste, study_for
from benchmarks.trials.feedback import KINDS, PROBLEMS


def coverage(feedback: object, seeds: int) -> tuple[float, float]:
    """At the recommended settings and at random ones, after every tenth answer."""
    at_best, anywhere = [], []
    for shape, size, budget in PROBLEMS:
        for seed in range(seeds):
            taste = Taste.drawn(shape, size, seed)
            study, person = study_for(taste, feedback, seed), Person(taste, seed)
            rng = np.random.default_rng(seed)
            for _ in range(budget // 10):
                person.takes_part(study, 10)
                best = study.best()
                at_best.append(best.low <= person.expected(feedback, [best.params])[0] <= best.high)
                settings = [dict(zip(taste.space, row)) for row in rng.random((20, size))]
                predicted, truth = study.predict(settings), person.expected(feedback, settings)
                anywhere.append(np.mean((predicted.low <= truth) & (truth <= predicted.high)))
    return float(np.mean(at_best)), float(np.mean(anywhere))


def regret_when_settled(taste: Taste, feedback: object, seed: int, budget: int) -> float:
    study, person = study_for(taste, feedback, seed), Person(taste, seed)
    for _ in range(budget):
        person.takes_part(study, 1)
        if (best := study.best()).settled:
            return taste.regret(best.params)
    return np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["intervals", "settled"])
    parser.add_argument("--seeds", type=int, default=16)
    arguments = parser.parse_args()
    seeds = arguments.seeds
    for feedback in KINDS if "intervals" in arguments.parts else ():
        at_best, anywhere = coverage(feedback, seeds)
        print(
            f"{feedback!s:22} intervals cover {at_best:.0%} at the best, {anywhere:.0%} anywhere", flush=True
        )
    for feedback in (
        (dialin.BestOf(4), dialin.Number(), dialin.Rating(), dialin.Slider())
        if "settled" in arguments.parts
        else ()
    ):
        regrets = np.array(
            [
                [
                    regret_when_settled(Taste.drawn(shape, size, seed), feedback, seed, 40)
                    for seed in range(seeds)
                ]
                for shape, size, _ in PROBLEMS
            ]
        )
        settled, right = np.isfinite(regrets), regrets < 0.05
        each = ", ".join(
            f"{shape}-{size} {a}/{b}"
            for (shape, size, _), a, b in zip(PROBLEMS, right.sum(1), settled.sum(1))
        )
        print(
            f"{feedback!s:22} under 5% in {right.sum()} of {settled.sum()} settled within 40 ({each})",
            flush=True,
        )


if __name__ == "__main__":
    main()
