"""What happens on a worker. Whatever the function does comes back as a value.

So an exception from the executor itself is never about the settings.
"""

import pickle
import traceback
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from dialin.details import Details

Job = Callable[[int, dict[str, Any]], Any]


@dataclass(frozen=True)
class Result(Details):
    """What a function returns to `minimize` or `maximize` to give more than its value.

    Args:
        value: A number, or a dict by outcome.
        sd, gradient, cost, tags: As for `Study.tell`.
        params: The settings that were really used, where they differ.

    `Study.tell` checks these, and one that it refuses fails the trial.

    Example:
        >>> def bowl(x):
        ...     return dialin.Result(x**2, gradient={"x": 2 * x}, cost=3)
        >>> dialin.minimize(bowl, {"x": (-1, 2)}, trials=2).trials[0].cost
        3.0
    """

    value: Any
    _: KW_ONLY
    params: Mapping[str, Any] | None = None


class WorkerLost(BaseException):
    """Raised by a job whose process was ended from outside."""


@dataclass(frozen=True)
class Keywords:
    function: Callable[..., Any]

    def __call__(self, trial_id: int, params: dict[str, Any]) -> Any:
        return self.function(**params)


@dataclass(frozen=True)
class Raised:
    error: Exception

    def __reduce__(self) -> tuple[Any, ...]:
        """An exception that does not unpickle would break a whole process pool."""
        try:
            error = pickle.loads(pickle.dumps(self.error))
        except Exception:
            error = RuntimeError(f"{type(self.error).__name__}: {self.error}")
        if frames := traceback.format_tb(self.error.__traceback__):
            error.add_note("On the worker:\n" + "".join(frames))
        return Raised, (error,)


def attempt(job: Job, trial_id: int, params: dict[str, Any], run_id: str) -> Result | Raised:
    """`run_id` tells calls apart for an executor that would reuse the result of an equal call."""
    try:
        returned = job(trial_id, params)
    except Exception as error:
        return Raised(error)
    return returned if isinstance(returned, Result) else Result(returned)
