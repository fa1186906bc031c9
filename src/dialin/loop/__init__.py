"""Ask, evaluate, tell, and again: for functions and programs, on one worker or many."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from dialin.errors import Invalid, shown, table
from dialin.loop.attempt import Keywords, Result
from dialin.loop.budget import Budget
from dialin.loop.run import Run
from dialin.space import Candidates
from dialin.study import Study

__all__ = ["Budget", "Result", "Run", "maximize", "minimize", "run_function"]


def minimize(
    function: Callable[..., Any],
    space: Mapping[str, Any] | Candidates,
    *,
    trials: int | None = None,
    seconds: float | None = None,
    executor: Any = None,
    workers: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Study:
    """Search for the settings at which a function is lowest.

    Args:
        function: Gets the parameters as keywords. It returns a number, a dict by outcome, or a `Result`.
            An exception, NaN or infinity fails that trial, and the search learns to avoid such settings.
        space: The parameters, as for `Study`.
        trials: Answered and failed trials in all, counting those already stored, so the same call on the
            same storage does the rest. By default 50, or no limit with `seconds`.
        seconds: No trial starts after this long. Those that are running finish.
        executor: A `concurrent.futures.Executor` or a Dask client. By default, the calling thread.
        workers: How many trials run at once, up to 500; without `executor`, in threads. By default, the
            executor's size.
        progress: Whether to draw a progress bar. By default, in a terminal or a notebook.
        **options: Any of `Study`'s. `goal` is for several outcomes: a list of their names, or a dict that
            gives each its direction.

    Returns:
        The `Study`. If nothing was left to try, the run ends early with a warning that says why.

    Raises:
        Invalid: An argument cannot be used.
        Error: No trial came back from a worker.
        Exception: The function's first, if the run's first 5 trials all fail or the study has no answer.
        KeyboardInterrupt: On Ctrl-C. Its `.study` has the finished trials.

    Example:
        >>> study = dialin.minimize(lambda x: (x - 0.3) ** 2, {"x": (0, 1)}, trials=12, seed=0)
        >>> round(study.best().params["x"], 1)
        0.3
    """
    return _search("minimize", function, space, Budget(trials, seconds, executor, workers), progress, options)


def maximize(
    function: Callable[..., Any],
    space: Mapping[str, Any] | Candidates,
    *,
    trials: int | None = None,
    seconds: float | None = None,
    executor: Any = None,
    workers: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Study:
    """Search for the settings at which a function is highest. Arguments, result and errors are `minimize`'s.

    Example:
        >>> study = dialin.maximize(lambda n: n * (6 - n), {"n": dialin.Integer(0, 6)}, trials=7, seed=0)
        >>> study.best().params
        {'n': 3}
    """
    return _search("maximize", function, space, Budget(trials, seconds, executor, workers), progress, options)


def _search(
    direction: str,
    function: Callable[..., Any],
    space: Mapping[str, Any] | Candidates,
    budget: Budget,
    progress: bool | None,
    options: dict[str, Any],
) -> Study:
    if not callable(function):
        raise Invalid(f"{direction} takes a function, then the space; got {shown(function)} first.")
    table(direction, options, [*inspect.signature(Study).parameters, *inspect.signature(Budget).parameters])
    goal = options.pop("goal", None) or direction
    if isinstance(goal, list | tuple):
        goal = dict.fromkeys(goal, direction)
    elif not isinstance(goal, Mapping) and goal != direction:
        raise Invalid(f"{direction} takes goal only as a list or a dict of outcomes; got {shown(goal)}.")
    study = Study(space, goal=goal, **options)
    note = "The finished trials are in this exception's .study: sys.last_value.study"
    run_function(study, Keywords(function), budget, progress, note, stacklevel=3)
    return study


def run_function(
    study: Study,
    job: Keywords,
    budget: Budget,
    progress: bool | None,
    note: str,
    stacklevel: int,
) -> None:
    """An early end is a warning, at the caller's `stacklevel`. Ctrl-C carries the study and the note."""
    try:
        if reason := Run(study, job, budget, progress).finish():
            warnings.warn(reason, stacklevel=stacklevel + 1)
    except KeyboardInterrupt as interrupt:
        interrupt.study = study  # type: ignore[attr-defined]
        interrupt.add_note(note)
        raise
