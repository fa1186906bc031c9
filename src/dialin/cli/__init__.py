"""The `dialin` command. Each command parses, calls `Study` or `Bandit`, and prints.

Commands import what they need when they run, so that `dialin --help` loads no NumPy.
"""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from dialin.cli import (
    bandits,
    findings,
    results,
    running,
    serving,
    spreadsheets,
    starting,
    steps,
    suggesting,
    user_studies,
)
from dialin.errors import Error

app = typer.Typer(
    help="Find the best settings in the fewest tries. Start with `dialin app` or `dialin demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("dialin", version("dialin"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None: ...


# Without this, an answer such as -3.5 would be read as an option.
_TAKES_NEGATIVES = {"ignore_unknown_options": True}

app.command()(starting.app)
app.command()(serving.demo)
app.command()(starting.init)
app.command()(steps.ask)
app.command(context_settings=_TAKES_NEGATIVES)(steps.tell)
app.command()(results.best)
app.command()(steps.undo)
app.command("correct", help="Change a trial's answer.", context_settings=_TAKES_NEGATIVES)(steps.tell)
app.command(context_settings=_TAKES_NEGATIVES)(steps.add)
app.command()(steps.prefer)
app.command()(steps.fail)
app.command()(steps.skip)
app.command(context_settings=_TAKES_NEGATIVES)(steps.set_range)
app.command()(steps.forget)
app.command()(results.trials)
app.command()(results.pareto)
app.command()(results.threshold)
for _finding in findings.COMMANDS:
    app.command()(_finding)
app.command()(results.predict)
app.command()(running.run)
app.command()(suggesting.suggest)
app.command("import")(spreadsheets.import_)
app.command()(spreadsheets.export)
app.command()(results.report)
app.command()(serving.serve)
app.command()(serving.link)
app.command()(user_studies.plan)
app.command()(user_studies.exclude)
app.command()(user_studies.words)
for _command in bandits.COMMANDS:
    app.command(help=f"A/B test: {_command.__doc__}")(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0, or with 2 and one message for a mistake that the user can put right."""
    atexit.register(gc.freeze)  # collecting garbage on the way out takes a tenth of a short command
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would give a pipe or a file its old code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows, Typer would otherwise expand *, ~ and %NAME% in every argument, quoted or not.
        app(arguments, prog_name="dialin", windows_expand_args=False)
    except Error as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        if isinstance(error, PermissionError):
            message += " If the file is open in another program, such as Excel, close it."
    else:
        return
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
