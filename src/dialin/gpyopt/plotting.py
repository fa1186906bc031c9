"""GPyOpt's plots. They go through pyplot, because scripts draw on top of them."""

import io
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from matplotlib import pyplot
from matplotlib.ticker import MaxNLocator

from dialin.files import write_file
from dialin.gp.linalg import Array
from dialin.gpyopt.space import Variable

if TYPE_CHECKING:
    from dialin.gpyopt.modular import ModularBayesianOptimization

File = str | PathLike[str] | IO[bytes] | None


def finish(filename: File) -> None:
    if isinstance(filename, str | PathLike):
        path = Path(filename)
        path = path if path.suffix else path.with_suffix(f".{pyplot.rcParams['savefig.format']}")
        pyplot.savefig(image := io.BytesIO(), format=path.suffix[1:])
        write_file(path, image.getvalue(), replace=True)  # as GPyOpt does
    elif filename is not None:
        pyplot.savefig(filename)
    elif pyplot.get_backend().lower() != "agg":
        pyplot.show()


def _axis(variable: Variable, count: int) -> Array:
    values = np.unique(variable.domain)
    listed = variable.type in ("discrete", "categorical") and 1 < len(values) <= count
    return values if listed else np.linspace(values[0], values[-1], count)


def acquisition(
    run: "ModularBayesianOptimization",
    following: Array,
    filename: File,
    label_x: str | None,
    label_y: str | None,
) -> None:
    variables = run.space.space_expanded
    axes = [_axis(each, 300 if len(variables) == 1 else 50) for each in variables]
    rows = np.column_stack([each.ravel() for each in np.meshgrid(*axes)])
    mean, sd = (np.ravel(each) for each in run.model.predict(run.space.unzip_inputs(rows)))
    allowed = run.space.indicator_constraints(rows)[:, 0] > 0
    worth = np.where(allowed, run._bridge.promise(rows), np.nan)
    if allowed.any():
        worth = (worth - np.nanmin(worth)) / (np.nanmax(worth) - np.nanmin(worth) or 1)
    names = [each.name.replace("$", r"\$") for each in variables]
    inputs, results, centre, spread = run._model_data()
    tried = run.space.zip_inputs(inputs)
    if len(variables) == 1:
        ax = pyplot.subplots(figsize=(6.4, 4.2), layout="constrained")[1]
        low, high = mean - 1.96 * sd, mean + 1.96 * sd
        if getattr(run.model, "follows_engine", False):  # a warp makes the band lopsided
            found = run._bridge.predict(rows)
            low, high = (found.low - centre) / spread, (found.high - centre) / spread
        ax.plot(axes[0], mean, color="C0", label="mean")
        ax.fill_between(axes[0], low, high, color="C0", alpha=0.2, lw=0, label="95% band")
        ax.plot(tried[:, 0], results[:, 0], "o", color="black", markersize=5, label="data")
        height = 0.2 * (high.max() - low.min())
        ax.plot(axes[0], low.min() + height * (worth - 1.1), color="C3", label="acquisition")
        for place, row in enumerate(following):
            ax.axvline(row[0], color="C3", ls="--", lw=1, label="_" * place + "next")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False, fontsize="small")
        ax.set(
            xlabel=label_x or names[0], ylabel=label_y or ("f(x), normalised" if run.normalize_Y else "f(x)")
        )
    else:
        figure, panels = pyplot.subplots(1, 3, figsize=(13, 4), layout="constrained")
        titles = ["Posterior mean", "Posterior sd", "Acquisition"]
        for ax, title, values in zip(panels, titles, (mean, sd, worth)):
            # One unexplored corner must not take up all the colours.
            top = np.quantile(values, 0.97) if values is not worth else 1.0
            levels = MaxNLocator(24).tick_values(values.min() if values is not worth else 0.0, top)
            filled = ax.contourf(*axes, values.reshape(len(axes[1]), -1), levels, extend="max")
            figure.colorbar(filled, ax=ax)
            ax.plot(*tried.T, "o", color="black", markeredgecolor="white", markersize=5, clip_on=False)
            ax.plot(*following.T, "*", color="C3", markeredgecolor="white", markersize=14, clip_on=False)
            ax.set_title(title)
            ax.set(xlabel=label_x or names[0], ylabel=label_y or names[1])
    finish(filename)


def convergence(X: Array, best: Array, filename: File) -> None:
    left, right = pyplot.subplots(1, 2, figsize=(9, 3.6), layout="constrained")[1]
    left.plot(
        np.arange(1, len(X)), np.linalg.norm(np.diff(X, axis=0), axis=1), "o-", color="C3", markersize=4
    )
    left.set(title="Distance between consecutive points", xlabel="Iteration", ylabel="d(x[n], x[n-1])")
    right.plot(best, "o-", markersize=4)
    right.set(title="Best value so far", xlabel="Iteration", ylabel="Best y")
    for ax in (left, right):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    finish(filename)


def objective(f: Callable[[Array], Array], bounds: list[tuple[float, float]], name: str) -> None:
    ax = pyplot.subplots(layout="constrained")[1]
    axes = [np.linspace(low, high, 150) for low, high in bounds]
    values = f(np.column_stack([each.ravel() for each in np.meshgrid(*axes)]))
    if len(axes) == 1:
        ax.plot(axes[0], values)
    else:
        pyplot.colorbar(ax.contourf(*axes, values.reshape(150, 150), 50), ax=ax)
    ax.set(title=name, xlabel="X1", ylabel="f(x)" if len(axes) == 1 else "X2")
    finish(None)
