"""GPyOpt's three files."""

import copy
import csv
import io
import time
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from dialin.files import write_file
from dialin.gp.linalg import Array
from dialin.gpyopt.models import GPModel, RFModel
from dialin.gpyopt.parts import constant_cost_withGradients

if TYPE_CHECKING:
    from dialin.gpyopt.modular import ModularBayesianOptimization

File = str | PathLike[str]

VERSION = "1.2.6"


def write_table(path: File, names: list[str], rows: Array) -> None:
    numbered = ([float(number), *row] for number, row in enumerate(rows.tolist(), 1))
    csv.writer(text := io.StringIO(), delimiter="\t").writerows([["Iteration", *names], *numbered])
    write_file(path, text.getvalue().encode(), replace=True)  # as GPyOpt does


def parameters(model: GPModel, stages: list[tuple[Array, Array]]) -> Array:
    """The hyperparameters for each X and Y. Only the last fit, which is the model's own, gets restarts."""
    spare, rows = copy.copy(model), []
    for place, (X, Y) in enumerate(stages, 1):
        spare.optimize_restarts = model.optimize_restarts if place == len(stages) else 0
        if len(Y):
            spare.updateModel(X, Y)
            rows.append(spare.get_model_parameters())
    return np.vstack(rows)


def write_report(path: File, run: "ModularBayesianOptimization") -> None:
    """Scripts search it for GPyOpt's labels, so those are kept as they are."""
    space, acquisition = run.space, type(run.acquisition).__name__.removeprefix("Acquisition")
    model = {GPModel: "GP", RFModel: "RF"}.get(type(run.model), type(run.model).__name__)
    own_cost = run.acquisition.cost_withGradients is not constant_cost_withGradients
    completed = "YES" if run.num_acquisitions == run.max_iter else "NO"
    blocks: dict[str, dict[str, object]] = {
        "GPyOpt Report file": {
            f"GPyOpt Version {VERSION}": "as offered by dialin.gpyopt",
            "Date and time:": time.strftime("%c"),
            "Optimization completed:": f"{completed}, {len(run.X)} samples collected.",
            "Number initial samples:": run.initial_design_numdata,
            "Tolerance:": f"{run.eps}.",
            "Optimization time:": f"{run.cum_time} seconds.",
        },
        "Problem set up": {
            "Problem name:": getattr(run.objective, "objective_name", "no_name"),
            "Problem dimension:": space.dimensionality,
            "Number continuous variables": len(space.get_continuous_dims()),
            "Number discrete variables": len(space.get_discrete_dims()),
            "Number bandits": len(space.space_expanded[0].domain) * space.has_bandit,
            "Noiseless evaluations:": getattr(run.model, "exact_feval", False),
            "Cost used:": "User defined cost" if own_cost else run.cost.cost_type,
            "Constraints:": space.has_constraints(),
        },
        "Optimization set up": {
            "Normalized outputs:": run.normalize_Y,
            "Model type:": model,
            "Model update interval:": 1,
            "Acquisition type:": acquisition,
            "Acquisition optimizer:": "dialin",
            "Evaluator type (batch size):": f"{run.evaluator.name} ({run.evaluator.batch_size})",
            "Cores used:": getattr(run.objective, "n_procs", 1),
        },
        "Summary": {
            "Value at minimum:": run.fx_opt,
            "Best found minimum location:": " ".join(map(str, run.x_opt)) if run.fx_opt < np.inf else "none",
        },
    }
    texts = [
        "\n".join([f" {title} ".center(84, "-"), *(f"{label:<29}{value}" for label, value in lines.items())])
        for title, lines in blocks.items()
    ]
    write_file(path, ("\n\n".join(texts) + "\n" + "-" * 84 + "\n").encode(), replace=True)
