"""The model along one parameter or over two, with the acquisition under it."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from dialin import display
from dialin.analysis.points import trial_point
from dialin.analysis.view import View, thinned
from dialin.errors import Invalid, shown
from dialin.plots.canvas import Canvas, numbers
from dialin.plots.sweep import Sweep, curve, rule_out, ruled_out_style, scale_results
from dialin.space import Params
from dialin.space.parameters import Array

_PROMISE = "Worth trying next"


def draw(view: View, canvas: Canvas, x: str | None = None, y: str | None = None) -> str:
    names = [name for name in (x, y) if name is not None]
    for name in names:
        view.space[name]
    if len(names) == 2 and x == y:
        raise Invalid(f"x and y must be different parameters; got {shown(x)} twice.")
    view.need_model()
    others = [name for name in view.free if name not in names and name not in view.fixed]
    if x is None:
        names = [*others[: 2 - len(names)], *names] or view.free[:1]
    through = f", through {view.anchor_name}" if len(view.free) > len(names) else ""
    sweeps = [Sweep(view, name, 121 if len(names) == 1 else 33) for name in names]
    draw_panels = _line if len(names) == 1 else _plane
    settings, mean = draw_panels(view, canvas, through, *sweeps)
    top = settings[np.lexsort([view.spec.gain(view.outcome, mean), view.allowed(settings)])[-1]]
    best = "nearest its level" if view.level() else "lowest" if view.sign() < 0 else "highest"
    where = display.text(display.with_units(view.space, {name: top[name] for name in names}, 3))
    return (
        f"{view.quantity()} by {' and '.join(names)}{through}. The estimate runs from "
        f"{display.text(float(mean.min()), 3)} to {display.text(float(mean.max()), 3)}, and is "
        f"{best} near {where}."
    )


def _promise(view: View, settings: list[Params]) -> Array:
    """Among the settings that the constraints allow; 0 at the others."""
    promise, kept = np.zeros(len(settings)), np.flatnonzero(view.allowed(settings))
    promise[kept] = view.study.promise([settings[index] for index in kept], view.person)
    return promise


def _line(view: View, canvas: Canvas, through: str, sweep: Sweep) -> tuple[list[Params], Array]:
    settings, colour = sweep.settings(), canvas.theme.promise
    predicted, promise = view.predict(settings), _promise(view, settings)
    top, under = canvas.panels([[0], [1]], 4.4, height_ratios=[3.2, 1], sharex=True).values()
    curve(canvas, top, sweep, predicted)
    scale_results(view, top, predicted)
    if sweep.discrete:
        under.vlines(sweep.places, 0, promise, color=colour, lw=min(canvas.width * 40 / len(promise), 14))
    else:
        under.plot(sweep.places, promise, color=colour, lw=1.5)
        under.fill_between(sweep.places, promise, color=colour, alpha=0.18, lw=0)
    rule_out(canvas, under, sweep)
    under.set(ylim=(0, 1.08), yticks=[0, 1])
    sweep.dress(canvas, under.xaxis, canvas.width - 0.7)
    canvas.title(top, view.heading() + ("" if canvas.narrow else through))
    canvas.title(under, _PROMISE)
    return settings, predicted.mean


def _mesh(view: View, x: Sweep, y: Sweep) -> list[Params]:
    base = view.anchor | view.enabling([x.name, y.name])
    return [base | {x.name: across, y.name: up} for up in y.values for across in x.values]


def _plane(view: View, canvas: Canvas, through: str, x: Sweep, y: Sweep) -> tuple[list[Params], Array]:
    theme, settings = canvas.theme, _mesh(view, x, y)
    predicted = view.predict(settings)
    fine = [Sweep(view, each.name, 100) for each in (x, y)] if view.spec.rules else [x, y]
    broken = ~view.allowed(_mesh(view, *fine)).reshape(len(fine[1].values), -1)
    if canvas.narrow:
        panels = canvas.panels([[0], [1], [2]], 7.2, height_ratios=[1.5, 1, 1])
    else:
        panels = canvas.panels([[0, 0, 0, 1, 1], [0, 0, 0, 2, 2]], min(0.63 * canvas.width, 5.6))
    shades = theme.ramp()
    layers = [
        (view.heading(), predicted.mean, shades.reversed() if view.sign() < 0 else shades),
        ("Uncertainty (sd)", predicted.sd, theme.ramp(theme.paper, theme.muted)),
        (_PROMISE, _promise(view, settings), theme.ramp(theme.paper, theme.promise)),
    ]
    for index, (title, values, ramp) in enumerate(layers):
        axes = panels[index]
        _field(canvas, axes, x, y, values.reshape(len(y.values), -1), ramp)
        if broken.any():
            _hatch(canvas, axes, fine[0], fine[1], broken)
        x.dress(canvas, axes.xaxis, canvas.room(axes) - 1.3, named=index != 1 or canvas.narrow)
        y.dress(
            canvas,
            axes.yaxis,
            1.7 if index else 2.6 if canvas.narrow else 3.6,
            named=canvas.narrow or not index,
        )
        canvas.title(axes, title + through * (index == 0 and canvas.room(axes) * 11 > len(title + through)))
    _points(view, canvas, panels[0], x, y)
    return settings, predicted.mean


def _field(canvas: Canvas, axes: Axes, x: Sweep, y: Sweep, values: Array, ramp: Any) -> None:
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) or 1) / 100, high + (abs(high) or 1) / 100
    axes.grid(False)
    axes.spines[:].set(visible=True, color=canvas.theme.grid)
    if x.discrete or y.discrete:
        field: Any = axes.pcolormesh(x.edges, y.edges, values, cmap=ramp, vmin=low, vmax=high)
    else:
        field = axes.contourf(x.places, y.places, values, np.linspace(low, high, 17), cmap=ramp)
    bar = canvas.figure.colorbar(
        field, cax=axes.inset_axes((1 + 0.08 / canvas.room(axes), 0, 0.13 / canvas.room(axes), 1))
    )
    bar.ax.spines[:].set_visible(False)
    numbers(bar.ax.yaxis, 5)
    canvas.ticks(bar.ax)


def _hatch(canvas: Canvas, axes: Axes, x: Sweep, y: Sweep, broken: Array) -> None:
    style = ruled_out_style(canvas)
    if x.discrete or y.discrete:
        across, up = (np.repeat(sweep.edges, 2)[1:-1] for sweep in (x, y))
        broken = broken.repeat(2, 0).repeat(2, 1)
    else:
        across, up = x.places, y.places
    axes.contourf(across, up, broken, [0.5, 1.5], colors=[style["facecolor"]], hatches=["////"]).set(**style)
    canvas.key("Ruled out", axes.fill([], [], **style)[0])


def _points(view: View, canvas: Canvas, axes: Axes, x: Sweep, y: Sweep) -> None:
    def places(settings: list[Params]) -> Array:
        both = np.array([x.of(settings), y.of(settings)])
        return np.asarray(both[:, np.isfinite(both).all(0)])

    words = "Chosen" if view.compares(view.outcome) else "Tried"
    shown_trials = thinned(view.answered, 500)
    across, up = places([trial.favourite for trial in shown_trials])
    canvas.dots(axes, words, across, up, canvas.theme.ink)
    favourites = [trial.favourite for trial in shown_trials]
    canvas.marks(axes, x.of(favourites), y.of(favourites), shown_trials, partial(trial_point, view))
    canvas.crosses(axes, *places([option for trial in view.failed for option in trial.options]))
    for across, up in places([view.best.params] if view.best else []).T:
        canvas.star(axes, across, up)
