"""The page on which a person answers, and the calls that it makes."""

import contextlib
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response

from dialin.errors import Conflict, Exhausted, Invalid, NotFound, label, shown
from dialin.protocol import Participation, StagedParticipation, controls, enrolment
from dialin.protocol.steps import assignment
from dialin.web.common import shapes
from dialin.web.common.access import forbidden
from dialin.web.common.guards import POLICY
from dialin.web.common.replies import Json, page, refusal_of, root_of
from dialin.web.common.turnstile import Turnstile
from dialin.web.participant.access import (
    REHEARSAL,
    AsInvited,
    AsParticipant,
    OwnedStudy,
    StudyAccess,
    participation,
)
from dialin.web.participant.bodies import (
    Adopt,
    Answer,
    Consent,
    Continue,
    Join,
    Mark,
    Narrow,
    Rehearse,
    Step,
    Turn,
)
from dialin.web.participant.prose import formatted
from dialin.web.participant.served import ServedStudy

router = APIRouter(tags=["participants"], responses=shapes.REFUSALS)
# Longer than most turns, and short enough that one turn's wait for a slow disk overlaps the next one's fit.
_TURNS = Turnstile(patience=0.04)


@router.get("/studies/{name}/", include_in_schema=False)
async def answer_page() -> Response:
    # The study's texts may show pictures from other sites.
    return page("answer.html", {"Content-Security-Policy": POLICY.replace("blob:", "blob: https:")})


@router.get("/api/studies/{name}/page")
def describe_page(access: AsInvited, person: str = "") -> Json:
    """What the page needs to draw itself. An invitation gets only the words before joining."""
    served, role = access.served, access.caller.role
    protocol = served.protocol
    words = {name: getattr(served.page, name) for name in ("person_from", "language", "words")}
    words |= {"title": served.page.title or served.name, "consent": _formatted(served, protocol.consent)}
    words |= {"role": role, "questions": protocol.questions, "has_stages": bool(protocol.stages)}
    if role == "owner" and protocol.stages and not person:
        words["rehearsal"] = served.tokens.participant(enrolment.OWNER, REHEARSAL)
        return Json(words | {"orders": protocol.orders})
    if role == "invitation":
        return Json(words | ({"person_from": None} if access.caller.person else {}))
    study, who = served.study, participation(access, person or None)
    has_controls = role == "owner" or served.page.controls
    spec = study.spec
    needed = {*spec.objectives, *(limit.outcome for limit in spec.limits)}
    return Json(
        words
        | {name: getattr(served.page, name) for name in ("question", "ends")}
        | {
            "person": who.person,
            # What the browser keeps for someone who was forgotten must not reach the next holder of the id.
            "outbox": served.tokens.sign(f"outbox {who.person} {access.caller.ticket}"),
            "controls": has_controls,
            "favourites": controls.favourites(who) if has_controls else [],
            "measures": protocol.measures,
            "options": spec.feedback.size,
            "show_best": role == "owner" or served.page.show_best,
            "feedback": spec.feedback.to_json(),
            "outcomes": {name: name in needed for name in spec.signs if name not in protocol.measures}
            if spec.named
            else None,
            "parameters": controls.parameters(who),
            "preview": {"kind": served.preview.kind, "url": served.preview.url, "key": served.preview_key},
        }
    )


def _formatted(served: ServedStudy, text: str | None) -> str | None:
    return formatted(text, f"../../previews/{quote(served.name)}/{served.preview_key}/")


@router.post("/api/studies/{name}/join")
def join(access: AsInvited, body: Join) -> Json:
    """Trade the invitation for a participant's token. An id belongs to the first key that it came with."""
    served = access.served
    if access.caller.role == "participant":
        raise forbidden("You have joined already.")
    proof, named_by, person = (
        served.tokens.sign(f"key {body.key}"),
        served.page.person_from,
        access.caller.person,
    )
    if person is None and named_by is None:
        if body.person is not None:
            raise Invalid("person is not taken here: the study's [page] has no person_from.")
        person = "visitor-" + proof.replace("-", "").replace("_", "")[:12]
    elif person is None:
        try:
            person = label(str(named_by), body.person and body.person.strip())
            if enrolment.is_placeholder(person):
                raise Invalid(f"{named_by} is {shown(person)}, which its platform should have replaced.")
        except Invalid:
            if not body.resume:
                raise
            return Json({"needs_id": True, "token": None})
    if body.resume:
        ticket = enrolment.ticket_if_joined(served.study, person, proof)
    else:
        ticket = enrolment.join(served.study, served.protocol, person, proof, body.consent)
    return Json(
        {"person": person, "token": None if ticket is None else served.tokens.participant(person, ticket)}
    )


@router.post("/api/studies/{name}/links")
def make_link(served: OwnedStudy, body: shapes.Whose, request: Request) -> Json:
    """A personal link and its token; without `person`, the invitation that everyone shares."""
    token = served.token_for(body.person)
    return Json({"token": token, "link": served.link(root_of(request), token)})


@router.post("/api/studies/{name}/turn")
def turn(access: AsParticipant, body: Turn) -> Json:
    """Take one step, if any, and get what comes next. The step's key comes back as `stored` or `refused`."""
    with _TURNS.passing():
        return _turn(access, body)


def _turn(access: StudyAccess, body: Turn) -> Json:
    step, who = body.step, participation(access, body.person)
    if step and not who.has_taken(step.key):
        try:
            has_controls = access.caller.role == "owner" or access.served.page.controls
            if step.do in ("fail", "narrow", "adopt") and not has_controls:
                raise forbidden("This study does not give participants the controls.")
            if isinstance(step, Rehearse) and access.caller.ticket != REHEARSAL:
                raise forbidden("Only the owner's walk-through can do that.")
            _take(who, step)
        except (Invalid, NotFound, Conflict, Exhausted, HTTPException) as error:
            return refusal_of(error, refused=step.key)
    who.keep_parameters(body.parameters)
    state = who.state()
    if access.caller.ticket == REHEARSAL and (assigned := assignment(who.steps)):
        state["order"] = who.protocol.orders.index(assigned["order"])
    return Json(state | {"text": _formatted(access.served, state.get("text")), "stored": step and step.key})


def _take(who: Participation, step: Step) -> None:
    match step:
        case Consent():
            who.consent(step.key)
        case Answer():
            tags = None if step.seconds is None else {"seconds": step.seconds}
            who.answer(step.trial, step.answer, tags, step.key, step.measured)
        case Mark():
            getattr(who, step.do)(step.trial, step.key)
        case Narrow():
            controls.narrow(who, step.name, step.low, step.high, step.key)
        case Adopt():
            controls.adopt(who, step.params, step.key)
        case Continue() if isinstance(who, StagedParticipation):
            who.go_on(step.stage, step.key, step.answers, step.params)
        case Rehearse(do="leap") if isinstance(who, StagedParticipation):
            who.leap(step.key)
        case Rehearse() if isinstance(who, StagedParticipation):
            with contextlib.suppress(NotFound):
                who.study.forget(who.person)
            who.assign(who.protocol.orders[step.order % len(who.protocol.orders)])
        case _:
            raise Invalid("This study has no stages.")


@router.get("/api/studies/{name}/leader", response_model=shapes.Estimate | None)
def leader(access: AsParticipant, person: str = "") -> Json:
    """Like `best`, but null while there is none."""
    if access.caller.role == "owner" or access.served.page.show_best:
        with contextlib.suppress(NotFound):
            return Json(participation(access, person or None).best().to_json())
    return Json(None)


@router.get("/api/studies/{name}/origin", response_model=dict[str, Any])
def origin(access: AsParticipant, person: str = "") -> Json:
    """The settings with which this person began, to compare their best with. It needs the controls."""
    if access.caller.role != "owner" and not access.served.page.controls:
        raise forbidden("This study does not give participants the controls.")
    return Json(controls.origin(participation(access, person or None)))
