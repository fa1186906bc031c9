"""The page on which a person answers, and the calls that it makes."""

import contextlib
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from dialin.errors import Conflict, Invalid, NotFound, label
from dialin.web.common import shapes
from dialin.web.common.access import forbidden
from dialin.web.common.replies import Json, page, root_of
from dialin.web.participant.access import AsInvited, AsParticipant, OwnedStudy, whose
from dialin.web.participant.participation import Participation

# Who the owner is when answering, unless the link has ?person=.
OWNER = "owner"

router = APIRouter(tags=["participants"], responses=shapes.REFUSALS)
Key = Annotated[str, Field(min_length=16, max_length=200, description="Random text, made by the caller.")]


class Join(shapes.Body):
    key: Key
    person: str | None = Field(None, description="The value of the `person_from` parameter.")
    consent: bool = False


class Answer(shapes.Body):
    do: Literal["answer"]
    trial: int
    answer: shapes.Answer
    seconds: float | None = Field(None, ge=0, description="From the options being drawn to the answer.")


class Mark(shapes.Body):
    do: Literal["skip", "fail", "undo"]
    trial: int


class Narrow(shapes.Body):
    do: Literal["narrow"]
    name: str
    low: shapes.End
    high: shapes.End


class Adopt(shapes.Body):
    do: Literal["adopt"]
    params: dict[str, Any]
    key: Key


class Turn(shapes.Whose):
    step: Answer | Mark | Narrow | Adopt | None = Field(None, discriminator="do")


@router.get("/studies/{name}/", include_in_schema=False)
async def answer_page() -> Response:
    return page("answer.html")


@router.get("/api/studies/{name}/page")
def describe_page(access: AsInvited, person: str = "") -> Json:
    """What the page needs to draw itself. An invitation gets only the words before joining."""
    served, role = access.served, access.caller.role
    words = {name: getattr(served.page, name) for name in ("consent", "person_from", "questions")}
    words |= {"title": served.page.title or served.name, "role": role}
    if role == "invitation":
        return Json(words)
    study, person = served.study, whose(access, person or None) or OWNER
    spec = study.spec
    needed = {*spec.objectives, *(limit.outcome for limit in spec.limits)}
    return Json(
        words
        | {name: getattr(served.page, name) for name in ("question", "ends")}
        | {
            "person": person,
            "has_begun": any(trial.asked for trial in study.trials_of(person)),
            "controls": role == "owner" or served.page.controls,
            "show_best": role == "owner" or served.page.show_best,
            "feedback": spec.feedback.to_json(),
            "outcomes": {name: name in needed for name in spec.signs} if spec.named else None,
            "parameters": Participation(served, person).parameters(),
            "preview": {"kind": served.preview.kind, "url": served.preview.url, "key": served.preview_key},
        }
    )


@router.post("/api/studies/{name}/join")
def join(access: AsInvited, body: Join) -> Json:
    """Trade the invitation for a participant's token. An id belongs to the first key that it came with."""
    served = access.served
    if access.caller.role == "participant":
        raise forbidden("You have joined already.")
    if served.page.consent and not body.consent:
        raise Invalid("consent must be true: this study asks for it.")
    proof = served.tokens.sign(f"key {body.key}")
    if served.page.person_from is None:
        if body.person is not None:
            raise Invalid("person is not taken here: the study's [page] has no person_from.")
        person = "visitor-" + proof.replace("-", "").replace("_", "")[:12]
    else:
        person = label(served.page.person_from, body.person and body.person.strip())
        if person == OWNER or not served.study.claim(person, proof):
            raise Conflict(
                "This ID has already been used in another browser. Go on there, or ask the researcher for "
                "a personal link."
            )
    return Json({"person": person, "token": served.tokens.participant(person)})


@router.post("/api/studies/{name}/links")
def make_link(served: OwnedStudy, body: shapes.Whose, request: Request) -> Json:
    """A personal link and its token; without `person`, the invitation that everyone shares."""
    token = served.token_for(body.person)
    return Json({"token": token, "link": served.link(root_of(request), token)})


@router.post("/api/studies/{name}/turn")
def turn(access: AsParticipant, body: Turn) -> Json:
    """Take one step, if any, and get the next question with the person's progress."""
    served, step = access.served, body.step
    participation = Participation(served, whose(access, body.person) or OWNER)
    is_control = step and step.do in ("fail", "narrow", "adopt")
    if is_control and access.caller.role != "owner" and not served.page.controls:
        raise forbidden("This study does not give participants the controls.")
    match step:
        case Answer():
            trial = participation.trial(step.trial)
            tags = None if step.seconds is None else {"seconds": step.seconds}
            served.study.tell(trial.id, trial.feedback.check_labelled(step.answer), tags=tags)
        case Mark(do="undo"):
            participation.undo(step.trial)
        case Mark():
            (served.study.skip if step.do == "skip" else served.study.fail)(
                participation.trial(step.trial).id
            )
        case Narrow():
            participation.narrow(step.name, step.low, step.high)
        case Adopt():
            participation.adopt(step.params, step.key)
    return Json(participation.state())


@router.get("/api/studies/{name}/leader", response_model=shapes.Estimate | None)
def leader(access: AsParticipant, person: str = "") -> Json:
    """Like `best`, but null while there is none."""
    if access.caller.role == "owner" or access.served.page.show_best:
        with contextlib.suppress(NotFound):
            return Json(access.served.study.best(whose(access, person or None) or OWNER).to_json())
    return Json(None)
