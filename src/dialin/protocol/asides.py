"""Questions that are no trials: practice, checks, repeats and the blind stages. No model learns from them."""

import contextlib
import itertools
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from dialin.errors import Exhausted, NotFound
from dialin.feedback import BestOf, ByOutcome, Feedback, Gallery, Number, Rating
from dialin.protocol import views
from dialin.protocol.protocol import OWN, POPULATION, Protocol
from dialin.protocol.stages import Stage
from dialin.protocol.steps import Step, assignment, of_kind
from dialin.records import Trial
from dialin.space import Params
from dialin.study import Study

Aside = dict[str, Any]

# How near two answers on a slider must be, to count as the same.
SAME_PLACE = 0.15


def asides_for(
    study: Study, protocol: Protocol, person: str, stage: Stage, condition: str | None, tuned: Sequence[Trial]
) -> list[Aside]:
    """All the stage's questions, as they are logged on entering it. `tuned` are the trials to repeat from."""
    lot = random.Random(f"{study.spec.seed} {person} {stage.name} {condition}")
    feedback = stage.feedback or views.feedback_in(study.spec, protocol, condition)
    if stage.kind == "repeat":
        return [_again(each, lot) for each in lot.sample(tuned, min(stage.questions, len(tuned)))]
    if stage.options:
        return [_aside(feedback, [study.space.check("options", each) for each in stage.options])]
    if not stage.designs:
        fixed = protocol.conditions.get(condition or "", {}).get("fixed")
        return [_aside(feedback, each) for each in _at_random(study, feedback, fixed, stage.questions, lot)]
    designs = {name: p for name in stage.designs if (p := _design(study, protocol, person, name))}
    feedback = BestOf(2) if stage.kind == "compare" else Rating(*stage.scale)
    groups = [lot.sample(names, len(names)) for names in itertools.combinations(designs, feedback.size)]
    # The sides of a pair swap from one round to the next.
    rounds = [[names[:: (-1) ** turn] for names in groups] for turn in range(stage.rounds)]
    return [
        _aside(feedback, [designs[name] for name in names], designs=names)
        for each in rounds
        for names in lot.sample(each, len(each))
    ]


def _aside(feedback: Feedback, options: list[Params], **more: Any) -> Aside:
    return {"feedback": feedback.to_json(), "options": options, **more}


def _again(trial: Trial, lot: random.Random) -> Aside:
    """A gallery is shuffled, so that its place does not give the earlier answer away."""
    is_gallery = isinstance(trial.feedback, Gallery)
    options = lot.sample(trial.options, len(trial.options)) if is_gallery else trial.options
    return _aside(trial.feedback, options, repeats=trial.id)


def _at_random(
    study: Study, feedback: Feedback, fixed: Any, count: int, lot: random.Random
) -> list[list[Params]]:
    blank = views.scratch(study, acquisition="random", start=[], seed=lot.getrandbits(32))
    found = []
    with contextlib.suppress(Exhausted):
        for _ in range(count):
            found.append(blank.skip(blank.ask(fixed=fixed, feedback=feedback)).options)
    return found


def _design(study: Study, protocol: Protocol, person: str, name: str) -> Params | None:
    """None if nobody has made it yet."""
    history = study.journal.snapshot()
    if params := protocol.design(history.spec, name):
        return study.space.check(name, params)
    if name != POPULATION and (own := result(history.steps[person], None if name == OWN else name)):
        return own
    if name == OWN:
        return None
    condition, cohort = (
        None if name == POPULATION else name,
        (assignment(history.steps[person]) or {}).get("cohort"),
    )
    if condition is None or any(each.kind == "tune" and name in each.conditions for each in protocol.stages):
        fixed = protocol.conditions.get(name, {}).get("fixed")
        for among in (cohort, None):
            with contextlib.suppress(NotFound):
                return views.in_condition(study, protocol, condition, among).best(fixed=fixed).params
    others = (steps for each, steps in history.steps.items() if each not in history.excluded)
    return _most_typical(study, [params for steps in others if (params := result(steps, condition))])


def _most_typical(study: Study, made: list[Params]) -> Params | None:
    if not made:
        return None
    rows = np.nan_to_num(study.space.encode(made))
    return made[int(np.linalg.norm(rows[:, None] - rows, axis=2).sum(1).argmin())]


def result(steps: Sequence[Step], condition: str | None) -> Params | None:
    """What the person last arrived at by tuning: in that condition, or in any."""
    left = (step for step in reversed(of_kind(steps, "leave")) if condition in (None, step.get("condition")))
    return next((step["params"] for step in left if "params" in step), None)


def is_consistent(first: Trial, again: Trial) -> bool | None:
    """Whether a repeated question got the same answer. None for a measurement, which never does."""
    feedback, before, now = first.feedback, first.answer, again.answer
    if isinstance(feedback, ByOutcome):
        judged = [n for n, kind in feedback.outcomes.items() if not isinstance(kind, Number) and n in before]
        return all(before[n] == now.get(n) for n in judged) if judged and not feedback.geometry.axes else None
    if isinstance(feedback, Gallery):
        return bool(before == now if "tie" in (before, now) else first.favourite == again.favourite)
    if feedback.geometry.axes:
        return bool(np.abs(np.subtract(before, now)).max() <= SAME_PLACE)
    return None if isinstance(feedback, Number) else bool(before == now)
