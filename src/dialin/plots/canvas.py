"""The look of every figure. It is set on the figure itself, as threads share pyplot and rcParams."""

import io
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import Formatter, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from dialin.display import text
from dialin.errors import Invalid, finite, one_of

MIN_WIDTH, MAX_WIDTH = 2.5, 30
# Of one kind in one panel, that a page lets people point at.
MAX_POINTS = 1500
_FONTS = ["Inter", "DejaVu Sans", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Microsoft YaHei", "PingFang SC"]


@dataclass(frozen=True)
class Theme:
    paper: str
    grid: str
    faint: str
    muted: str
    ink: str
    accent: str
    best: str
    promise: str
    danger: str
    # From the worst value to the best.
    shades: tuple[str, ...]

    def ramp(self, *colours: str) -> Colormap:
        return LinearSegmentedColormap.from_list("dialin", colours or self.shades)


THEMES = {
    "light": Theme(
        *("#ffffff", "#ececf1", "#b4b4c0", "#5d5d6b", "#18181d", "#5145e0", "#e8730c", "#0d8a7a", "#c62f3a"),
        shades=("#f8f7ff", "#dcd9fc", "#aaa3f4", "#6b5fe6", "#2e2494"),
    ),
    "dark": Theme(
        *("#1a1a21", "#2a2a34", "#626272", "#a5a5b5", "#f0f0f5", "#a29bff", "#ffab4a", "#4fd1bd", "#ff9096"),
        shades=("#1d1c2b", "#2f2a66", "#4f45bd", "#8b82f5", "#dcd9ff"),
    ),
}


class Plot(Figure):
    """A figure that pyplot does not hold, and that shows all the same."""

    def png(self, dpi: float = 200) -> bytes:
        """Not by `savefig`, which would draw twice and obey the user's rcParams."""
        usual, canvas, agg = self.dpi, self.canvas, FigureCanvasAgg(self)
        try:
            self.set_dpi(dpi)
            agg.print_png(image := io.BytesIO())  # type: ignore[no-untyped-call]
        finally:
            self.set_dpi(usual)
            self.set_canvas(canvas)
        return image.getvalue()

    def points(self) -> list[dict[str, Any]]:
        """What each mark stands for, and its `x` and `y` as shares of the picture from its top left.

        They hold once the figure has been drawn, which settles its layout.
        """
        points = []
        for axes, transform, places, things, describe in self.marked:
            shares = (transform - self.transFigure).transform(places)
            inside = axes.get_position().padded(0.01)
            kept = [(at, thing) for at, thing in zip(shares.tolist(), things) if inside.contains(*at)]
            for (x, y), thing in kept[:: len(kept) // MAX_POINTS + 1]:
                points.append({"x": round(x, 4), "y": round(1 - y, 4)} | describe(thing))
        return points

    @cached_property
    def marked(self) -> list[tuple[Any, ...]]:
        return []

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png(), {"width": round(100 * self.get_figwidth())}

    def show(self, warn: bool = True) -> None:
        from matplotlib import pyplot

        adopt: Any = lambda **_: self  # noqa: E731
        pyplot.figure(FigureClass=adopt)
        pyplot.show()


class Canvas:
    def __init__(self, theme: str = "light", width: float = 8) -> None:
        self.theme = THEMES[one_of("theme", theme, THEMES)]
        if not MIN_WIDTH <= finite("width", width) <= MAX_WIDTH:
            raise Invalid(f"width is in inches, from {MIN_WIDTH} to {MAX_WIDTH}; got {width}.")
        self.width, self.narrow = width, width < 5.5
        layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.07, wspace=0.04, hspace=0.03)
        self.figure = Plot((width, 2), dpi=100, facecolor=self.theme.paper, layout=layout)
        self._key: dict[str, Any] = {}

    def panels(self, mosaic: Any, height: float, **options: Any) -> dict[Any, Axes]:
        self.figure.set_figheight(height)
        panels: dict[Any, Axes] = self.figure.subplot_mosaic(mosaic, empty_sentinel=None, **options)
        for axes in panels.values():
            axes.set(facecolor=self.theme.paper, axisbelow=True)
            axes.spines[["top", "right", "left"]].set_visible(False)
            axes.spines["bottom"].set_color(self.theme.faint)
            axes.grid(axis="y", color=self.theme.grid, linewidth=0.8)
            self.ticks(axes)
            for axis in (axes.xaxis, axes.yaxis):
                numbers(axis)
        return panels

    def grid(self, count: int, least_width: float, height: float, **options: Any) -> list[Axes]:
        """That many panels, in rows that are as even as they can be."""
        rows = -(-count // max(int(self.width / least_width), 1))
        columns = -(-count // rows)
        cells = [index if index < count else None for index in range(rows * columns)]
        mosaic = [cells[start : start + columns] for start in range(0, len(cells), columns)]
        panels = self.panels(mosaic, rows * height + 0.4, **options)
        return [panels[index] for index in range(count)]

    def ticks(self, axes: Axes) -> None:
        axes.tick_params(which="both", length=0, pad=5, labelsize=8.5, labelcolor=self.theme.muted)
        axes.tick_params(labelfontfamily=_fonts())

    def room(self, axes: Axes) -> float:
        """About how wide a panel is, in inches."""
        place = axes.get_subplotspec()
        return self.width * (len(place.colspan) / place.get_gridspec().ncols if place else 1)

    def title(self, axes: Axes, words: str) -> None:
        words = short(words, int(self.room(axes) * 11))
        axes.set_title(words, loc="left", fontsize=9.5, color=self.theme.ink, pad=8)

    def heading(self, words: str) -> None:
        lines = textwrap.fill(text(words), int(self.width * 13.5), max_lines=2)
        self.figure.suptitle(lines, x=0.01, ha="left", fontsize=9.5, color=self.theme.ink)

    def label(self, axis: Axis, words: str, length: int = 36) -> None:
        lines = [short(line, length) for line in words.split("\n")]
        axis.set_label_text("\n".join(lines), fontsize=9, color=self.theme.muted)

    def key(self, words: str, handle: Any) -> None:
        """An entry of the figure's one legend."""
        handle.set_label(words)
        self._key.setdefault(words, handle)

    def dots(self, axes: Axes, words: str, x: Any, y: Any, colour: str, **style: Any) -> None:
        """Smaller and fainter as they grow in number."""
        if count := len(x):
            crowd: dict[str, Any] = (
                {"ms": 5.5, "mew": 0.7} if count < 150 else {"ms": 3, "mew": 0, "alpha": 0.2 + 80 / count}
            )
            style = {"marker": "o", "mec": self.theme.paper, "zorder": 3, "clip_on": False, **crowd, **style}
            self.key(words, axes.plot(x, y, ls="", color=colour, in_layout=False, **style)[0])

    def marks(
        self,
        axes: Axes,
        x: Any,
        y: Any,
        things: Sequence[Any],
        describe: Callable[[Any], Any],
        transform: Any = None,
    ) -> None:
        """Say what the marks at these places stand for, so that a page can answer a pointer on them."""
        if len(things):
            self.figure.marked.append((axes, transform or axes.transData, list(zip(x, y)), things, describe))

    def crosses(self, axes: Axes, x: Any, y: Any, **style: Any) -> None:
        self.dots(
            axes, "Failed", x, y, self.theme.danger, marker="x", mec=self.theme.danger, mew=1.2, **style
        )

    def star(self, axes: Axes, x: float, y: float, words: str = "Best") -> None:
        self.dots(axes, words, [x], [y], self.theme.best, marker="D", ms=8, mew=1.3, zorder=6)

    def note(self, words: str) -> str:
        """In place of a plot."""
        self.figure.clear()
        self.figure.set_figheight(1.6)
        self._key.clear()
        lines = textwrap.fill(text(words), int(self.width * 11), max_lines=5)
        self.figure.text(0.5, 0.5, lines, ha="center", va="center", color=self.theme.muted, fontsize=10)
        return words

    def finish(self, description: str) -> Plot:
        figure = self.figure
        if self._key:
            columns = max(int(self.width * 13 / (max(map(len, self._key)) + 7)), 1)
            if sum(len(words) + 7 for words in self._key) < self.width * 14:
                columns = len(self._key)
            figure.set_figheight(figure.get_figheight() + 0.2 * ((len(self._key) - 1) // columns))
            style = {"frameon": False, "fontsize": 8.5, "handlelength": 1.4, "columnspacing": 1.5}
            legend = figure.legend(
                self._key.values(),
                self._key,
                loc="outside lower center",
                ncols=columns,
                labelcolor=self.theme.muted,
                **style,
            )
            for line in legend.get_lines():
                line.set_alpha(1)
        for each in figure.findobj(Text):  # users' names stay text
            each.set(parse_math=False, usetex=False, fontfamily=_fonts())
        figure.set_label(description)
        return figure


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _FONTS if name in installed]


def short(value: Any, length: int) -> str:
    words = text(value)
    return words if len(words) <= length else f"{words[: length - 5]}…{words[-4:]}"


class _Plain(Formatter):
    """Each tick in full, with no offset or power in a corner to overlook."""

    def __call__(self, value: float, pos: int | None = None) -> str:
        return self.format_ticks([value])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        size = max(map(abs, values), default=0)
        values = [0.0 if abs(value) < 1e-12 * size else value for value in values]
        gap = min((abs(b - a) for a, b in zip(values, values[1:])), default=size)  # noqa: RUF007
        for digits in range(1, 17):
            if all(abs(float(f"{value:.{digits}g}") - value) <= 1e-3 * gap for value in values):
                break
        return [_tick(value, digits) for value in values]


def _tick(value: float, digits: int = 3) -> str:
    words = (
        f"{value:,.0f}"
        if 1 <= abs(value) < 1e7 and abs(value) >= 10 ** (digits - 1)
        else f"{value:.{digits}g}"
    )
    return words.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def numbers(axis: Axis, most: int = 6, whole: bool = False) -> None:
    axis.set_major_locator(
        MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
    )
    axis.set_major_formatter(_Plain())


def logarithmic(axis: Axis, low: float, high: float, most: int = 5) -> None:
    assert axis.axes is not None
    axis.axes.set(**{"xscale" if axis is axis.axes.xaxis else "yscale": "log"})
    axis.set_minor_formatter(NullFormatter())
    if high < 8 * low:
        return numbers(axis, most)
    axis.set_major_locator(LogLocator(subs=(1, 3) if high < 200 * low else (1,), numticks=most + 2))
    return axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
