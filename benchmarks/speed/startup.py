"""From a new process to its first model-based question, beside Optuna's GPSampler: time and peak memory.

    python -m benchmarks.speed.startup PYTHON_WITH_OPTUNA [--runs 5]

Each process imports its library, makes a study in memory with six parameters, adds ten results (Optuna's
first ten trials are random) and asks once, on one thread. The two take turns, after a run of each that fills
the disk cache, and medians are reported. GPSampler needs PyTorch; on Windows, both Pythons need psutil.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

PARAMETERS, RESULTS = 6, 10


def peak_megabytes() -> float:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset / 1e6
    import resource

    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def first_question(who: str) -> None:
    # Imported here to keep the parent small: on Linux, a child's peak starts at its parent's size.
    import numpy as np

    from benchmarks.contenders import FOR_NUMBERS, cube
    from benchmarks.problems.standard import hartmann6

    contender, xs = (
        FOR_NUMBERS[who](cube(PARAMETERS), 0),
        np.random.default_rng(0).random((RESULTS, PARAMETERS)),
    )
    contender.load(xs.tolist(), hartmann6(xs).tolist())
    contender.ask()
    print(time.time(), time.process_time(), peak_megabytes())


def launch(python: str, who: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and megabytes, as they stand at the question: shutting down is not counted."""
    command = [
        python,
        "-W",
        "ignore",
        "-c",
        f"from benchmarks.speed import startup; startup.first_question({who!r})",
    ]
    path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])])
    environment, began = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": path}, time.time()
    asked, cpu, megabytes = map(float, subprocess.check_output(command, env=environment).split())
    return asked - began, cpu, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="a Python that has optuna and torch")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    rounds = [(launch(sys.executable, "dialin"), launch(args.python, "optuna")) for _ in range(args.runs + 1)]
    ours, theirs = ([median(values) for values in zip(*side)] for side in zip(*rounds[1:]))
    for measure, a, b in zip(["seconds", "CPU seconds", "peak MB"], ours, theirs):
        print(f"{measure:12} dialin {a:7.2f}   optuna {b:7.2f}   {b / a:.1f}x")


if __name__ == "__main__":
    main()
