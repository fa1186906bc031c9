"""GPyOpt's domain. Its rows of numbers map to a dialin space whose parameters are x0, x1, ..."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dialin.errors import Invalid, hint, listed, shown, table, whole
from dialin.gp.linalg import Array
from dialin.gpyopt.constraints import rewritten
from dialin.gpyopt.errors import InvalidConfigError, InvalidVariableNameError, choice
from dialin.space import Candidates, Category, Levels, Params, Real, Space
from dialin.space.constraints import parse
from dialin.space.parameters import MAX_VALUES, Parameter
from dialin.space.region import Region, region_of
from dialin.space.space import MAX_PARAMETERS


@dataclass(frozen=True, eq=False)
class Variable:
    """One column. `domain` is its two ends, or the values that it can take."""

    name: str
    type: str
    domain: Array

    def get_bounds(self) -> list[tuple[float, float]]:
        if self.type == "categorical":
            return [(0, 1)] * len(self.domain)
        return [(float(self.domain.min()), float(self.domain.max()))]

    def nearest(self, column: Array) -> Array:
        if self.type in ("continuous", "bandit"):
            return column
        values = np.sort(self.domain)
        return np.asarray(values[np.searchsorted((values[1:] + values[:-1]) / 2, column)])

    def parameter(self) -> Parameter:
        values = np.unique(self.domain).tolist()
        if self.type == "continuous":
            return Real(*self.domain.tolist())
        if self.type == "categorical":
            return Category(values)
        if len(values) > MAX_VALUES and np.allclose(steps := np.diff(values), steps[0], atol=0):
            return Real(values[0], values[-1], step=float(f"{steps.mean():.12g}"))
        return Levels(values)


class Design_space:
    """GPyOpt's variables and constraints.

    Args:
        space: A dict for each variable: its `name`; its `type` (`"continuous"`, `"discrete"`, `"categorical"`
            or `"bandit"`); its `domain` (two ends, the values, or for a bandit the rows); and its
            `dimensionality`, if it stands for several columns.
        constraints: Dicts whose `constraint` is text on the columns `x[:,i]`, at most 0 where it holds.
        store_noncontinuous: It has no effect.

    Raises:
        InvalidConfigError: A variable or a constraint cannot be read, or no point is feasible.

    Example:
        >>> import dialin.gpyopt as GPyOpt
        >>> variables = [{"name": "flow", "domain": (0, 1), "dimensionality": 2}]
        >>> space = GPyOpt.Design_space(variables, [{"name": "total", "constraint": "x[:,0] + x[:,1] - 1"}])
        >>> bool((GPyOpt.experiment_design.initial_design("latin", space, 5).sum(1) <= 1).all())
        True
    """

    def __init__(
        self, space: Iterable[Mapping[str, Any]], constraints: Any = None, store_noncontinuous: bool = False
    ) -> None:
        self.config_space, self.constraints = listed("domain", space), constraints
        self.space_expanded = [
            v for place, each in enumerate(self.config_space) for v in _columns(place, each)
        ]
        self.dimensionality = self.objective_dimensionality = len(self.space_expanded)
        self.model_dimensionality = len(self.get_bounds())
        self.names = [f"x{i}" for i in range(self.dimensionality)]
        self.has_bandit = bool(self._dims("bandit"))
        if self.has_bandit and len(self.config_space) > 1:
            raise InvalidConfigError("A bandit variable lists whole rows, so it must be the only variable.")
        written = listed("constraints", () if constraints is None else constraints)
        self.conditions = [text for each in written for text in rewritten(each, self.dimensionality)]
        try:
            self.region.sample(1, np.random.default_rng(0))
        except Invalid as error:
            raise InvalidConfigError(f"{error} (x0 is x[:,0], and so on.)") from None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "region"}

    def parameters(self) -> dict[str, Parameter] | Candidates:
        variables = dict(zip(self.names, self.space_expanded))
        if self.has_bandit:
            return Candidates.from_columns({name: each.domain.tolist() for name, each in variables.items()})
        return {name: each.parameter() for name, each in variables.items()}

    @cached_property
    def region(self) -> Region:
        space = Space(self.parameters())
        return region_of(space, parse(self.conditions, space, ())[0], space.ranges())

    def rows(self, x: ArrayLike, field: str = "X", width: int | None = None) -> Array:
        """A fresh float array with a row for each point."""
        width = width or self.dimensionality
        try:
            rows = np.array(x, float)
        except (TypeError, ValueError):
            raise InvalidConfigError(f"{field} must be rows of {width} number(s); got {shown(x)}.") from None
        if rows.ndim < 2 and (width == 1 or rows.size in (0, width)):
            rows = rows.reshape(-1, width)
        if rows.ndim != 2 or rows.shape[1] != width:
            raise InvalidConfigError(f"{field} must have the shape (n, {width}); got {rows.shape}.")
        if not np.isfinite(rows).all():
            raise InvalidConfigError(
                f"{field} must be finite; row {np.isfinite(rows).all(1).argmin()} is not."
            )
        return rows

    def nearest(self, rows: Array) -> Array:
        return np.column_stack([each.nearest(column) for each, column in zip(self.space_expanded, rows.T)])

    def settings(self, rows: Array) -> list[Params]:
        return [dict(zip(self.names, row)) for row in self.nearest(rows).tolist()]

    def from_columns(self, columns: Mapping[str, Any]) -> Array:
        return self.nearest(np.column_stack([columns[name] for name in self.names]).astype(float))

    def in_range(self, rows: Array) -> Array:
        low, high = np.array([(each.domain.min(), each.domain.max()) for each in self.space_expanded]).T
        return np.asarray(((rows >= low) & (rows <= high)).all(1))

    def position(self, name: str) -> int:
        names = [each.name for each in self.space_expanded]
        if name not in names:
            raise InvalidVariableNameError(f"There is no variable {shown(name)}. {hint(name, names)}")
        return names.index(name)

    def find_variable(self, variable_name: str) -> Variable:
        return self.space_expanded[self.position(variable_name)]

    def _dims(self, kind: str) -> list[int]:
        return [i for i, each in enumerate(self.space_expanded) if each.type == kind]

    def get_continuous_dims(self) -> list[int]:
        return self._dims("continuous")

    def get_discrete_dims(self) -> list[int]:
        return self._dims("discrete")

    def get_bounds(self) -> list[tuple[float, float]]:
        return [ends for each in self.space_expanded for ends in each.get_bounds()]

    def get_continuous_bounds(self) -> list[tuple[float, float]]:
        return [self.space_expanded[i].get_bounds()[0] for i in self.get_continuous_dims()]

    def has_continuous(self) -> bool:
        return bool(self.get_continuous_dims())

    def has_constraints(self) -> bool:
        return bool(self.conditions)

    def indicator_constraints(self, x: ArrayLike) -> Array:
        rows = self.rows(x, "x")
        holds, columns = np.ones(len(rows)), dict(zip(self.names, rows.T))
        with np.errstate(all="ignore"):
            for rule in self.region.rules:
                holds *= rule.excess(columns) <= 0
        return holds[:, None]

    def unzip_inputs(self, X: ArrayLike) -> Array:
        """With a column for each level of a categorical variable."""
        pairs = zip(self.space_expanded, self.rows(X).T)
        return np.column_stack(
            [v.nearest(c)[:, None] == v.domain if v.type == "categorical" else c for v, c in pairs]
        ).astype(float)

    def zip_inputs(self, X: ArrayLike) -> Array:
        ends = np.cumsum([len(each.get_bounds()) for each in self.space_expanded])
        pairs = zip(self.space_expanded, np.split(self.rows(X, "X", ends[-1]), ends[:-1], axis=1))
        return np.column_stack([v.domain[b.argmax(1)] if v.type == "categorical" else b for v, b in pairs])

    def round_optimum(self, x: ArrayLike) -> Array:
        """The nearest points of the domain, from and to the model's columns."""
        rows = self.zip_inputs(np.clip(x, *np.transpose(self.get_bounds())))
        if self.has_bandit:
            arms = np.column_stack([each.domain for each in self.space_expanded])
            return np.array([arms[((arms - row) ** 2).sum(1).argmin()] for row in rows])
        return self.unzip_inputs(self.nearest(rows))


def _columns(place: int, written: object) -> list[Variable]:
    keys = table("Each variable of domain", written)
    name = str(keys.get("name", f"var_{place}"))
    kind = choice(f"The type of {name}", keys.get("type", "continuous"), _DOMAINS)
    values = np.array(listed(f"The domain of {name}", keys.get("domain")), object)
    try:
        domain = values.astype(float)
    except (TypeError, ValueError):  # f gets the position of a level that is not a number
        domain = np.arange(float(len(values))) if kind == "categorical" else np.empty(0)
    if kind == "categorical" and (domain.ndim > 1 or not np.isfinite(domain).all()):
        domain = np.arange(float(len(values)))
    fits = domain.size and np.isfinite(domain).all() and domain.ndim <= 1 + (kind == "bandit")
    if not fits or (kind == "continuous" and (len(domain) != 2 or domain[0] > domain[1])):
        raise InvalidConfigError(
            f"The domain of {name} must be {_DOMAINS[kind]}; got {shown(keys['domain'])}."
        )
    count = whole(f"The dimensionality of {name}", keys.get("dimensionality", 1), 1, MAX_PARAMETERS)
    domains = list(domain.reshape(len(domain), -1).T) if kind == "bandit" else [domain] * count
    return [Variable(f"{name}_{i}" if len(domains) > 1 else name, kind, d) for i, d in enumerate(domains, 1)]


_DOMAINS = {
    "continuous": "(low, high)",
    "discrete": "the numbers that it can take",
    "categorical": "its levels",
    "bandit": "an array with a row for each candidate",
}


def bounds_to_space(bounds: Iterable[ArrayLike]) -> list[dict[str, Any]]:
    return [
        {"name": f"var_{i}", "type": "continuous", "domain": ends, "dimensionality": 1}
        for i, ends in enumerate(listed("bounds", bounds), 1)
    ]
