"""The commands that read and write tables."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialin.cli import typed
from dialin.cli.common import File, Fixed, Json, Storage, open_source, open_study, print_json, remark
from dialin.cli.printing import print_table
from dialin.display import described, setting, text
from dialin.errors import Conflict, Exhausted, Invalid, shown

if TYPE_CHECKING:
    from dialin.tables import Inferred

Table = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV or .xlsx file.")]
Ignore = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="COLUMN", help="Leave a column out. Repeat for more.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="Which sheet of a workbook.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="A CSV file's, if it is not UTF-8.")]
Decimal = Annotated[str | None, typer.Option(metavar=".|,", help="The decimal mark, where 1,234 is unclear.")]


def suggest(
    table: Table,
    maximize: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="An outcome to raise.")] = None,
    minimize: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="An outcome to lower.")] = None,
    n: Annotated[int, typer.Option("-n", help="How many rows to suggest.")] = 1,
    ignore: Ignore = None,
    track: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="An outcome only to limit.")
    ] = None,
    constraint: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help='Such as "a + b <= 1".')
    ] = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="COLUMN=LOW:HIGH", help="In place of the range seen."),
    ] = None,
    category: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Its numbers are names.")
    ] = None,
    fixed: Fixed = None,
    mixture: Annotated[bool, typer.Option(help="Keep a sum that is the same in every row.")] = True,
    seed: Annotated[int, typer.Option(help="Another seed gives other rows.")] = 0,
    out: Annotated[Path | None, typer.Option(help="Also write the rows to a new .csv or .xlsx file.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    as_json: Json = False,
) -> None:
    """Print the next rows to try, from a table of results alone."""
    from dialin.tables import Format, study_from_table, write_table

    if out is not None and out.exists():
        raise Conflict(f"{out} already exists. Give --out a new name.")
    inferred = study_from_table(
        table,
        _goal({"maximize": maximize, "minimize": minimize, "track": track}),
        ignore=ignore or (),
        categories=category or (),
        ranges={name: _ends(ends) for name, ends in typed.pairs("--range", ranges or ()).items()},
        constraints=constraint or (),
        mixtures=mixture,
        seed=seed,
        form=Format(sheet, encoding, decimal),
    )
    study, description = inferred.study, _description(inferred)
    try:
        trials = study.ask_many(n, fixed=typed.settings("--fixed", fixed, study.space))
    except Exhausted:
        raise Exhausted(
            f"The table's ranges hold fewer than {n} settings to try. Lower -n, or give wider ranges, such "
            "as --range heat=20.0:80.0. Ends with a decimal point allow fractions."
        ) from None
    rows = [inferred.row(trial.params) for trial in trials]
    if out is not None:
        write_table(out, [inferred.header, *([row.get(name) for name in inferred.header] for row in rows)])
    if as_json:
        remark(description)
        for trial, row in zip(trials, rows):
            print_json(trial.to_json() | {"params": row, "options": [row]})
        return
    print(description, "\nTry next:", sep="\n")
    cells = [[v if n in inferred.links else setting(study.space, n, v) for n, v in r.items()] for r in rows]
    print_table([list(rows[0]), *cells], indent="  ")


def _goal(columns: dict[str, list[str] | None]) -> dict[str, str]:
    named = [(name, direction) for direction, names in columns.items() for name in names or ()]
    if not (columns["maximize"] or columns["minimize"]):
        raise Invalid("Name the column of results, with --maximize COLUMN or --minimize COLUMN.")
    if len({name.casefold() for name, _ in named}) < len(named):
        raise Invalid(f"Name each outcome once; got {shown([name for name, _ in named])}.")
    return dict(named)


def _ends(written: str) -> tuple[Any, Any]:
    low, _, high = map(typed.number, written.partition(":"))
    if isinstance(low, str) or isinstance(high, str):
        raise Invalid(f"--range takes COLUMN=LOW:HIGH, such as heat=20:80; got {shown(written)}.")
    return low, high


def _description(inferred: "Inferred") -> str:
    from collections import Counter
    from dataclasses import replace

    study = inferred.study
    states = ", ".join(f"{count} {state}" for state, count in Counter(t.state for t in study.trials).items())
    lines, ranges = [f"Rows: {states}. Goal: {text(study.spec.goal)}. The space inferred:"], study.ranges()
    for name, each in study.space.parameters.items():
        ends: dict[str, Any] = dict(zip(["low", "high"], ranges.get(name, ())))
        lines.append(f"  {name}: {described(replace(each, **ends))}")
    return "\n".join([*lines, *inferred.notes, "To change it, use --ignore, --range or --category."])


def import_(
    file: File,
    table: Table,
    answer: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of answers.")] = None,
    ignore: Ignore = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="For rows that name nobody.")] = None,
    edited: Annotated[
        bool | None,
        typer.Option("--edited/--new", help="An earlier table with corrections, or new trials; if unclear."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Add a table's rows to a study: all or none, and each once."""
    from dialin.tables import Format, import_table

    study, form = open_study(file, storage), Format(sheet, encoding, decimal)
    done = import_table(
        study, table, answer=answer, ignore=ignore or (), person=person, form=form, edited=edited
    )
    if as_json:
        return print_json(asdict(done))
    parts = [f"Added {done.added} trial{'' if done.added == 1 else 's'}."]
    parts += [f"Completed {done.completed} pending."] if done.completed else []
    parts += [f"Corrected {done.corrected}."] if done.corrected else []
    parts += [f"Already in the study: {done.already_there}."] if done.already_there else []
    return print(" ".join(parts), *done.notes, sep="\n")


def export(
    file: File,
    out: Annotated[str, typer.Argument(metavar="OUT", help="A .csv, .tsv or .xlsx file, or - to print CSV.")],
    force: Annotated[bool, typer.Option("--force", help="Replace OUT, whatever it holds.")] = False,
    storage: Storage = None,
) -> None:
    """Write every trial, or every visitor of an A/B test, to a table."""
    from dialin import Bandit, tables
    from dialin.tables import bandits

    study = open_source(file, storage)
    is_test = isinstance(study, Bandit)
    if out == "-":
        for part in bandits.csv_parts(study) if is_test else [tables.csv_text(study)]:
            print(part.replace("\r\n", "\n"), end="")
    else:
        (bandits if is_test else tables).export(study, out, force=force)
        print(f"Wrote {out}.")
