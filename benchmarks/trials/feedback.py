"""How many answers simulated people need: by kind of feedback, with help from others, and when they slip.

    python -m benchmarks.trials.feedback [kinds] [crowd] [hunch] [careless] [--seeds 16]

Each figure is the answers needed to reach the baseline's final regret, as a share of those that the baseline
needed; where the baseline ends lower, the other's final regret is the level. It is a geometric mean over the
problems, which are also listed.
"""

import argparse
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import dialin
from benchmarks.measure import Array, curve, geometric_mean, steps_to
from benchmarks.people import Person, Taste, study_for

PROBLEMS = [("peaks", 2, 30), ("bowl", 3, 30), ("likeness", 5, 40), ("bowl", 10, 60)]
KINDS = [
    dialin.Number(),
    dialin.YesNo(),
    dialin.Rating(),
    dialin.BestOf(2),
    dialin.BestOf(4),
    dialin.Ranking(4),
    dialin.Marks(4),
    dialin.Slider(),
    dialin.Plane(),
]
EARLIER_PEOPLE, EARLIER_ANSWERS = 5, 20

# Given the new person's taste, the feedback and a seed: a study that is ready for them.
Setup = Callable[..., dialin.Study]


def alone(taste: Taste, feedback: Any, seed: int) -> dialin.Study:
    return study_for(taste, feedback, seed)


def random_questions(taste: Taste, feedback: Any, seed: int) -> dialin.Study:
    return study_for(taste, feedback, seed, acquisition="random")


def after_similar(taste: Taste, feedback: Any, seed: int) -> dialin.Study:
    earlier = study_for(taste, feedback, seed, pool=False)
    for number in range(EARLIER_PEOPLE):
        own_seed = 1000 * (seed + 1) + number
        Person(taste.similar(own_seed), own_seed).takes_part(earlier, EARLIER_ANSWERS, f"earlier {number}")
    return study_for(taste, feedback, seed, learn_from=[earlier])


def after_opposite(taste: Taste, feedback: Any, seed: int) -> dialin.Study:
    return after_similar(taste.opposite(), feedback, seed)


def right_hunch(taste: Taste, feedback: Any, seed: int) -> dialin.Study:
    """As near the favourite as a similar person's would be."""
    guess = taste.similar(seed).favourite
    return study_for(
        taste, feedback, seed, space={n: dialin.Real(0, 1, hunch=x) for n, x in zip(taste.space, guess)}
    )


def wrong_hunch(taste: Taste, feedback: Any, seed: int) -> dialin.Study:
    return right_hunch(taste.opposite(), feedback, seed)


@cache
def log_regrets(setup: Setup, feedback: Any, seeds: int, careless: float = 0.0) -> list[Array]:
    """For each problem, seeds by answers."""
    found = []
    for shape, size, budget in PROBLEMS:
        regrets = np.empty((seeds, budget))
        for seed in range(seeds):
            taste = Taste.drawn(shape, size, seed)
            study, person = setup(taste, feedback, seed), Person(taste, seed, careless=careless)
            for step in range(budget):
                person.takes_part(study, 1, "new")
                regrets[seed, step] = taste.regret(study.best("new").params)
        found.append(np.log(np.maximum(regrets, 1e-4)))
    return found


def compared(ours: list[Array], baseline: list[Array]) -> str:
    shares = []
    for a, b in zip(map(curve, ours), map(curve, baseline)):
        level = max(a[-1], b[-1])
        shares.append(steps_to(level, a) / steps_to(level, b))
    return f"{geometric_mean(shares):.2f} ({' '.join(f'{share:.2f}' for share in shares)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["kinds", "crowd", "hunch", "careless"])
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--only", default="", help="kinds of feedback whose name contains this")
    arguments = parser.parse_args()
    seeds, kinds = arguments.seeds, [kind for kind in KINDS if arguments.only in str(kind)]
    for kind in kinds if "kinds" in arguments.parts else ():
        ours = log_regrets(alone, kind, seeds)
        print(
            f"{kind!s:22} of random's {compared(ours, log_regrets(random_questions, kind, seeds))}",
            f" of pairs' {compared(ours, log_regrets(alone, dialin.BestOf(2), seeds))}",
            flush=True,
        )
    setups = {"crowd": [after_similar, after_opposite], "hunch": [right_hunch, wrong_hunch]}
    for kind in kinds if arguments.only else [dialin.Number(), dialin.BestOf(4)]:
        for setup in (each for part in arguments.parts for each in setups.get(part, ())):
            share = compared(log_regrets(setup, kind, seeds), log_regrets(alone, kind, seeds))
            print(f"{kind!s:22} {setup.__name__:15} {share}", flush=True)
    for kind in kinds if "careless" in arguments.parts else ():
        share = compared(log_regrets(alone, kind, seeds, 0.1), log_regrets(alone, kind, seeds))
        print(f"{kind!s:22} 10% careless    {share}", flush=True)


if __name__ == "__main__":
    main()
