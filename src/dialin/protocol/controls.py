"""A designer's controls: a person's own ranges, their favourites, and settings made by hand."""

from typing import Any

from dialin.errors import Invalid, NotFound, shown
from dialin.feedback import BestOf
from dialin.protocol.participation import BY_HAND, Participation, check_room, ending
from dialin.protocol.steps import of_kind
from dialin.records.history import digest
from dialin.space import Params
from dialin.space.parameters import Range
from dialin.space.region import region_of
from dialin.study import Study


def narrow(who: Participation, name: str, low: Any, high: Any, key: str | None = None) -> None:
    """Set this person's range, within the study's own."""
    study = who.study
    _check_within(study, {name: low})
    _check_within(study, {name: high})
    check_room(who.check_open())
    if (before := study.ranges(who.person).get(name)) != (low, high):
        study.set_range(name, low, high, who.person)
        who.check_still_there()
        who.skip_pending()
        who.note("narrow", key, name=name, before=before)


def adopt(who: Participation, params: Params, key: str) -> None:
    """Settings made by hand: the next question, or with galleries, preferred to the best so far."""
    study, person, trial_key = who.study, who.person, BY_HAND + digest(f"{who.person} {key}")[:24]
    if any(trial.key == trial_key for trial in who.trials):
        return
    check_room(who.check_open())
    params = allowed(study, params)
    if study.spec.feedback.size == 1:
        added = study.add(params, None, state="pending", person=person, key=trial_key)
    elif (rival := _rival(who)) != params:
        added = study.add([params, rival], "A", feedback=BestOf(2), person=person, key=trial_key)
    else:
        return
    who.check_still_there()
    who.skip_pending(but=added.id)
    who.note_ending(added, key)


def _rival(who: Participation) -> Params:
    try:
        return who.study.best(who.person).params
    except NotFound:
        return who.ask().options[0]


def allowed(study: Study, params: object) -> Params:
    """These settings, if they are within the study's ranges and constraints."""
    space, spec = study.space, study.spec
    _check_within(study, checked := space.check("params", params))
    if not region_of(space, spec.rules, space.ranges()).holds(space.encode([checked]))[0]:
        raise Invalid(f"These settings are not allowed by the constraints {shown(spec.constraints)}.")
    return checked


def _check_within(study: Study, params: Params) -> None:
    space, ranges = study.space, study.ranges()
    for name, value in space.check_some("params", params).items():
        if name in ranges:
            low, high, position = space[name].positions([*ranges[name], value])
            if not low <= position <= high:
                ends = f"from {shown(ranges[name][0])} to {shown(ranges[name][1])}"
                raise Invalid(f"{name} must be {ends}; got {shown(value)}.")


def parameters(who: Participation) -> list[dict[str, Any]]:
    """Each parameter with the study's `limits`, this person's `range`, and that range `unlocked`."""
    study, described = who.study, []
    shared, own, changes = study.ranges(), study.ranges(who.person), of_kind(who.steps, "narrow")
    for name, each in study.space.parameters.items():
        keys = {key: value for key, value in each.to_json().items() if key != "hunch"}
        limits = shared.get(name) or (keys["values"][0], keys["values"][-1])
        if not isinstance(each, Range):
            first, last = map(keys["values"].index, limits)
            keys["values"] = keys["values"][first : last + 1]
        now = own.get(name, limits)
        ranges = [now, *(step.get("before") for step in reversed(changes) if step["name"] == name)]
        unlocked = next((ends for ends in ranges if ends and ends[0] != ends[1]), limits)
        described.append(keys | {"name": name, "limits": limits, "range": now, "unlocked": unlocked})
    return described


def favourites(who: Participation) -> list[dict[str, Any]]:
    """What the person picked, latest first, without repeats."""
    ended = sorted((trial for trial in who.trials if trial.state in ("answered", "failed")), key=ending)
    found: dict[str, dict[str, Any]] = {}
    for number, trial in reversed(list(enumerate(ended, 1))):
        if trial.state == "answered" and trial.answer != "tie":
            found.setdefault(str(trial.favourite), {"number": number, "params": trial.favourite})
    return list(found.values())
