"""A study's facts as text, shared by the report and the dashboard."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from string import ascii_uppercase as LABELS
from typing import Any

from dialin import display
from dialin.analysis.view import free as free
from dialin.errors import NotFound
from dialin.records import Spec, Trial
from dialin.space import Category, Space
from dialin.study import Study


def kinds_for(study: Study) -> list[str]:
    """The figures that say something about this study."""
    spec, axes = study.spec, len(free(study.space))
    trades = len(spec.objectives) > 1 or (
        len(spec.signs) > 1 and spec.feedback.kind == "number" and not spec.has_threshold
    )
    wanted = {"progress": True, "threshold": spec.has_threshold and axes, "pareto": trades, "model": axes}
    wanted |= {"importance": axes > 1, "slices": axes > 1}
    return [kind for kind, says in wanted.items() if says]


def seconds(trial: Trial) -> float | None:
    """How long the answer took: by the page's own clock, or else from the question to the answer."""
    timed = (trial.tags or {}).get("seconds")
    if trial.state == "answered" and type(timed) in (int, float) and 0 <= timed < 1e9:  # type: ignore[operator]
        return float(timed)  # type: ignore[arg-type]
    if trial.state == "answered" and trial.asked and trial.asked_at and trial.answered_at:
        return max((trial.answered_at - trial.asked_at).total_seconds(), 0)
    return None


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    size, unit = next(
        each for each in [(86400, "d"), (3600, "h"), (60, "min"), (0, "s")] if seconds >= each[0]
    )
    return f"{seconds / (size or 1):.1f} {unit}"


def activity(trials: Sequence[Trial]) -> dict[str, Any]:
    times = [time for trial in trials if (time := seconds(trial)) is not None]
    answered = [trial for trial in trials if trial.state == "answered"]
    last = max((trial.answered_at for trial in answered if trial.answered_at), default=None)
    return {
        "answers": len(answered),
        "others": display.tally(t for t in trials if t.state != "answered")
        if len(trials) > len(answered)
        else "",
        "time": duration(median(times) if times else None),
        "last": last and last.isoformat(),
    }


def by_person(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    people = defaultdict(list)
    for trial in trials:
        if trial.person is not None:
            people[trial.person].append(trial)
    return people


def best(study: Study, person: str | None = None) -> dict[str, Any]:
    """The best as text, or why there is none."""
    try:
        estimate = study.best(person)
    except NotFound as none:
        return {"missing": str(none)}
    space = study.space
    ordered = {
        n: v
        for n, v in space.flat(estimate.params).items()
        if space[n].count > 1 and type(space[n]) is not Category
    }
    return {
        "params": estimate.params,
        "positions": [(name, float(space[name].positions([value])[0])) for name, value in ordered.items()],
        "settings": list(display.with_units(space, estimate.params, 4).items()),
        "figures": display.figures(estimate, display.quantity(study.spec)),
        "settled": estimate.settled,
        "verdict": display.verdict(estimate),
    }


def options(space: Space, trial: Trial) -> list[tuple[str, list[str]]]:
    """Each option's label, if there are several, and its value for every parameter."""
    shown = [display.with_units(space, option, 4) for option in trial.options]
    labels = LABELS if len(shown) > 1 else [""]
    return [(label, [values.get(name, "") for name in space.names]) for label, values in zip(labels, shown)]


def answer_columns(spec: Spec) -> list[str]:
    return list(spec.signs) if spec.named and spec.feedback.names_outcomes else ["Answer"]


def answer_cells(spec: Spec, trial: Trial, given: Any) -> list[str]:
    """An answer to this trial, under `answer_columns`."""
    columns = answer_columns(spec)
    if isinstance(given, dict) and spec.feedback.names_outcomes:
        return [display.text(trial.feedback.in_words(given).get(name)) for name in columns]
    return [_in_words(spec, trial, given), *[""] * (len(columns) - 1)]


def _in_words(spec: Spec, trial: Trial, given: Any) -> str:
    if given is None:
        return ""
    words = display.text(trial.feedback.in_words(given))
    is_bare = words.lstrip("-").isdigit() and trial.feedback.kind != "number"
    return f"{words} ({trial.feedback.asked_for})" if is_bare and trial.feedback != spec.feedback else words
