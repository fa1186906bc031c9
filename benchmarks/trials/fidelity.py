"""What cheap, rough trials save: the cost at which each method reaches the same regret.

    python -m benchmarks.trials.fidelity [--seeds 16] [--first 100] [--sampler] [WORD ...]

| method | a trial | what it recommends |
|---|---|---|
| dialin with `fidelity` | at the effort that it chooses, paid from scratch | `best()` |
| dialin without | at full effort | `best()` |
| Optuna's TPE with Hyperband | reports at each unit of effort; pays until pruned | its best full trial |
| with --sampler, dialin's sampler with Hyperband | the same | the same |

The measure is that of peers.py, with cost in place of steps.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import optuna

import dialin
from benchmarks.measure import Array, bracketed, resampled_speedups
from benchmarks.problems.fidelity import FULL, PROBLEMS, Instance

FLOOR, MARKS_A_TRIAL = 1e-4, 2
# After each trial: its effort, and a function that gives the recommended point.
Run = Iterator[tuple[int, Callable[[], list[float] | None]]]


def with_dialin(instance: Instance, seed: int, rough: bool) -> Run:
    names = [f"x{axis}" for axis in range(instance.problem.size)]
    space = dict.fromkeys(names, (0, 1)) | ({"effort": dialin.Integer(1, FULL)} if rough else {})
    study = dialin.Study(space, goal="minimize", fidelity="effort" if rough else None, seed=seed)
    while True:
        trial = study.ask()
        effort = trial.params.get("effort", FULL)
        study.tell(trial, instance.measure([trial.params[name] for name in names], effort))
        yield effort, lambda: list(study.best().params.values())[: len(names)]


def with_hyperband(instance: Instance, seed: int, sampler: Callable[..., optuna.samplers.BaseSampler]) -> Run:
    pruner = optuna.pruners.HyperbandPruner(1, FULL, reduction_factor=3)
    study = optuna.create_study(sampler=sampler(seed=seed), pruner=pruner, study_name=f"seed {seed}")
    while True:
        trial = study.ask()
        x = [trial.suggest_float(f"x{axis}", 0, 1) for axis in range(instance.problem.size)]
        for effort in range(1, FULL + 1):
            trial.report(value := instance.measure(x, effort), effort)
            if effort < FULL and trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                break
        else:
            study.tell(trial, value)
        yield effort, lambda: list(study.best_params.values())


METHODS = {
    "fidelity": partial(with_dialin, rough=True),
    "without": partial(with_dialin, rough=False),
    "TPE": partial(with_hyperband, sampler=optuna.samplers.TPESampler),
    "sampler": partial(with_hyperband, sampler=dialin.optuna.Sampler),
}


def log_regrets(method: str, name: str, seed: int) -> Array:
    """At each mark of cost, from the trials that were paid for by then."""
    instance, spent, found = Instance(name, seed), 0, [1.0]
    marks = np.arange(1, MARKS_A_TRIAL * instance.problem.budget + 1) * FULL / MARKS_A_TRIAL
    costs = [0]
    for effort, recommended in METHODS[method](instance, seed):
        spent += effort
        if spent > marks[-1]:
            break
        # Among very cheap trials it is read only once for each mark, which can only cost that method.
        if np.searchsorted(marks, spent) > np.searchsorted(marks, costs[-1]) or effort > 3 or len(costs) == 1:
            costs.append(spent)
            found.append(instance.regret(recommended()))
    return np.log(np.maximum(found, FLOOR))[np.searchsorted(costs, marks, side="right") - 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="only the problems whose name has one")
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--first", type=int, default=100, help="the strategy was made on seeds under 100")
    parser.add_argument("--sampler", action="store_true", help="run dialin's Optuna sampler too")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    seeds = range(options.first, options.first + options.seeds)
    for name, problem in PROBLEMS.items():
        if not options.words or any(word in name for word in options.words):
            pairs = [("fidelity", "without"), ("fidelity", "TPE")] + [("sampler", "TPE")] * options.sampler
            methods = {method for pair in pairs for method in pair}
            runs = {each: np.array([log_regrets(each, name, seed) for seed in seeds]) for each in methods}
            gains = (f"{a} over {b} {bracketed(resampled_speedups(runs[a], runs[b], rng))}" for a, b in pairs)
            notes = " (tuned on)" * problem.tuned_on + " (misleads)" * problem.misleads
            print(f"{name}{notes}: {'; '.join(gains)}", flush=True)


if __name__ == "__main__":
    main()
