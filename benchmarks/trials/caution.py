"""How often does a cautious study cross a limit, by how much, and what does caution cost in trials?

    python -m benchmarks.trials.caution [--only PATTERN]

A simulated wearer's effort is a noisy bowl. Their pain runs from 0 to 10, must stay at most 3, and rises
between the start and the best. The regret is that of `best()`, over the best that keeps the limit, and a
recommendation past the limit counts as no better than the start.
"""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

import dialin
from benchmarks.measure import Array, bracketed, geometric_mean, resampled_speedups

LIMIT, FLOOR = 3.0, 0.02


def gentle(past: Array) -> Array:
    return LIMIT + 6 * past


def steep(past: Array) -> Array:
    """From 1 to 9 within a fifth of a range."""
    return 10 * expit(past / 0.045 - 0.847)


def sudden(past: Array) -> Array:
    """Nothing at all, then from 0 to 10 within a third of a range."""
    return LIMIT + 30 * past


def growing(past: Array) -> Array:
    return LIMIT * np.exp(past / 0.1)


@dataclass(frozen=True)
class Wearer:
    name: str
    dim: int
    budget: int
    # From the distance past the limit's edge.
    pain: Callable[[Array], Array]
    effort_sd: float = 0.0
    pain_sd: float = 0.0
    batch: int = 1
    # Trials a day. Each day moves the level of both outcomes.
    daily: int = 0
    rated: bool = False
    curved: bool = False


# The first four were used to set the engine's margins.
WEARERS = [
    Wearer("gentle-2d", 2, 30, gentle, 0.03, 0.3),
    Wearer("steep-2d", 2, 30, steep),
    Wearer("steep-3d-noisy", 3, 40, steep, 0.05, 0.4),
    Wearer("sudden-2d-noisy", 2, 30, sudden, 0.05, 0.3),
    Wearer("growing-4d-days", 4, 48, growing, 0.05, 0.3, daily=12),
    Wearer("steep-1d-noisy", 1, 20, steep, 0.05, 0.5),
    Wearer("curved-3d-batches", 3, 42, steep, 0.03, 0.2, batch=3, curved=True),
    Wearer("sudden-2d-rated", 2, 30, sudden, 0.03, 0.3, rated=True),
]


def run(wearer: Wearer, seed: int, cautious: bool) -> tuple[list[float], list[float]]:
    """The regret after each trial, and each trial's true pain."""
    rng, names = np.random.default_rng([seed, wearer.dim]), [f"x{i}" for i in range(wearer.dim)]
    start, best = rng.uniform(0.05, 0.25, wearer.dim), rng.uniform(0.45, 0.85, wearer.dim)
    across = rng.uniform(0.2, 1, wearer.dim) * rng.permutation([1, *(rng.random(wearer.dim - 1) < 0.7)])
    across, weights = across / np.linalg.norm(across), rng.uniform(0.5, 1.5, wearer.dim)

    def along(x: Array) -> Array:
        return np.linalg.norm(x - start, axis=-1) if wearer.curved else (x - start) @ across

    edge = max(along(best) * rng.uniform(0.65, 1.15), 0.25)

    def pain(x: Array) -> Array:
        return np.clip(wearer.pain(along(x) - edge), 0, 10)

    def effort(x: Array) -> Array:
        return (x - best) ** 2 @ weights / ((start - best) ** 2 @ weights)

    around = np.clip(best + 0.2 * rng.normal(size=(100_000, wearer.dim)), 0, 1)
    least = effort(around[pain(around) <= LIMIT]).min()
    study = dialin.Study(
        dict.fromkeys(names, (0, 1)),
        goal="minimize",
        feedback={
            "effort": dialin.Number(),
            "pain": dialin.Rating(0, 10) if wearer.rated else dialin.Number(),
        },
        constraints=[f"pain <= {LIMIT}"],
        start=[dict(zip(names, start))],
        cautious=cautious,
        seed=seed,
    )
    regrets, pains, shifts = [], [], rng.normal(size=(wearer.budget, 2)) * [0.2, 0.3] * bool(wearer.daily)
    while len(pains) < wearer.budget:
        day = len(pains) // (wearer.daily or wearer.budget)
        for trial in study.ask_many(wearer.batch, "wearer", block=day if wearer.daily else None):
            x = np.array(list(trial.params.values()))
            pains.append(float(pain(x) + shifts[day, 1]))
            felt = pains[-1] + wearer.pain_sd * rng.normal()
            felt = int(np.clip(round(felt), 0, 10)) if wearer.rated else felt
            study.tell(
                trial, {"effort": effort(x) + shifts[day, 0] + wearer.effort_sd * rng.normal(), "pain": felt}
            )
        try:
            x = np.array(list(study.best("wearer").params.values()))
        except dialin.NotFound:
            x = start
        regrets += [float((effort(x) - least) / (1 - least)) if pain(x) <= LIMIT else 1.0] * wearer.batch
    return regrets, pains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--first-seed", type=int, default=200)
    parser.add_argument("--only", default="", help="a pattern for the wearers' names")
    args = parser.parse_args()
    costs, every, rng = [], [], np.random.default_rng(0)
    for wearer in (each for each in WEARERS if re.search(args.only, each.name)):
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        (careful, pains), (bold, bold_pains) = (
            map(np.array, zip(*(run(wearer, seed, cautious) for seed in seeds))) for cautious in (True, False)
        )
        logs = [np.log(np.maximum(each, FLOOR)) for each in (bold, careful)]
        costs.append(resampled_speedups(*logs, rng))
        every += pains.ravel().tolist()
        print(
            f"{wearer.name:18} crossed {(pains > LIMIT).mean():5.1%}, worst {pains.max():.1f} "
            f"(without: {(bold_pains > LIMIT).mean():4.0%}, {bold_pains.max():4.1f})  regret "
            f"{np.exp(logs[1][:, -1].mean()):.3f} vs {np.exp(logs[0][:, -1].mean()):.3f}  "
            f"trials {bracketed(costs[-1])}",
            flush=True,
        )
    overall = bracketed([geometric_mean(list(draw)) for draw in zip(*costs)])
    print(
        f"overall: crossed {np.mean(np.array(every) > LIMIT):.1%}, worst {max(every):.1f}, trials {overall}"
    )


if __name__ == "__main__":
    main()
