"""A study as a table, one row a trial: what its columns are called, in both directions."""

import json
import re
from collections.abc import Sequence
from string import ascii_uppercase as LABELS
from typing import Any
from unicodedata import normalize

from dialin.details import DETAILS
from dialin.feedback import Feedback
from dialin.records import Spec, Trial

BEFORE = ("id", "person", "block", "state")
# The details that take one column. The others take one for each outcome or parameter.
WHOLE = [name for name, each in DETAILS.items() if not each.needs_a_number]
AFTER = (*WHOLE, "feedback", "asked_at", "answered_at")
ALWAYS = ("id", "state", "asked_at", "answered_at")

# A spreadsheet that expects another separator starts a new cell after it, inside quotes too.
_FORMULA = re.compile(r"""(^|[,;\t\r\n])(?=('*)(?:[^\S\t\r\n]|")*[=+\-@])""")
_GUARD = re.compile(r"""(^|[,;\t\r\n])'(?='*(?:[^\S\t\r\n]|")*[=+\-@])""")


def guarded(text: str, separator: str = ",") -> str:
    """Text of which no part runs as a formula. `unguarded` is its exact inverse."""
    return _FORMULA.sub(lambda found: found[1] + "'" * (found[1] != separator or bool(found[2])), text)


def unguarded(text: str) -> str:
    return _GUARD.sub(r"\1", text) if "'" in text else text


def folded(name: str) -> str:
    """A name as it is matched: "Step rate" is step_rate."""
    return re.sub(r"[\s_.\-]+", "_", normalize("NFKC", name).strip().casefold())


class Layout:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._taken = {folded(name) for name in [*spec.space.names, *(spec.signs if spec.named else ())]}
        self.outcomes = list(spec.signs) if spec.named else []

    def own(self, name: str) -> str:
        """One of dialin's columns. It gives way to a parameter or an outcome of the same name."""
        return self.own(f"trial.{name}") if folded(name) in self._taken else name

    def settings(self, size: int) -> list[dict[str, str]]:
        """For each option of a trial, the column of each parameter."""
        names = self.spec.space.names
        if size == 1:
            return [{name: name for name in names}]
        return [{name: self.own(f"{label}.{name}") for name in names} for label in LABELS[:size]]

    def parts(self, detail: str) -> dict[str, str]:
        """The columns of an sd for each outcome, or of a gradient for each parameter."""
        names = self.spec.space.names if detail == "gradient" else self.outcomes
        return {name: self.own(f"{detail}.{name}") for name in names}

    def table(self, trials: Sequence[Trial]) -> tuple[list[str], list[list[Any]]]:
        """The header and rows. A detail that no trial has gets no column."""
        rows = [self.row(trial) for trial in trials]
        sizes = sorted({self.spec.feedback.size, *(trial.feedback.size for trial in trials)})
        settings = [column for size in sizes for each in self.settings(size) for column in each.values()]
        details = [self.own("answer"), self.own("sd"), *self.parts("sd").values()]
        details += self.parts("gradient").values()
        order = [*map(self.own, BEFORE), *settings, *self.outcomes, *details, *map(self.own, AFTER)]
        wanted = {*map(self.own, ALWAYS), *settings, *self.outcomes}
        wanted |= {column for row in rows for column, value in row.items() if value is not None}
        if not self.outcomes or not self.spec.feedback.names_outcomes:
            wanted.add(self.own("answer"))
        header = [column for column in dict.fromkeys(order) if column in wanted]
        return header, [[row.get(column) for column in header] for row in rows]

    def row(self, trial: Trial) -> dict[str, Any]:
        facts = {name: getattr(trial, name) for name in (*BEFORE, *AFTER)}
        facts["feedback"] = None if trial.feedback == self.spec.feedback else trial.feedback.to_json()
        row = {self.own(name): _json(v) if isinstance(v, dict) else v for name, v in facts.items()}
        for columns, option in zip(self.settings(len(trial.options)), trial.options):
            row |= {columns[name]: value for name, value in self.spec.space.flat(option).items()}
        if isinstance(trial.answer, dict):
            labelled = trial.feedback.labelled(trial.answer)
            row |= {name: _cell(part) for name, part in labelled.items()}
        elif trial.answer is not None:
            row[self.own("answer")] = answer_cell(trial.feedback, trial.answer)
        for detail, value in [("sd", trial.sd), ("gradient", trial.gradient)]:
            if isinstance(value, dict):
                row |= {self.parts(detail).get(name, self.own(detail)): each for name, each in value.items()}
            elif value is not None:
                row[self.own(detail)] = value
        return row


def answer_cell(feedback: Feedback, answer: Any) -> Any:
    """An answer as one cell, in the form that `Feedback.parse` reads."""
    return _cell(feedback.labelled(answer))


def _cell(labelled: Any) -> Any:
    if not isinstance(labelled, list):
        return labelled
    return " ".join("-" if each is None else str(each) for each in labelled)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
