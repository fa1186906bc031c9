"""A study as text for a terminal, and as HTML for a notebook."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from dialin.display import (
    Rows,
    aim,
    aligned,
    counted,
    estimate_html,
    estimate_text,
    figures,
    for_notebook,
    parameter_rows,
    respondents,
    tally,
    text,
    with_units,
)
from dialin.errors import NotFound
from dialin.records import Estimate

if TYPE_CHECKING:
    from dialin.study.reading import StudyReader

MAX_FRONT_SHOWN = 10


def front_table(study: "StudyReader", front: Sequence[Estimate]) -> tuple[list[str], Rows]:
    space, rows = study.space, []
    for each in front:
        settings = with_units(space, each.params, 4)
        rows.append([value for _, value, _ in figures(each)] + [settings.get(n, "") for n in space.names])
    return [name for name, _, _ in figures(front[0])] + space.names, rows


def study_facts(study: "StudyReader") -> Rows:
    spec, people = study.spec, respondents(study.trials)
    rows = [("Goal", aim(spec)), ("Trials", tally(study.trials))]
    rows += [("People", f"{len(people):,}")] if people else []
    rows += [("Candidates", f"{len(spec.space.candidates):,}")] if spec.space.candidates else []
    return rows + [("Constraint", text(rule)) for rule in spec.constraints]


def study_line(study: "StudyReader") -> str:
    """It fits no model, since debuggers and logs call `repr` freely."""
    size = counted(len(study.space.names), "parameter")
    return f"<Study {study.name!r}: {aim(study.spec)}; {size}; trials: {tally(study.trials)}>"


def _front(study: "StudyReader") -> tuple[str, list[str], Rows]:
    front = study.pareto()
    step = math.ceil(len(front) / MAX_FRONT_SHOWN)
    some = f" ({len(front[::step])} of {len(front):,})" if step > 1 else ""
    return f"Settings that no other beats{some}", *front_table(study, front[::step])


def study_text(study: "StudyReader") -> str:
    parts = [f"Study {study.name}", aligned(study_facts(study))]
    parts += ["Parameters", aligned(parameter_rows(study.spec))]
    try:
        if len(study.spec.objectives) == 1:
            return "\n".join([*parts, estimate_text(study.best(), study.spec)])
        title, header, rows = _front(study)
        return "\n".join([*parts, title, aligned([header, *rows])])
    except NotFound as none:
        return "\n".join([*parts, str(none)])


def study_html(study: "StudyReader") -> str:
    start = for_notebook(f"Study {study.name}", study_facts(study))
    try:
        if len(study.spec.objectives) == 1:
            end, note = estimate_html(study.best(), study.spec), ""
        else:
            title, header, rows = _front(study)
            end, note = for_notebook(title, [header, *rows]), ""
    except NotFound as none:
        end, note = "", str(none)
    return start + for_notebook("Parameters", parameter_rows(study.spec), note) + end
