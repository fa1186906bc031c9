"""The commands of a user study: `plan`, `exclude`, `words`, and `export --table`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from dialin.cli.common import File, Json, Storage, open_study, print_json, remark
from dialin.cli.printing import print_table
from dialin.cli.signatures import Argument, Option
from dialin.errors import Invalid, one_of

if TYPE_CHECKING:
    from dialin.study import Study


def plan(
    file: File,
    questions: Annotated[int | None, Option(metavar="N", help="The longest study to try.")] = None,
    people: Annotated[int, Option(metavar="N", help="Simulated people in each group.")] = 8,
    groups: Annotated[int, Option(metavar="N", help="Groups, each around a taste of its own.")] = 4,
    spread: Annotated[float, Option(help="How far favourites differ, as a share of each range.")] = 0.1,
    noise: Annotated[float, Option(help="How unsure an impression is, in typical regrets.")] = 0.1,
    condition: Annotated[str | None, Option(metavar="NAME", help="Ask as this condition does.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Of the simulated people.")] = 0,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Simulate people on the study, to see what each number of questions and of participants buys."""
    from dialin import Study, studyfile
    from dialin.evaluation import planning
    from dialin.protocol import Protocol, checking

    source = studyfile.open_source(file, storage)
    if not isinstance(study := source.study, Study):
        raise Invalid(f"{file} is an A/B test, and this command is for studies.")
    protocol = Protocol.from_keys(source.page or study.journal.snapshot().protocol)
    checking.check(study, protocol)
    options = condition and protocol.conditions[one_of("--condition", condition, protocol.conditions)]
    assumed = planning.Assumptions(people, groups, spread, noise, seed)
    with click.progressbar(length=people * groups, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        lines = planning.plan(
            study, planning.lengths(protocol, questions), assumed, options, lambda: bar.update(1)
        )
    assumptions = "\n".join(["It assumes:", *(f"- {sentence}" for sentence in assumed.in_words(study))])
    if as_json:
        for line in lines:
            print_json(line)
        return remark(assumptions)
    print("The median regret that is left: 0 at the favourite, and 1 at a typical setting.\n")
    crowds = [f"best of {each['participants']} people" for each in lines[0]["population"]]
    regrets = [
        [e["regret"], e["upper_quartile"], *(crowd["regret"] for crowd in e["population"])] for e in lines
    ]
    rows = [[line["questions"], *(f"{each:.2f}" for each in row)] for line, row in zip(lines, regrets)]
    print_table([["questions", "own best", "upper quartile", *crowds], *rows])
    if protocol.conditions:
        of = "a person's difference" if protocol.within else "a person's score"
        print(f"\nThe least difference of conditions that 80% of studies show, in SDs of {of}.\n")
        sizes = planning.detectable(study, protocol).items()
        print_table(
            [
                ["participants", "difference"],
                *([n, f"{size:.2f}" if size else "too few"] for n, size in sizes),
            ]
        )
    return print(f"\n{assumptions}")


def exclude(
    file: File,
    person: Annotated[str, Argument(metavar="PERSON", help="Who.")],
    reason: Annotated[str | None, Option(metavar="TEXT", help="Why, for the tables and the report.")] = None,
    undo: Annotated[bool, Option("--undo", help="Include them again.")] = False,
    storage: Storage = None,
) -> None:
    """Leave a person out of the analysis and of others' models. Nothing is erased."""
    from dialin import protocol

    study = open_study(file, storage)
    protocol.include(study, person) if undo else protocol.exclude(study, person, reason)
    print(f"{'Included' if undo else 'Excluded'} {person}.")


def words() -> None:
    """Print the page's own words, as a table to translate and add to a study file."""
    from dialin.web.participant.page import own_words

    quoted = [json.dumps(each, ensure_ascii=False) for each in own_words()]
    print("\n".join(["[page.words]", *(f"{each} = {each}" for each in quoted)]))


def export_table(study: "Study", table: str, out: str, force: bool) -> None:
    from dialin.evaluation import tidy_table
    from dialin.tables.writing import as_texts, delimited, write_export

    rows = tidy_table(study, table)
    if out == "-":
        return print(delimited(rows).replace("\r\n", "\n"), end="")
    # Its rows change as people go on, so only a file with nothing but today's rows is known to be unedited.
    known = {tuple(as_texts(row)) for row in rows}
    write_export(Path(out), rows, force, lambda earlier: known.issuperset(map(tuple, earlier)))
    return print(f"Wrote {out}.")
