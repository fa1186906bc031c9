"""One parameter along an axis, and the model's curve along it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from dialin import display
from dialin.analysis.view import View, of_outcome, thinned
from dialin.errors import Invalid, shown
from dialin.plots.canvas import Canvas, logarithmic, numbers, short
from dialin.records import Prediction
from dialin.space import Category, Integer, Params
from dialin.space.parameters import Array, Choice, Range

MAX_LISTED = 24


class Sweep:
    """Numbers are drawn where they are, in the user's units. Listed values are drawn at 0, 1, 2 and so on."""

    def __init__(self, view: View, name: str, most: int) -> None:
        self.view, self.name, self.parameter = view, name, view.space[name]
        if name not in view.free:
            raise Invalid(
                f"{name} has only one value, so it cannot be an axis. Use one of {shown(view.free)}."
            )
        self.listed = isinstance(self.parameter, Choice)
        self.values = view.values(name, MAX_LISTED if self.listed else most)
        self.discrete = self.listed or self.parameter.count <= most
        self.places = self.place(self.values)

    def place(self, values: Sequence[Any]) -> Array:
        """NaN for an absent value, or one that the axis leaves out."""
        if self.listed:
            index = {value: place for place, value in enumerate(self.values)}
            values = [index.get(value) for value in values]
        return np.array(values, float)

    def of(self, settings: Sequence[Params]) -> Array:
        return self.place([self.view.space.flat(params).get(self.name) for params in settings])

    @property
    def edges(self) -> Array:
        """Of a cell around each place."""
        log = getattr(self.parameter, "log", False)
        places = np.log(self.places) if log else self.places
        middles = (places[1:] + places[:-1]) / 2
        ends = 2 * places[[0, -1]] - middles[[0, -1]] if self.discrete else places[[0, -1]]
        edges = np.concatenate([ends[:1], middles, ends[1:]])
        return np.exp(edges) if log else edges

    def settings(self) -> list[Params]:
        base = self.view.anchor | self.view.enabling([self.name])
        return [base | {self.name: value} for value in self.values]

    def dress(self, canvas: Canvas, axis: Axis, inches: float, named: bool = True) -> None:
        each, axes = self.parameter, axis.axes
        assert axes is not None
        across, most = axis is axes.xaxis, max(min(int(inches * 1.5), 8), 3)
        if not isinstance(each, Range):
            fits = int(inches * 11 / len(self.values))
            turned = across and fits < min(max(len(display.text(value)) for value in self.values), 8)
            step = -(-len(self.values) // max(int(inches * 5), 2))
            labels = [
                short(value, max(fits, 12) if turned or not across else max(fits, 8)) for value in self.values
            ]
            slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if turned else {}
            axis.set_ticks(self.places[::step], labels[::step], **slant)
        elif each.log:
            logarithmic(axis, each.low, each.high, most)
        else:
            numbers(axis, most, whole=isinstance(each, Integer))
        axes.set(**{"xlim" if across else "ylim": self.edges[[0, -1]]})
        if named:
            length = int(inches * 11)
            words = short(self.name, max(length - len(each.unit or ""), 12)) + f" ({each.unit})" * bool(
                each.unit
            )
            canvas.label(axis, f"{words}\n{display.condition(each)}" if each.when else words, length + 3)


def rule_out(canvas: Canvas, axes: Axes, sweep: Sweep) -> None:
    broken = np.repeat(~sweep.view.allowed(sweep.settings()), 2)
    if broken.any():
        x, style = np.repeat(sweep.edges, 2)[1:-1], ruled_out_style(canvas)
        area = axes.fill_between(
            x, 0, 1, where=broken.tolist(), transform=axes.get_xaxis_transform(), **style
        )
        canvas.key("Ruled out", area)


def ruled_out_style(canvas: Canvas) -> dict[str, Any]:
    return {"facecolor": canvas.theme.paper + "aa", "edgecolor": canvas.theme.faint, "hatch": "////", "lw": 0}


def curve(canvas: Canvas, axes: Axes, sweep: Sweep, predicted: Prediction) -> None:
    """The estimate with its interval, the limits, the trials and the best."""
    view, theme, x = sweep.view, canvas.theme, sweep.places
    if sweep.discrete and len(x) <= MAX_LISTED:
        line = "" if isinstance(sweep.parameter, Category) else "-"
        style: Any = {"marker": "o", "ms": 5, "ls": line, "lw": 1.2}
        band: Any = axes.vlines(x, predicted.low, predicted.high, color=theme.accent, alpha=0.25, lw=6)
    else:
        style = {"lw": 2}
        band = axes.fill_between(x, predicted.low, predicted.high, color=theme.accent, alpha=0.16, lw=0)
    canvas.key("Estimate", axes.plot(x, predicted.mean, color=theme.accent, zorder=4, **style)[0])
    canvas.key("95% interval", band)
    limit_lines(canvas, axes.axhline, view)
    rule_out(canvas, axes, sweep)
    _trials(canvas, axes, sweep)
    if view.best and not view.spec.has_threshold and sweep.name in view.space.flat(view.best.params):
        canvas.star(axes, sweep.of([view.best.params])[0], of_outcome(view.best.value, view.outcome))


def scale_results(view: View, axes: Axes, predicted: Prediction) -> None:
    if predicted.low.min() > 0 and view.spans_decades():
        logarithmic(axes.yaxis, predicted.low.min(), predicted.high.max())


def limit_lines(canvas: Canvas, line: Any, view: View, outcome: str | None = None) -> None:
    """And the target or the threshold's level."""
    if level := view.level(outcome):
        canvas.key(level[0], line(level[1], color=canvas.theme.promise, lw=1.2, ls=(0, (1, 2))))
    for name, limit in view.limits(outcome).items():
        canvas.key(f"Limit: {short(name, 32)}", line(limit, color=canvas.theme.danger, lw=1, ls=(0, (4, 3))))


def _trials(canvas: Canvas, axes: Axes, sweep: Sweep) -> None:
    """Results are drawn only if they lie on the curve's slice. Otherwise a rug says where trials were."""
    view, theme = sweep.view, canvas.theme
    rug: Any = {"transform": axes.get_xaxis_transform(), "scalex": False, "scaley": False}
    results = view.results() if view.free == [sweep.name] else np.full(len(view.answered), np.nan)
    seen = np.isfinite(results)
    x = sweep.of([trial.favourite for trial in view.answered])
    canvas.dots(axes, "Answer", x[seen], results[seen], theme.ink, zorder=5 if seen.sum() < 150 else 1)
    x = thinned(np.unique(x[~seen & np.isfinite(x)]), 100)
    words = "Chosen" if view.compares(view.outcome) else "Tried"
    canvas.dots(axes, words, x, 0 * x, theme.muted, marker=2, mec=theme.muted, mew=0.8, ms=6, **rug)
    x = sweep.of([option for trial in view.failed for option in trial.options])
    canvas.crosses(axes, x[np.isfinite(x)], 0 * x[np.isfinite(x)], **rug)
