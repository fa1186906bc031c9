"""The `dialin` command. Each command parses, calls `Study` or `Bandit`, and prints.

Only the command that is run is loaded, and it imports what it needs then: `dialin --help` loads no NumPy.
"""

import atexit
import gc
import io
import sys
from collections import UserDict
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from dialin.cli.process import SERVER_COLLECTS_AFTER, collecting_after, short_lived
from dialin.cli.signatures import command_of
from dialin.errors import Error

# Each command's module and function, in the order of --help.
_COMMANDS = {
    "app": "starting.app",
    "demo": "serving.demo",
    "init": "starting.init",
    "ask": "steps.ask",
    "tell": "steps.tell",
    "best": "results.best",
    "undo": "steps.undo",
    "correct": "steps.tell",
    "add": "steps.add",
    "prefer": "steps.prefer",
    "fail": "steps.fail",
    "skip": "steps.skip",
    "set-range": "steps.set_range",
    "forget": "steps.forget",
    "trials": "results.trials",
    "pareto": "results.pareto",
    "threshold": "results.threshold",
    "importance": "findings.importance",
    "groups": "findings.groups",
    "skill": "findings.skill",
    "predict": "results.predict",
    "run": "running.run",
    "suggest": "suggesting.suggest",
    "import": "spreadsheets.import_",
    "export": "spreadsheets.export",
    "report": "results.report",
    "serve": "serving.serve",
    "link": "serving.link",
    "plan": "user_studies.plan",
    "exclude": "user_studies.exclude",
    "words": "user_studies.words",
    "assign": "bandits.assign",
    "reward": "bandits.reward",
    "summary": "bandits.summary",
    "weights": "bandits.weights",
    "add-counts": "bandits.add_counts",
    "add-arm": "bandits.add_arm",
    "retire": "bandits.retire",
}
_TAKE_NEGATIVES = ("tell", "correct", "add", "set-range")
_SERVERS = ("app", "demo", "serve")
_LONG_LIVED = (*_SERVERS, "run", "plan")


class _Commands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> click.Command:
        module, _, attribute = self.data[name].partition(".")
        function = getattr(import_module(f"dialin.cli.{module}"), attribute)
        about = "Change a trial's answer." if name == "correct" else function.__doc__
        about = f"A/B test: {about}" if module == "bandits" else about
        return command_of(function, name, about, takes_negatives=name in _TAKE_NEGATIVES)


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would exit with 1
            ctx.exit(130)


@click.group(
    cls=_Group, commands=_Commands(_COMMANDS), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="dialin", message="dialin %(version)s", help="Print the version.")
@click.pass_context
def app(context: click.Context) -> None:
    """Find the best settings in the fewest tries. Start with `dialin app` or `dialin demo`."""
    if context.invoked_subcommand in _SERVERS:
        context.with_resource(collecting_after(SERVER_COLLECTS_AFTER))
    elif context.invoked_subcommand not in _LONG_LIVED:
        context.with_resource(short_lived())


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0, or with 2 and one message for a mistake that the user can put right."""
    atexit.register(gc.freeze)  # collecting garbage on the way out takes a tenth of a short command
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would give a pipe or a file its old code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows, Click would otherwise expand *, ~ and %NAME% in every argument, quoted or not.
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
