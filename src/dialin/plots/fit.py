"""Results against what the model predicted for them unseen."""

from functools import partial

from dialin.analysis import held_out
from dialin.analysis.points import trial_point
from dialin.analysis.view import View
from dialin.plots.canvas import Canvas, short


def draw(view: View, canvas: Canvas) -> str:
    check = held_out(view.study, view.outcome, view.person)
    (axes,) = canvas.grid(1, 2.7, min(0.4 * canvas.width + 1.3, 3.4))
    axes.grid(axis="x", color=canvas.theme.grid, linewidth=0.8)
    canvas.dots(axes, "Held-out result", check.predicted, check.measured, canvas.theme.accent, alpha=0.8)
    ends = [min(*check.measured, *check.predicted), max(*check.measured, *check.predicted)]
    canvas.key("Exactly as predicted", axes.plot(ends, ends, color=canvas.theme.faint, lw=1.2)[0])
    canvas.label(axes.xaxis, f"Predicted {short(check.outcome, 24)}")
    canvas.label(axes.yaxis, "Measured")
    canvas.marks(axes, check.predicted, check.measured, check.trials, partial(trial_point, view))
    return str(check)
