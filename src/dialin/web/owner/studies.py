"""`Study`'s methods over HTTP."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Query

from dialin.errors import Invalid, shown
from dialin.protocol import Participation
from dialin.protocol.participation import as_shown
from dialin.records import Trial
from dialin.web.common import shapes
from dialin.web.common.access import forbidden
from dialin.web.common.replies import Json
from dialin.web.participant.access import AsParticipant, OwnedStudy, participation, whose

router = APIRouter(prefix="/api/studies/{name}", tags=["studies"], responses=shapes.REFUSALS)


def _participation(
    access: AsParticipant, body: shapes.Body | None = None, *open_fields: str
) -> Participation | None:
    """A participant's own part of the study; None for the owner."""
    if access.caller.person is None:
        return None
    if closed := body and body.given(*open_fields):
        raise forbidden(f"Only the owner may give {shown(sorted(closed))}.")
    return participation(access)


def _trial(access: AsParticipant, trial_id: int) -> Trial:
    return (_participation(access) or access.served.study).trial(trial_id)


def _as_json(access: AsParticipant, trial: Trial) -> dict[str, Any]:
    return as_shown(trial) if access.caller.person else trial.to_json()


def _one(access: AsParticipant, trial: Trial) -> Json:
    return Json(_as_json(access, trial))


def _all(records: Any) -> Json:
    return Json([each.to_json() for each in records])


@router.get("")
def describe(served: OwnedStudy) -> Json:
    """The study's settings, its people, and a version that grows with every change."""
    study = served.study
    return Json({"name": study.name, "version": study.version, "people": study.people} | study.spec.to_json())


@router.post("/ask", response_model=shapes.Trial)
def ask(access: AsParticipant, body: shapes.Ask) -> Json:
    """The next question. A named person gets their pending trial back. Open to participants."""
    whose(access, body.person)
    who = _participation(access, body, "person")
    return _one(access, who.ask() if who else access.served.study.ask(**body.given()))


@router.post("/ask-many", response_model=list[shapes.Trial])
def ask_many(served: OwnedStudy, body: shapes.AskMany) -> Json:
    """New trials that differ from each other and from those pending."""
    return _all(served.study.ask_many(**body.given()))


@router.get("/trials", response_model=list[shapes.Trial])
def trials(access: AsParticipant, person: str = "") -> Json:
    """Every trial, or one person's. A participant gets their own."""
    study, name = access.served.study, whose(access, person or None)
    return Json(
        [_as_json(access, each) for each in (study.trials if name is None else study.trials_of(name))]
    )


@router.get("/trials/{trial_id}", response_model=shapes.Trial)
def trial(access: AsParticipant, trial_id: int) -> Json:
    """One trial. Open to its participant."""
    return _one(access, _trial(access, trial_id))


@router.get("/trials/{trial_id}/line", response_model=list[dict[str, Any]])
def line(
    access: AsParticipant,
    trial_id: int,
    steps: Annotated[int, Query(ge=1, le=200)] = 100,
    v: Annotated[
        float | None, Query(description="For a plane: how far down the line is, from 0 to 1.")
    ] = None,
    person: str = "",
) -> Json:
    """The settings along a slider, or across a plane, at 0, 1/steps, ... 1. Open to its participant."""
    span = participation(access, person).trial(trial_id) if person else _trial(access, trial_id)
    places = (step / steps for step in range(steps + 1))
    return Json([span.at(u if v is None else (u, v)) for u in places])


@router.post("/trials/{trial_id}/answer", response_model=shapes.Trial)
def answer(access: AsParticipant, trial_id: int, body: shapes.Tell) -> Json:
    """Record the answer; the same one again is harmless. A participant may give `answer` and `tags`."""
    if who := _participation(access, body, "answer", "tags"):
        return _one(access, who.answer(trial_id, body.answer, body.tags))
    checked = _trial(access, trial_id).feedback.check_labelled(body.answer)
    return Json(access.served.study.tell(trial_id, checked, **body.given("answer")).to_json())


@router.post("/trials/{trial_id}/skip", response_model=shapes.Trial)
def skip(access: AsParticipant, trial_id: int) -> Json:
    """No answer. The search learns nothing. Open to its participant."""
    return _one(access, (_participation(access) or access.served.study).skip(trial_id))


@router.post("/trials/{trial_id}/fail", response_model=shapes.Trial)
def fail(served: OwnedStudy, trial_id: int, body: shapes.Fail) -> Json:
    """These settings do not work. The search learns to avoid them."""
    return Json(served.study.fail(trial_id, body.reason).to_json())


@router.post("/trials/{trial_id}/correct", response_model=shapes.Trial)
def correct(served: OwnedStudy, trial_id: int, body: shapes.Tell) -> Json:
    """Change an answer. The log keeps both."""
    checked = served.study.trial(trial_id).feedback.check_labelled(body.answer)
    return Json(served.study.correct(trial_id, checked, **body.given("answer")).to_json())


def _row(served: OwnedStudy, body: shapes.Add) -> dict[str, Any]:
    spec = served.study.spec
    feedback = spec.feedback if body.feedback is None else spec.check_feedback(body.feedback)
    return body.given() | {"answer": None if body.answer is None else feedback.check_labelled(body.answer)}


@router.post("/add", response_model=shapes.Trial)
def add(served: OwnedStudy, body: shapes.Add) -> Json:
    """Record something that was not asked."""
    row = _row(served, body)
    return Json(served.study.add(row.pop("params"), **row).to_json())


@router.post("/prefer", response_model=shapes.Trial)
def prefer(served: OwnedStudy, body: shapes.Prefer) -> Json:
    """Record a favourite made by hand. It is that person's best until their later answers say otherwise."""
    return Json(served.study.prefer(**body.given()).to_json())


@router.post("/add-many", response_model=list[shapes.Trial])
def add_many(served: OwnedStudy, body: shapes.AddMany) -> Json:
    """Add all of these, or none."""
    rows = []
    for number, row in enumerate(body.rows, 1):
        try:
            rows.append(_row(served, row))
        except Invalid as error:
            raise Invalid(f"Row {number}: {error}") from None
    return _all(served.study.add_many(rows))


@router.post("/undo", response_model=shapes.Trial)
def undo(access: AsParticipant, body: shapes.Undo) -> Json:
    """Put a person's last trial back to pending. A participant's later question is skipped."""
    person = whose(access, body.person)
    if access.caller.person is None and body.trial is None:
        return Json(access.served.study.undo(person).to_json())
    if person is None:
        raise Invalid("trial goes with a person. To change any trial's answer, use correct.")
    who = participation(access, person)
    if access.caller.person or body.trial is None:
        return _one(access, who.undo(body.trial))
    return Json(who.reopen(who.trial(body.trial), who.trials).to_json())


@router.get("/ranges", response_model=dict[str, list[Any]])
def ranges(access: AsParticipant, person: str = "") -> Json:
    """The ranges in force, as [low, high] by parameter. Open to participants."""
    return Json(access.served.study.ranges(whose(access, person or None)))


@router.post("/ranges", response_model=dict[str, list[Any]])
def set_range(served: OwnedStudy, body: shapes.SetRange) -> Json:
    """Narrow or widen a range, or lock it. Earlier results still count."""
    served.study.set_range(**body.given())
    return Json(served.study.ranges(body.person))


@router.post("/forget", response_model=dict[str, Any])
def forget(served: OwnedStudy, body: shapes.Whose) -> Json:
    """Erase a person's data for good."""
    served.study.forget(body.person)
    return Json({"forgotten": str(body.person)})


Pinned = Annotated[str, Query(description='JSON, like {"slope": 5}.', max_length=10_000)]


def _pinned(fixed: str) -> Any:
    try:
        return json.loads(fixed or "null")
    except (ValueError, RecursionError):
        raise Invalid(f'fixed must be JSON, like {{"slope": 5}}; got {shown(fixed)}.') from None


@router.get("/best", response_model=shapes.Estimate)
def best(
    access: AsParticipant,
    person: str = "",
    fixed: Pinned = "",
) -> Json:
    """The settings to use: the population's, or one person's. A participant gets their own."""
    if access.caller.person and not access.served.page.show_best:
        raise forbidden("This study does not show participants their best.")
    name, who, pinned = whose(access, person or None), _participation(access), _pinned(fixed)
    return Json((who.best(pinned) if who else access.served.study.best(name, pinned)).to_json())


@router.get("/threshold", response_model=shapes.Estimate)
def threshold(served: OwnedStudy, along: str, fixed: Pinned = "", person: str = "") -> Json:
    """With a threshold goal: where the outcome crosses the level, along one parameter."""
    return Json(served.study.threshold(along, _pinned(fixed), person or None).to_json())


@router.post("/chance-above", response_model=list[float])
def chance_above(served: OwnedStudy, body: shapes.Points) -> Json:
    """With a threshold goal: the chance that the outcome is above the level at each of these settings."""
    return Json(served.study.chance_above(body.params, body.person).tolist())


@router.get("/pareto", response_model=list[shapes.Estimate])
def pareto(served: OwnedStudy, person: str = "") -> Json:
    """The estimates that no other beats on every objective."""
    return _all(served.study.pareto(person or None))


@router.post("/predict", response_model=shapes.Prediction)
def predict(served: OwnedStudy, body: shapes.Predict) -> Json:
    """The true value at each of these settings, with its 95% interval."""
    return Json(served.study.predict(body.params, body.person, body.outcome).to_json())


@router.post("/promise", response_model=list[float])
def promise(served: OwnedStudy, body: shapes.Points) -> Json:
    """The acquisition at each of these settings, from 0 to 1 at the highest."""
    return Json(served.study.promise(body.params, body.person).tolist())
