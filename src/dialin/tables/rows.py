"""A sheet's rows as the facts that `Study.add_many` takes."""

import json
from collections.abc import Collection
from typing import Any

from dialin.details import DETAILS
from dialin.errors import Invalid, shown
from dialin.feedback import MAX_OPTIONS, ByOutcome, Feedback, Gallery, Number, feedback_from
from dialin.records import Spec
from dialin.space import Params
from dialin.space.parameters import Choice
from dialin.tables.cells import check_not_a_bound, is_missing, looks_numeric, numbers, spelling, value_of
from dialin.tables.header import one_unit
from dialin.tables.layout import WHOLE, Layout, folded
from dialin.tables.sheet import REMARKS, Sheet

_ENDINGS = {"failed": "failed", "fail": "failed", "skipped": "skipped", "skip": "skipped"}
_ANSWER_NAMES = ("answer", "value", "result")


def expected_columns(spec: Spec) -> list[str]:
    layout = Layout(spec)
    settings = [column for each in layout.settings(spec.feedback.size) for column in each.values()]
    return [*settings, *layout.outcomes, "answer"]


class Rows:
    def __init__(
        self, sheet: Sheet, spec: Spec, answer: str | None = None, ignore: Collection[str] = ()
    ) -> None:
        self._sheet, self._spec, self._layout = sheet, spec, Layout(spec)
        self._ignored = {sheet.column(name) for name in ignore}
        self._found: dict[str, int | None] = {}
        self._numbers: dict[int, list[Any]] = {}
        self._settings = {size: self._layout.settings(size) for size in range(1, MAX_OPTIONS + 1)}
        self._own = {name: self._layout.own(name) for name in ("answer", *DETAILS)}
        self._parts = {detail: self._layout.parts(detail) for detail in ("sd", "gradient")}
        for columns in self._settings[spec.feedback.size]:
            for name, title in columns.items():
                each = spec.space[name]
                if self._column(title) is None and not each.when and each.count > 1:
                    sheet.column(title)
                self._check_unit(title, each.unit)
        if spec.named and spec.feedback.names_outcomes and answer is None:
            for outcome in spec.objectives:
                sheet.column(outcome)
        else:
            self._found[self._own["answer"]] = column = (
                sheet.column(answer) if answer else self._answer_column()
            )
            self._ignored.add(column)  # so that a column named cost is not also read as the trial's cost
        for title in [*self._layout.outcomes, self._own["answer"]]:
            if (found := self._column(title)) is not None:
                sheet.check_unmerged(found)

    def _column(self, title: str) -> int | None:
        if title not in self._found:
            column = self._sheet.find(title)
            self._found[title] = None if column in self._ignored else column
        return self._found[title]

    def _check_unit(self, title: str, unit: str | None) -> None:
        column = self._column(title)
        if column is None or not unit or folded(title) == folded(self._sheet.header[column]):
            return
        if one_unit(written := self._sheet.unit(column) or unit) != one_unit(unit):
            raise Invalid(
                f"{self._sheet.path.name} has {title} in {written}; the study has it in {unit}. Convert its "
                f"numbers if the units differ, and name the column {shown(f'{title} ({unit})')}."
            )

    def _answer_column(self) -> int:
        """The column with that name, or else the only one that could be it."""
        sheet, own = self._sheet, self._layout.own
        for title in [*map(own, _ANSWER_NAMES), *self._spec.objectives]:
            if title not in self._spec.space.names and (column := self._column(title)) is not None:
                return column
        others = {self._column(own(name)) for name in ("id", "person", "block", "state", "sd", "cost")}
        taken = others | set(self._found.values()) | self._ignored
        left = [
            c
            for c, title in enumerate(sheet.header)
            if title and c not in taken and folded(title) not in REMARKS
        ]
        likely = [c for c in left if self._could_answer(c) and not sheet.names_rows(c)]
        if not sheet.rows and left:
            return left[-1]
        if not likely and (cost := self._found.pop(own("cost"))) is not None:
            likely = [cost]
        if len(likely) != 1:
            titles = [sheet.header[column] for column in likely or left]
            raise Invalid(
                f"{sheet.path.name} needs a column named answer. Rename one"
                f"{f' of {shown(titles)}' if titles else ''}, or name it with --answer."
            )
        sheet.notes.append(f"Read the answers from the column {sheet.header[likely[0]]}.")
        return likely[0]

    def _could_answer(self, column: int) -> bool:
        feedback = self._spec.feedback
        for cell in self._sheet.cells(column)[:200]:
            try:
                if not is_missing(cell):
                    feedback.check_labelled(feedback.parse(str(cell)))
                    return True
            except Invalid:
                if looks_numeric(cell) and not isinstance(feedback, Gallery):
                    return True
        return False

    def notes(self) -> list[str]:
        """Once the rows are read: which columns gave details, and which gave nothing."""
        used = set(self._found.values()) | self._ignored
        unused = [title for column, title in enumerate(self._sheet.header) if title and column not in used]
        details = [
            name
            for name in ("person", "block", "sd", "cost")
            if self._column(self._layout.own(name)) is not None
        ]
        notes = [f"Read each trial's {' and '.join(details)} from the table."] if details else []
        if (column := self._column(self._layout.own("person"))) is not None:
            first: dict[str, str] = {}
            for name in dict.fromkeys(map(str, self._sheet.cells(column))):
                if (other := first.setdefault(spelling(name).strip("."), name)) != name:
                    notes.append(
                        f"{shown(other)} and {shown(name)} count as two people, as they are spelled."
                    )
        return notes + ([f"Left out the columns {', '.join(unused)}."] if unused else [])

    def text(self, row: int, name: str) -> str | None:
        """One of dialin's own columns."""
        cell = self._cell(row, self._layout.own(name))
        return None if cell == "" else str(cell)

    def _cell(self, row: int, title: str) -> Any:
        return "" if (column := self._column(title)) is None else self._sheet.rows[row][column]

    def _number(self, row: int, title: str, unit: str | None = None) -> Any:
        if (column := self._column(title)) is None or is_missing(self._sheet.rows[row][column]):
            return None
        if column not in self._numbers:
            self._numbers[column] = numbers(self._sheet, column, unit or self._sheet.unit(column))
        if isinstance(value := self._numbers[column][row], str):
            check_not_a_bound(self._sheet, row, column)
        return value

    def facts(self, row: int) -> dict[str, Any]:
        try:
            return {name: value for name, value in self._facts(row).items() if value is not None}
        except Invalid as error:
            if str(error).startswith(f"{self._sheet.path.name}, row"):
                raise
            raise Invalid(f"{self._sheet.where(row)}: {error}") from None

    def _facts(self, row: int) -> dict[str, Any]:
        written = self._json(row, "feedback")
        feedback = self._spec.feedback if written is None else feedback_from(written)
        options = [self._option(row, columns) for columns in self._settings[feedback.size]]
        answer, ending = self._answer(row, feedback)
        state = (self.text(row, "state") or "").lower()
        if state in ("", "pending"):  # an export whose answers were filled in still says pending
            state = ending or ("pending" if answer is None else "answered")
        if state == "answered" and answer is None:
            raise Invalid("it is marked answered, and has no answer.")
        parts = {
            detail: {name: v for name, title in titles.items() if (v := self._number(row, title)) is not None}
            for detail, titles in self._parts.items()
        }
        return {
            "params": options,
            "answer": answer,
            "state": state,
            "feedback": written,
            "sd": parts["sd"] or self._number(row, self._own["sd"]),
            "gradient": parts["gradient"] or None,
            **{name: self._detail(row, name) for name in WHOLE},
            **{name: self.text(row, name) for name in ("person", "block")},
        }

    def _detail(self, row: int, name: str) -> Any:
        if DETAILS[name].types == "number":
            return self._number(row, self._own[name])
        return (self._json if DETAILS[name].types == "object" else self.text)(row, name)

    def _option(self, row: int, columns: dict[str, str]) -> Params:
        option = {}
        for name, title in columns.items():
            each, cell = self._spec.space[name], self._cell(row, title)
            is_text = isinstance(each, Choice) and all(isinstance(value, str) for value in each.values)
            value = value_of(each, cell, cell if is_text else self._number(row, title, each.unit))
            # "none" and "NA" can be a category's values.
            if not is_missing(cell) or (isinstance(each, Choice) and value in each.values):
                option[name] = value
            elif not each.when and each.count > 1:
                raise Invalid(f"{title} has no value. Fill it in, or delete the row.")
            if isinstance(value, str) and not isinstance(each, Choice):
                raise Invalid(f"{title} is {shown(value)}, which is not a number.")
        whole = all(
            len({c in option for c in self._spec.space.columns(n)}) == 1 for n in self._spec.space.vectors
        )
        return self._spec.space.folded(option) if whole else option

    def _answer(self, row: int, feedback: Feedback) -> tuple[Any, str | None]:
        """The answer, or how the trial ended without one."""
        if isinstance(feedback, ByOutcome):
            return self._by_outcome(row, feedback)
        outcomes = {name: self._number(row, name) for name in self._layout.outcomes}
        given = {name: value for name, value in outcomes.items() if value is not None}
        cell = self._cell(row, self._own["answer"])
        for each in [cell, *given.values()]:
            if isinstance(each, str) and each.lower() in _ENDINGS:
                return None, _ENDINGS[each.lower()]
        if feedback.size > 1 and feedback.geometry.axes != 1:
            answer = None if is_missing(cell) else feedback.parse(str(cell))
        elif (answer := self._number(row, self._own["answer"])) is not None and feedback.kind == "yes-no":
            answer = feedback.parse(f"{answer:g}" if isinstance(answer, float) else str(answer))
        if given and isinstance(feedback, Number):
            return given if answer is None else {self._spec.objectives[0]: answer} | given, None
        return None if answer is None else feedback.check_labelled(answer), None

    def _by_outcome(self, row: int, feedback: ByOutcome) -> tuple[Any, str | None]:
        parts = {}
        for name, kind in feedback.outcomes.items():
            if is_missing(cell := self._cell(row, name)):
                continue
            if ending := _ENDINGS.get(str(cell).lower()):
                return None, ending
            cell = self._number(row, name) if feedback.size == 1 or feedback.geometry.axes == 1 else cell
            is_read = isinstance(cell, float) and isinstance(kind, Number) and not feedback.is_listed(kind)
            parts[name] = (
                cell
                if is_read
                else feedback.parse_part(name, f"{cell:.17g}" if type(cell) is float else str(cell))
            )
        return feedback.check_labelled(parts) if parts else None, None

    def _json(self, row: int, name: str) -> Any:
        """Other text in a column of that name is the user's own, such as a participant's feedback."""
        if not (text := self.text(row, name) or "").startswith("{"):
            return None
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise Invalid(f"{name} must be JSON, as export writes it; got {shown(text)}.") from None
