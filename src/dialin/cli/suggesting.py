"""`dialin suggest`: the next rows of a table, with what to expect of each."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import click

from dialin import display
from dialin.cli import table_options as options
from dialin.cli import typed
from dialin.cli.common import Fixed, Json, print_json, remark
from dialin.cli.printing import print_table
from dialin.cli.signatures import Argument, Option
from dialin.errors import Conflict, Exhausted, Invalid, NotFound

if TYPE_CHECKING:
    from dialin.analysis import Suggestion
    from dialin.study import Study
    from dialin.tables import Inferred, Template


def suggest(
    context: click.Context,
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV or .xlsx file, or a study file.")],
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    target: options.Target = None,
    track: options.Track = None,
    n: Annotated[int, Option("-n", help="How many rows to suggest.")] = 1,
    ignore: options.Ignore = None,
    setting: options.Setting = None,
    constraint: options.Constraint = None,
    ranges: options.Ranges = None,
    steps: options.Steps = None,
    category: options.Category = None,
    values: options.Values = None,
    fixed: Fixed = None,
    same: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The rows share one value of it.")
    ] = None,
    mixture: options.Mixture = True,
    choose: options.Choose = None,
    seed: options.Seed = 0,
    out: Annotated[Path | None, Option(help="Also write the rows to a new .csv or .xlsx file.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an .html report.")] = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    as_json: Json = False,
) -> None:
    """Print the next rows to try, from a table of results alone."""
    from dialin.analysis import explain, next_batch
    from dialin.files import write_file

    study, template, inferred = _open(table, context.params)
    _check_names(template, out, report)
    pinned = {_title(inferred, name): text for name, text in typed.pairs("--fixed", fixed or ()).items()}
    values_by_name = {name: typed.value(study.space, name, text) for name, text in pinned.items()}
    asking: dict[str, Any] = {"fixed": values_by_name}
    asking |= {"same": [_title(inferred, name) for name in same]} if same else {}
    findings = [*([options.description(inferred), ""] if inferred else []), *_findings(study)]
    try:
        batch = explain(study, next_batch(study, n, **asking))
    except Exhausted:
        if study.space.candidates is not None:
            raise
        raise Exhausted(
            f"The table's ranges hold fewer than {n} settings to try. Lower -n, or give wider ranges or "
            "finer steps, such as --range heat=20:80 or --step heat=0.5."
        ) from None
    found = [inferred.own_row(each.trial.params) if inferred else {} for each in batch]
    if out is not None:
        write_file(out, template.content([each.trial for each in batch], out, found))
    places = [inferred.place_of(each.trial.params) if inferred else None for each in batch]
    cells = _table(study, template, batch, places)
    if report is not None:
        from dialin.plots.batch import write

        write(study, report, cells, inferred.notes if inferred else [])
    (remark if as_json else print)("\n".join(findings).rstrip())
    if not as_json:
        print("\nTry next:")
        return print_table(cells, indent="  ")
    for each, place in zip(batch, places):
        row = template.row(each.trial.params)
        more = {
            "params": row,
            "options": [row],
            "predicted": each.predicted,
            "purpose": each.purpose,
            "repeats": each.repeats,
        }
        print_json(each.trial.to_json() | more | ({"row": place} if place else {}))
    return None


def _open(table: Path, given: dict[str, Any]) -> "tuple[Study, Template, Inferred | None]":
    from dialin import Study, studyfile
    from dialin.tables import Template

    if table.suffix.lower() != ".toml":
        inferred = options.inferred_from(table, given)
        return inferred.study, inferred.template, inferred
    options.refuse_any(given, table)
    file = studyfile.load(table)
    if not isinstance(file.study, Study) or file.study.spec.feedback.size > 1:
        raise Invalid(f"suggest is for studies that try one setting at a time, which {table} does not.")
    return file.study, Template.from_keys(file.table, file.study), None


def _check_names(template: "Template", out: Path | None, report: Path | None) -> None:
    """Before a stored study is asked, so that a slip leaves no trials pending."""
    if out is not None:
        template.content([], out)
        if out.exists():
            raise Conflict(f"{out} already exists. Give --out a new name.")
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise Invalid(f"A report is written to a name that ends in .html; got {report}.")
    for path in filter(None, [out, report]):
        if not path.parent.is_dir():
            raise Invalid(f"There is no folder {path.parent} to write {path.name} to.")


def _title(inferred: "Inferred | None", name: str) -> str:
    if inferred is None:
        return name
    title = inferred.reading.title(name)
    if link := inferred.reading.links.get(title):
        raise Invalid(f"{title} follows {link.leader}. Name that column, or free this one with --setting.")
    return title


def _findings(study: "Study") -> Iterator[str]:
    from dialin.analysis import held_out
    from dialin.analysis.points import best_points
    from dialin.analysis.view import View

    for point in best_points(View(study)):
        figures = (
            f"{name} {value}" + f" (95%: {ends})" * bool(ends) for name, value, ends in point["figures"]
        )
        yield display.text(
            f"{point['title']}: {', '.join(figures)}, at {display.text(dict(point['settings']))}."
        )
    for outcome in study.spec.objectives:
        with suppress(NotFound):
            yield display.text(str(held_out(study, outcome)))


def _table(
    study: "Study", template: "Template", batch: "list[Suggestion]", places: list[int | None]
) -> list[list[Any]]:
    rows = [template.row(each.trial.params) for each in batch]
    names = [name for name in template.columns if any(name in row for row in rows)]
    outcomes = list(batch[0].predicted)
    cells: list[list[Any]] = [
        [*names, *(f"{display.quantity(study.spec, o)} expected (95%)" for o in outcomes), "why"]
    ]
    for each, row in zip(batch, rows):
        expected = [f"{value} ({ends})" if ends else value for value, ends in map(each.in_words, outcomes)]
        cells.append([*(display.text(row.get(name), 12) for name in names), *expected, each.why])
    return [[place, *row] for place, row in zip(["row", *places], cells)] if any(places) else cells
