"""`dialin run`: optimise a program."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated

import click

from dialin.cli.common import File, Json, Storage, open_study, remark
from dialin.cli.printing import print_ending
from dialin.cli.results import print_pareto
from dialin.cli.signatures import Argument, Option
from dialin.display import estimate_text
from dialin.errors import Invalid, NotFound


def run(
    file: File,
    command: Annotated[
        list[str],
        Argument(metavar="-- COMMAND...", help="The program, with {name} for each parameter."),
    ],
    trials: Annotated[int | None, Option(help="How many in all, with earlier runs'. Default: 50.")] = None,
    workers: Annotated[int, Option(help="How many run at once.")] = 1,
    timeout: Annotated[float | None, Option(help="Seconds after which a trial is ended, and fails.")] = None,
    seconds: Annotated[float | None, Option(help="Seconds after which no trial starts.")] = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Optimise a program. Its last line of output is the result."""
    from dialin.loop import Budget, Run
    from dialin.loop.program import Program

    if {"-encodedCommand", "-inputFormat"} <= {*command}:  # what PowerShell makes of a bare {name}
        raise Invalid('PowerShell took the braces for its own. Put each in quotes, such as "{rate}".')
    budget = Budget(trials, seconds, None, workers)
    study = open_study(file, storage)
    program = Program(command, study.spec, timeout)
    show = partial(print_ending, as_json=as_json, space=study.space)
    try:
        with _endings_interrupt():
            reason = Run(study, program, budget, progress=False, on_result=show).finish()
    except KeyboardInterrupt:
        remark("Stopped. Finished trials are kept, and the same command does the rest.")
        raise click.exceptions.Exit(130) from None
    finally:
        program.stop()
    if reason:
        remark(reason)
    try:
        if not as_json and len(study.spec.objectives) > 1:
            print_pareto(study, None, as_json)
        elif not as_json:
            print(estimate_text(study.best(), study.spec))
    except NotFound as error:
        remark(str(error))


@contextmanager
def _endings_interrupt() -> Iterator[None]:
    """A job scheduler's SIGTERM or a closed terminal acts as Ctrl-C does, so no program is left running."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    unhandled = [each for each in endings if signal.getsignal(each) == signal.SIG_DFL]  # nohup stays nohup
    for each in unhandled:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in unhandled:
            signal.signal(each, signal.SIG_DFL)
