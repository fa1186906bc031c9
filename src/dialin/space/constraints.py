"""Constraints as text: parsed into a tree of NumPy operations, and never executed.

A rule gives its *excess* for columns of values: how far each row is from holding, at most 0 where it holds.
"""

import ast
import math
import re
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from dialin.errors import Invalid, hint, shown
from dialin.space.parameters import Array, Choice
from dialin.space.space import Space

Columns = Mapping[str, Array]
Term = Callable[[Columns], Any]

MAX_CONSTRAINTS, MAX_LENGTH, MAX_DEPTH = 200, 5000, 250
EQUAL_WITHIN = 1e-10

_OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS = {name: getattr(np, name) for name in ["abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan"]}
_EXTREMES = {"min": np.minimum, "max": np.maximum}
_OPPOSITES = {ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.Eq: ast.NotEq}
_OPPOSITES |= {b: a for a, b in _OPPOSITES.items()}


@dataclass(frozen=True)
class Constraint:
    """One condition on parameters. For an equation, `excess` is signed and should be 0."""

    text: str
    names: frozenset[str]
    excess: Term
    equation: bool
    # The parameters in its `nonzero` calls.
    counted: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Limit:
    outcome: str
    low: float = -math.inf
    high: float = math.inf


def parse(
    texts: Sequence[object], space: Space, outcomes: Collection[str]
) -> tuple[list[Constraint], list[Limit]]:
    rules: list[Constraint] = []
    limits: dict[str, Limit] = {}
    for text in texts:
        if not isinstance(text, str) or len(text) > MAX_LENGTH:
            raise Invalid(f"A constraint is text of at most {MAX_LENGTH} characters; got {shown(text)}.")
        try:
            parser = _Parser(text, space, outcomes)
            if parser.names_in(parser.tree) & set(outcomes) and parser.names_in(parser.tree) - set(outcomes):
                raise Invalid("it mixes parameters and outcomes. Write one constraint for each.")
            for part in _conjuncts(parser.tree):
                if parser.names_in(part).isdisjoint(outcomes):
                    rules.append(parser.rule(part))
                    continue
                new = parser.limit(part)
                old = limits.setdefault(new.outcome, new)
                limits[new.outcome] = both = Limit(
                    new.outcome, max(old.low, new.low), min(old.high, new.high)
                )
                if both.low >= both.high:
                    raise Invalid(f"no value of {both.outcome} is within its limits.")
        except Invalid as error:
            raise Invalid(f"Constraint {shown(text)}: {error}") from None
    return rules, list(limits.values())


def _conjuncts(node: ast.expr) -> Sequence[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return [part for value in node.values for part in _conjuncts(value)]
    if isinstance(node, ast.Compare):
        sides = pairwise([node.left, *node.comparators])
        return [ast.Compare(left, [op], [right]) for op, (left, right) in zip(node.ops, sides)]
    return [node]


def _depth_within(node: ast.AST, depth: int) -> bool:
    return depth > 0 and all([_depth_within(child, depth - 1) for child in ast.iter_child_nodes(node)])  # noqa: C419


class _Parser:
    def __init__(self, text: str, space: Space, outcomes: Collection[str]) -> None:
        self.text, self.space, self.known = text, space, [*space.names, *outcomes]
        self.quoted: dict[str, str] = {}
        source = re.sub(r"`([^`]+)`", self._stand_in, text).replace("≤", "<=").replace("≥", ">=")
        for name in space.vectors:
            word = next((stand_in for stand_in, each in self.quoted.items() if each == name), name)
            source = re.sub(rf"\bsum\(\s*{re.escape(word)}\s*\)", self._sum_of(name), source)
            every = ", ".join(map(self._quote, space.columns(name)))
            source = re.sub(rf"\bnonzero\(\s*{re.escape(word)}\s*\)", f"nonzero({every})", source)
            source = re.sub(rf"\b{re.escape(word)}\[\d+\]", partial(self._element, name), source)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(source.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise Invalid(
                'it cannot be read. Write it like "a + b <= 1", with == for equal, '
                "and `backticks` around a name that has spaces."
            ) from None
        if not _depth_within(self.tree, MAX_DEPTH):
            raise Invalid(f"it is more than {MAX_DEPTH} operations deep.")

    def _stand_in(self, match: re.Match[str]) -> str:
        return self._quote(match[1])

    def _quote(self, name: str) -> str:
        self.quoted[stand_in := f"_quoted_{len(self.quoted)}"] = name
        return stand_in

    def _sum_of(self, vector: str) -> str:
        return f"({' + '.join(map(self._quote, self.space.columns(vector)))})"

    def _element(self, vector: str, match: re.Match[str]) -> str:
        return self._quote(f"{vector}[{match[0].rpartition('[')[2]}")

    def _name(self, node: ast.Name) -> str:
        return self.quoted.get(node.id, node.id)

    def names_in(self, node: ast.expr) -> frozenset[str]:
        names = (self._name(each) for each in ast.walk(node) if isinstance(each, ast.Name))
        return frozenset(names).intersection(self.known)

    def limit(self, node: ast.expr) -> Limit:
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            below = isinstance(node.ops[0], ast.Lt | ast.LtE)
            left, right = node.left, node.comparators[0]
            for side, other, is_high in [(left, right, below), (right, left, not below)]:
                if isinstance(side, ast.Name) and not self.names_in(other):
                    with np.errstate(all="ignore"):
                        bound = float(self.number(other)({}))
                    if isinstance(node.ops[0], ast.Lt | ast.Gt):
                        bound = math.nextafter(bound, -math.inf if is_high else math.inf)
                    if math.isfinite(bound):
                        return Limit(self._name(side), **{"high" if is_high else "low": bound})
        raise Invalid('a limit compares one outcome with a number, like "discomfort <= 3".')

    def rule(self, node: ast.expr) -> Constraint:
        names = self.names_in(node)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq) and not self._has_text(node):
            rule = Constraint(self.text, names, self._gap(node), equation=True)
        else:
            rule = Constraint(self.text, names, self.condition(node), equation=False)
        if not names:
            raise Invalid(f"it names no parameter. {hint('', self.known)}")
        counts = [
            each
            for each in ast.walk(node)
            if isinstance(each, ast.Call) and ast.unparse(each.func) == "nonzero"
        ]
        return replace(rule, counted=frozenset().union(*map(self.names_in, counts)))

    def condition(self, node: ast.expr, negated: bool = False) -> Term:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self.condition(node.operand, not negated)
        if isinstance(node, ast.Compare) and len(node.ops) > 1:
            node = ast.BoolOp(ast.And(), list(_conjuncts(node)))
        if isinstance(node, ast.BoolOp):
            parts = [self.condition(value, negated) for value in node.values]
            worst = np.maximum if isinstance(node.op, ast.And) != negated else np.fmin
            return lambda columns: reduce(worst, [part(columns) for part in parts])
        if isinstance(node, ast.Name) and self._is_switch(node):
            node = ast.Compare(node, [ast.Eq()], [ast.Constant(True)])
        if not isinstance(node, ast.Compare) or type(node.ops[0]) not in _OPPOSITES:
            self.number(node)
            raise Invalid("it needs a comparison: <=, <, >=, >, == or !=.")
        return self._comparison(node, _OPPOSITES[type(node.ops[0])] if negated else type(node.ops[0]))

    def _comparison(self, node: ast.Compare, op: type) -> Term:
        if self._has_text(node) and op in (ast.Eq, ast.NotEq):
            return self._text_match(node, wanted=op is ast.Eq)
        gap = self._gap(node)
        if op in (ast.Eq, ast.NotEq):
            return lambda columns: (abs(gap(columns)) - EQUAL_WITHIN) * (1 if op is ast.Eq else -1)
        # On a grid, 0.1 + 0.2 <= 0.3 is meant to hold. Off one, the search can stay exactly inside.
        on_grid = all(self.space[name].count < math.inf for name in self.names_in(node))
        slack = 1e-13 if op in (ast.Lt, ast.Gt) else -1e-13 * on_grid
        return lambda columns: gap(columns) * (1 if op in (ast.Lt, ast.LtE) else -1) + slack

    def _gap(self, node: ast.Compare) -> Term:
        """Left less right, on a scale that the parameters' units do not change."""
        left, right = self.number(node.left), self.number(node.comparators[0])
        probes = np.random.default_rng(0).random((len(self.space.names), 16))
        columns = {n: self.space[n].values_at(row) for n, row in zip(sorted(self.names_in(node)), probes)}
        with np.errstate(all="ignore"):
            sizes = np.atleast_1d(abs(left(columns)) + abs(right(columns)))
        usable = sizes[np.isfinite(sizes) & (sizes > 0)]
        scale = usable.min() if len(usable) else 1.0
        return lambda columns: (left(columns) - right(columns)) / scale

    def _listed_values(self, node: ast.expr) -> Sequence[Any]:
        if isinstance(node, ast.Name) and isinstance(
            p := self.space.parameters.get(self._name(node)), Choice
        ):
            return p.values
        return [node.value] if isinstance(node, ast.Constant) else []

    def _is_switch(self, node: ast.Name) -> bool:
        return {type(value) for value in self._listed_values(node)} == {bool}

    def _is_text(self, node: ast.expr) -> bool:
        return any(isinstance(value, str) for value in self._listed_values(node))

    def _has_text(self, node: ast.Compare) -> bool:
        return self._is_text(node.left) or self._is_text(node.comparators[0])

    def _text_match(self, node: ast.Compare, wanted: bool) -> Term:
        left, right = sorted(
            [node.left, node.comparators[0]], key=lambda side: isinstance(side, ast.Constant)
        )
        if not isinstance(left, ast.Name) or not isinstance(right, ast.Name | ast.Constant):
            raise Invalid("text can only be compared with a parameter.")
        name = self._name(left)
        parameter = self.space[name]
        if isinstance(right, ast.Constant):
            value = parameter.check(name, right.value)
            return lambda columns: np.where((columns[name] == value) == wanted, -1.0, 1.0)
        self.space[other := self._name(right)]
        return lambda columns: np.where((columns[name] == columns[other]) == wanted, -1.0, 1.0)

    def number(self, node: ast.expr) -> Term:
        match node:
            case _ if self._is_text(node):
                raise Invalid(f"{ast.unparse(node)} is text, which can only be compared with == or !=.")
            case ast.Constant(value=int() | float() as value) if abs(value) < 1e150:
                return lambda _: np.float64(value)
            case ast.Name() if self._name(node) in self.known:
                name = self._name(node)
                return lambda columns: np.asarray(columns[name], float)
            case ast.Name(id="pi" | "true" | "false" as word):
                return lambda _: np.float64({"pi": math.pi, "true": 1, "false": 0}[word])
            case ast.Name():
                name = self._name(node)
                raise Invalid(
                    f"{name!r} is not a parameter, nor an outcome named in goal. {hint(name, self.known)}"
                )
            case ast.UnaryOp(op=op) if type(op) in _OPERATORS:
                return self._applied(_OPERATORS[type(op)], [node.operand])
            case ast.BinOp(op=op) if type(op) in _OPERATORS:
                return self._applied(_OPERATORS[type(op)], [node.left, node.right])
            case ast.Call(func=ast.Name(id=function), args=[argument], keywords=[]) if function in _FUNCTIONS:
                return self._applied(_FUNCTIONS[function], [argument])
            case ast.Call(func=ast.Name(id=function), args=[_, _, *_], keywords=[]) if function in _EXTREMES:
                return self._applied(lambda *values: reduce(_EXTREMES[function], values), node.args)
            case ast.Call(func=ast.Name(id="nonzero"), args=names, keywords=[]):
                if not all(isinstance(each, ast.Name) for each in names):
                    raise Invalid('nonzero counts parameters, like "nonzero(a, b, c) <= 2".')
                return self._applied(lambda *values: sum(1.0 * (each != 0) for each in values), names)
        allowed = ", ".join([*_FUNCTIONS, *_EXTREMES, "nonzero"])
        raise Invalid(f"it can use numbers, names, + - * / ** %, comparisons, and, or, not, and {allowed}.")

    def _applied(self, function: Callable[..., Any], arguments: Sequence[ast.expr]) -> Term:
        terms = list(map(self.number, arguments))
        return lambda columns: function(*[term(columns) for term in terms])
