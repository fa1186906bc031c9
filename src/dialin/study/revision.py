"""Starting a study in its log, or resuming one with edits that fit its data."""

from collections.abc import Sequence
from typing import Any

from dialin.errors import Conflict, Invalid, shown
from dialin.feedback import Number, Rating, YesNo
from dialin.records import History, Spec, Trial
from dialin.records.history import EVENT_VERSION, covering_trials
from dialin.space import Space
from dialin.study.journal import Journal

Lessons = list[dict[str, Any]]


class Misfit(Invalid, Conflict):
    """An edit that the stored answers do not fit."""


def begin_or_resume(journal: Journal, spec: Spec, keep_seed: bool, lessons: Lessons) -> None:
    """Writes nothing if nothing changed, so that a read-only study opens."""
    with journal.reading() as history:
        if _is_current(history, spec, keep_seed) and _knows(history, lessons):
            return
    with journal.writing() as entry:
        history = entry.history
        if not _is_current(history, spec, keep_seed):
            if history.trials:
                _check_fit(history, spec)
            entry.append("spec", version=EVENT_VERSION, spec=spec.to_json())
        if not _knows(history, lessons):
            if history.lessons:  # so that a person whom an earlier study forgot goes from here too
                entry.erase(lambda event: event["type"] == "lessons")
            entry.append("lessons", studies=lessons)


def _is_current(history: History, spec: Spec, keep_seed: bool) -> bool:
    if not history.length:
        return False
    if keep_seed:
        spec.seed = history.spec.seed
    return history.spec.to_json() == spec.to_json()


def _knows(history: History, lessons: Lessons) -> bool:
    return [
        {"sign": each.sign, "trials": list(map(_copied, each.trials))} for each in history.lessons
    ] == lessons


def _copied(trial: Trial) -> dict[str, Any]:
    return {
        "options": trial.options,
        "feedback": trial.feedback.to_json(),
        "answer": trial.answer,
        "sd": trial.sd,
        "person": trial.person,
        "block": trial.block,
    }


def _check_fit(history: History, spec: Spec) -> None:
    old, trials = history.spec, history.trials.values()
    advice = "Undo that edit, or start a new study under another name."
    signed = any(t.state == "answered" and isinstance(t.feedback, Number | YesNo | Rating) for t in trials)
    kept = all(
        spec.signs.get(name, -2) == sign or (not sign and name in spec.signs)
        for name, sign in old.signs.items()
    )
    if signed and (not kept or old.named != spec.named or (old.goal and not spec.goal)):
        raise Misfit(f"The stored answers are for goal={old.goal!r}; got goal={spec.goal!r}. {advice}")
    if changed := set(old.space.names) ^ set(spec.space.names):
        raise Misfit(
            f"The stored trials have the parameters {shown(old.space.names)}; "
            f"{shown(sorted(changed))} would be added or gone. {advice}"
        )
    try:
        space = covering_trials(spec.space, trials)
        for trial in trials:
            for option in [*trial.options, *(trial.suggested or ())]:
                if space.check(f"trial {trial.id}", option) != option:
                    raise Invalid(f"trial {trial.id} has a parameter that `when` would leave out.")
    except (Invalid, TypeError) as error:
        reason = error if isinstance(error, Invalid) else "a parameter that held text would be a range."
        raise Misfit(f"The stored trials do not fit the new space: {reason} {advice}") from None


def lessons_from(earlier: Sequence[History], spec: Spec) -> Lessons:
    """The earlier studies' answers on their first objective, without anyone's name."""
    lessons = []
    for history in earlier:
        if set(history.space.names) != set(spec.space.names):
            raise Invalid(
                f"learn_from needs studies over {shown(spec.space.names)}; "
                f"got one over {shown(history.space.names)}."
            )
        outcome = (
            spec.objectives[0]
            if spec.objectives[0] in history.spec.objectives
            else history.spec.objectives[0]
        )
        numbers = {person: str(number) for number, person in enumerate(history.ids_by_person)}
        trials = [
            _copied(trial)
            | {
                "answer": trial.answer[outcome] if isinstance(trial.answer, dict) else trial.answer,
                "sd": trial.sd.get(outcome) if isinstance(trial.sd, dict) else trial.sd,
                "person": numbers[trial.person],
            }
            for trial in history.ended.values()
            if trial.state == "answered"
            and (not isinstance(trial.answer, dict) or outcome in trial.answer)
            and all(_can_place(spec.space, option) for option in trial.options)
        ]
        lessons.append({"sign": history.spec.signs[outcome], "trials": trials})
    return lessons


def _can_place(space: Space, option: dict[str, Any]) -> bool:
    """Settings beyond this study's ranges still inform it; a value that it lacks cannot."""
    try:
        wider = space.covering({name: (value, value) for name, value in option.items()})
        return wider.check("option", option) == option
    except (Invalid, TypeError):
        return False
