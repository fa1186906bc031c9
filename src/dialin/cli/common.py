"""The arguments that commands share, and how they open a study and print."""

import json
import re
import sys
from typing import TYPE_CHECKING, Annotated, Any

import dialin
from dialin.cli.signatures import Argument, Option
from dialin.errors import Invalid

if TYPE_CHECKING:
    from dialin.study import Study

File = Annotated[str, Argument(metavar="FILE", help="A study file, a database or a database URL.")]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Storage = Annotated[
    str | None, Option("--storage", metavar="PATH|URL", help="The database, if not beside the file.")
]
Person = Annotated[str | None, Option("--person", metavar="NAME", help="Whose trials these are.")]
Fixed = Annotated[
    list[str] | None, Option("--fixed", metavar="NAME=VALUE", help="Pin a parameter. Repeat for more.")
]


def open_source(file: str, storage: str | None) -> Any:
    """The `Study` or `Bandit` of a study file, or the one in a database."""
    from dialin import studyfile

    return studyfile.open_source(file, storage).study


def is_test(source: object) -> bool:
    """Without `isinstance`, which would load the other kind."""
    return hasattr(source, "assign")


def open_study(file: str, storage: str | None) -> "Study":
    if not isinstance(study := open_source(file, storage), dialin.Study):
        raise Invalid(f"{file} is an A/B test, and this command is for studies. See `dialin --help`.")
    return study


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def remark(text: str) -> None:
    """Say something that is not the command's result."""
    print(text, file=sys.stderr)


def as_argument(path: object) -> str:
    """For a command that is printed to be pasted. Double quotes work in every shell."""
    return str(path) if re.fullmatch(r"[\w./\\:-]+", str(path)) else f'"{path}"'
