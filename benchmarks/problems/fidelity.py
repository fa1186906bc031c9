"""Problems with cheap, rough trials. A trial costs its effort, as a share of the highest.

The scikit-learn models are trained once on a grid of settings, kept in the temporary folder, and replayed by
interpolation. A seed mirrors and shuffles the axes and cuts up to a fifth off each end, so that no place is
worth guessing. Regret is 0 at the best settings and 1 at typical ones, both at full effort.
"""

import tempfile
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.optimize import differential_evolution

from benchmarks.measure import Array
from benchmarks.problems.standard import branin, hartmann6

FULL = 27
# From rows of the unit cube, and an effort from 1 to FULL.
Function = Callable[[Array, int], Array]


@dataclass(frozen=True)
class Problem:
    function: Function
    size: int
    # In trials at full effort.
    budget: int
    noise: float = 0.0
    # Whether it was looked at while the strategy was made.
    tuned_on: bool = False
    misleads: bool = False


class Instance:
    def __init__(self, name: str, seed: int) -> None:
        self.problem = problem = PROBLEMS[name]
        self._rng = rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        self._order, low, high = rng.permutation(problem.size), *rng.uniform(0, 0.2, (2, problem.size))
        self._ends = rng.permuted([low, 1 - high], axis=0)
        bounds = [(0, 1)] * problem.size
        options = {"vectorized": True, "updating": "deferred", "tol": 1e-6, "popsize": 40, "polish": False}
        self._best = differential_evolution(lambda x: self._at(x.T, FULL), bounds, seed=0, **options).fun
        self._typical = np.median(self._at(rng.random((2000, problem.size)), FULL)) - self._best

    def _at(self, x: Array, effort: int) -> Array:
        first, last = self._ends
        return self.problem.function(first + np.atleast_2d(x)[:, self._order] * (last - first), effort)

    def regret(self, x: Sequence[float]) -> float:
        return float((self._at(np.array(x), FULL)[0] - self._best) / self._typical)

    def measure(self, x: Sequence[float], effort: int) -> float:
        return float(
            self._at(np.array(x), effort)[0] + self.problem.noise * self._typical * self._rng.normal()
        )


def roughness(effort: int) -> float:
    """1 at the least effort and 0 at the most, falling as a Monte Carlo error does."""
    return float((effort**-0.5 - FULL**-0.5) / (1 - FULL**-0.5))


def rough_branin(x: Array, effort: int) -> Array:
    """A rough trial sees the function shifted and tilted."""
    rough = roughness(effort)
    return branin(15 * (x + 0.06 * rough) - [5, 0]) + 20 * rough * x[:, 0]


def rough_hartmann(x: Array, effort: int) -> Array:
    """A rough trial sees it flatter, with ripples."""
    rough = roughness(effort)
    return (1 - 0.4 * rough) * hartmann6(x) + 0.05 * rough * np.sin(6 * x).sum(1)


def borehole(x: Array, effort: int) -> Array:
    """The squared miss of a flow of water, by an exact formula or a crude one, plus a price."""
    radius, height, length, conductivity = (x * [0.1, 120, 560, 2190] + [0.05, 230, 1120, 9855]).T
    rough, spread = roughness(effort), np.log(25_000 / radius)
    seepage = 2 * length * 89_000 / (spread * radius**2 * conductivity)
    flow = (2 * np.pi - 1.28 * rough) * 89_000 * height / (spread * (1001 + 0.5 * rough + seepage))
    return np.log(flow / 90) ** 2 + 0.5 * ((x - [0.3, 0.6, 0.4, 0.7]) ** 2).sum(1)


def mirrored_bowl(x: Array, effort: int) -> Array:
    """Rough trials point to the opposite corner."""
    rough = roughness(effort) ** 0.5
    return ((x - (0.25 + 0.5 * rough)) ** 2 * [1, 2, 4]).sum(1) + 0.05 * np.sin(9 * x).sum(1)


def unrelated(x: Array, effort: int) -> Array:
    """All but full effort measures mostly another function."""
    share = 0.0 if effort == FULL else 0.6 + 0.4 * roughness(effort)
    other = 60 * (1 + np.sin(7 * x[:, 0] + 1) * np.cos(5 * x[:, 1]))
    return (1 - share) * branin(15 * x - [5, 0]) + share * other


def replayed(grid: Sequence[int]) -> Callable[[Callable[..., Sequence[float]]], Function]:
    """`train` takes a point of the unit cube, and gives the held-out loss at each effort."""

    def wrap(train: Callable[..., Sequence[float]]) -> Function:
        axes = [np.linspace(0, 1, count) for count in grid]

        @cache
        def curves() -> RegularGridInterpolator:
            if not (path := Path(tempfile.gettempdir(), f"dialin-{train.__name__}-curves.npy")).exists():
                with warnings.catch_warnings(action="ignore"):
                    np.save(path, np.reshape([train(*point) for point in product(*axes)], (*grid, FULL)))
            return RegularGridInterpolator(axes, np.log(np.load(path)))

        return lambda x, effort: np.exp(curves()(x)[:, effort - 1])

    return wrap


@cache
def _split(name: str, count: int) -> list[Array]:
    from sklearn import datasets, model_selection, preprocessing

    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return model_selection.train_test_split(preprocessing.scale(x), y, train_size=count, random_state=0)


@replayed([9, 5, 4, 3])
def network(rate: float, decay: float, width: float, batch: float) -> list[float]:
    """A perceptron's log loss on digits, by epochs."""
    from sklearn.metrics import log_loss
    from sklearn.neural_network import MLPClassifier

    x, held_x, y, held_y = _split("digits", 600)
    model = MLPClassifier(
        round(8 * 12**width),
        learning_rate_init=1e-4 * 3000**rate,
        alpha=1e-4 * 1e5**decay,
        batch_size=round(32 * 8**batch),
        random_state=0,
    )
    epochs = (model.partial_fit(x, y, classes=range(10)) for _ in range(FULL))
    return [log_loss(held_y, each.predict_proba(held_x)) for each in epochs]


@replayed([9, 5, 4, 4])
def boosting(rate: float, leaves: float, leaf_size: float, features: float) -> list[float]:
    """Gradient boosting's log loss on breast cancer, by trees, four at a time."""
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.metrics import log_loss

    x, held_x, y, held_y = _split("breast_cancer", 250)
    model = GradientBoostingClassifier(
        n_estimators=4 * FULL,
        learning_rate=0.003 * 300**rate,
        max_leaf_nodes=round(2 * 16**leaves),
        max_depth=None,
        min_samples_leaf=round(60**leaf_size),
        max_features=round(30**features),
        random_state=0,
    )
    return [log_loss(held_y, each) for each in list(model.fit(x, y).staged_predict_proba(held_x))[3::4]]


@replayed([11, 11])
def kernel_machine(penalty: float, gamma: float) -> list[float]:
    """A support vector machine's error rate on digits, by training rows, 30 at a time."""
    from sklearn.svm import SVC

    x, held_x, y, held_y = _split("digits", 30 * FULL)
    model = SVC(C=0.01 * 1e6**penalty, gamma=1e-6 * 1e6**gamma)
    sizes = np.unique(np.geomspace(1, FULL, 8).round().astype(int))
    errors = [1 - model.fit(x[: 30 * size], y[: 30 * size]).score(held_x, held_y) for size in sizes]
    return list(np.exp(np.interp(np.log(np.arange(1, FULL + 1)), np.log(sizes), np.log(errors))))


PROBLEMS = {
    "branin": Problem(rough_branin, 2, 20, tuned_on=True),
    "hartmann, noisy": Problem(rough_hartmann, 6, 40, noise=0.02, tuned_on=True),
    "perceptron": Problem(network, 4, 25, tuned_on=True),
    "borehole": Problem(borehole, 4, 25),
    "boosting": Problem(boosting, 4, 25),
    "support vectors": Problem(kernel_machine, 2, 20),
    "mirrored bowl": Problem(mirrored_bowl, 3, 25, tuned_on=True, misleads=True),
    "unrelated": Problem(unrelated, 2, 25, misleads=True),
}
