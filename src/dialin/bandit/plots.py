"""An A/B test's plots: what is known of each arm's rate, and where the traffic went."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter
from scipy.special import betaincinv, betaln, xlog1py, xlogy

from dialin.bandit.wording import rate_text
from dialin.errors import Invalid, hint, shown
from dialin.plots.canvas import Canvas, Plot, short

if TYPE_CHECKING:
    from dialin.bandit import Bandit

# By the order in which the arms joined. Each shows on white and on black.
COLOURS = ["#6d62f0", "#e8833a", "#1fa187", "#d6538f", "#3d9be0", "#b39a1d", "#a566c9", "#d1504a"]
OTHERS = "#8b8b99"
HEIGHT = 2.8


def plot(test: "Bandit", kind: str, theme: str = "light", width: float = 8) -> Plot:
    draw = {"posteriors": _posteriors, "traffic": _traffic}
    if not isinstance(kind, str) or kind not in draw:
        raise Invalid(f"An A/B test has no plot {shown(kind)}. {hint(kind, draw)}")
    canvas = Canvas(theme, width)
    return canvas.finish(draw[kind](test, canvas))


def colours(test: "Bandit") -> dict[str, str]:
    """Where there are more arms than colours, the busiest get them."""
    arms = test.summary()
    busiest = sorted(arms, key=lambda name: (arms[name].retired, -arms[name].exposures))[: len(COLOURS)]
    return dict(zip((name for name in arms if name in busiest), COLOURS))


def _posteriors(test: "Bandit", canvas: Canvas) -> str:
    (axes,) = canvas.grid(1, canvas.width, HEIGHT)
    palette, arms = colours(test), {name: arm for name, arm in test.summary().items() if not arm.retired}
    for name, arm in arms.items():
        start, end = betaincinv(arm.alpha, arm.beta, [1e-4, 1 - 1e-4])
        rates = np.linspace(start, end, 160)
        logs = xlogy(arm.alpha - 1, rates) + xlog1py(arm.beta - 1, -rates) - betaln(arm.alpha, arm.beta)
        curve, colour = (rates * arm.scale, np.exp(logs) / arm.scale), palette.get(name, OTHERS)
        axes.plot(*curve, color=colour, linewidth=2 if name in palette else 0.5)
        if name in palette:
            axes.fill_between(*curve, color=colour, alpha=0.15, linewidth=0)
    low, high = min(arm.low for arm in arms.values()), max(arm.high for arm in arms.values())
    axes.set(xlim=(max(0, low - (high - low) / 6), high + (high - low) / 6), ylim=(0, None), yticks=[])
    canvas.label(axes.xaxis, "Click rate" if test.kind == "click" else "Amount per visitor")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda rate, _: rate_text(rate, test.kind)))
    _key(canvas, {name: colour for name, colour in palette.items() if name in arms})
    return "The posterior density of each arm's rate."


def _traffic(test: "Bandit", canvas: Canvas) -> str:
    """Along the visitors, so that quiet hours take no room; the ticks give the time too."""
    palette, periods = colours(test), [p for p in test.traffic() if any(p.exposures.values())]
    if not periods:
        return canvas.note("No visitors yet.")
    (axes,) = canvas.grid(1, canvas.width, HEIGHT)
    sizes = np.array([sum(period.exposures.values()) for period in periods])
    edges, below = np.append(0, sizes.cumsum()), np.zeros(len(periods))
    axes.stairs(np.ones(len(periods)), edges, fill=True, color=OTHERS, linewidth=0)
    for name, colour in palette.items():
        above = below + np.array([period.exposures[name] for period in periods]) / sizes
        axes.stairs(above, edges, baseline=below, fill=True, color=colour, linewidth=0)
        below = above
    times = [period.first for period in periods] + [max(period.last for period in periods)]
    span = times[-1] - times[0]
    pattern = "\n%d %b" if span > 5 * 86_400 else "\n%a %H:%M" if span > 600 else "\n%H:%M:%S" * (span > 5)

    def tick(visitors: float, _: object) -> str:
        when = datetime.fromtimestamp(np.interp(visitors, edges, times), UTC)
        return f"{visitors:,.0f}{when.strftime(pattern)}"

    axes.set(xlim=(0, edges[-1]), ylim=(0, 1))
    canvas.label(axes.xaxis, "Visitors so far, and the time in UTC" if pattern else "Visitors so far")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.xaxis.set(
        major_locator=MaxNLocator(3 if canvas.width < 4.5 else 5, integer=True),
        major_formatter=FuncFormatter(tick),
    )
    _key(canvas, palette)
    return "Each arm's share of the visitors, over time."


def _key(canvas: Canvas, palette: dict[str, str]) -> None:
    for name, colour in palette.items():
        canvas.key(short(name, 24), Line2D([], [], color=colour, marker="o", linestyle=""))
