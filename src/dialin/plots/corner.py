"""Draws from a posterior: each parameter on the diagonal, and each pair below it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Patch
from scipy.ndimage import gaussian_filter

from dialin import display
from dialin.errors import Invalid, listed, shown
from dialin.plots.canvas import Canvas, Plot, logarithmic, numbers, short
from dialin.space import Integer, Parameter, Params, Space
from dialin.space.parameters import Array, Choice, Range

MAX_SHOWN, _BINS = 8, 32


@dataclass
class _Side:
    """One parameter's axis. Listed values are drawn at 0, 1, 2 and so on, and an absent value is NaN."""

    name: str
    parameter: Parameter
    draws: Sequence[Params]

    def __post_init__(self) -> None:
        each, self.values = self.parameter, self.of(self.draws)
        self.log, self.blur = getattr(each, "log", False), 0.0
        if isinstance(each, Choice):
            self.edges = np.arange(each.count + 1) - 0.5
            return
        assert isinstance(each, Range)
        ends = each.positions([np.nanmin(self.values), np.nanmax(self.values)])
        margin = 0.08 * np.ptp(ends) or 1e-3
        low, high = np.clip([ends[0] - margin, ends[1] + margin], 0, 1)
        self.edges = Range.values_at(each, np.linspace(low, high, _BINS + 1))
        if each.count == np.inf:
            self.blur = 1.0
        else:  # each bin holds the same number of values
            step, (first, last) = getattr(each, "step", 1), each.values_at(np.array([low, high]))
            count = round((last - first) / step) + 1
            wide = -(-count // _BINS)
            self.edges, self.log = first + step * (np.arange(0, count + wide, wide) - 0.5), False

    def of(self, settings: Sequence[Params]) -> Array:
        values = [params.get(self.name) for params in settings]
        if isinstance(each := self.parameter, Choice):
            values = [None if value is None else each.values.index(value) for value in values]
        return np.array(values, float)

    def dress(self, canvas: Canvas, axis: Axis, inches: float, named: bool) -> None:
        each, axes, most = self.parameter, axis.axes, max(int(1.7 * inches), 3)
        assert axes is not None
        across = axis is axes.xaxis
        if isinstance(each, Choice):
            step = -(-len(each.values) // (most + 1))
            axis.set_ticks(range(0, len(each.values), step), [short(v, 9) for v in each.values[::step]])
        elif self.log:
            logarithmic(axis, self.edges[0], self.edges[-1], most)
        else:
            numbers(axis, most, whole=isinstance(each, Integer))
        axes.set(**{"xlim" if across else "ylim": self.edges[[0, -1]]})
        axis.set_tick_params(label1On=named)
        if named:
            canvas.label(axis, self.name + f" ({each.unit})" * bool(each.unit), max(int(12 * inches), 12))


def corner(space: Space, draws: list[Params], best: Params, names: object, theme: str, width: float) -> Plot:
    canvas, draws, best = Canvas(theme, width), list(map(space.flat, draws)), space.flat(best)
    varied = [name for name in space.names if space[name].count > 1 and any(name in each for each in draws)]
    chosen = varied[:MAX_SHOWN] if names is None else listed("parameters", names)
    if not 0 < len(chosen) <= MAX_SHOWN or any(name not in varied for name in chosen):
        raise Invalid(f"parameters must be 1 to {MAX_SHOWN} of {shown(varied)}; got {shown(chosen)}.")
    sides, count = [_Side(name, space[name], draws) for name in chosen], len(chosen)
    mosaic = [
        [f"{row} {column}" if column <= row else None for column in range(count)] for row in range(count)
    ]
    panels, inches = canvas.panels(mosaic, min(0.92 * width, 3.2 * count)), width / count
    for row, up in enumerate(sides):
        for column, across in enumerate(sides[: row + 1]):
            axes = panels[f"{row} {column}"]
            axes.grid(False)
            if row == column:
                _single(canvas, axes, up, best)
            else:
                _pair(canvas, axes, across, up, best)
                up.dress(canvas, axes.yaxis, inches, named=column == 0)
            across.dress(canvas, axes.xaxis, inches, named=row == count - 1)
    if names is None and len(varied) > count:
        canvas.heading(f"The first {count} of {len(varied)} parameters")
    mode = ", ".join(f"{name} {value}" for name, value in display.with_units(space, best, 3).items())
    return canvas.finish(f"The posterior of {', '.join(chosen)}. Its mode is at {mode}.")


def _single(canvas: Canvas, axes: Axes, side: _Side, best: Params) -> None:
    counts = np.histogram(side.values[~np.isnan(side.values)], side.edges)[0].astype(float)
    axes.stairs(gaussian_filter(counts, side.blur), side.edges, fill=True, color=canvas.theme.shades[2])
    axes.set_yticks([])
    if side.name in best:
        canvas.key("Best", axes.axvline(side.of([best])[0], color=canvas.theme.best, lw=1.5))
    canvas.title(axes, side.name)


def _pair(canvas: Canvas, axes: Axes, across: _Side, up: _Side, best: Params) -> None:
    both = ~np.isnan(across.values + up.values)
    if not both.any():
        return
    counts = np.histogram2d(up.values[both], across.values[both], [up.edges, across.edges])[0]
    density = gaussian_filter(counts, [1.3 * up.blur, 1.3 * across.blur])
    ranked = np.sort(density, axis=None)[::-1]
    levels = ranked[np.searchsorted(np.cumsum(ranked), np.array([0.95, 0.5]) * ranked.sum())]
    colours: Any = canvas.theme.shades[1], canvas.theme.shades[3]
    if across.blur and up.blur and levels[0] < levels[1]:
        x, y = (np.r_[e[0], (e[1:] + e[:-1]) / 2, e[-1]] for e in (across.edges, up.edges))
        axes.contourf(x, y, np.pad(density, 1, "edge"), [*levels, np.inf], colors=colours)
    else:
        bands = np.ma.masked_where(density < levels[0], density >= levels[1])
        axes.pcolormesh(across.edges, up.edges, bands, cmap=canvas.theme.ramp(*colours), vmin=0, vmax=1)
    for words, colour in zip(["95% of the posterior", "50%"], colours):
        canvas.key(words, Patch(color=colour))
    if across.name in best and up.name in best:
        canvas.star(axes, across.of([best])[0], up.of([best])[0])
