"""A study from a bare table: which columns are settings, of what kind, and what rules they keep."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dialin.errors import Invalid, shown
from dialin.space import Candidates, Category, Levels, Parameter, Params, Real
from dialin.space.candidates import MAX_ROWS as MAX_CANDIDATES
from dialin.space.parameters import Range
from dialin.study import Study
from dialin.tables.cells import numbers
from dialin.tables.columns import check_slips, counts_rows, one_spelling, setting_values, why_not_a_setting
from dialin.tables.header import UNIT
from dialin.tables.layout import AFTER, BEFORE, folded
from dialin.tables.relations import Link, find_links, find_mixtures, quoted
from dialin.tables.rows import Rows
from dialin.tables.sheet import REMARKS, Format, Sheet, read_sheet

MAX_ROWS = 20_000


@dataclass(frozen=True)
class Inferred:
    """A study in memory that holds the table's rows."""

    study: Study
    # The table's columns in order, and what was made of them.
    header: list[str]
    notes: list[str]
    # The columns that are not searched, as they follow from another.
    links: dict[str, Link] = field(default_factory=dict)

    def row(self, params: Params) -> Params:
        """These settings with the columns that follow from them, in the table's order."""
        cells = params | {name: link.follow(params[link.leader]) for name, link in self.links.items()}
        return {name: cells[name] for name in self.header if name in cells}


def read_candidates(path: str | os.PathLike[str]) -> Candidates:
    """Every row of a CSV or xlsx file is a setting, and every column but occasional notes a parameter."""
    sheet = read_sheet(path, (), Format(), MAX_CANDIDATES)
    titles = [
        title
        for column, title in enumerate(sheet.header)
        if title
        and (cells := set(sheet.cells(column))) != {""}
        and not ("" in cells and folded(title) in REMARKS)
    ]
    return Candidates.from_columns({t: setting_values(sheet, sheet.column(t), False) for t in titles})


def study_from_table(
    path: str | os.PathLike[str],
    goal: Mapping[str, str],
    *,
    ignore: Collection[str] = (),
    categories: Collection[str] = (),
    ranges: Mapping[str, tuple[float, float]] | None = None,
    constraints: Sequence[str] = (),
    mixtures: bool = True,
    seed: int = 0,
    form: Format = Format(),  # noqa: B008
) -> Inferred:
    """`goal` is by outcome column. Rows whose outcomes are empty are pending."""
    sheet = read_sheet(path, goal, form, MAX_ROWS)
    if not sheet.rows:
        raise Invalid(f"{sheet.path.name} has no rows under its header. To start afresh, use dialin init.")

    def title(name: str) -> str:
        return sheet.header[sheet.column(name)]

    goal = {title(name): direction for name, direction in goal.items()}
    ends = {title(name): each for name, each in (ranges or {}).items()}
    ignored, as_text = {title(name) for name in ignore}, {title(name) for name in categories}
    if clash := sorted(goal.keys() & (ignored | as_text | ends.keys()) or ignored & (as_text | ends.keys())):
        raise Invalid(f"The column {clash[0]} is named for two purposes; choose one.")
    own = _own_columns(sheet, goal) - as_text - ends.keys()
    wanted = [name for name in sheet.header if name and name not in {*goal, *own, *ignored}]
    columns, left_out = _settings(sheet, wanted, as_text, as_text | ends.keys())
    if not columns:
        raise Invalid(f"{sheet.path.name} has no column of settings beside {shown([*goal, *left_out])}.")
    space = Candidates.from_columns(columns).parameters()
    space |= {name: Category(list(dict.fromkeys(columns[name]))) for name in as_text}
    sums = find_mixtures({n: v for n, v in columns.items() if _varies(space[n])}) if mixtures else []
    parts = {name for mixture in sums for name in mixture.parts}
    space |= {name: Real(min(columns[name]), max(columns[name])) for name in parts}
    links = find_links(columns, parts | as_text | ends.keys())
    for name, link in links.items():
        del space[name]
        if not link.straight and isinstance(space[link.leader], Range):
            space[link.leader] = Levels(list(link.values))
    for name, (low, high) in ends.items():
        space[name] = _with_range(name, space[name], low, high)

    rules = [_by_titles(rule, sheet, links) for rule in constraints]
    study = Study(space, goal=goal, constraints=[*(each.rule for each in sums), *rules], seed=seed)
    reader = Rows(sheet, study.spec, ignore=[*ignored, *left_out, *links])
    rows = [
        reader.facts(row) | {"params": {name: columns[name][row] for name in space}}
        for row in range(len(sheet.rows))
    ]
    study.add_many(rows, [sheet.where(row) for row in range(len(rows))])
    for name, (low, high) in ends.items():
        study.set_range(name, low, high)
    notes = [*sheet.notes, *(f"Left out the column {name}: {why}." for name, why in left_out.items())]
    notes += reader.notes()
    for mixture in sums:
        notes.append(f"A mixture: {mixture.rule}. If that is chance, use --no-mixture.")
        strays = list(mixture.strays(columns).items())[:5]
        notes += [
            f"{sheet.where(row)}: the parts add up to {total:g}. Is one mistyped?" for row, total in strays
        ]
    for name, link in links.items():
        notes.append(
            f"{name} follows {link.leader} in every row. To vary it alone, use --range or --category."
        )
    return Inferred(study, [name for name in sheet.header if name], notes, links)


def _settings(
    sheet: Sheet, names: list[str], as_text: Collection[str], kept: Collection[str]
) -> tuple[dict[str, list[Any]], dict[str, str]]:
    """The values of those columns that are settings, and why the others are not."""
    reasons = {name: why_not_a_setting(sheet, sheet.column(name)) for name in names if name not in kept}
    left_out = {name: reason for name, reason in reasons.items() if reason}
    for name in reasons:  # but a lone column of 1, 2, 3 is what was varied
        if name not in left_out and len(names) - len(left_out) > 1 and counts_rows(sheet, sheet.column(name)):
            left_out[name] = "it numbers the rows"
    columns = {}
    for name in (name for name in names if name not in left_out):
        columns[name] = one_spelling(setting_values(sheet, sheet.column(name), name in as_text))
        if name not in as_text:
            check_slips(sheet, name, columns[name])
    return columns, left_out


def _by_titles(rule: str, sheet: Sheet, links: Mapping[str, Link]) -> str:
    """A constraint as the study reads it. Its author may leave out a column's unit, case and backticks."""
    spellings = sorted(
        {each for title in sheet.header for each in (title, UNIT.sub("", title)) if each}, key=len
    )
    names = "|".join(map(re.escape, reversed(spellings)))
    named: list[int] = []

    def title(found: re.Match[str]) -> str:
        if (column := sheet.find(found["quoted"] or found["name"] or "\0")) is None:
            return found[0]
        if link := links.get(sheet.header[column]):
            raise Invalid(
                f"Constraint {shown(rule)}: {sheet.header[column]} follows {link.leader}. Write the rule for "
                f"{link.leader}, or free the column with --range or --category."
            )
        named.append(column)
        return quoted(sheet.header[column])

    words = rf"""'[^']*'|"[^"]*"|`(?P<quoted>[^`]+)`|(?<![\w.])(?P<name>{names}|[^\W\d]\w*)(?![\w(])"""
    text = re.sub(words, title, str(rule), flags=re.IGNORECASE)
    # 90% is 90, as it is in a cell.
    plain = re.sub(r"(?<=\d) ?%(?= *($|[<>≤≥)]|and\b|or\b))", "", text)
    for column in named if plain != text else ():
        sizes = [abs(value) for value in numbers(sheet, column) if type(value) in (int, float)]
        if max(sizes, default=2) <= 1 and "%" not in f"{sheet.header[column]}{sheet.cells(column)}":
            raise Invalid(
                f"Constraint {shown(rule)}: {sheet.header[column]} holds no percentages. Write the number "
                "as the column does, such as 0.9 for 90%."
            )
    return plain


def _own_columns(sheet: Sheet, goal: Collection[str]) -> set[str]:
    """Those that describe a trial, and are not among its settings."""
    own = {"sd", "person", "block", *(f"sd_{folded(name)}" for name in goal)}
    if sheet.find("asked_at") is not None:  # an export
        own |= {*BEFORE, *AFTER, *(folded(t) for t in sheet.header if t.startswith(("gradient.", "trial.")))}
    return {title for title in sheet.header if folded(title) in own}


def _varies(parameter: Parameter) -> bool:
    return isinstance(parameter, Range) and 0 <= parameter.low < parameter.high


def _with_range(name: str, parameter: Parameter, low: float, high: float) -> Parameter:
    """Wide enough for the table's rows too. Ends with a decimal point make whole numbers real."""
    if not isinstance(parameter, Range):
        raise Invalid(f"{name} holds text, so it has no range.")
    if isinstance(low, float) or isinstance(high, float):
        parameter = Real(parameter.low, parameter.high, parameter.log)
    return replace(parameter, log=parameter.log and low > 0).covering(low, high)
