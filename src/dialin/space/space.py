"""A whole space: its parameters in order, and settings as rows of positions in the unit cube."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from dialin.errors import Invalid, hint, label, shown, table
from dialin.lazy import cached_property
from dialin.space.candidates import Candidates
from dialin.space.circle import Circle, nearest_turn, wrapped
from dialin.space.parameters import (
    MAX_VALUES,
    Array,
    Category,
    Choice,
    Parameter,
    Range,
    Real,
    parameter_from,
)
from dialin.space.vector import Vector

Params = dict[str, Any]
Ranges = dict[str, tuple[Any, Any]]

MAX_PARAMETERS = 200
# A table's text column with more values than this names its rows; it says nothing about them.
MAX_TELLING_VALUES = 256
ABSENT = 0.5
# Of the circle on which a model sees a circular parameter: opposite values are most of a range apart.
RADIUS = 0.35


class Space:
    """`names` has one for each column. Settings hold a vector's columns as one list: see `flat`."""

    def __init__(self, written: Mapping[str, Any] | Candidates) -> None:
        self.candidates = written if isinstance(written, Candidates) else None
        count = len(written.columns if isinstance(written, Candidates) else table("space", written))
        _check_count(count or isinstance(written, Candidates))
        self.vectors: dict[str, Vector] = {}
        if isinstance(written, Candidates):
            self.parameters = written.parameters()
        else:
            self.parameters = self._columns({name: _named(name, each) for name, each in written.items()})
        self.names = list(self.parameters)
        self.circular = np.array([each.wraps for each in self.parameters.values()], bool)
        self._conditional = self._conditions_in_order()

    def _columns(self, declared: Mapping[str, Parameter | Vector]) -> dict[str, Parameter]:
        self.vectors = {name: each for name, each in declared.items() if isinstance(each, Vector)}
        _check_count(sum(len(self.columns(name)) for name in declared))
        columns: dict[str, Parameter] = {}
        for name, each in declared.items():
            for column, part in zip(
                self.columns(name), each.elements() if isinstance(each, Vector) else [each]
            ):
                if column != name and column in declared:
                    raise Invalid(f"{column} is both a parameter and a part of {name}; rename one of them.")
                circular = isinstance(part, Real) and part.circular
                columns[column] = Circle(**_fields(part)) if circular else part
        return columns

    def columns(self, name: str) -> list[str]:
        """A vector's elements, or any other name alone."""
        vector = self.vectors.get(name) if isinstance(name, str) else None
        return [f"{name}[{index}]" for index in range(vector.size)] if vector else [name]

    @cached_property
    def _declared(self) -> dict[str, str]:
        """For each column, the name that settings hold it under."""
        owners = {column: name for name in self.vectors for column in self.columns(name)}
        return {column: owners.get(column, column) for column in self.names}

    @property
    def declared(self) -> dict[str, Parameter | Vector]:
        """By the names that settings have."""
        return {name: self.vectors.get(name) or self[name] for name in self._declared.values()}

    @staticmethod
    def flat(settings: Mapping[str, Any]) -> Params:
        """By column. An element that is named by itself outranks its place in a list."""
        columns: Params = {}
        for name, value in settings.items():
            if type(value) is list:
                columns |= {f"{name}[{index}]": each for index, each in enumerate(value)}
            else:
                columns[name] = value
        return columns | {name: value for name, value in settings.items() if type(value) is not list}

    def folded(self, columns: Params) -> Params:
        """Whole settings by column, in the space's order, with each vector as a list again."""
        if not self.vectors:
            return columns
        settings: Params = {}
        for column, name in self._declared.items():
            if column in columns:
                settings[name] = (
                    [*settings.get(name, ()), columns[column]] if column != name else columns[name]
                )
        return settings

    def near(self, rows: Array, to: Array) -> Array:
        """Circular columns moved by whole turns, so that `rows - to` goes the short way round."""
        return np.where(self.circular, nearest_turn(rows, to), rows) if self.circular.any() else rows

    def laid_out(self, corners: Array) -> Array:
        """A span's corners, turned the short way from the first, and on to the one across from it."""
        if self.circular.any():
            corners = self.near(corners, corners[..., :1, :])
            if corners.shape[-2] == 4:
                across = corners[..., 1, :] + corners[..., 2, :] - corners[..., 0, :]
                corners[..., 3, :] = self.near(corners[..., 3, :], across)
        return corners

    def wrapped(self, rows: Array) -> Array:
        return np.where(self.circular, wrapped(rows), rows) if self.circular.any() else rows

    def shortened(self, sides: Array) -> Array:
        """The sides of a slider or a plane, scaled down to where the short way round is the way meant."""
        longest = np.abs(sides * self.circular).max(-1, keepdims=True)
        return np.asarray(sides * (0.49 / np.maximum(longest, 0.49)))

    def _conditions_in_order(self) -> list[str]:
        """The parameters that have a `when`, each after those that it depends on."""
        waiting = {name: each.when for name, each in self.parameters.items() if each.when}
        for name, when in waiting.items():
            for other, values in table(f"{name}'s when", when, self.names).items():
                if self.parameters[other].count == math.inf:
                    raise Invalid(f"{name}'s when names {other}, a real range; it needs listed values.")
                for value in values:
                    self.parameters[other].check(f"{other} in {name}'s when", value)
        order: list[str] = []
        while waiting:
            if not (ready := [name for name, when in waiting.items() if waiting.keys().isdisjoint(when)]):
                raise Invalid(f"The when conditions of {shown(list(waiting))} depend on each other.")
            order += ready
            waiting = {name: when for name, when in waiting.items() if name not in ready}
        return order

    def __getitem__(self, name: str) -> Parameter:
        if isinstance(name, str) and name in self.vectors:
            raise Invalid(f"{name} is a vector. Name one of its numbers, such as {name}[0].")
        if not isinstance(name, str) or name not in self.parameters:
            raise Invalid(f"There is no parameter {shown(name)}. {hint(name, self.names)}")
        return self.parameters[name]

    def to_json(self) -> dict[str, Any]:
        if self.candidates is not None:
            return {"candidates": self.candidates.columns}
        return {"space": {name: each.to_json() for name, each in self.declared.items()}}

    def covering(self, ranges: Ranges) -> "Space":
        """This space, widened where those ranges reach beyond it."""
        wider = {
            name: each.covering(*ranges[name]) if name in ranges and isinstance(each, Range) else each
            for name, each in self.parameters.items()
        }
        if wider == self.parameters:
            return self
        space = copy.copy(self)
        space.parameters = wider
        for cached in ("table", "layout"):
            space.__dict__.pop(cached, None)
        return space

    def ranges(self) -> Ranges:
        return {name: (p.low, p.high) for name, p in self.parameters.items() if isinstance(p, Range)}

    def check_some(self, field: str, params: object) -> Params:
        """By column."""
        return {
            name: self.parameters[name].check(name, v) for name, v in self.by_column(field, params).items()
        }

    def by_column(self, field: str, params: object) -> Mapping[str, Any]:
        """What a caller gave, with its names and each vector's length checked."""
        if not self.vectors:
            return table(field, params, self.parameters)
        given = table(field, params, [*self.vectors, *self.parameters])
        lists = {
            column: value
            for name in given.keys() & self.vectors
            for column, value in zip(self.columns(name), self.vectors[name].spread(name, given[name]))
        }
        return lists | {name: value for name, value in given.items() if name not in self.vectors}

    def check(self, field: str, params: object) -> Params:
        """Whole settings in their plain form. Values for absent parameters are dropped."""
        given = self.check_some(field, params)
        absent = set()
        for name in self._conditional:
            when = self.parameters[name].when or {}
            if any(other in absent or given.get(other) not in values for other, values in when.items()):
                absent.add(name)
        for name, each in self.parameters.items():
            if name not in given and name not in absent:
                if each.count > 1:
                    raise Invalid(f"{field} lacks a value for {name}; got {shown(params)}.")
                given[name] = each.values_at(np.zeros(1)).tolist()[0]
        return self.folded({name: given[name] for name in self.names if name not in absent})

    def encode(self, settings: Sequence[Mapping[str, Any]]) -> Array:
        settings = list(map(self.flat, settings)) if self.vectors else settings
        rows = np.full((len(settings), len(self.names)), ABSENT)
        for column, (name, each) in enumerate(self.parameters.items()):
            if each.when:
                present = [index for index, params in enumerate(settings) if name in params]
                rows[present, column] = each.positions([settings[index][name] for index in present])
            else:
                rows[:, column] = each.positions([params[name] for params in settings])
        return rows

    def present(self, rows: Array) -> Array:
        """Which entries' parameters exist, given the rest of their row."""
        present = np.ones(rows.shape, bool)
        for name in self._conditional:
            for other, values in (self.parameters[name].when or {}).items():
                column = self.names.index(other)
                matches = np.abs(rows[:, column, None] - self.parameters[other].positions(values)) < 1e-9
                present[:, self.names.index(name)] &= present[:, column] & matches.any(1)
        return present

    def snap(self, rows: Array) -> Array:
        """The nearest rows that can be handed out. Equal settings get equal rows."""
        rows = self.wrapped(rows).copy()
        for column, each in enumerate(self.parameters.values()):
            if each.count < math.inf:
                rows[:, column] = each.snap(rows[:, column])
        return self.without_absent(rows)

    def without_absent(self, rows: Array) -> Array:
        return np.where(self.present(rows), rows, ABSENT) if self._conditional else rows

    @cached_property
    def table(self) -> Array:
        """The candidates' rows."""
        assert self.candidates is not None
        columns = self.candidates.columns
        return np.column_stack([each.positions(columns[name]) for name, each in self.parameters.items()])

    @cached_property
    def layout(self) -> tuple[list[int], list[int]]:
        """The columns that a model sees as they are, and those that it sees through several features."""
        ordered, unordered = [], []
        for column, each in enumerate(self.parameters.values()):
            if each.wraps:
                unordered += [column] * (each.count > 1)
            elif not isinstance(each, Category):
                ordered += [column] * (each.count > 1)
            elif each.count > 1 and (self.candidates is None or each.count <= MAX_TELLING_VALUES):
                unordered.append(column)
        return (ordered, unordered) if ordered or unordered else ([0], [])

    def features(self, rows: Array) -> Array:
        """Rows as a model sees them: centred on 0, a category's values 1 apart, and circles round."""
        ordered, unordered = self.layout
        blocks = [rows[:, ordered] - 0.5]
        for column in unordered:
            each = self.parameters[self.names[column]]
            if not isinstance(each, Choice):
                angles = 2 * np.pi * rows[:, column]
                blocks.append(RADIUS * np.column_stack([np.cos(angles), np.sin(angles)]))
                continue
            chosen = each.indices(rows[:, column])[:, None] == np.arange(each.count)
            blocks.append((chosen - 1 / each.count) * math.sqrt(0.5))
        return np.hstack(blocks) if unordered else blocks[0]

    def feature_groups(self) -> Array:
        """For each feature, which of the modelled parameters it belongs to."""
        ordered, unordered = self.layout
        several = [self.parameters[self.names[column]] for column in unordered]
        widths = [1] * len(ordered) + [2 if each.wraps else int(each.count) for each in several]
        return np.repeat(np.arange(len(widths)), widths)


def _check_count(count: int) -> None:
    if not 0 < count <= MAX_PARAMETERS:
        raise Invalid(f"space needs 1 to {MAX_PARAMETERS} parameters; got {int(count)}.")


def _fields(parameter: Parameter) -> dict[str, Any]:
    return {field.name: getattr(parameter, field.name) for field in fields(parameter)}


def _named(name: str, written: object) -> Parameter | Vector:
    label("A parameter's name", name)
    try:
        if isinstance(written, Vector) or (isinstance(written, Mapping) and "size" in written):
            return written if isinstance(written, Vector) else Vector.from_keys(written)
        parameter = parameter_from(written)
    except Invalid as error:
        raise Invalid(f"Parameter {name}: {error}") from None
    if isinstance(parameter, Choice) and parameter.count > MAX_VALUES:
        raise Invalid(f"Parameter {name} lists over {MAX_VALUES} values. Use a range, or Candidates.")
    return parameter
