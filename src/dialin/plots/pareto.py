"""The trade-off between outcomes, and the settings that no other beats."""

import contextlib
from functools import partial
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from dialin.analysis.points import estimate_point, trial_point
from dialin.analysis.view import View, of_outcome
from dialin.display import counted
from dialin.errors import Invalid, NotFound, shown
from dialin.plots.canvas import Canvas, short
from dialin.plots.sweep import limit_lines
from dialin.records import Estimate


def draw(view: View, canvas: Canvas, x: str | None = None, y: str | None = None) -> str:
    pairs = _pairs(view, x, y)
    view.need_answers()
    front: list[Estimate] = []
    with contextlib.suppress(NotFound):  # nothing has kept within the limits
        front = view.study.pareto(view.person)
    alone = len(pairs) == 1
    panels = canvas.grid(len(pairs), 2.7, min(0.4 * canvas.width + 1.6, 4.2) if alone else 2.6)
    for axes, pair in zip(panels, pairs):
        _panel(view, canvas, axes, pair, front)
        for axis, outcome in zip((axes.xaxis, axes.yaxis), pair):
            better = view.heading(outcome).removeprefix(outcome).strip()
            canvas.label(axis, f"{short(outcome, 24)}{' ' if alone else chr(10)}{better}".strip(), 44)
    names = ", ".join(dict.fromkeys(name for pair in pairs for name in pair))
    unbeaten = counted(len(front), "setting is", "settings are")
    return f"The trade-off between {names} over {counted(len(view.answered), 'answer')}. {unbeaten} unbeaten."


def _pairs(view: View, x: str | None, y: str | None) -> list[tuple[str, str]]:
    spec = view.spec
    chosen = [view.check_outcome(field, name) for field, name in [("x", x), ("y", y)] if name is not None]
    if len(spec.signs) == 1:
        raise NotFound("A trade-off takes two outcomes, and this study has one. Name them in goal.")
    if len(chosen) == 2 and x == y:
        raise Invalid(f"x and y must be different outcomes; got {shown(x)} twice.")
    if not chosen and len(spec.objectives) > 1:
        return list(combinations(spec.objectives, 2))
    order = dict.fromkeys([*chosen, *spec.objectives, *(limit.outcome for limit in spec.limits), *spec.signs])
    first, second = list(order)[:2]
    return [(first, second) if x else (second, first)]


def _panel(view: View, canvas: Canvas, axes: Axes, pair: tuple[str, str], front: list[Estimate]) -> None:
    theme, kept = canvas.theme, view.within_limits()
    x, y = map(view.results, pair)
    axes.grid(axis="x", color=theme.grid, linewidth=0.8)
    real = kept & ~view.rough()
    canvas.dots(axes, "Answer", x[real], y[real], theme.faint)
    canvas.dots(axes, "Rough trial", x[kept & ~real], y[kept & ~real], theme.promise, alpha=0.5)
    canvas.dots(axes, "Past a limit", x[~kept], y[~kept], theme.paper, mec=theme.danger, mew=0.8, ms=4.5)
    canvas.marks(axes, x, y, view.answered, partial(trial_point, view))
    limit_lines(canvas, axes.axvline, view, pair[0])
    limit_lines(canvas, axes.axhline, view, pair[1])
    if not front:
        return
    (x, y), low, high = (
        np.array([[of_outcome(getattr(each, part), name) for each in front] for name in pair])
        for part in ("value", "low", "high")
    )
    canvas.key("95% interval", axes.hlines(y, low[0], high[0], color=theme.accent, alpha=0.35, lw=1.2))
    axes.vlines(x, low[1], high[1], color=theme.accent, alpha=0.35, lw=1.2)
    title = "On the front" if len(view.spec.objectives) > 1 else "Best so far"
    canvas.marks(axes, x, y, front, partial(estimate_point, view, title))
    if len(view.spec.objectives) > 1:
        canvas.dots(axes, "Unbeaten", x, y, theme.accent, zorder=4)
    if set(pair) == set(view.spec.objectives) and not view.spec.levels:  # the edge of what the front beats
        order = np.argsort(-view.sign(pair[0]) * x)
        axes.plot(x[order], y[order], color=theme.accent, lw=1.2, drawstyle="steps-post")
    if view.best:
        words = "Best" if len(view.spec.objectives) == 1 else "Best compromise"
        canvas.star(axes, of_outcome(view.best.value, pair[0]), of_outcome(view.best.value, pair[1]), words)
