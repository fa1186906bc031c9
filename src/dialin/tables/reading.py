"""What each column of a bare table is: a setting and its range, an outcome, or neither."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dialin.errors import Invalid, finite
from dialin.space import Candidates, Category, Levels, Parameter, Real
from dialin.space.parameters import Range
from dialin.tables.cells import is_missing, looks_numeric
from dialin.tables.columns import check_slips, counts_rows, one_spelling, setting_values, why_not_a_setting
from dialin.tables.header import bare
from dialin.tables.layout import AFTER, BEFORE, folded
from dialin.tables.relations import Link, Mixture, find_links, find_mixtures
from dialin.tables.sheet import REMARKS, Sheet
from dialin.tables.steps import precision, step_of, stepped

# A table with this many more empty rows than results lists candidates; nobody has so many under way.
MOST_PENDING = 50
_YES_OR_NO = [{"0", "1"}, {"yes", "no"}, {"true", "false"}]
_RAISED = (
    "yield|score|rating|taste|quality|result|answer|response|strength|toughness|purity|efficiency|conversion"
)
_RAISED += "|selectivity|accuracy|conductivity|liking|outcome"
_LOWERED = "loss|error|cost|waste|defects?|impurity|degradation|overpotential|effort|pain"


@dataclass(frozen=True)
class Choices:
    """Where a table should be read otherwise than it would be. Columns are named as loosely as in a rule."""

    # By outcome column, as `Study` takes it.
    goal: Mapping[str, Any]
    ignore: Collection[str] = ()
    # Settings, though they look like row numbers or follow another column.
    settings: Collection[str] = ()
    # Their numbers are only names.
    categories: Collection[str] = ()
    # In place of the range seen. Ends that are floats allow fractions in a column of whole numbers.
    ranges: Mapping[str, tuple[float, float]] | None = None
    steps: Mapping[str, float] | None = None
    # Values to try beside those seen.
    values: Mapping[str, Sequence[str]] | None = None
    constraints: Sequence[str] = ()
    # Whether a sum that the rows keep is kept.
    mixtures: bool = True
    # Whether to pick among the rows that have no result. None: where they are most of a long table.
    choose: bool | None = None
    seed: int = 0


@dataclass
class Reading:
    """A table read with those choices. A column that cannot be used is in `problems`, and stops no other."""

    sheet: Sheet
    choices: Choices
    # The settings' cells, and the parameters to search.
    values: dict[str, list[Any]] = field(default_factory=dict)
    space: dict[str, Parameter] = field(default_factory=dict)
    # By column, why.
    left_out: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    mixtures: list[Mixture] = field(default_factory=list)
    links: dict[str, Link] = field(default_factory=dict)

    def __post_init__(self) -> None:
        choices = self.choices
        self.goal, self._ranges = self._by_title(choices.goal), self._by_title(choices.ranges)
        self._steps, self._more = self._by_title(choices.steps), self._by_title(choices.values)
        self.ignored, self.as_text, kept = (
            set(map(self.title, given)) for given in (choices.ignore, choices.categories, choices.settings)
        )
        self.as_text |= self._more.keys()
        kept |= self.as_text | self._ranges.keys() | self._steps.keys()
        if clash := sorted(self.goal.keys() & (self.ignored | kept) or self.ignored & kept):
            raise Invalid(f"The column {clash[0]} is named for two purposes; choose one.")
        self.details = self._details() - kept - self.goal.keys() - self.ignored
        others = {"", *self.goal, *self.details, *self.ignored}
        self._read([name for name in self.sheet.header if name not in others], kept)
        if self.sheet.rows and not self.chooses:
            self._relate(kept)
        self._set_space(fine=False)
        if self._is_all_run():
            self._set_space(fine=True)

    def _is_all_run(self) -> bool:
        tried = len(set(zip(*(self.values[name] for name in self.space))))
        return not self.chooses and math.prod(each.count for each in self.space.values()) <= tried

    def title(self, name: str) -> str:
        return self.sheet.header[self.sheet.column(name)]

    def _by_title(self, given: Mapping[str, Any] | None) -> dict[str, Any]:
        return {self.title(name): each for name, each in (given or {}).items()}

    def _cells(self, name: str) -> list[Any]:
        return self.sheet.cells(self.sheet.column(name))

    def _details(self) -> set[str]:
        """The columns that describe a trial, and are not among its settings."""
        header, own = self.sheet.header, {"sd", "person", "block", *(f"sd_{folded(n)}" for n in self.goal)}
        if self.sheet.find("asked_at") is not None:  # an export
            own |= {*BEFORE, *AFTER, *(folded(t) for t in header if t.startswith(("gradient.", "trial.")))}
        return {title for title in header if folded(title) in own}

    @cached_property
    def unanswered(self) -> list[int]:
        outcomes = zip(*map(self._cells, self.goal))
        return [row for row, cells in enumerate(outcomes) if all(map(is_missing, cells))]

    @cached_property
    def chooses(self) -> bool:
        """Whether the table lists every candidate, so that its unanswered rows are not under way."""
        if self.choices.choose and not self.unanswered:
            raise Invalid(f"Every row of {self.sheet.path.name} has a result, so there is none to choose.")
        many = len(self.unanswered) >= len(self.sheet.rows) - len(self.unanswered) + MOST_PENDING
        return many if self.choices.choose is None else self.choices.choose

    @property
    def used_rows(self) -> list[int]:
        """Those that are trials."""
        return sorted(set(range(len(self.sheet.rows))).difference(self.unanswered if self.chooses else ()))

    @property
    def candidates(self) -> dict[str, list[Any]]:
        rows = dict.fromkeys(zip(*(self.values[name] for name in self.space)))
        return dict(zip(self.space, map(list, zip(*rows))))

    @property
    def feedback(self) -> str:
        """One outcome that is only ever yes or no is modelled as a chance."""
        cells = {
            str(cell).lower() for name in self.goal for cell in self._cells(name) if not is_missing(cell)
        }
        is_sole = len(self.goal) == 1 and isinstance(next(iter(self.goal.values())), str)
        is_binary = cells - {"failed"} in _YES_OR_NO and (len(self.used_rows) >= 8 or "1" not in cells)
        return "yes-no" if is_sole and is_binary else "number"

    def _read(self, names: list[str], kept: Collection[str]) -> None:
        sheet = self.sheet
        for name in (name for name in names if name not in kept and sheet.rows):
            if reason := why_not_a_setting(sheet, sheet.column(name)):
                self.left_out[name] = reason
            elif self.chooses and folded(name) == "priority":  # as EDBO+ writes
                self.left_out[name] = "it ranks the rows"
        for name in (name for name in names if name not in kept and name not in self.left_out):
            # A lone column of 1, 2, 3 is what was varied.
            if len(names) - len(self.left_out) > 1 and counts_rows(sheet, sheet.column(name)):
                self.left_out[name] = "it numbers the rows"
        for name in (name for name in names if name not in self.left_out):
            try:
                values = one_spelling(setting_values(sheet, sheet.column(name), name in self.as_text))
                if name not in self.as_text:
                    check_slips(sheet, name, values)
                self.values[name] = values
            except Invalid as error:
                self.problems[name] = str(error)

    def _is_numeric(self, name: str) -> bool:
        return name not in self.as_text and all(
            type(value) in (int, float) for value in self.values[name][:1]
        )

    def _relate(self, kept: set[str]) -> None:
        amounts = {n: v for n, v in self.values.items() if self._is_numeric(n) and 0 <= min(v) < max(v)}
        self.mixtures = find_mixtures(amounts) if self.choices.mixtures else []
        self.links = find_links(self.values, kept.union(*(each.parts for each in self.mixtures)))

    def _set_space(self, fine: bool) -> None:
        for name in (name for name in self.values if name not in self.links):
            try:
                self.space[name] = self._parameter(name, fine)
            except Invalid as error:
                self.problems[name] = str(error)

    def _parameter(self, name: str, fine: bool) -> Parameter:
        values, ends = self.values[name], self._ranges.get(name)
        if not self._is_numeric(name):
            if ends or name in self._steps:
                raise Invalid(f"{name} holds text, so it has no range or step.")
            return Category(list(dict.fromkeys([*values, *self._more.get(name, ())])))
        if not values and not ends:
            raise Invalid(
                f"{name} has no values yet. Give it a range (--range) or values (--values), or ignore it."
            )
        if any(link.leader == name and not link.straight for link in self.links.values()):
            return Levels(list(set(values)))
        for end in ends or ():
            finite(f"Each end of the range of {name}", end)
        seen = Candidates.from_columns({name: values or list(ends or ())}).parameters()[name]
        assert isinstance(seen, Range)
        low, high = ends or (seen.low, seen.high)
        if low > high:
            raise Invalid(f"The range of {name} runs backwards, from {low} to {high}.")
        mixture = next((each for each in self.mixtures if name in each.parts), None)
        log = seen.log and low > 0 and not mixture
        if name in self._steps:
            return stepped(name, (low, high), self._steps[name], log, from_low=bool(ends) and not mixture)
        step = self._common_step(mixture, fine) if mixture else step_of(values, (low, high), log, fine)
        if ends and high > low and any(isinstance(end, float) for end in ends) and (high - low) / step < 10:
            step = 10.0 ** math.floor(math.log10((high - low) / 10))
        on_grid = not mixture and float(precision([low])) >= float(precision([step])) - 1e-300
        return stepped(name, (low, high), step, log, from_low=on_grid)

    def _common_step(self, mixture: Mixture, fine: bool) -> float:
        """Parts add up only if they share a step that divides their sum."""
        values = [value for name in mixture.parts for value in self.values[name]]
        spans = (max(self.values[name]) - min(self.values[name]) for name in mixture.parts)
        step = step_of([*values, 0, mixture.high], (0, mixture.high), fine=fine)
        return (
            min(step, 10.0 ** math.floor(math.log10(smallest / 2)))
            if (smallest := min(spans)) < 2 * step
            else step
        )

    @property
    def covering(self) -> dict[str, Parameter]:
        """The space, wide enough for the table's rows too."""
        return {
            name: each.covering(min(self.values[name]), max(self.values[name]))
            if isinstance(each, Range) and self.values[name]
            else each
            for name, each in (self.space | self._with_fractions).items()
        }

    @property
    def _with_fractions(self) -> dict[str, Parameter]:
        """Whole numbers are searched, but some rows lie between them."""
        return {
            name: Real(each.low, each.high, each.log, 1 if each.count > 1 else None)
            for name, each in self.space.items()
            if isinstance(each, Range)
            and not isinstance(each, Real)
            and any(v % 1 for v in self.values[name])
        }

    @property
    def searched(self) -> dict[str, Parameter]:
        return self.space | self._with_fractions

    @property
    def narrowed(self) -> dict[str, tuple[float, float]]:
        """The ranges that leave out some of the table's rows."""
        wide, ranges = self.covering, {n: p for n, p in self.searched.items() if isinstance(p, Range)}
        wanted = (
            self._ranges if self.chooses else [name for name, each in ranges.items() if each != wide[name]]
        )
        return {
            name: self._ranges[name] if self.chooses else (ranges[name].low, ranges[name].high)
            for name in wanted
        }

    def notes(self) -> list[str]:
        notes = [f"Left out the column {name}: {why}." for name, why in self.left_out.items()]
        if self.chooses:
            notes.append(
                f"Choosing among the {len(self.unanswered):,} rows that have no result. If they are "
                "under way, use --no-choose."
            )
        if self.space and self._is_all_run():
            notes.append("Every setting in these ranges and steps has been run, so only repeats are left.")
        for mixture in self.mixtures:
            notes.append(f"A mixture: {mixture.rule}. If that is chance, use --no-mixture.")
            notes += self.strays(mixture)
        for name, link in self.links.items():
            notes.append(f"{name} follows {link.leader} in every row. To vary it alone, use --setting.")
        return notes

    def strays(self, mixture: Mixture) -> list[str]:
        rows = list(mixture.strays(self.values).items())[:5]
        return [
            f"{self.sheet.where(r)}: the parts add up to {total:g}. Is one mistyped?" for r, total in rows
        ]


def likely_goal(sheet: Sheet) -> dict[str, str]:
    """A first guess for a person to confirm: columns named like results, or else the last of numbers.

    Numbers that stand after a result, and have gaps or no pattern of repeats, are tracked as results too.
    """
    goal: dict[str, str] = {}
    last = None
    for column, title in enumerate(sheet.header):
        cells = [cell for cell in sheet.cells(column)[:2000] if not is_missing(cell)]
        if not title or folded(title) in ("sd", "person", "block", "priority", *REMARKS):
            continue
        is_answer = {str(cell).lower() for cell in cells} in _YES_OR_NO
        if (
            cells
            and not is_answer
            and (sheet.names_rows(column) or sum(map(looks_numeric, cells)) < len(cells) / 2)
        ):
            continue
        last, name = title, bare(title)
        if re.search(rf"(^|_)({_RAISED})$", name):
            goal[title] = "maximize"
        elif re.search(rf"(^|_)({_LOWERED})$", name):
            goal[title] = "minimize"
        elif goal and cells and (len(cells) < len(sheet.rows[:2000]) or len(set(cells)) > len(cells) / 2):
            goal[title] = "track"
    return goal or ({last: "maximize"} if last else {})
