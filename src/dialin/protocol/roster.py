"""Who is where: balanced assignment to conditions, drop-outs, and exclusion."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from dialin.errors import NotFound, label, shown
from dialin.protocol.protocol import Protocol
from dialin.protocol.steps import Step, assignment, of_kind
from dialin.records import History
from dialin.records.facts import name_or_none
from dialin.study import Study

STATUSES = ["going", "finished", "dropped out", "excluded"]


def status(history: History, protocol: Protocol, person: str) -> str:
    """One of `STATUSES`. Someone who dropped out is going again if they come back."""
    steps = history.steps.get(person, ())
    if person in history.excluded:
        return "excluded"
    if of_kind(steps, "finish"):
        return "finished"
    entered = of_kind(steps, "enter")
    pause = next(
        (each.seconds for each in protocol.stages if entered and each.name == entered[-1]["stage"]), 0
    )
    idle = time.time() - last_seen(steps) - pause
    return "dropped out" if steps and idle > 60 * protocol.drop_out_minutes else "going"


def last_seen(steps: Sequence[Step]) -> float:
    return next((step["at"] for step in reversed(steps) if step["step"] not in ("exclude", "include")), 0.0)


def next_assignment(history: History, protocol: Protocol) -> dict[str, Any]:
    """The order that fewest have, among those who still count, and in it the smallest cohort. Ties by lot."""
    assigned = {person: step for person, steps in history.steps.items() if (step := assignment(steps))}
    counted = [s for person, s in assigned.items() if status(history, protocol, person) in STATUSES[:2]]
    lot, orders = random.Random(f"{history.spec.seed} {len(assigned)}"), protocol.orders
    by_order, by_first = (Counter(tuple(step["order"][:end]) for step in counted) for end in (None, 1))
    order = min(lot.sample(orders, len(orders)), key=lambda o: (by_order[tuple(o)], by_first[tuple(o[:1])]))
    if (cohorts := protocol.cohort_count(history.spec)) is None:
        return {"order": order}
    alike = Counter(step.get("cohort") for step in counted if step["order"] == order)
    sizes = Counter(step.get("cohort") for step in counted)
    return {"order": order, "cohort": min(range(1, cohorts + 1), key=lambda each: (alike[each], sizes[each]))}


def exclude(study: Study, person: str | int, reason: str | None = None) -> None:
    """Leave someone out of the comparison, the balance of conditions and everyone else's model.

    Nothing is erased: the tables keep their rows, marked as excluded, and `include` takes it back.

    Args:
        study: The study.
        person: Who.
        reason: Why, for the tables and the report.

    Raises:
        NotFound: There is no such person.

    Example:
        >>> import dialin
        >>> study = dialin.Study({"x": (0, 1)}, goal="maximize")
        >>> _ = study.add({"x": 0.2}, 1, person="ann"), study.add({"x": 0.9}, 5, person="bob")
        >>> exclude(study, "bob", "failed both checks")
        >>> study.best().params
        {'x': 0.2}
    """
    _mark(study, person, "exclude", reason=reason and label("reason", reason))


def include(study: Study, person: str | int) -> None:
    """Take back `exclude`."""
    _mark(study, person, "include")


def _mark(study: Study, person: str | int, kind: str, **facts: Any) -> None:
    name = name_or_none("person", person)
    with study.journal.writing() as entry:
        if name is None or not (name in entry.history.ids_by_person or name in entry.history.steps):
            raise NotFound(f"There is no person {shown(name)} in this study.")
        entry.append("step", person=name, step=kind, **facts)
