"""The bench: a study of measurements, a batch at a time."""

from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Response

from dialin import display
from dialin.analysis import explain, next_batch
from dialin.analysis.points import best_points, estimate_point
from dialin.analysis.view import View
from dialin.errors import Error, Invalid, NotFound
from dialin.plots.summary import kinds_for
from dialin.records import Trial
from dialin.space.parameters import Range
from dialin.tables import Format, import_table
from dialin.web.common import shapes
from dialin.web.common.media import file_reply
from dialin.web.common.replies import Json
from dialin.web.participant.access import OwnedStudy
from dialin.workbench.folder import has_bench
from dialin.workbench.routes import STATIC, Form, TheFolder, TheUploads

router = APIRouter(include_in_schema=False)
_BENCH = "/api/studies/{name}/bench"
MOST_SHOWN = 500


class Batch(shapes.Body):
    n: int
    same: list[str] = []  # noqa: RUF012


class Result(shapes.Body):
    trial: int
    answer: Any = None
    state: str | None = None


class Results(shapes.Body):
    rows: list[Result]


class Import(shapes.Body):
    key: str
    form: Form = Form()
    edited: bool | None = None


@router.get("/studies/{name}/bench")
async def bench_page() -> Response:
    return file_reply(STATIC / "bench.html")


def _pending(view: View) -> list[Trial]:
    return [
        trial for trial in view.trials if trial.state == "pending" and trial.feedback == view.spec.feedback
    ]


@router.get(_BENCH)
def state(served: OwnedStudy, folder: TheFolder) -> Json:
    """The trials to run, with what to expect of each, and the best so far."""
    if not has_bench(served):
        raise Invalid("This study is answered on its own page. Open it from the home page.")
    study, template = served.study, folder.template(served)
    view, rows = View(study), []
    for each in explain(study, _pending(view)[:MOST_SHOWN]):
        cells = {name: display.text(value, 12) for name, value in template.row(each.trial.params).items()}
        predicted = {
            name: figures | {"words": each.in_words(name)} for name, figures in each.predicted.items()
        }
        facts = {"cells": cells, "predicted": predicted, "purpose": each.purpose, "repeats": each.repeats}
        rows.append(facts | {"id": each.trial.id, "params": each.trial.params, "asked": each.trial.asked})
    front = study.pareto() if view.best and len(view.spec.objectives) > 1 else []
    return Json(
        {
            "title": served.page.title or served.name,
            "aim": display.aim(view.spec),
            "rules": view.spec.constraints,
            "answers": len(view.answered),
            "tally": display.tally(view.trials),
            "feedback": view.spec.feedback.kind,
            "named": view.spec.named,
            "columns": [name for name in template.columns if name in {*view.space.names, *template.follows}],
            "units": {name: each.unit for name, each in view.space.parameters.items() if each.unit},
            "free": view.free,
            "ranges": [
                [name, *ends] for name, ends in study.ranges().items() if isinstance(view.space[name], Range)
            ],
            "outcomes": [{"name": name, "title": view.quantity(name)} for name in view.spec.signs],
            "objectives": view.spec.objectives,
            "rows": rows,
            "best": best_points(view),
            "front": [estimate_point(view, "", each) for each in front[:MOST_SHOWN]],
            "figures": kinds_for(study),
            "suffix": template.suffix,
        }
    )


@router.post(f"{_BENCH}/batch")
def ask(served: OwnedStudy, body: Batch) -> Json:
    trials = next_batch(served.study, body.n, **({"same": body.same} if body.same else {}))
    return Json([trial.id for trial in trials])


@router.post(f"{_BENCH}/results")
def record(served: OwnedStudy, body: Results) -> Json:
    """All of these results, or none."""
    served.study.add_many(
        [row.model_dump() for row in body.rows], [f"Trial {row.trial}" for row in body.rows]
    )
    return Json({})


@router.get(f"{_BENCH}/sheet")
def sheet(served: OwnedStudy, folder: TheFolder) -> Response:
    """The batch, in the layout of the study's own sheet. Rows that came from that sheet are in it already."""
    template, pending = folder.template(served), _pending(View(served.study))
    if not (trials := [trial for trial in pending if not trial.key] or pending):
        raise NotFound("There is no trial to run. Get a batch first.")
    name = f"{served.name} {trials[0].id}-{trials[-1].id}{template.suffix}"
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(template.content(trials, name), headers=headers, media_type="application/octet-stream")


@router.post(f"{_BENCH}/import")
def bring_in(served: OwnedStudy, folder: TheFolder, uploads: TheUploads, body: Import) -> Json:
    """A sheet that needs an answer from its owner gives a `problem`, and changes nothing."""
    file, form = uploads.table(body.key), Format(**body.form.model_dump())
    try:
        done = import_table(
            served.study, file, form=form, edited=body.edited, template=folder.template(served)
        )
    except Error as error:
        return Json({"problem": str(error)})
    return Json(asdict(done))
