"""Which parameters matter, by the answers: each one's share of the variation, with its interval."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from dialin.analysis.view import View
from dialin.errors import NotFound
from dialin.plots.canvas import Canvas, short
from dialin.plots.findings import NO_EFFECT, percent
from dialin.records import Share

MOST_SHOWN = 16


def ranked(view: View) -> dict[str, Share]:
    """Those that the answers show to matter come first."""
    shares = view.study.importance(view.person, view.outcome)
    return {
        name: shares[name] for name in sorted(view.free, key=lambda n: (not shares[n].low, -shares[n].value))
    }


def draw(view: View, canvas: Canvas) -> str:
    view.need_model()
    shares = dict(list(ranked(view).items())[:MOST_SHOWN])
    value, low, high = np.array([(each.value, each.low, each.high) for each in shares.values()]).T
    if not low.any():
        raise NotFound(NO_EFFECT)
    theme, rows = canvas.theme, np.arange(len(shares))
    axes = canvas.panels([[0]], 1.2 + 0.3 * max(len(rows), 2))[0]
    for words, which, colour in ("Matters", low > 0, theme.accent), ("May not", low == 0, theme.faint):
        if which.any():
            canvas.key(words, axes.barh(rows[which], value[which], 0.6, color=colour, zorder=2))
    canvas.key("95% interval", axes.hlines(rows, low, high, color=theme.ink, lw=1.2, zorder=3))
    for row in rows:
        place = {"xytext": (5, 0), "textcoords": "offset points", "va": "center"}
        axes.annotate(f"{value[row]:.0%}", (high[row], row), color=theme.ink, fontsize=8.5, **place)  # type: ignore[arg-type]
    axes.set_yticks(rows, [short(name, int(canvas.width * 4.5)) for name in shares], color=theme.ink)
    axes.set(xlim=(0, high.max() * (1 + 0.8 / canvas.width)), ylim=(len(rows) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(axis="y", visible=False)
    axes.grid(axis="x", color=theme.grid)
    some = f", top {len(rows)} of {len(view.free)}" if len(view.free) > len(rows) else ""
    quantity = view.quantity() if view.spec.named else view.quantity().lower()
    canvas.heading(words := f"Share of the variation in {quantity}{some}")
    return f"{words}: {', '.join(f'{name} {percent(each)}' for name, each in shares.items())}."
