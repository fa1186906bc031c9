"""A function's annotated signature as a Click command. Typer does this too, but loads pydantic to do it."""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import click


class Argument:
    def __init__(self, *, metavar: str | None = None, help: str | None = None) -> None:
        self.settings = {"metavar": metavar, "help": help}


class Option:
    """Without `flags`, it is named after its parameter, and a bool also has a --no- form."""

    def __init__(self, *flags: str, metavar: str | None = None, help: str | None = None) -> None:
        self.flags, self.settings = flags, {"metavar": metavar, "help": help}


def command_of(function: Callable[..., None], name: str, about: str, takes_negatives: bool) -> click.Command:
    """A first parameter named `context` gets Click's context."""
    parameters = dict(inspect.signature(function).parameters)
    return click.Command(
        name,
        help=about,
        callback=click.pass_context(function) if parameters.pop("context", None) else function,
        params=[_parameter(each) for each in parameters.values()],
        context_settings={"ignore_unknown_options": takes_negatives},  # or -3.5 would be read as an option
    )


def _parameter(declared: inspect.Parameter) -> click.Parameter:
    kind, role = declared.annotation, Argument()
    if get_origin(kind) is Annotated:
        kind, role = get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        [kind] = set(get_args(kind)) - {NoneType}
    settings: dict[str, Any] = {**role.settings, "required": declared.default is declared.empty}
    if many := get_origin(kind) is list:
        [kind], settings["callback"] = get_args(kind), lambda context, parameter, given: list(given) or None
    elif not settings["required"]:
        settings["default"] = declared.default
    settings["type"] = click.Path(path_type=Path, readable=False) if kind is Path else kind
    if not isinstance(role, Option):
        return click.Argument([declared.name], nargs=-1 if many else 1, **settings)
    word = declared.name.replace("_", "-")
    flags = role.flags or [f"--{word}/--no-{word}" if kind is bool else f"--{word}"]
    return click.Option(
        [declared.name, *flags], multiple=many, is_flag=kind is bool or None, show_default=True, **settings
    )
