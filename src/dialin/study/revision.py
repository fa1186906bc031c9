"""Starting a study in its log, or resuming one with edits that fit its data."""

import secrets
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from dialin.acquisition.rules import Custom
from dialin.errors import Conflict, Invalid, shown
from dialin.records import History, Spec, Trial
from dialin.records.history import EVENT_VERSION, covering_trials
from dialin.records.spec import Options
from dialin.space import Parameter, Space
from dialin.space.parameters import Range
from dialin.study.journal import Journal

Sources = list[dict[str, Any]]


class Keep(Enum):
    """An option left out of a call keeps its stored value. In a study file, only one that is code does."""

    STORED, CODE = range(2)

    def __repr__(self) -> str:
        return "<as stored>"


KEEP: Any = Keep.STORED
LEFT_OUT_OF_A_FILE = vars(Options()) | {"acquisition": Keep.CODE, "surrogate": KEEP, "seed": None}


class Misfit(Invalid, Conflict):
    """An edit that the stored answers do not fit."""


def revised(space: Space, given: Mapping[str, Any], history: History) -> Spec:
    options = history.spec.options() if history.length else {"seed": secrets.randbits(32)}
    for name, value in given.items():
        if value is Keep.CODE and not (history.length and isinstance(getattr(history.spec, name), Custom)):
            options.pop(name, None)
        elif not isinstance(value, Keep):
            options[name] = value
    return Spec(space, **options)


def begin_or_resume(journal: Journal, spec: Spec, given: Mapping[str, Any], sources: Sources | None) -> None:
    """Writes nothing if nothing changed, so that a read-only study opens."""
    with journal.reading() as history:
        if _is_current(history, spec) and _knows(history, sources):
            return
    with journal.writing() as entry:
        if (history := entry.history).length:  # another process may have begun or edited it meanwhile
            spec = revised(spec.space, given, history)
        if not _is_current(history, spec):
            if history.length:
                _check_fit(history, spec)
            entry.append("spec", version=EVENT_VERSION, spec=spec.to_json())
        if not _knows(history, sources):
            if history.sources:  # so that a person whom an earlier study forgot goes from here too
                entry.erase(lambda event: event["type"] == "lessons")
            entry.append("lessons", studies=sources)


def _is_current(history: History, spec: Spec) -> bool:
    return bool(history.length) and history.spec.to_json() == spec.to_json()


def _knows(history: History, sources: Sources | None) -> bool:
    known = [{**vars(each), "trials": list(map(_copied, each.trials))} for each in history.sources]
    return sources is None or known == sources


def _copied(trial: Trial) -> dict[str, Any]:
    facts = {name: getattr(trial, name) for name in ("options", "answer", "sd", "person", "block")}
    return facts | {"feedback": trial.feedback.to_json()}


def _check_fit(history: History, spec: Spec) -> None:
    old, trials = history.spec, history.trials.values()
    advice = "Undo that edit, or start a new study under another name."
    for person in history.set_ranges:
        if lost := [name for name in history.ranges_after(spec.space, person)[1] if name in spec.space.names]:
            raise Misfit(
                f"The range of {lost[0]} that was set for {shown(person)} lies outside the new space. "
                "Give them another with set_range first."
            )
    if not trials:
        return
    signed = any(trial.feedback.size == 1 for outcome in old.signs for trial in history.answered(outcome))
    # A level may come, go or move: the answers are still what was measured.
    kept = all(
        name in spec.signs and (sign in (0, spec.signs[name]) or name in old.levels | spec.levels)
        for name, sign in old.signs.items()
    )
    units = [
        [
            type(each.feedback_of(name))
            for name in list(old.signs)
            if name != old.objectives[0] or name in spec.levels
        ]
        for each in (old, spec)
    ]
    if signed and units[0] != units[1]:
        raise Misfit(f"The stored answers are for feedback={old.feedback!r}; got {spec.feedback!r}. {advice}")
    if signed and (not kept or old.named != spec.named or (old.goal and not spec.goal)):
        raise Misfit(f"The stored answers are for goal={old.goal!r}; got goal={spec.goal!r}. {advice}")
    if changed := set(old.space.names) ^ set(spec.space.names):
        raise Misfit(
            f"The stored trials have the parameters {shown(old.space.names)}; "
            f"{shown(sorted(changed))} would be added or gone. {advice}"
        )
    try:
        _check_units(old.space, spec.space)
        space = covering_trials(spec.space, trials)
        for trial in trials:
            for option in [*trial.options, *(trial.suggested or ())]:
                if space.check(f"trial {trial.id}", option) != option:
                    raise Invalid(f"trial {trial.id} has a parameter that `when` would leave out.")
    except (Invalid, TypeError) as error:
        reason = error if isinstance(error, Invalid) else "a parameter that held text would be a range."
        raise Misfit(f"The stored trials do not fit the new space: {reason} {advice}") from None


def _check_units(old: Space, new: Space) -> None:
    for name, was in old.parameters.items():
        now = new[name]
        if (was.unit != now.unit) if was.unit and now.unit else _is_rescaled(was, now):
            before, after = (f"{shown(each.extent)} {each.unit or ''}".strip() for each in (was, now))
            raise Invalid(
                f"{name} was in {before}, and its numbers would be read in {after}. "
                "To change a range this much in one unit, use set_range."
            )


def _is_rescaled(was: Parameter, now: Parameter) -> bool:
    """Whether both ends grew or shrank alike, a hundredfold or more."""
    if not (isinstance(was, Range) and isinstance(now, Range) and was.high and now.high):
        return False
    factor = now.high / was.high
    return not 0.0101 < abs(factor) < 99 and abs(now.low - factor * was.low) <= 1e-9 * abs(now.low)


def sources_from(earlier: Sequence[History], spec: Spec) -> Sources:
    """The earlier studies' answers on the first objective and each shared outcome, without names."""
    sources, first = [], spec.objectives[0]
    for history in earlier:
        if set(history.space.names) != set(spec.space.names):
            raise Invalid(
                f"learn_from needs studies over {shown(spec.space.names)}; "
                f"got one over {shown(history.space.names)}."
            )
        _check_units(history.spec.space, spec.space)
        theirs = first if first in history.spec.objectives else history.spec.objectives[0]
        shared = [name for name in spec.signs if name in history.spec.signs and name != first]
        for outcome, source in [(None, theirs), *zip(shared, shared)]:
            sign = (spec.signs[outcome] or 1) if outcome else history.spec.signs[source]
            known = source not in shared or outcome  # their objective may be another of this study's outcomes
            trials = _answers_on(history, source, spec.space) if known else []
            sources.append({"sign": sign, "trials": trials, "outcome": outcome})
    return sources


def _answers_on(history: History, outcome: str, space: Space) -> list[dict[str, Any]]:
    numbers = {person: str(number) for number, person in enumerate(history.ids_by_person)}
    return [
        _copied(trial)
        | {
            "answer": trial.answer[outcome] if isinstance(trial.answer, dict) else trial.answer,
            "sd": trial.sd.get(outcome) if isinstance(trial.sd, dict) else trial.sd,
            "person": numbers[trial.person],
        }
        for trial in history.answered(outcome)
        if all(_can_place(space, option) for option in trial.options)
    ]


def _can_place(space: Space, option: dict[str, Any]) -> bool:
    """Settings beyond this study's ranges still inform it; a value that it lacks cannot."""
    try:
        wider = space.covering({name: (value, value) for name, value in space.flat(option).items()})
        return wider.check("option", option) == option
    except (Invalid, TypeError):
        return False
