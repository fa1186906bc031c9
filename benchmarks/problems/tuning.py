"""Real tuning: the cross-validated error of scikit-learn models, on data that come with it."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR


@cache
def _data(name: str) -> tuple[np.ndarray, np.ndarray]:
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(x[:360]), y[:360]


def _held_out(model: Any, x: np.ndarray, y: np.ndarray, method: str = "predict") -> np.ndarray:
    found = np.zeros(len(y))
    for train, test in KFold(3, shuffle=True, random_state=0).split(x):
        found[test] = getattr(model.fit(x[train], y[train]), method)(x[test])
    return found


def by_row(error: Callable[..., float]) -> Callable[[np.ndarray], np.ndarray]:
    cached = cache(error)
    return wraps(error)(lambda x: np.apply_along_axis(lambda row: cached(*row), -1, x))


@by_row
def diabetes_svr(log_c: float, log_gamma: float, log_epsilon: float) -> float:
    x, y = _data("diabetes")
    model = SVR(C=10**log_c, gamma=10**log_gamma, epsilon=10**log_epsilon)
    return float(np.mean((_held_out(model, x, y) - y) ** 2))


@by_row
def digits_svc(log_c: float, log_gamma: float, kernel: float) -> float:
    """Odd or even, as the share of pairs that are ranked the wrong way."""
    x, y = _data("digits")
    kind = ["poly", "rbf", "sigmoid"][round(kernel)]
    model = SVC(C=10**log_c, gamma=10**log_gamma, kernel=kind, coef0=1)
    scores = _held_out(model, x, y % 2, "decision_function")
    return float(np.mean(scores[y % 2 == 1, None] <= scores[y % 2 == 0]))


@by_row
def diabetes_neighbours(neighbours: float, *weights: float) -> float:
    """How many neighbours, and how much each of the ten features counts in a distance."""
    x, y = _data("diabetes")
    model = KNeighborsRegressor(1 + round(neighbours), algorithm="brute")
    return float(np.mean((_held_out(model, x * np.add(weights, 1e-3), y) - y) ** 2))


@by_row
def cancer_svc(log_c: float, log_gamma: float, log_weight: float, features: float) -> float:
    """The hinge loss, with only the first features."""
    x, y = _data("breast_cancer")
    model = SVC(C=10**log_c, gamma=10**log_gamma, class_weight={1: 10**log_weight})
    scores = _held_out(model, x[:, : 1 + round(features)], y, "decision_function")
    return float(np.mean(np.maximum(1 - (2 * y - 1) * scores, 0)))
