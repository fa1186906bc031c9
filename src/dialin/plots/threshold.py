"""Where the outcome crosses its level, with the doubt about that."""

import numpy as np
from matplotlib.axes import Axes

from dialin import display
from dialin.analysis.view import View, thinned
from dialin.errors import Invalid, NotFound, shown
from dialin.plots.canvas import Canvas
from dialin.plots.sweep import Sweep, curve
from dialin.space import Category


def draw(view: View, canvas: Canvas, x: str | None = None, y: str | None = None) -> str:
    if not view.spec.has_threshold:
        raise NotFound("This study's goal is no threshold.")
    if x is not None and x == y:
        raise Invalid(f"x and y must be different parameters; got {shown(x)} twice.")
    view.need_model()
    others = [name for name in view.free if name not in (x, y, *view.fixed)]
    names = [name or (others.pop(0) if others else None) for name in (x, y)]
    sweeps = [Sweep(view, name, 61) for name in filter(None, names)] or [Sweep(view, view.free[0], 61)]
    axes = canvas.panels([[0]], min(0.6 * canvas.width, 4.8) if len(sweeps) > 1 else 3.4)[0]
    level = display.text(view.spec.levels[view.outcome])
    through = f", through {view.anchor_name}" * bool(others)
    canvas.title(axes, f"Where the {view.quantity().lower()} is {level}{through * (not canvas.narrow)}")
    sweeps[0].dress(canvas, axes.xaxis, canvas.width - 0.7)
    return _line(view, canvas, axes, *sweeps) if len(sweeps) == 1 else _plane(view, canvas, axes, *sweeps)


def _line(view: View, canvas: Canvas, axes: Axes, sweep: Sweep) -> str:
    curve(canvas, axes, sweep, view.predict(sweep.settings()))
    if sweep.listed or isinstance(sweep.parameter, Category):
        return f"{view.quantity()} by {sweep.name}, beside the level."
    held = {name: value for name, value in view.anchor.items() if name != sweep.name}
    try:
        found = view.study.threshold(sweep.name, held, view.person)
    except NotFound as none:
        return str(none)
    axes.axvspan(found.low, found.high, color=canvas.theme.best, alpha=0.15, lw=0)
    canvas.key("Threshold, with 95% interval", axes.axvline(found.value, color=canvas.theme.best, lw=1.5))
    value, ends = display.interval(found.value, found.low, found.high)
    return f"The threshold is at {sweep.name}={value} (95%: {ends or value})."


def _plane(view: View, canvas: Canvas, axes: Axes, x: Sweep, y: Sweep) -> str:
    theme, base = canvas.theme, view.anchor | view.enabling([x.name, y.name])
    settings = [base | {x.name: across, y.name: up} for up in y.values for across in x.values]
    above = view.study.chance_above(settings, view.person).reshape(len(y.values), -1)
    for ends, words, colour, alpha in (
        ([0.025, 0.975], "In doubt (95%)", theme.muted, 0.2),
        ([0.975, 1.1], "Above the level", theme.accent, 0.14),
    ):
        axes.contourf(x.places, y.places, above, ends, colors=[colour], alpha=alpha)
        canvas.key(words, axes.fill([], [], color=colour, alpha=alpha, lw=0)[0])
    if above.min() < 0.5 < above.max():
        axes.contour(x.places, y.places, above, [0.5], colors=[theme.ink], linewidths=1.8)
        canvas.key("Boundary", axes.plot([], [], color=theme.ink, lw=1.8)[0])
    trials = thinned(view.answered, 500)
    results = np.array([view.result(trial) for trial in trials]) - view.spec.levels[view.outcome]
    across, up = (sweep.of([trial.favourite for trial in trials]) for sweep in (x, y))
    high, low = ("Yes", "No") if view.kind().kind == "yes-no" else ("Answer above", "Answer below")
    canvas.dots(axes, high, across[results > 0], up[results > 0], theme.accent, clip_on=False)
    hollow = {"mec": theme.danger, "mew": 1.1, "clip_on": False}
    canvas.dots(axes, low, across[results <= 0], up[results <= 0], theme.paper, **hollow)
    y.dress(canvas, axes.yaxis, 3.4)
    doubt = float(((above > 0.025) & (above < 0.975)).mean())
    return f"The boundary by {x.name} and {y.name}. {doubt:.0%} of the plane is still in doubt."
