"""Who is where in a study with stages, and excluding someone."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter

from dialin import protocol
from dialin.evaluation.records import Record, records_of
from dialin.protocol.roster import STATUSES, last_seen
from dialin.web.common import shapes
from dialin.web.common.replies import Json
from dialin.web.owner.dashboard import PageNumber
from dialin.web.owner.panels import one_page
from dialin.web.participant.access import OwnedStudy

router = APIRouter(prefix="/api/studies/{name}", tags=["studies"], responses=shapes.REFUSALS)

PEOPLE_A_PAGE = 12


class Exclusion(shapes.Whose):
    reason: str | None = None


@router.post("/exclude", response_model=dict[str, str])
def exclude(served: OwnedStudy, body: Exclusion) -> Json:
    """Leave a person out of the comparison and of everyone else's model. Nothing is erased."""
    protocol.exclude(served.study, body.person, body.reason)
    return Json({"excluded": str(body.person)})


@router.post("/include", response_model=dict[str, str])
def include(served: OwnedStudy, body: shapes.Whose) -> Json:
    """Take back `exclude`."""
    protocol.include(served.study, body.person)
    return Json({"included": str(body.person)})


@router.get("/dashboard/participants")
def participants(served: OwnedStudy, page: PageNumber = 0) -> Json:
    """How many in each condition are going, finished, dropped out or excluded, and a page of who is where."""
    everyone = [
        each
        for each in records_of(served.study.journal.snapshot(), served.protocol)
        if each.order is not None
    ]
    counts = Counter((each.order, each.status) for each in everyone)
    groups = [
        [" → ".join(order) or "Everyone", *(counts[tuple(order), s] for s in STATUSES)]
        for order in served.protocol.orders
    ]
    everyone.sort(key=lambda each: -last_seen(each.steps))
    return Json(one_page(everyone, page, PEOPLE_A_PAGE, _row) | {"statuses": STATUSES, "groups": groups})


def _row(record: Record) -> dict[str, Any]:
    checks = record.checks
    return {
        "person": record.person,
        "conditions": " → ".join(record.order or ()),
        "status": record.status,
        "reason": record.exclusion,
        "stage": record.whereabouts,
        "checks": f"{sum(checks)} of {len(checks)}" if checks else "",
        "last": datetime.fromtimestamp(last_seen(record.steps), UTC).isoformat(),
    }
