"""Starting points. They come from NumPy's global generator, which is the one that scripts seed."""

import warnings

import numpy as np

from dialin.errors import whole
from dialin.gp.linalg import Array
from dialin.gpyopt.errors import choice
from dialin.gpyopt.space import Design_space

MAX_POINTS = 1_000_000
_REDRAWS = 30


def fresh_seed() -> int:
    return int(np.random.randint(2**31))


def initial_design(design_name: str, space: Design_space, init_points_count: int) -> Array:
    """Feasible first points, as rows. The design is `"random"`, `"latin"`, `"sobol"` or `"grid"`."""
    choice("The initial design", design_name, ["random", "latin", "sobol", "grid"])
    count = whole("The number of initial points", init_points_count, 0, MAX_POINTS)
    rows = _unconstrained(design_name, space, count)
    count = len(rows)
    for _ in range(_REDRAWS):
        if len(rows := rows[space.indicator_constraints(rows)[:, 0] > 0]) >= count:
            return np.asarray(rows[:count])
        rows = np.vstack([rows, _unconstrained("random", space, count)])
    # Too little of the domain is feasible to hit by chance.
    found = space.region.sample(count, np.random.default_rng(fresh_seed()))
    return space.from_columns(space.region.values(found, space.names))


def _unconstrained(design_name: str, space: Design_space, count: int) -> Array:
    smooth = space.get_continuous_dims()
    if design_name == "grid" and smooth:
        side = int(count ** (1 / len(smooth)) + 1e-9)
        count = side ** len(smooth)
    rows, arms = np.empty((count, space.dimensionality)), None
    for column, each in enumerate(space.space_expanded):  # in GPyOpt's order, so a seed gives the same points
        if each.type != "continuous":
            if arms is None or not space.has_bandit:
                arms = np.random.randint(len(each.domain), size=count)
            rows[:, column] = each.domain[arms]
    if smooth and count:
        low, high = np.transpose(space.get_continuous_bounds())
        rows[:, smooth] = np.minimum(low + (high - low) * _shares(design_name, count, len(smooth)), high)
    return rows


def _shares(design_name: str, count: int, width: int) -> Array:
    if design_name == "latin":
        return np.column_stack([(np.random.permutation(count) + 0.5) / count for _ in range(width)])
    if design_name == "grid":
        axes = np.meshgrid(*[np.linspace(0, 1, round(count ** (1 / width)))] * width, indexing="ij")
        return np.column_stack([axis.ravel() for axis in axes])
    if design_name == "sobol":
        from scipy.stats import qmc

        with warnings.catch_warnings(action="ignore", category=UserWarning):  # it prefers powers of 2
            return np.asarray(qmc.Sobol(width, scramble=False).random(count + 1)[1:])
    return np.random.random((width, count)).T
