"""Trials needed with limits, several objectives and mixed spaces, and what gradients and costs save.

python -m benchmarks.trials.experiments [--only NAME]     beside the recorded curves of Optuna's GPSampler
python -m benchmarks.trials.experiments --time            CPU time of a step; needs optuna and torch
python -m benchmarks.trials.experiments --record          add Optuna's missing curves to recorded/

Both are scored on the best that they have tried, and run with their defaults: Optuna's first 10 trials are
random, and neither is told that results are exact. Brackets hold 90% of the results when seeds are resampled.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import dialin
from benchmarks.measure import bracketed, geometric_mean, resampled_speedups
from benchmarks.problems.experiments import BESIDE_OPTUNA, WITH_COSTS, WITH_GRADIENTS, Array, Problem

RECORD = Path(__file__).parent / "recorded" / "experiments-optuna.jsonl"
Step = Callable[[], list[float]]


def dialin_step(problem: Problem, seed: int, details: Callable[..., dict[str, Any]] = lambda _: {}) -> Step:
    goal = {f"f{index}": "minimize" for index in range(problem.objectives)}
    limited = {f"c{index}": "track" for index in range(problem.limits)}
    limits = [f"{name} <= 0" for name in limited]
    study = dialin.Study(problem.space, goal=goal | limited, constraints=limits, seed=seed)

    def step() -> list[float]:
        trial = study.ask()
        outcomes = problem.outcomes(trial.params, seed)
        study.tell(trial, dict(zip(goal | limited, outcomes)), **details(trial.params))
        return outcomes

    return step


def optuna_step(problem: Problem, seed: int) -> Step:
    import optuna
    import torch

    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.GPSampler(seed=seed)
    study = optuna.create_study(directions=["minimize"] * problem.objectives, sampler=sampler)

    def suggest(trial: optuna.Trial, name: str, each: Any) -> Any:
        if isinstance(each, dialin.Category):
            return trial.suggest_categorical(name, each.values)
        in_range = trial.suggest_int if isinstance(each, dialin.Integer) else trial.suggest_float
        return in_range(name, each.low, each.high)

    def step() -> list[float]:
        trial = study.ask()
        outcomes = problem.outcomes(
            {name: suggest(trial, name, p) for name, p in problem.space.items()}, seed
        )
        for index, excess in enumerate(outcomes[problem.objectives :]):
            trial.set_constraint(f"c{index}", excess)
        study.tell(trial, outcomes[: problem.objectives])
        return outcomes

    return step


def regrets(problem: Problem, step: Step) -> Array:
    return problem.regrets(np.array([step() for _ in range(problem.trials)]))


def recorded() -> dict[tuple[str, int], list[float]]:
    lines = RECORD.read_text(encoding="utf-8").splitlines() if RECORD.exists() else []
    return {(each["problem"], each["seed"]): each["regret"] for each in map(json.loads, lines)}


def record(problems: list[Problem], seeds: int) -> None:
    from optuna import __version__

    done = recorded()
    for seed, problem in product(range(seeds), problems):
        if (problem.name, seed) not in done:
            curve = [float(f"{each:.4g}") for each in regrets(problem, optuna_step(problem, seed))]
            line = {"problem": problem.name, "seed": seed, "optuna": __version__, "regret": curve}
            with RECORD.open("a", encoding="utf-8") as out:
                print(json.dumps(line, separators=(",", ":")), file=out)


def against_optuna(problem: Problem, seed: int) -> tuple[Array, Array]:
    return regrets(problem, dialin_step(problem, seed)), np.array(recorded()[problem.name, seed])


def with_and_without_gradients(problem: Problem, seed: int) -> tuple[Array, Array]:
    def slopes(params: dict[str, Any]) -> dict[str, Any]:
        """By a complex step, which is exact to round-off."""
        nudged = (problem.outcomes(params | {name: x + 1e-20j}, seed)[0] for name, x in params.items())
        return {"gradient": [1e20 * value.imag for value in nudged]}

    return regrets(problem, dialin_step(problem, seed, slopes)), regrets(problem, dialin_step(problem, seed))


def with_and_without_costs(problem: Problem, seed: int) -> tuple[Array, Array]:
    """Regret by cost spent. A trial costs 1 at the centre, 0.1 at one corner and 10 at its opposite.

    The dear direction is random, so the optimum is as often dear as cheap.
    """
    direction = np.random.default_rng([seed, 1]).normal(size=len(problem.space))
    direction *= np.log(100) / abs(direction).sum()

    def by_cost(told: bool) -> Array:
        costs, results = [], []

        def details(params: dict[str, Any]) -> dict[str, Any]:
            costs.append(float(np.exp(direction @ (np.array(list(params.values())) - 0.5))))
            return {"cost": costs[-1]} if told else {}

        step = dialin_step(problem, seed, details)
        while sum(costs) < problem.trials:
            results.append(step())
        paid_for = np.searchsorted(np.cumsum(costs), np.arange(1, problem.trials + 1) + 1e-9)
        return problem.regrets(np.array(results))[paid_for - 1]

    return by_cost(True), by_cost(False)


def compare(problem: Problem, pair: Callable[[Problem, int], tuple[Array, Array]], seeds: int) -> float:
    curves = np.array([pair(problem, seed) for seed in range(seeds)])
    ours, theirs = np.log(np.maximum(curves, problem.floor)).transpose(1, 0, 2)
    speedups = resampled_speedups(ours, theirs, np.random.default_rng(0))
    finals = " vs ".join(f"{np.exp(side[:, -1].mean()):.4g}" for side in (ours, theirs))
    print(f"  {problem.name:16} {bracketed(speedups)}; regret {finals}", flush=True)
    return speedups[0]


def step_times(problem: Problem) -> float:
    """The median step from the 13th trial to the 24th, when both use their models."""
    medians = []
    for step in dialin_step(problem, 0), optuna_step(problem, 0):
        ends = []
        for _ in range(24):
            step()
            ends.append(time.process_time())
        medians.append(1000 * float(np.median(np.diff(ends[11:]))))
    ours, theirs = medians
    print(f"  {problem.name:16} {theirs / ours:.1f}x; {ours:.1f} vs {theirs:.0f} ms", flush=True)
    return theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="groups or problems whose name contains this")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    groups = [(name, problems, against_optuna, "trials", 1.3) for name, problems in BESIDE_OPTUNA.items()]
    if not options.time and not options.record:
        groups.append(("gradients", WITH_GRADIENTS, with_and_without_gradients, "trials", 2))
        groups.append(("cost", WITH_COSTS, with_and_without_costs, "cost", 1))
    for name, problems, pair, saved, wanted in groups:
        if not (chosen := [each for each in problems if options.only in f"{name} {each.name}"]):
            continue
        if options.record:
            record(chosen, options.seeds)
        elif options.time:
            print(f"{name}: saves {geometric_mean([step_times(p) for p in chosen]):.1f}x in time (wanted: 5)")
        else:
            ratio = geometric_mean([compare(each, pair, options.seeds) for each in chosen])
            print(f"{name}: saves {ratio:.2f}x in {saved} (wanted: over {wanted})")


if __name__ == "__main__":
    main()
