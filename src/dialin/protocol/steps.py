"""A person's steps, as the log holds them. docs/storage.md lists the kinds."""

from collections.abc import Iterable
from typing import Any

from dialin.errors import Error
from dialin.records import History

Step = dict[str, Any]


class Withdrawn(Error):
    """The person was forgotten, and their ticket with them."""

    def __init__(self) -> None:
        super().__init__(
            "This token has ended, as its person's data were erased. Open the study's link again."
        )


def of_kind(steps: Iterable[Step], *kinds: str) -> list[Step]:
    return [step for step in steps if step["step"] in kinds]


def tickets(history: History, person: str) -> list[str]:
    """A token names its person and one of their tickets. It dies when they are erased."""
    return [step["ticket"] for step in of_kind(history.steps.get(person, ()), "ticket")]


def has_consented(steps: Iterable[Step]) -> bool:
    """Someone who began under the first release was asked then, but it kept no event."""
    return any(step["step"] == "consent" or step.get("begun") for step in steps)


def assignment(steps: Iterable[Step]) -> Step | None:
    """Their `order` of conditions, and their `cohort`."""
    return next((step for step in steps if step["step"] == "assign"), None)


def visit_of(step: Step) -> tuple[str, str | None]:
    """Within people, a stage is met once in each condition."""
    return step["stage"], step.get("condition")


def stages_of_trials(steps: Iterable[Step], trial_ids: Iterable[int]) -> list[tuple[int, Step | None]]:
    """Each of a person's trials, with the step that entered the stage in which it was asked."""
    entered = of_kind(steps, "enter")[::-1]
    return [(each, next((step for step in entered if step["after"] < each), None)) for each in trial_ids]
