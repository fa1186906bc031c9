"""Which parameters matter: the Sobol indices of the model's estimate."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from dialin.analysis.view import View
from dialin.errors import NotFound
from dialin.plots.canvas import Canvas, short
from dialin.space.parameters import Array

MOST_SHOWN, FEWEST_ANSWERS = 20, 4


def shares(view: View) -> tuple[dict[str, float], dict[str, float]]:
    """Each parameter's share of the estimate's variance: with its interactions, and alone.

    Jansen's and Saltelli's estimators: two sets of settings, and the first with each column of the second.
    """
    from scipy.stats import qmc

    names, ranges = view.free, view.study.ranges(view.person)
    size = 2 ** int(np.clip(np.log2(8000 / (len(names) + 2)), 5, 9))
    evenly = qmc.Sobol(2 * len(names), seed=0).random(size).reshape(size, 2, -1)
    columns = [
        _spread(view, name, ranges.get(name), evenly[:, :, i]).tolist() for i, name in enumerate(names)
    ]
    first, second = ([{n: c[row][i] for n, c in zip(names, columns)} for row in range(size)] for i in (0, 1))
    mixed = [a | {name: b[name]} for name in names for a, b in zip(first, second)]
    values = view.predict([*first, *second, *mixed]).mean.reshape(-1, size)
    spread = values[:2].std()
    if spread <= 1e-9 * abs(values).max():
        return {}, {}
    values = (values - values[:2].mean()) / spread
    change = values[2:] - values[0]
    total = np.minimum((change**2).mean(1) / 2, 1)
    alone = np.clip((values[1] * change).mean(1), 0, total)
    return dict(zip(names, total.tolist())), dict(zip(names, alone.tolist()))


def _spread(view: View, name: str, ends: tuple[object, object] | None, evenly: Array) -> Array:
    """Values that are even over the range in force, or that follow a column of the candidates."""
    each, space = view.space[name], view.space
    low, high = each.span(ends) if ends else (0, 1)
    if space.candidates is not None:
        column = space.candidates.columns[name]
        positions = np.sort(each.positions(column[:: len(column) // 10_000 + 1]))
    elif each.count <= 1000 and not getattr(each, "log", False):
        positions = each.every_position()
    else:
        return each.values_at(low + evenly * (high - low))
    inside = positions[(positions >= low - 1e-12) & (positions <= high + 1e-12)]
    positions = inside if len(inside) else np.array([low])
    return each.values_at(positions[(evenly * len(positions)).astype(int)])


def draw(view: View, canvas: Canvas) -> str:
    view.need_model()
    if len(view.answered) < FEWEST_ANSWERS:
        raise NotFound(f"It takes {FEWEST_ANSWERS} answers to say which parameters matter.")
    # Where every result is the same, the model's shape is only its prior.
    total, alone = ({}, {}) if np.ptp(view.results()) == 0 else shares(view)
    if not total:
        raise NotFound("The answers so far show no difference between settings.")
    names = sorted(total, key=lambda name: -total[name])[:MOST_SHOWN]
    theme, rows = canvas.theme, np.arange(len(names))
    axes = canvas.panels([[0]], 1.2 + 0.3 * max(len(names), 2))[0]
    own = axes.barh(rows, [alone[name] for name in names], 0.6, color=theme.accent, zorder=3)
    whole = axes.barh(rows, [total[name] for name in names], 0.6, color=theme.shades[2])
    canvas.key("Alone", own)
    canvas.key("Together with others", whole)
    axes.bar_label(whole, [f"{total[name]:.0%}" for name in names], padding=5, color=theme.ink, fontsize=8.5)
    axes.set_yticks(rows, [short(name, int(canvas.width * 4.5)) for name in names], color=theme.ink)
    axes.set(xlim=(0, total[names[0]] * (1 + 0.7 / canvas.width) or 1), ylim=(len(names) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(axis="y", visible=False)
    axes.grid(axis="x", color=theme.grid)
    some = f", top {len(names)} of {len(total)}" if len(total) > len(names) else ""
    words = (
        f"Share of the variation in {view.quantity() if view.spec.named else view.quantity().lower()}{some}"
    )
    canvas.heading(words)
    return f"{words}: {', '.join(f'{name} {total[name]:.0%}' for name in names)}."
