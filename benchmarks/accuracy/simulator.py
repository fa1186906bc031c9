"""How close 200 runs of fit_simulator come to a known posterior, beside rejection ABC with 20,000.

python -m benchmarks.accuracy.simulator [--only NAME] [--seeds 6]

The error is the sliced Wasserstein distance from exact draws, in the exact posterior's standard deviations.
Each seed has its own data. fit_simulator has its default threshold. Rejection ABC keeps its closest 10 to
1,000 runs, whichever number proves best for the problem: hindsight that a user would not have.
fit_simulator is given a distance with the right scales, and then summaries in units a thousandfold apart.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

import dialin

Array = NDArray[np.float64]
Random = np.random.Generator

RUNS, REJECTION_RUNS, KEPT = 200, 20_000, [10, 20, 35, 50, 100, 200, 500, 1000]
SIZE = 20
TIMES = np.linspace(-0.6, 1.4, SIZE)
DESIGN = np.column_stack([TIMES**0, TIMES, TIMES**2])


@dataclass(frozen=True)
class Simulator:
    """Its functions take rows of parameters, those with a log range as logs, so that the prior is a box."""

    space: dict[str, dialin.Real]
    simulate: Callable[[Array, Random], Array]
    # Sufficient statistics, each with about the same noise.
    summarise: Callable[[Array], Array]
    log_likelihood: Callable[[Array, Array], Array]

    @property
    def ends(self) -> Array:
        return self.rows(
            [{name: getattr(p, end) for name, p in self.space.items()} for end in ("low", "high")]
        )

    def rows(self, settings: list[dict[str, Any]]) -> Array:
        columns = (([params[name] for params in settings], each.log) for name, each in self.space.items())
        return np.column_stack([np.log(values) if log else values for values, log in columns])

    def prior(self, count: int, rng: Random) -> Array:
        return rng.uniform(*self.ends, (count, len(self.space)))

    def distances(self, rows: Array, data: Array, rng: Random) -> Array:
        return np.linalg.norm(self.summarise(self.simulate(rows, rng)) - self.summarise(data), axis=1)

    def exact(self, data: Array, rng: Random) -> Array:
        """By importance sampling, from a box that closes in on the posterior."""
        low, high = self.ends
        for _ in range(3):
            rows = rng.uniform(low, high, (100_000, len(low)))
            logs = self.log_likelihood(rows, data)
            held = rows[logs > logs.max() - 14]
            low, high = held.min(0), held.max(0)
        return rng.choice(rows, 4000, p=softmax(logs))


def linear(space: dict[str, dialin.Real], design: Array) -> Simulator:
    """Regression with noise of sd 1."""
    basis = np.linalg.qr(design)[0]
    return Simulator(
        space,
        lambda rows, rng: rng.normal(rows @ design.T),
        lambda data: data @ basis,
        lambda rows, data: -0.5 * ((rows @ design.T - data) ** 2).sum(1),
    )


SIMULATORS = {
    "poisson rate": Simulator(
        {"rate": dialin.Real(0.5, 50, log=True)},
        lambda rows, rng: rng.poisson(np.exp(rows), (len(rows), SIZE)).astype(float),
        lambda data: np.sqrt(data.mean(1, keepdims=True)),
        lambda rows, data: data.sum() * rows[:, 0] - SIZE * np.exp(rows[:, 0]),
    ),
    "two means": linear({name: dialin.Real(-5, 5) for name in "ab"}, np.repeat(np.eye(2), SIZE // 2, axis=0)),
    "mean and sd": Simulator(
        {"mean": dialin.Real(-5, 5), "sd": dialin.Real(0.2, 5, log=True)},
        lambda rows, rng: rng.normal(rows[:, :1], np.exp(rows[:, 1:]), (len(rows), SIZE)),
        lambda data: np.column_stack([data.mean(1), np.sqrt(2) * np.log(data.std(1))]),
        lambda rows, data: (
            -SIZE * rows[:, 1] - ((data - rows[:, :1]) ** 2).sum(1) / np.exp(2 * rows[:, 1]) / 2
        ),
    ),
    "parabola": linear({name: dialin.Real(-5, 5) for name in "abc"}, DESIGN),
}


def error(draws: Array, exact: Array) -> float:
    values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(exact.T)))
    directions = np.random.default_rng(0).normal(size=(exact.shape[1], 50))
    axes = vectors / np.sqrt(values) @ (directions / np.linalg.norm(directions, axis=0))
    shares = np.linspace(0.005, 0.995, 100)
    return float(
        abs(np.quantile(draws @ axes, shares, axis=0) - np.quantile(exact @ axes, shares, axis=0)).mean()
    )


def errors(simulator: Simulator, seed: int) -> list[float]:
    """Whether either fit had a misfit; the errors of those fits; and rejection ABC's for each number kept."""
    rng, middle = np.random.default_rng(seed), simulator.ends.mean(0)
    data = simulator.simulate(middle + 0.5 * (simulator.prior(1, rng) - middle), rng)
    exact, rows = simulator.exact(data, rng), simulator.prior(REJECTION_RUNS, rng)
    ranked = rows[np.argsort(simulator.distances(rows, data, rng))]

    def distance(**params: float) -> float:
        return float(simulator.distances(simulator.rows([params]), data, rng)[0])

    fit = dialin.fit_simulator(distance, simulator.space, trials=RUNS, seed=seed, progress=False)
    observed = simulator.summarise(data)[0]
    units = 1000.0 ** np.arange(len(observed))

    def summaries(**params: float) -> Array:
        return units * simulator.summarise(simulator.simulate(simulator.rows([params]), rng))[0]

    scaled = dialin.fit_simulator(
        summaries, simulator.space, observed=units * observed, trials=RUNS, seed=seed, progress=False
    )
    draws = [*(simulator.rows(each.sample(2000)) for each in (fit, scaled)), *(ranked[:n] for n in KEPT)]
    return [bool(fit.misfit or scaled.misfit), *(error(each, exact) for each in draws)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="problems whose name contains this")
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    for name, simulator in SIMULATORS.items():
        if options.only in name:
            found = np.array([errors(simulator, seed) for seed in range(options.seeds)])
            (alarms, ours, scaled, *theirs), doubts = (
                found.mean(0),
                found.std(0) / np.sqrt(max(options.seeds - 1, 1)),
            )
            best = int(np.argmin(theirs))
            print(
                f"{name:13} distance {ours:.3f} ± {doubts[1]:.3f}; summaries {scaled:.3f} ± {doubts[2]:.3f}; "
                f"false misfits {alarms:.0%}; rejection {theirs[best]:.3f} ± "
                f"{doubts[best + 3]:.3f} keeping {KEPT[best]}, {theirs[KEPT.index(200)]:.3f} keeping 1%",
                flush=True,
            )


if __name__ == "__main__":
    main()
