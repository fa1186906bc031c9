"""The same scripts on GPyOpt and on dialin.gpyopt: CPU time, and how close each ends to the optimum.

    python -m benchmarks.trials.gpyopt_scripts PYTHON_WITH_GPYOPT [--seeds 10]

GPyOpt needs an environment of its own (docs/gpyopt.md), so this file also runs on Python 3.8. A seed gives
both the same starting points. Imports are not timed.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import subprocess
import sys
import time
from typing import Any

import numpy as np


def box(bounds: Any) -> list[dict[str, Any]]:
    return [{"name": f"x{i}", "type": "continuous", "domain": ends} for i, ends in enumerate(bounds)]


def scripts(library: Any) -> dict[str, dict[str, Any]]:
    """Each has its true function, that function's lowest value, its steps, and the constructor's keywords."""
    examples = library.objective_examples
    forrester, branin = examples.experiments1d.forrester(), examples.experiments2d.branin()
    camel, alpine = examples.experiments2d.sixhumpcamel(), examples.experimentsNd.alpine1(4)
    mixed = [
        *box([(-5, 5)] * 2),
        {"name": "n", "type": "discrete", "domain": (3, 8, 10)},
        {"name": "kind", "type": "categorical", "domain": (0, 1, 2)},
    ]
    arms = np.random.RandomState(0).uniform([-5, 1], [10, 15], (300, 2))
    rules = [{"name": "disc", "constraint": "(x[:,0] - 1)**2 + x[:,1]**2 - 0.64"}]
    turns = np.linspace(0, 2 * np.pi, 200_001)
    rim = camel.f(np.column_stack([1 + 0.8 * np.cos(turns), 0.8 * np.sin(turns)])).min()
    on_forrester = {"f": forrester.f, "domain": box(forrester.bounds), "lowest": -6.02074006}
    on_branin = {"f": branin.f, "domain": box(branin.bounds), "lowest": 0.39788735}
    on_camel = {"f": camel.f, "domain": box(camel.bounds), "lowest": -1.03162846}
    return {
        "forrester, exact": dict(on_forrester, steps=15, exact_feval=True),
        "forrester, outside": dict(on_forrester, steps=10, outside=True),
        "branin": dict(on_branin, steps=25),
        "branin, batches": dict(on_branin, steps=7, batch_size=4, evaluator_type="local_penalization"),
        "camel, LCB": dict(on_camel, steps=25, acquisition_type="LCB", exact_feval=True),
        "camel, noisy": dict(on_camel, steps=25, sd=0.1),
        "camel, constrained": dict(on_camel, steps=20, constraints=rules, lowest=rim, exact_feval=True),
        "alpine, mixed": {"f": alpine.f, "domain": mixed, "lowest": alpine.f(np.r_[0, 0, 3, 0]), "steps": 25},
        "branin, bandit": dict(
            on_branin,
            steps=15,
            domain=[{"name": "arm", "type": "bandit", "domain": arms}],
            lowest=branin.f(arms).min(),
            de_duplication=True,
        ),
    }


def run(
    library: Any, f: Any, lowest: float, steps: int, sd: float = 0, outside: bool = False, **keywords: Any
) -> float:
    """The regret of the point that the script ends with."""
    make = library.methods.BayesianOptimization
    search = make(lambda x: f(x) + sd * np.random.randn() if sd else f(x), **keywords)
    if outside:
        X, Y = search.X, search.Y
        for _ in range(steps):
            X = np.vstack([X, make(None, X=X, Y=Y, **keywords).suggest_next_locations()])
            Y = f(X)
        return float(Y.min() - lowest)
    search.run_optimization(steps, eps=-1)  # so that neither stops early
    return float((f(search.x_opt[None]) - lowest).item())


def measure(module: str, seeds: int) -> dict[str, list[tuple[float, float]]]:
    library, found = importlib.import_module(module), {}
    run(library, **dict(scripts(library)["branin"], steps=1))  # it loads what is imported on first use
    for name, script in scripts(library).items():
        found[name] = []
        for seed in range(seeds):
            np.random.seed(seed)
            began = time.process_time()
            regret = run(library, **script)
            found[name].append((time.process_time() - began, regret))
    return found


def side(python: str, module: str, seeds: int) -> dict[str, list[list[float]]]:
    settings = {**os.environ, "MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [python, __file__, "--module", module, "--seeds", str(seeds)]
    printed = subprocess.run(command, env=settings, stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def report(theirs: dict[str, Any], ours: dict[str, Any]) -> None:
    print(
        f"{'':20}{'times as fast':>14}{'median regret: GPyOpt':>23}{'dialin':>10}{'as close or closer':>20}"
    )
    for name in ours:
        (their_time, their_regret), (our_time, our_regret) = (
            np.transpose(theirs[name]),
            np.transpose(ours[name]),
        )
        print(
            f"{name:20}{their_time.sum() / our_time.sum():14.1f}{np.median(their_regret):23.2g}"
            f"{np.median(our_regret):10.2g}{(our_regret <= their_regret).sum():14} of {len(our_regret):2}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", nargs="?", help="a Python that has GPyOpt 1.2.6")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--module", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.module:
        print(json.dumps(measure(arguments.module, arguments.seeds)))
    elif arguments.python:
        report(
            side(arguments.python, "GPyOpt", arguments.seeds),
            side(sys.executable, "dialin.gpyopt", arguments.seeds),
        )
    else:
        parser.error("name a Python that has GPyOpt 1.2.6")
