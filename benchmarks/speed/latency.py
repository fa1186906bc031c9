"""How long does one step (ask, then tell) take beside the fastest peer?

    OMP_NUM_THREADS=1 python -m benchmarks.speed.latency [RESULTSxPARAMETERS | pairs ...]

For numbers the peer is Optuna's GPSampler, and both start from the same results. For pairs it is
BoTorch's PairwiseGP with EUBO, timed over answers 21 to 40 in six parameters. Both run in memory.
The figure is the ratio of the mean times over consecutive steps: 20 of them, or a fifth of the
results if that is more, so that a rare long refit counts. A slow peer is stopped after 8 seconds.
Needs optuna, torch, botorch and greenlet beside dialin.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import greenlet  # noqa: F401  (without it, Optuna falls back to a search half as fast)
import numpy as np

from benchmarks.contenders import BoTorchPairs, Dialin, DialinPairs, Optuna, cube
from benchmarks.problems.standard import CHOICES, hartmann6

CASES = ["30x6", "100x6", "100x20", "300x6", "1000x6", "pairs"]


def mean_times(ours: Any, peer: Any, step: Callable[[Any], None], skip: int, steps: int) -> Iterator[float]:
    """Each one's mean step time, leaving out its first `skip` steps."""
    for contender, seconds in [(ours, np.inf), (peer, 8)]:
        for _ in range(skip):
            step(contender)
        start, done = time.perf_counter(), 0
        while done < steps and time.perf_counter() - start < seconds:
            step(contender)
            done += 1
        yield (time.perf_counter() - start) / done


def numbers(count: int, dim: int) -> Iterator[float]:
    def step(contender: Any) -> None:
        x = contender.ask()
        contender.tell(x, float(hartmann6(x)))

    xs = np.random.default_rng(0).random((count, dim))
    contenders = [Dialin(cube(dim), 0), Optuna(cube(dim), 0)]
    for contender in contenders:
        contender.load(xs.tolist(), hartmann6(xs).tolist())
    return mean_times(*contenders, step, skip=1, steps=max(20, count // 5))


def pairs() -> Iterator[float]:
    def step(contender: Any) -> None:
        contender.tell(person.choose(contender.ask()))

    person = CHOICES[-1].instance(0)
    return mean_times(DialinPairs(person.domain, 0), BoTorchPairs(person.domain, 0), step, skip=20, steps=20)


def main(cases: list[str]) -> None:
    warnings.simplefilter("ignore")
    ratios = []
    for case in cases:
        ours, theirs = pairs() if case == "pairs" else numbers(*map(int, case.split("x")))
        ratios.append(theirs / ours)
        print(f"{case:8} dialin {1e3 * ours:7.1f} ms   peer {1e3 * theirs:7.1f} ms   {ratios[-1]:.1f}x")
    print(f"at least {min(ratios):.1f}x faster than the fastest peer")


if __name__ == "__main__":
    main(sys.argv[1:] or CASES)
