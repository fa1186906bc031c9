"""What the log says of each participant."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dialin.protocol import Protocol, roster
from dialin.protocol.steps import Step, assignment, of_kind, visit_of
from dialin.records import History


@dataclass(frozen=True)
class Record:
    """`order` is None for someone who went through no stages, such as a pilot whose trials were imported."""

    person: str
    protocol: Protocol
    steps: tuple[Step, ...]
    status: str
    order: tuple[str, ...] | None
    cohort: int | None

    def kind_of(self, step: Step) -> str | None:
        """That of the step's stage; None if the file no longer has it."""
        return next((stage.kind for stage in self.protocol.stages if stage.name == step["stage"]), None)

    def judged(self) -> Iterator[tuple[Step, dict[str, Any]]]:
        """Each answer that is no trial, with its question."""
        asked = {visit_of(step): step.get("asides", []) for step in of_kind(self.steps, "enter")}
        return ((step, asked[visit_of(step)][step["index"]]) for step in of_kind(self.steps, "judge"))

    def passed(self, kind: str) -> list[bool]:
        return [
            s["passed"] for s in of_kind(self.steps, "judge") if "passed" in s and self.kind_of(s) == kind
        ]

    @property
    def checks(self) -> list[bool]:
        return self.passed("check") + [each for step in self.steps for each in step.get("checks", ())]

    @property
    def exclusion(self) -> str | None:
        return of_kind(self.steps, "exclude")[-1].get("reason") if self.status == "excluded" else None

    @property
    def whereabouts(self) -> str | None:
        if of_kind(self.steps, "finish"):
            return "end"
        entered = of_kind(self.steps, "enter")
        return entered[-1]["stage"] if entered else None


def records_of(history: History, protocol: Protocol) -> list[Record]:
    """Everyone who began, in the order that they came. A link that was never opened is nobody."""
    found = []
    for person in dict.fromkeys([*history.steps, *history.ids_by_person]):
        steps = history.steps.get(person or "", ())
        if person is not None and ((assigned := assignment(steps)) or person in history.ids_by_person):
            order, cohort = (tuple(assigned["order"]), assigned.get("cohort")) if assigned else (None, None)
            found.append(
                Record(person, protocol, steps, roster.status(history, protocol, person), order, cohort)
            )
    return found
