"""The report: one HTML file that loads nothing and runs no script."""

import os
from base64 import b64encode
from datetime import UTC, datetime
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from dialin import display
from dialin.errors import Invalid, NotFound, shown
from dialin.files import BLANK_SEAL, is_sealed, sealed, write_file
from dialin.plots import conditions, findings, methods, plot, summary
from dialin.records import Trial
from dialin.study import Study, printing

# Each person's best takes a model of its own.
MAX_BESTS = 200
_TITLES = {
    "progress": "Progress",
    "pareto": "Trade-off",
    "threshold": "Threshold",
    "model": "Model",
    "importance": "What matters",
    "slices": "One parameter at a time",
}


def write(study: Study, path: str | os.PathLike[str], first: dict[str, str] | None = None) -> None:
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in (".html", ".htm"):
        raise Invalid(f"A report is written to a name that ends in .html; got {shown(path)}.")
    if not Path(path).parent.is_dir():
        raise Invalid(f"There is no folder {Path(path).parent} to write the report to.")
    refusal = "is not a report as dialin wrote it. Choose another name, or delete the file."
    content = sealed(f"{html(study, first)}<!-- {BLANK_SEAL} -->\n".encode())
    write_file(path, content, replace=is_sealed, refusal=refusal)


def html(study: Study, first: dict[str, str] | None = None) -> str:
    """`first` has sections to lead with, by title."""
    trials, spec = study.trials, study.spec
    sections = (first or {}) | {
        "Participants": conditions.flow(study),
        "Blind comparison": conditions.results(study),
    }
    sections["Best settings"] = _best(study)
    if len(spec.objectives) > 1:
        sections["Settings that no other beats"] = _front(study)
    if any(trial.state == "answered" for trial in trials):
        sections |= {_TITLES[kind]: _figures(study, kind) for kind in summary.kinds_for(study)}
    sections |= {
        "Groups": _groups(study),
        "Methods": f"<p>{escape(methods.paragraph(study))}</p>" + conditions.procedure(study),
        "Parameters": display.html_table(display.parameter_rows(spec)),
        "People": _people(study, trials),
        "Trials": _trials(study, trials),
    }
    body = "\n".join(f"<section><h2>{title}</h2>{part}</section>" for title, part in sections.items() if part)
    facts = "".join(
        f"<div><dt>{name}</dt><dd>{escape(fact)}</dd></div>" for name, fact in printing.study_facts(study)
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>{escape(study.name)} · dialin report</title>
<style>{files(__package__).joinpath("report.css").read_text(encoding="utf-8")}</style>
<header>
<p class="muted">dialin report · {datetime.now(UTC):%Y-%m-%d %H:%M} UTC</p>
<h1>{escape(study.name)}</h1><dl class="facts">{facts}</dl>
</header>
<main>{body}</main>
</html>
"""


def data_url(figure: Any) -> str:
    return f"data:image/png;base64,{b64encode(figure.png()).decode()}"


def _figures(study: Study, kind: str) -> str:
    outcomes: list[dict[str, str]] = [{"outcome": name} for name in study.spec.objectives]
    figures = [
        plot(study, kind, **each)
        for each in ([{}] if kind in ("progress", "threshold", "pareto") else outcomes)
    ]
    return "".join(f'<img alt="{escape(str(each.get_label()))}" src="{data_url(each)}">' for each in figures)


def _best(study: Study) -> str:
    if "missing" in (best := summary.best(study)):
        return f'<p class="muted">{escape(best["missing"])}</p>'
    figures = "".join(
        f'<div><dt>{escape(name)}</dt><dd><b>{value}</b> <span class="muted">'
        f"{f'95% interval {ends}' if ends else 'exact'}</span></dd></div>"
        for name, value, ends in best["figures"]
    )
    settings = display.html_table(best["settings"])
    return f'<div class="best"><dl>{figures}</dl>{settings}</div><p class="muted">{best["verdict"]}</p>'


def wide(name: str, header: list[str], rows: display.Rows) -> str:
    table = display.html_table(rows, header)
    return f'<div class="wide" role="group" aria-label="{name}" tabindex="0">{table}</div>' if rows else ""


def _front(study: Study) -> str:
    try:
        return wide("The front", *printing.front_table(study, study.pareto()))
    except NotFound:
        return ""


def _groups(study: Study) -> str:
    found = findings.groups(study)
    return found["words"] and f"<p>{found['words']}</p>{wide('Groups', found['header'], found['rows'])}"


def _people(study: Study, trials: list[Trial]) -> str:
    names = study.space.names
    rows: list[list[str]] = []
    by_person = summary.by_person(trials)
    for person in display.respondents(trials):
        own = by_person[person]
        activity, best = summary.activity(own), summary.best(study, person) if len(rows) < MAX_BESTS else {}
        settings = dict(best.get("settings", ()))
        counts = [f"{activity['answers']:,}", activity["time"], findings.skill(study, person) if best else ""]
        rows.append([person, *counts, *(settings.get(n, "") for n in names)])
    note = (
        f'<p class="muted">The best is given for the first {MAX_BESTS}.</p>' if len(rows) > MAX_BESTS else ""
    )
    header = ["Person", "Answers", "Median time", "Above chance", *(f"Best {n}" for n in names)]
    return wide("People", header, rows) + note + f'<p class="muted">{findings.ABOUT_SKILL}</p>' * bool(rows)


def _trials(study: Study, trials: list[Trial]) -> str:
    spec, space, rows = study.spec, study.space, []
    for trial in trials:
        now, *earlier = (summary.answer_cells(spec, trial, a) for a in (trial.answer, *trial.earlier_answers))
        was = "; ".join(", ".join(filter(None, cells)) for cells in earlier)
        facts = [trial.person or "", now[0] if trial.state == "answered" else trial.state, *now[1:], was]
        for label, values in summary.options(space, trial):
            rows.append(
                [str(trial.id), *(facts if label in ("", "A") else [""] * len(facts)), label, *values]
            )
    header = ["Trial", "Person", *summary.answer_columns(spec), "Earlier answers", "Option", *space.names]
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    return wide("Trials", [header[i] for i in used], [[row[i] for i in used] for row in rows])
