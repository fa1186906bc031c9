"""What a mark of a figure stands for, and what the model expects of any settings."""

from typing import Any

import numpy as np

from dialin import display
from dialin.analysis.view import View
from dialin.records import Estimate, Trial
from dialin.space import Category, Params
from dialin.space.parameters import Range
from dialin.space.region import Region

Point = dict[str, Any]


def _point(view: View, title: str, params: Params, figures: list[Any]) -> Point:
    settings = list(display.with_units(view.space, params, 4).items())
    return {"title": title, "params": params, "settings": settings, "figures": figures}


def trial_point(view: View, trial: Trial) -> Point:
    """Its `title` and `params`; and as text its `settings`, and `figures` of name, value and interval."""
    results = {
        outcome: view.result(trial, outcome) for outcome in view.spec.signs if trial.state == "answered"
    }
    figures = [(view.quantity(o), display.text(r), "") for o, r in results.items() if np.isfinite(r)]
    if view.spec.feedback.kind == "yes-no" and isinstance(trial.answer, bool):
        figures = [("Answer", "yes" if trial.answer else "no", "")]
    title = " · ".join(
        filter(None, [f"Trial {trial.id}", trial.person, "failed" * (trial.state == "failed")])
    )
    return _point(view, title, trial.favourite, figures)


def estimate_point(view: View, title: str, estimate: Estimate) -> Point:
    return _point(view, title, estimate.params, display.figures(estimate, view.quantity()))


def best_points(view: View) -> list[Point]:
    """The settings to use; and with one objective the best result as measured, if that is another."""
    if view.best is None or view.spec.has_threshold:
        return []
    alone = len(view.spec.objectives) == 1
    title = ("Best so far" if alone else "Best compromise") + " (by the model, not yet tried)" * (
        not view.best.tried
    )
    points = [estimate_point(view, title, view.best)]
    merits = np.where(view.within_limits() & ~view.rough(), view.merit(view.outcome, view.results()), np.nan)
    if alone and view.spec.feedback.kind == "number" and np.isfinite(merits).any():
        trial = view.answered[int(np.nanargmax(merits))]
        points += [trial_point(view, trial) | {"title": "Best measured"}] * (trial.params != view.best.params)
    return points


def sliders(view: View) -> dict[str, Any]:
    """What "what if" can vary, and the settings to begin at."""
    view.need_model()
    ranges = view.study.ranges(view.person)
    parameters = []
    for name in (name for name in view.space.names if name in view.free):
        each = view.space[name]
        keys = each.to_json() | {"name": name}
        if isinstance(each, Range):
            low, high = ranges[name] if ranges[name][0] < ranges[name][1] else (each.low, each.high)
            keys |= {"low": low, "high": high}
        parameters.append(keys)
    return {"parameters": parameters, "params": view.anchor}


def what_if(view: View, params: Params, moved: str | None = None) -> dict[str, Any]:
    """Each outcome's prediction. Where a sum must hold, the other parts make way for the one `moved`."""
    view.need_answers()
    whole = params = view.anchor | view.space.flat(view.space.check_some("params", params))
    if moved in view.space.names and any(rule.equation and moved in rule.names for rule in view.spec.rules):
        whole = params = params | view.space.flat(_nearest_legal(view, params, moved))
    params = view.space.check("params", params)
    row = view.space.encode([params])
    broken = [rule.text for rule in view.spec.rules if not Region(view.space, [rule], {}).allows(row)[0]]
    outcomes = [_outcome(view, params, outcome) for outcome in view.measured]
    return {"params": params, "sliders": whole, "broken": list(dict.fromkeys(broken)), "outcomes": outcomes}


def _nearest_legal(view: View, params: Params, moved: str) -> Params:
    space = view.space
    parts = set().union(*(rule.names for rule in view.spec.rules if rule.equation)) - {moved}
    pinned = {n: (v, v) for n, v in params.items() if n not in parts or isinstance(space[n], Category)}
    region, row = (
        Region(space, view.spec.rules, view.study.ranges(view.person) | pinned),
        space.encode([params]),
    )
    # Rounding to steps can spoil a sum, so several nearby rows are tried.
    nearby = (
        row
        + np.random.default_rng(0).normal(size=(24, row.shape[1])) * region.cell * np.arange(24)[:, None] / 24
    )
    legal = region.legal(nearby)
    return region.decode(legal[[((legal - row) ** 2).sum(1).argmin()]])[0] if len(legal) else {}


def _outcome(view: View, params: Params, outcome: str) -> dict[str, Any]:
    prediction = view.predict([params], outcome)
    value, low, high = (float(each[0]) for each in (prediction.mean, prediction.low, prediction.high))
    results = (results := view.results(outcome))[np.isfinite(results)]
    if not len(results) or view.compares(outcome):  # choices have no scale but the model's own
        shown = [option for trial in view.answered[-40:] for option in trial.options]
        results = view.predict(shown, outcome).mean
    limits = view.limits(outcome)
    kept = all(limit.low <= value <= limit.high for limit in view.spec.limits if limit.outcome == outcome)
    return {
        "name": view.quantity(outcome),
        "value": value,
        "low": low,
        "high": high,
        "words": display.interval(value, low, high),
        "seen": [float(results.min()), float(results.max())],
        "limits": [{"at": at, "name": name} for name, at in limits.items()],
        "within_limits": kept,
        "level": view.level(outcome),
    }
