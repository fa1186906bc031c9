"""The commands that change a study, one step at a time."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import click

from dialin.cli import typed
from dialin.cli.common import File, Fixed, Json, Person, Storage, open_study, print_json
from dialin.cli.printing import print_ending, print_question
from dialin.cli.signatures import Argument, Option
from dialin.details import DETAILS
from dialin.display import text, with_units
from dialin.errors import Invalid

Id = Annotated[int, Argument(metavar="ID", help="The trial's number.")]
Answer = Annotated[
    list[str],
    Argument(metavar="ANSWER...", help="Such as: -3.5 | time=12 error=3 | yes | B | tie | B A C | 2 0 1"),
]
Feedback = Annotated[
    str | None,
    Option(metavar="KIND", help="Another kind this once: yes-no, rating:0:10, best-of:4, ..."),
]
Block = Annotated[str | None, Option(metavar="NAME", help="A day or batch with a baseline of its own.")]
Params = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="The settings really used. Repeat for more.")
]
Reason = Annotated[str | None, Option(help=DETAILS["reason"].about)]


def _with_details(command: Callable[..., None]) -> Callable[..., None]:
    """An option for each detail, in place of the command's **details."""
    *own, _ = (signature := inspect.signature(command)).parameters.values()
    for name, each in DETAILS.items():
        flags, by_name = [f"--{name}", *["--tag"] * (name == "tags")], "object" in each.types
        option = Option(*flags, help=each.about, metavar="[NAME=]VALUE" if by_name else "VALUE")
        annotation = Annotated[list[str] | None, option]
        own.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    vars(command)["__signature__"] = signature.replace(parameters=own)
    return command


def ask(
    file: File,
    n: Annotated[int | None, Option("-n", help="This many new trials, to run side by side.")] = None,
    same: Annotated[
        list[str] | None, Option(metavar="NAME", help="With -n: the batch shares one value of this.")
    ] = None,
    person: Person = None,
    fixed: Fixed = None,
    feedback: Feedback = None,
    block: Block = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Print the next settings to try."""
    study = open_study(file, storage)
    request = (person, typed.settings("--fixed", fixed, study.space), typed.feedback(feedback), block)
    for trial in [study.ask(*request)] if n is None else study.ask_many(n, *request, same or ()):
        print_question(trial, study.space, as_json)


@_with_details
def tell(
    context: click.Context,
    file: File,
    trial_id: Id,
    answer: Answer,
    params: Params = None,
    person: Annotated[str | None, Option(metavar="NAME", help="Refuse another person's trial.")] = None,
    storage: Storage = None,
    as_json: Json = False,
    **details: Any,
) -> None:
    """Record a trial's answer."""
    study = open_study(file, storage)
    trial = study.trial(trial_id)
    if person is not None and trial.person != person:
        raise Invalid(f"Trial {trial_id} was asked of {trial.person or 'nobody by name'}, not of {person}.")
    record = study.correct if context.info_name == "correct" else study.tell
    used = typed.settings("--params", params, study.space, trial.feedback.size)
    details = typed.details(details)
    print_ending(record(trial, typed.answer(trial.feedback, answer), params=used, **details), as_json)


@_with_details
def add(
    file: File,
    answer: Annotated[list[str], Argument(metavar="ANSWER...", help="As for tell, or the word failed.")],
    params: Annotated[list[str], Option(metavar="NAME=VALUE", help="The settings. Repeat for more.")],
    key: Annotated[str | None, Option(help="The same key again adds nothing.")] = None,
    person: Person = None,
    feedback: Feedback = None,
    block: Block = None,
    storage: Storage = None,
    as_json: Json = False,
    **details: Any,
) -> None:
    """Record a result that was not asked for."""
    study, written = open_study(file, storage), typed.feedback(feedback)
    kind = study.spec.check_feedback(written or study.spec.feedback)
    failed = answer == ["failed"]
    trial = study.add(
        typed.settings("--params", params, study.space, kind.size),
        None if failed else typed.answer(kind, answer),
        state="failed" if failed else "answered",
        key=key,
        person=person,
        feedback=written,
        block=block,
        **typed.details(details),
    )
    print_ending(trial, as_json)


def prefer(
    file: File,
    params: Annotated[list[str], Option(metavar="NAME=VALUE", help="The settings. Repeat for more.")],
    person: Person = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Record a favourite made by hand. It is the best until later answers say otherwise."""
    study = open_study(file, storage)
    trial = study.prefer(typed.settings("--params", params, study.space), person)
    if as_json:
        print_json(trial.to_json())
    else:
        print(f"Trial {trial.id}: the favourite is now {text(with_units(study.space, trial.favourite))}")


def fail(
    file: File, trial_id: Id, reason: Reason = None, storage: Storage = None, as_json: Json = False
) -> None:
    """Record that a trial's settings do not work."""
    print_ending(open_study(file, storage).fail(trial_id, reason), as_json)


def skip(file: File, trial_id: Id, storage: Storage = None, as_json: Json = False) -> None:
    """Close a trial without an answer."""
    print_ending(open_study(file, storage).skip(trial_id), as_json)


def undo(file: File, person: Person = None, storage: Storage = None, as_json: Json = False) -> None:
    """Put the last trial back to pending."""
    study = open_study(file, storage)
    print_question(study.undo(person), study.space, as_json)


def set_range(
    file: File,
    name: str,
    low: str,
    high: str,
    person: Person = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Narrow or widen a range, or lock it with equal ends."""
    study = open_study(file, storage)
    column = study.space.columns(name)[0]
    study.set_range(
        name, typed.value(study.space, column, low), typed.value(study.space, column, high), person
    )
    ranges = study.ranges(person)
    if as_json:
        print_json(ranges)
    else:
        print(f"{name} is now from {text(ranges[column][0])} to {text(ranges[column][1])}.")


def forget(file: File, person: str, storage: Storage = None, as_json: Json = False) -> None:
    """Erase a person's data for good."""
    open_study(file, storage).forget(person)
    if as_json:
        print_json({"forgotten": person})
    else:
        print(f"Erased every trial of {person}.")
