"""How many trials does `Target` take, beside minimising the distance from the target by hand?

    python -m benchmarks.trials.targets

The regret is the true distance from the target at `best()`, over that of a typical setting. By hand, it is
the better of the absolute and the squared distance, for each problem. The first three were used for tuning.
"""

import argparse
from collections.abc import Callable

import numpy as np

import dialin
from benchmarks.measure import Array, bracketed, geometric_mean, resampled_speedups

FLOOR = 3e-3
# The response, the number of parameters, the noise as a share of a typical distance, and the budget.
PROBLEMS: dict[str, tuple[Callable[[Array], Array], int, float, int]] = {
    "titration-1d": (lambda x: 7 + np.arcsinh(30 * (x[..., 0] - 0.6)), 1, 0.0, 12),
    "viscosity-2d-noisy": (lambda x: np.exp(2.5 * x[..., 0] - 1.5 * x[..., 1] ** 2), 2, 0.1, 24),
    "spring-3d": (lambda x: (1 + x[..., 0]) ** 4 / (1 + x[..., 1]) ** 3 / (1 + 2 * x[..., 2]), 3, 0.0, 24),
    "ripples-4d-noisy": (lambda x: np.sin(4 * x[..., :2]).sum(-1) + x[..., 2] * (1 + x[..., 3]), 4, 0.05, 32),
    "blend-6d": (lambda x: np.sqrt(0.1 + x**2 @ np.arange(1, 7)), 6, 0.0, 32),
}
BY_HAND: list[Callable[[float], float]] = [abs, np.square]


def regrets(name: str, seed: int, distance: Callable[[float], float] | None) -> list[float]:
    (response, dim, noise, budget), rng = PROBLEMS[name], np.random.default_rng(seed)
    values = response(rng.random((4096, dim)))
    target = float(np.quantile(values, rng.uniform(0.03, 0.97)))
    typical, goal = np.median(abs(values - target)), "minimize" if distance else dialin.Target(target)
    study, found = dialin.Study({f"x{i}": (0, 1) for i in range(dim)}, goal=goal, seed=seed), []
    for _ in range(budget):
        trial = study.ask()
        result = float(response(np.array(list(trial.params.values()))) + noise * typical * rng.normal())
        study.tell(trial, distance(result - target) if distance else result)
        found.append(abs(response(np.array(list(study.best().params.values()))) - target) / typical)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--first-seed", type=int, default=0)
    args, speedups, rng = parser.parse_args(), [], np.random.default_rng(0)
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    for name in PROBLEMS:
        ours, *by_hand = (
            np.log(np.maximum([regrets(name, seed, way) for seed in seeds], FLOOR))
            for way in [None, *BY_HAND]
        )
        speedups.append(min((resampled_speedups(ours, each, rng) for each in by_hand), key=lambda s: s[0]))
        print(f"{name:20} {bracketed(speedups[-1])}", flush=True)
    print("overall", bracketed([geometric_mean(list(draw)) for draw in zip(*speedups)]))


if __name__ == "__main__":
    main()
