"""The options that say how to read a bare table, which `suggest` and `init --from` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from dialin.cli import typed
from dialin.cli.signatures import Option
from dialin.errors import Invalid, shown

if TYPE_CHECKING:
    from dialin.tables import Inferred


def _many(name: str, metavar: str, about: str) -> Any:
    return Option(name, metavar=metavar, help=about)


Words = list[str] | None
Maximize = Annotated[Words, _many("--maximize", "COLUMN", "An outcome to raise.")]
Minimize = Annotated[Words, _many("--minimize", "COLUMN", "An outcome to lower.")]
Target = Annotated[Words, _many("--target", "COLUMN=VALUE", "An outcome to bring to this value.")]
Track = Annotated[Words, _many("--track", "COLUMN", "An outcome only to limit.")]
Ignore = Annotated[Words, _many("--ignore", "COLUMN", "Leave a column out. Repeat for more.")]
Setting = Annotated[Words, _many("--setting", "COLUMN", "A setting of its own, whatever it looks like.")]
Constraint = Annotated[Words, _many("--constraint", "RULE", 'Such as "a + b <= 1".')]
Ranges = Annotated[Words, _many("--range", "COLUMN=LOW:HIGH", "In place of the range seen.")]
Steps = Annotated[Words, _many("--step", "COLUMN=SIZE", "In place of the step seen.")]
Category = Annotated[Words, _many("--category", "COLUMN", "Its numbers are names.")]
Values = Annotated[Words, _many("--values", "COLUMN=A,B", "Values to try beside those seen.")]
Mixture = Annotated[bool, Option(help="Keep a sum that is the same in every row.")]
Choose = Annotated[bool | None, Option(help="Pick among the table's own rows that have no result.")]
Seed = Annotated[int, Option(help="Another seed gives other rows.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="A CSV file's, if it is not UTF-8.")]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark, where 1,234 is unclear.")]

_NAMES = "maximize minimize target track ignore setting constraint ranges steps category values"
_NAMES += " sheet encoding decimal"


def refuse_any(given: Mapping[str, Any], source: Path | None) -> None:
    """For a command that was not given a table."""
    unusual = {
        "no-mixture": not given["mixture"],
        "choose": given["choose"] is not None,
        "seed": given["seed"],
    }
    for name, value in ({name: given[name] for name in _NAMES.split()} | unusual).items():
        if value:
            option = name.removesuffix("s") if name in ("ranges", "steps") else name
            raise Invalid(
                f"--{option} goes with a table"
                + (f", which {source} is not." if source else ": --from TABLE.")
            )


def inferred_from(table: Path, given: Mapping[str, Any]) -> "Inferred":
    """`given` has the command's arguments by name."""
    from dialin.tables import Format, study_from_table

    def pairs(name: str, option: str) -> dict[str, str]:
        return typed.pairs(option, given[name] or ())

    return study_from_table(
        table,
        _goal(given, {name: typed.number(value) for name, value in pairs("target", "--target").items()}),
        ignore=given["ignore"] or (),
        settings=given["setting"] or (),
        categories=given["category"] or (),
        ranges={name: _ends(ends) for name, ends in pairs("ranges", "--range").items()},
        steps={name: typed.number(size) for name, size in pairs("steps", "--step").items()},
        values={
            n: [*filter(None, map(str.strip, v.split(",")))] for n, v in pairs("values", "--values").items()
        },
        constraints=given["constraint"] or (),
        mixtures=given["mixture"],
        choose=given["choose"],
        seed=given["seed"],
        form=Format(given["sheet"], given["encoding"], given["decimal"]),
    )


def _goal(given: Mapping[str, Any], targets: Mapping[str, Any]) -> dict[str, Any]:
    named: list[tuple[str, Any]] = [(n, aim) for aim in ("maximize", "minimize") for n in given[aim] or ()]
    named += [(name, {"target": value}) for name, value in targets.items()]
    if not named:
        raise Invalid(
            "Name the column of results, with --maximize COLUMN, --minimize COLUMN or --target COLUMN=VALUE."
        )
    named += [(name, "track") for name in given["track"] or ()]
    if len({name.casefold() for name, _ in named}) < len(named):
        raise Invalid(f"Name each outcome once; got {shown([name for name, _ in named])}.")
    return dict(named)


def _ends(written: str) -> tuple[Any, Any]:
    low, _, high = map(typed.number, written.partition(":"))
    if isinstance(low, str) or isinstance(high, str):
        raise Invalid(f"--range takes COLUMN=LOW:HIGH, such as heat=20:80; got {shown(written)}.")
    return low, high


def description(inferred: "Inferred") -> str:
    """What was made of the table, for its owner to check."""
    from dialin import display

    study = inferred.study
    lines = [
        f"Rows: {display.tally(study.trials) or 'none'}. Goal: {display.aim(study.spec)}. The space inferred:"
    ]
    space = study.space.parameters if inferred.reading.chooses else inferred.reading.searched
    lines += [f"  {display.text(name)}: {display.described(each)}" for name, each in space.items()]
    return "\n".join(
        [
            *lines,
            *map(display.text, inferred.notes),
            "To change it, use --ignore, --range, --step or --category.",
        ]
    )
