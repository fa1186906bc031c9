"""A SciPy distribution as a parameter's range and a table of its quantiles, which a log can hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtr

from dialin.errors import Invalid, shown
from dialin.gp.linalg import Array
from dialin.space import Integer, Real, Space

# For each parameter that has a prior: some values, and the chance of being at most each.
Quantiles = dict[str, list[list[float]]]

# About 0.05% of each tail is cut off.
_LEVELS = ndtr(np.linspace(-3.3, 3.3, 201))


def ranges_and_quantiles(space: Any) -> tuple[Any, Quantiles]:
    """The space with a range in place of each distribution."""
    if not isinstance(space, Mapping):
        return space, {}
    made = {name: _tabulated(name, each) for name, each in space.items() if hasattr(each, "cdf")}
    ranges = {name: parameter for name, (parameter, _) in made.items()}
    return {**space, **ranges}, {name: table for name, (_, table) in made.items()}


def _tabulated(name: str, distribution: Any) -> tuple[Real | Integer, list[list[float]]]:
    try:
        values = np.asarray((getattr(distribution, "ppf", None) or distribution.icdf)(_LEVELS), float)
        support = np.array(distribution.support(), float)
    except (AttributeError, TypeError, ValueError):
        values = np.array([np.nan])
    if values.shape != _LEVELS.shape or not np.isfinite(values).all():
        raise Invalid(
            f"The prior of {name} must be a SciPy distribution of one number, with valid arguments, such as "
            f"scipy.stats.norm(0, 1); got {shown(distribution)}."
        )
    if (values == np.rint(values)).all():
        parameter: Real | Integer = Integer(values[0], values[-1])
        values = np.append(values[0] - 1, values)
    else:
        log = bool(values[0] > 0 and np.median(values) < 0.15 * values[-1])
        values[[0, -1]] = np.where(
            np.isfinite(support) & ((support > 0) | (not log)), support, values[[0, -1]]
        )
        parameter = Real(values[0], values[-1], log=log)
    values = np.unique(values)
    return parameter, [values.tolist(), distribution.cdf(values).tolist()]


class Prior:
    """Over the unit cube. It is uniform between a parameter's quantiles, and for one that has none."""

    def __init__(self, space: Space, quantiles: Quantiles) -> None:
        self._tables = {}
        for column, (name, each) in enumerate(space.parameters.items()):
            if name in quantiles and each.count > 1:
                # A whole number owns the half step on each side of it.
                knots = each.positions(np.add(quantiles[name][0], 0.5 * isinstance(each, Integer)).tolist())
                self._tables[column] = knots, np.array(quantiles[name][1])

    def __bool__(self) -> bool:
        return bool(self._tables)

    def log_density(self, rows: Array) -> Array:
        total = np.zeros(len(rows))
        for column, (knots, chances) in self._tables.items():
            densities = np.diff(chances) / np.diff(knots) + 1e-300
            inside = (rows[:, column] > knots[0] - 1e-9) & (rows[:, column] < knots[-1] + 1e-9)
            total += np.log(
                np.where(inside, densities[np.searchsorted(knots[1:-1], rows[:, column])], 1e-300)
            )
        return total

    def redrawn(self, rows: Array, rng: np.random.Generator) -> Array:
        """These rows, with a draw for each parameter that has a prior."""
        rows = rows.copy()
        for column, (knots, chances) in self._tables.items():
            rows[:, column] = np.interp(rng.random(len(rows)), chances, knots)
        return rows
