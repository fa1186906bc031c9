"""The commands that read a study and change nothing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from dialin.cli import bandits, printing, typed
from dialin.cli.common import File, Fixed, Json, Person, Storage, is_test, open_source, open_study, print_json
from dialin.cli.printing import print_table
from dialin.cli.signatures import Argument, Option
from dialin.display import estimate_text, text, with_units
from dialin.errors import Invalid

if TYPE_CHECKING:
    from dialin.study import Study


def best(
    file: File,
    person: Person = None,
    fixed: Fixed = None,
    css: Annotated[bool, Option("--css", help="Print the settings as CSS variables.")] = False,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Print the best settings so far."""
    if css and as_json:
        raise Invalid("--css and --json do not go together; choose one.")
    if is_test(study := open_source(file, storage)):
        if person or fixed or css:
            raise Invalid("--person, --fixed and --css are for studies, and this is an A/B test.")
        return bandits.print_best(study, as_json)
    estimate = study.best(person, typed.settings("--fixed", fixed, study.space))
    if as_json:
        return print_json(estimate.to_json())
    return print(printing.css(study.space, estimate.params) if css else estimate_text(estimate, study.spec))


def threshold(
    file: File,
    along: Annotated[str, Argument(metavar="NAME", help="The parameter to look along.")],
    fixed: Fixed = None,
    person: Person = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Print where the outcome crosses the level of a threshold goal."""
    study = open_study(file, storage)
    found = study.threshold(along, typed.settings("--fixed", fixed, study.space), person)
    if as_json:
        return print_json(found.to_json())
    value, low, high = (
        with_units(study.space, {along: each}, 4)[along] for each in (found.value, found.low, found.high)
    )
    return print(f"{along} {value} (95%: {low} to {high})")


def pareto(file: File, person: Person = None, storage: Storage = None, as_json: Json = False) -> None:
    """Print the settings that no other beats on every outcome."""
    print_pareto(open_study(file, storage), person, as_json)


def print_pareto(study: "Study", person: str | None, as_json: bool) -> None:
    estimates = study.pareto(person)
    if as_json:
        for estimate in estimates:
            print_json(estimate.to_json())
        return
    rows = [
        with_units(study.space, each.params)
        | (each.value if isinstance(each.value, dict) else {"(value)": each.value})
        for each in estimates
    ]
    header = list(dict.fromkeys(name for row in rows for name in row))
    print_table([header, *([row.get(name) for name in header] for row in rows)])


def predict(
    file: File,
    params: Annotated[list[str], Option(metavar="NAME=VALUE", help="The settings, or a JSON list of them.")],
    outcome: Annotated[str | None, Option(help="Which outcome, if not the first.")] = None,
    person: Person = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Print the answer to expect at some settings."""
    study = open_study(file, storage)
    settings = typed.settings("--params", params, study.space)
    prediction = study.predict(
        settings if isinstance(settings, list) else [settings], person, outcome
    ).to_json()
    if as_json:
        return print_json(prediction)
    for mean, low, high in zip(prediction["mean"], prediction["low"], prediction["high"]):
        print(f"{text(mean)} (95%: {text(low)} to {text(high)})")
    return None


def trials(file: File, person: Person = None, storage: Storage = None, as_json: Json = False) -> None:
    """List the trials."""
    from dialin.tables.layout import Layout

    study = open_study(file, storage)
    found = study.trials if person is None else study.trials_of(person)
    if as_json:
        for trial in found:
            print_json(trial.to_json())
        return
    layout = Layout(study.spec)
    header, rows = layout.table(found)
    shown = header.index(layout.own("asked_at"))
    print_table([row[:shown] for row in [header, *rows]])


def report(
    file: File,
    out: Annotated[Path, Argument(metavar="OUT", help="A name that ends in .html.")],
    storage: Storage = None,
) -> None:
    """Write a report, as one HTML file."""
    open_study(file, storage).report(out)
    print(f"Wrote {out}.")
