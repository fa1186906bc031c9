"""What the answers show about parameters and people, over HTTP."""

from fastapi import APIRouter

from dialin.records import Share, Skill
from dialin.web.common import shapes
from dialin.web.common.replies import Json
from dialin.web.participant.access import OwnedStudy

router = APIRouter(prefix="/api/studies/{name}", tags=["studies"], responses=shapes.REFUSALS)


class Group(shapes.Body):
    people: list[str]
    best: shapes.Estimate


@router.get("/importance", response_model=dict[str, Share])
def importance(served: OwnedStudy, person: str = "", outcome: str = "") -> Json:
    """Each parameter's share of the variation that the answers show. On pure noise, every `low` is 0."""
    shares = served.study.importance(person or None, outcome or None)
    return Json({name: share.to_json() for name, share in shares.items()})


@router.get("/groups", response_model=list[Group])
def groups(served: OwnedStudy) -> Json:
    """The camps that people fall into, the largest first; one where they agree."""
    return Json([group.to_json() for group in served.study.groups()])


@router.get("/skill", response_model=Skill)
def skill(served: OwnedStudy, person: str = "") -> Json:
    """How far one person's answers beat chance."""
    return Json(served.study.skill(person or None).to_json())
