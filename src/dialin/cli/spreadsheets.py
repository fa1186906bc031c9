"""The commands that read and write tables."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from dialin.cli import user_studies
from dialin.cli.common import File, Json, Storage, is_test, open_source, open_study, print_json
from dialin.cli.signatures import Argument, Option
from dialin.cli.table_options import Decimal, Encoding, Ignore, Sheet

Table = Annotated[Path, Argument(metavar="TABLE", help="A CSV or .xlsx file.")]


def import_(
    file: File,
    table: Table,
    answer: Annotated[str | None, Option(metavar="COLUMN", help="The column of answers.")] = None,
    ignore: Ignore = None,
    person: Annotated[str | None, Option(metavar="NAME", help="For rows that name nobody.")] = None,
    edited: Annotated[
        bool | None,
        Option("--edited/--new", help="An earlier table with corrections, or new trials; if unclear."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Add a table's rows to a study: all or none, and each once."""
    from dialin import Study, studyfile
    from dialin.tables import Format, Template, import_table

    opened = studyfile.open_source(file, storage)
    study = opened.study if isinstance(opened.study, Study) else open_study(file, storage)
    options: dict[str, Any] = {"answer": answer, "ignore": ignore or (), "person": person, "edited": edited}
    template = Template.from_keys(opened.table, study) if opened.table else None
    done = import_table(study, table, form=Format(sheet, encoding, decimal), template=template, **options)
    if as_json:
        return print_json(asdict(done))
    parts = [f"Added {done.added} trial{'' if done.added == 1 else 's'}."]
    parts += [f"Completed {done.completed} pending."] if done.completed else []
    parts += [f"Corrected {done.corrected}."] if done.corrected else []
    parts += [f"Already in the study: {done.already_there}."] if done.already_there else []
    return print(" ".join(parts), *done.notes, sep="\n")


def export(
    file: File,
    out: Annotated[str, Argument(metavar="OUT", help="A .csv, .tsv or .xlsx file, or - to print CSV.")],
    force: Annotated[bool, Option("--force", help="Replace OUT, whatever it holds.")] = False,
    table: Annotated[
        str | None, Option("--table", metavar="NAME", help="A tidy table: trials, people or codebook.")
    ] = None,
    storage: Storage = None,
) -> None:
    """Write every trial, or every visitor of an A/B test, to a table."""
    from dialin import tables
    from dialin.tables import bandits

    if table is not None:
        return user_studies.export_table(open_study(file, storage), table, out, force)
    study = open_source(file, storage)
    if out == "-":
        for part in bandits.csv_parts(study) if is_test(study) else [tables.csv_text(study)]:
            print(part.replace("\r\n", "\n"), end="")
    else:
        (bandits if is_test(study) else tables).export(study, out, force=force)
        print(f"Wrote {out}.")
    return None
