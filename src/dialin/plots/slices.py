"""The model along each parameter in turn, with the others held at the best."""

import numpy as np

from dialin.analysis.view import View
from dialin.display import text
from dialin.errors import Invalid, listed
from dialin.plots.canvas import Canvas
from dialin.plots.importance import ranked
from dialin.plots.sweep import Sweep, curve, scale_results
from dialin.records import Prediction

MOST_BY_DEFAULT = 12


def draw(view: View, canvas: Canvas, parameters: object = None) -> str:
    names = view.free if parameters is None else listed("parameters", parameters)
    for name in names:
        view.space[name]
    view.need_model()
    if not (names := list(dict.fromkeys(names))):
        raise Invalid("parameters needs at least one name.")
    which = ""
    if parameters is None and len(names) > MOST_BY_DEFAULT:
        names = list(ranked(view))[:MOST_BY_DEFAULT]
        which = f", for the {MOST_BY_DEFAULT} of {len(view.free)} parameters likeliest to matter"
    sweeps = [Sweep(view, name, 49) for name in names]
    predicted = view.predict([params for sweep in sweeps for params in sweep.settings()])
    ends = np.cumsum([len(sweep.values) for sweep in sweeps])
    parts = [Prediction(*part) for part in np.split(np.array(list(vars(predicted).values())), ends[:-1], 1)]
    panels = canvas.grid(
        len(sweeps), 1.5 if canvas.narrow else 2.1, 1.8 if len(sweeps) > 4 else 2.6, sharey=True
    )
    for axes, sweep, part in zip(panels, sweeps, parts):
        curve(canvas, axes, sweep, part)
        sweep.dress(canvas, axes.xaxis, canvas.room(axes) - 0.2)
    scale_results(view, panels[0], predicted)
    words = f"{view.heading()}, through {view.anchor_name}{which}"
    canvas.heading(words)
    swings = (f"{sweep.name} {text(float(np.ptp(part.mean)), 2)}" for sweep, part in zip(sweeps, parts))
    return f"{words}. How far each parameter moves the estimate: {', '.join(swings)}."
