"""The figures and the report. matplotlib loads only when something is drawn."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dialin.errors import Invalid, NotFound, hint, shown, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from dialin.study import Study

# Each kind is drawn by the module of its name, and has these options besides the common ones.
KINDS = {
    "progress": ["outcome"],
    "model": ["outcome", "x", "y", "fixed"],
    "slices": ["outcome", "parameters", "fixed"],
    "importance": ["outcome"],
    "pareto": ["x", "y"],
    "fit": ["outcome"],
    "threshold": ["x", "y", "fixed"],
}
_COMMON = ["person", "theme", "width"]


def plot(study: "Study", kind: str = "progress", **options: Any) -> "Figure":
    """One figure, whose `get_label()` says in words what it shows. docs/results.md lists the options."""
    from dialin.analysis.view import View
    from dialin.plots.canvas import Canvas

    if not isinstance(kind, str) or kind not in KINDS:
        raise Invalid(f"There is no plot {shown(kind)}. {hint(kind, KINDS)}")
    table(f"The {kind} plot", options, [*KINDS[kind], *_COMMON])
    given = {name: value for name, value in options.items() if value is not None}
    canvas = Canvas(given.pop("theme", "light"), given.pop("width", 8))
    view = View(study, given.pop("person", None), given.pop("outcome", None), given.pop("fixed", None))
    try:
        description = import_module(f"dialin.plots.{kind}").draw(view, canvas, **given)
    except NotFound as nothing:
        description = canvas.note(str(nothing))
    return canvas.finish(description)


def report(study: "Study", path: str | os.PathLike[str]) -> None:
    """Write one self-contained HTML file."""
    from dialin.plots.document import write

    write(study, path)
