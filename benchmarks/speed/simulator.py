"""How fit_simulator's own time grows with its runs: CPU seconds for 50 and for 500, on a free simulator.

python -m benchmarks.speed.simulator
"""

import math
import time
from statistics import median

import numpy as np

import dialin


def seconds(trials: int, seed: int) -> float:
    rng, began = np.random.default_rng(seed), time.process_time()

    def distance(a: float, b: float) -> float:
        return math.hypot(rng.normal(a - 1, 0.3), rng.normal(b, 0.2))

    dialin.fit_simulator(distance, {"a": (-4, 4), "b": (-4, 4)}, trials=trials, seed=seed, progress=False)
    return time.process_time() - began


if __name__ == "__main__":
    seconds(20, 99)  # imports are no part of either
    few, many = map(median, zip(*[(seconds(50, seed), seconds(500, 10 + seed)) for seed in range(3)]))
    print(f"50 runs {few:.2f} s; 500 runs {many:.2f} s; {many / few:.1f} times as long")
