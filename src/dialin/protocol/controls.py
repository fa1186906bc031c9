"""A designer's controls: a person's own ranges, their favourites, and settings made by hand."""

from typing import Any

from dialin.errors import Conflict, Exhausted, Invalid, NotFound, shown
from dialin.protocol.participation import BY_HAND, Participation, check_room, ending
from dialin.protocol.steps import of_kind
from dialin.records import Trial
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
    if (each := study.space[name]).wraps and not each.encloses(study.ranges()[name], (low, high)):
        raise Invalid(f"{name} must stay from {study.ranges()[name][0]} round to {study.ranges()[name][1]}.")
    check_room(who.check_open())
    if (before := study.ranges(who.person).get(name)) != (low, high):
        study.set_range(name, low, high, who.person)
        who.check_still_there()
        who.skip_pending()
        who.note("narrow", key, name=name, before=before)


def adopt(who: Participation, params: Params, key: str) -> None:
    """Settings made by hand: the next question, or with comparisons, their favourite."""
    study, person, trial_key = who.study, who.person, BY_HAND + digest(f"{who.person} {key}")[:24]
    if any(trial.key == trial_key for trial in who.trials):
        return
    check_room(who.check_open())
    params = allowed(study, params)
    if study.spec.feedback.size == 1:
        if not who.is_safe(Trial(0, [params], study.spec.feedback, person=person)):
            raise Invalid(
                "These settings are too far from those tried so far, by this study's steps or limits."
            )
        added = study.add(params, None, state="pending", person=person, key=trial_key)
    else:
        added = study.prefer(params, person, key=trial_key)
    who.check_still_there()
    who.skip_pending(but=added.id)
    who.note_ending(added, key)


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
        if name in ranges and not space[name].encloses(ranges[name], (value, value)):
            low, high = map(shown, ranges[name])
            raise Invalid(f"{name} must be from {low} to {high}; got {shown(value)}.")


def parameters(who: Participation) -> list[dict[str, Any]]:
    """Each parameter with the study's `limits`, this person's `range`, and that range `unlocked`."""
    study, described = who.study, []
    shared, own, changes = study.ranges(), study.ranges(who.person), of_kind(who.steps, "narrow")
    vectors = {column: name for name in study.space.vectors for column in study.space.columns(name)}
    for name, each in study.space.parameters.items():
        keys = {key: value for key, value in each.to_json().items() if key != "hunch"}
        limits = shared.get(name) or (keys["values"][0], keys["values"][-1])
        if not isinstance(each, Range):
            first, last = map(keys["values"].index, limits)
            keys["values"] = keys["values"][first : last + 1]
        elif each.wraps and limits[0] > limits[1]:  # a slider cannot run over its end
            limits = (each.low, each.high)
        keys |= {"vector": vectors[name]} if name in vectors else {}
        now = own.get(name, shared.get(name, limits))
        ranges = [now, *(step.get("before") for step in reversed(changes) if step["name"] == name)]
        unlocked = next((ends for ends in ranges if ends and ends[0] != ends[1]), limits)
        described.append(keys | {"name": name, "limits": limits, "range": now, "unlocked": unlocked})
    return described


def favourites(who: Participation) -> list[dict[str, Any]]:
    """What the person picked, latest first, without repeats."""
    try:
        trials = who.check_open()
    except (Conflict, Exhausted):  # in a later stage, they would give the blind designs away
        return []
    ended = sorted((trial for trial in trials if trial.state in ("answered", "failed")), key=ending)
    found: dict[str, dict[str, Any]] = {}
    for number, trial in reversed(list(enumerate(ended, 1))):
        if trial.state == "answered" and trial.answer != "tie":
            found.setdefault(str(trial.favourite), {"number": number, "params": trial.favourite})
    return list(found.values())


def origin(who: Participation) -> Params:
    """Where this person began: the study's start, or else the first thing that they were shown."""
    if start := who.study.spec.start:
        return start[0]
    if not (trials := who.trials):
        raise NotFound("Nothing has been asked yet.")
    axes = trials[0].feedback.geometry.axes
    return trials[0].at(0.5 if axes == 1 else (0.5, 0.5)) if axes else trials[0].options[0]
