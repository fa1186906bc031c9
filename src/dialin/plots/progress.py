"""The results in the order that they came."""

from collections import Counter
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from dialin import display
from dialin.analysis.points import estimate_point, trial_point
from dialin.analysis.view import View, of_outcome, thinned
from dialin.plots.canvas import Canvas, logarithmic, numbers
from dialin.plots.sweep import limit_lines
from dialin.space.parameters import Array

MOST_ESTIMATED = 2000


def draw(view: View, canvas: Canvas) -> str:
    if not view.failed:
        view.need_answers()
    spec = view.spec
    limited = [limit.outcome for limit in spec.limits]
    outcomes = [view.outcome] if view.chose_outcome else list(dict.fromkeys([*spec.objectives, *limited]))
    crowd = len({trial.person for trial in view.answered}) > 1
    counts: Counter[str | None] = Counter()
    places = {}
    for trial in view.trials:
        if trial.state in ("answered", "failed"):
            counts[trial.person] += 1
            places[trial.id] = counts[trial.person] if crowd or view.person else trial.id
    x, failed = (np.array([places[trial.id] for trial in each]) for each in (view.answered, view.failed))
    height = 3.3 if len(outcomes) == 1 else 0.8 + 1.8 * len(outcomes)
    panels = canvas.panels([[index] for index in range(len(outcomes))], height, sharex=True)
    descriptions = []
    for axes, outcome in zip(panels.values(), outcomes):
        canvas.title(axes, view.heading(outcome))
        canvas.crosses(axes, failed, 0 * failed, transform=axes.get_xaxis_transform(), scaley=False)
        canvas.marks(
            axes, failed, 0 * failed, view.failed, partial(trial_point, view), axes.get_xaxis_transform()
        )
        descriptions.append(_panel(view, canvas, axes, outcome, x, crowd, max(places.values())))
    numbers(axes.xaxis, int(min(canvas.width * 1.3, 10)), whole=True)
    margin = max(0.5, 0.02 * max(places.values()))
    axes.set_xlim(min(places.values()) - margin, _beyond(max(places.values())) + margin)
    axes.set_xticks(
        [tick for tick in axes.get_xticks() if min(places.values()) <= tick <= max(places.values())]
    )
    across = "Each person's trial" if crowd else f"Trial of {view.person}" if view.person else "Trial"
    canvas.label(axes.xaxis, across)
    return f"Progress. Trials: {display.tally(view.trials)}. {' '.join(descriptions)}".strip()


def _beyond(last: int) -> float:
    return last + max(0.7, 0.04 * last)


def _panel(view: View, canvas: Canvas, axes: Axes, outcome: str, x: Array, crowd: bool, last: int) -> str:
    theme, y, kept = canvas.theme, view.results(outcome), view.within_limits()
    seen, first = np.isfinite(y), outcome == view.spec.objectives[0]
    real = kept & ~view.rough()
    canvas.dots(axes, "Answer", x[seen & real], y[seen & real], theme.accent, alpha=_alpha(len(x)))
    canvas.dots(axes, "Rough trial", x[rough := seen & kept & ~real], y[rough], theme.promise, alpha=0.5)
    canvas.dots(axes, "Past a limit", x[seen & ~kept], y[seen & ~kept], theme.faint)
    if (first or view.compares(outcome)) and len(judged := np.flatnonzero(~seen)):
        judged = thinned(judged, MOST_ESTIMATED)
        y[judged] = view.predict([view.answered[index].favourite for index in judged], outcome).mean
        words = "Chosen option, as now estimated" if view.compares(outcome) else "Judged, as now estimated"
        colour = theme.accent if view.compares(outcome) else theme.promise
        canvas.dots(axes, words, x[judged], y[judged], colour, alpha=_alpha(len(x)))
    canvas.marks(axes, x, y, view.answered, partial(trial_point, view))
    limit_lines(canvas, axes.axhline, view, outcome)
    if not (known := np.isfinite(y)).any():
        axes.set_yticks([])
        return ""
    _trend(view, canvas, axes, outcome, x[known & real], y[known & real], crowd)
    low, high = float(y[known].min()), float(y[known].max())
    kind = view.kind(outcome).kind
    ends = [of_outcome(each, outcome) for each in (view.best.low, view.best.high)] if view.best else []
    if low > 0 and view.spans_decades(outcome):
        logarithmic(axes.yaxis, low, high)
        axes.set_ylim(low / (high / low) ** 0.06, high * (high / low) ** 0.06)
    elif kind == "rating":
        numbers(axes.yaxis, 10, whole=True)
    elif kind == "yes-no":
        axes.set_yticks([0, 0.5, 1], ["No", "50%", "Yes"])
    if view.best and not view.spec.has_threshold:
        axes.vlines(_beyond(last), ends[0], ends[1], color=theme.best, lw=2, alpha=0.6)
        canvas.star(
            axes, _beyond(last), best := of_outcome(view.best.value, outcome), "Best, with 95% interval"
        )
        canvas.marks(axes, [_beyond(last)], [best], [view.best], partial(estimate_point, view, "Best so far"))
    return f"{view.quantity(outcome)} ran from {display.text(low, 4)} to {display.text(high, 4)}."


def _alpha(count: int) -> float:
    return float(np.clip(12 / np.sqrt(max(count, 1)), 0.12, 0.85))


def _trend(view: View, canvas: Canvas, axes: Axes, outcome: str, x: Array, y: Array, crowd: bool) -> None:
    """The best so far means little for a crowd, or for a grade, which soon touches the top of its scale."""
    style = "default"
    if len(x) < 2 or not view.sign(outcome):
        return
    if crowd:
        x, group = np.unique(x, return_inverse=True)
        y, words = np.bincount(group, y) / np.bincount(group), "Mean over people"
    elif view.kind(outcome).kind in ("rating", "yes-no"):
        window = np.ones(min(max(len(y) // 8, 5), len(y)))
        y = (np.convolve(y, window) / np.convolve(np.ones(len(y)), window))[: len(y)]
        words = f"Mean of the last {len(window)}"
    else:
        y = view.sign(outcome) * np.maximum.accumulate(view.sign(outcome) * y)
        words, style = "Best so far" if view.compares(outcome) else "Best seen", "steps-post"
    canvas.key(words, axes.plot(x, y, color=canvas.theme.ink, lw=1.4, drawstyle=style, zorder=2.5 + crowd)[0])
