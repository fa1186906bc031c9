"""Whether a protocol fits its study. All that could stop a participant midway is found before the first."""

from collections.abc import Mapping
from typing import Any

from dialin.errors import Conflict, Invalid, hint, shown
from dialin.protocol import tasks, views
from dialin.protocol.controls import allowed
from dialin.protocol.protocol import OWN, POPULATION, Protocol, as_stored
from dialin.protocol.stages import TUNING, Stage
from dialin.protocol.steps import of_kind
from dialin.study import Study


def install(study: Study, written: Mapping[str, Any]) -> Protocol:
    """Check the protocol in `[page]`'s keys, and log it for the report and the tables.

    Raises:
        Invalid: It cannot be used with this study.
        Conflict: People have been assigned to conditions that it lacks.
    """
    check(study, protocol := Protocol.from_keys(written))
    if not (protocol.stages or protocol.measures):
        return protocol
    with study.journal.writing() as entry:
        for steps in entry.history.steps.values():
            for step in of_kind(steps, "assign"):
                if step["order"] not in protocol.orders:
                    raise Conflict(
                        f"People have been assigned to the conditions {shown(step['order'])}, which the "
                        "study no longer has. Put them back, or give it another name to start afresh."
                    )
        if entry.history.protocol != (keys := as_stored(written)):
            entry.append("protocol", keys=keys)
    return protocol


def check(study: Study, protocol: Protocol) -> None:
    spec = study.spec
    for name, options in protocol.conditions.items():
        try:
            views.spec_with(spec, options).check_feedback(options.get("feedback", spec.feedback))
            study.space.check_some("fixed", options.get("fixed", {}))
        except Invalid as error:
            raise Invalid(f"The condition {name}: {error}") from None
    for name, params in protocol.designs.items():
        if name in (OWN, POPULATION, *protocol.conditions):
            raise Invalid(f"The design {shown(name)} has the name of another; rename it.")
        allowed(study, params)
    for name in protocol.conditions or [""]:
        tasks.check(spec, protocol.measures, views.feedback_in(spec, protocol, name))
    if spec.max_step or spec.limits:
        free = [
            stage.name
            for stage in protocol.stages
            if stage.kind not in ("text", "break", "form", "tune", "end")
        ]
        if free or protocol.within:
            raise Invalid(
                f"{f'The stage {free[0]}' if free else 'within'} would show settings without regard to "
                "max_step and the limits on outcomes. Use text, break, tune and form, between people."
            )
    for order in protocol.orders:
        has_tuned = False
        for stage, condition in protocol.route(order):
            try:
                _check_stage(study, protocol, stage, condition, has_tuned)
            except Invalid as error:
                raise Invalid(f"The stage {stage.name}: {error}") from None
            has_tuned |= stage.kind in TUNING


def _check_stage(
    study: Study, protocol: Protocol, stage: Stage, condition: str | None, has_tuned: bool
) -> None:
    spec = study.spec
    known = [OWN, POPULATION, *protocol.conditions, *protocol.designs]
    for name in stage.designs:
        if name not in known and not protocol.design(spec, name):
            raise Invalid(
                f"There is no design {shown(name)}; [page.designs] can define it. {hint(name, known)}"
            )
    if OWN in stage.designs and not has_tuned:
        raise Invalid(f"{shown(OWN)} needs a tune or hand stage before it, in every condition.")
    if stage.kind == "check":
        feedback = stage.feedback or views.feedback_in(spec, protocol, condition)
        if feedback.geometry.axes or feedback.kind in ("number", "by-outcome"):
            raise Invalid(
                'A check needs an answer that can be hit exactly. Give it feedback = "yes-no", say.'
            )
        feedback.check_labelled(stage.answer)
        if stage.options and len(stage.options) != feedback.size:
            raise Invalid(f"options must hold {feedback.size} settings; got {len(stage.options)}.")
        for params in stage.options:
            allowed(study, params)
