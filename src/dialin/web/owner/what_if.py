"""The model's answer to "what if", fast enough to follow a slider."""

from typing import Any
from weakref import WeakKeyDictionary

from fastapi import APIRouter

from dialin.analysis import points
from dialin.analysis.view import View
from dialin.web.common import shapes
from dialin.web.common.replies import Json
from dialin.web.participant.access import OwnedStudy
from dialin.web.participant.served import ServedStudy

router = APIRouter(prefix="/api/studies/{name}/dashboard", tags=["dashboard"], responses=shapes.REFUSALS)

# A view holds the trials and the best, which take longer than a prediction does.
_latest: "WeakKeyDictionary[ServedStudy, tuple[object, View]]" = WeakKeyDictionary()


class WhatIf(shapes.Body):
    params: dict[str, Any]
    moved: str | None = None
    person: str | None = None


def _view(served: ServedStudy, person: str | None) -> View:
    key, kept = (served.study.version, person), _latest.get(served)
    if kept is None or kept[0] != key:
        kept = _latest[served] = key, View(served.study, person)
    return kept[1]


@router.get("/sliders")
def sliders(served: OwnedStudy, person: str = "") -> Json:
    """The parameters that can vary, and the best settings to begin at."""
    return Json(points.sliders(_view(served, person or None)))


@router.post("/what-if")
def what_if(served: OwnedStudy, body: WhatIf) -> Json:
    """Every outcome's prediction and limits. The other parts of a mixture make way for the one `moved`."""
    return Json(points.what_if(_view(served, body.person), body.params, body.moved))
