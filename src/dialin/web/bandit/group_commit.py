"""Requests that come together share one transaction, since a commit costs far more than an assignment."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from dialin.errors import Error

if TYPE_CHECKING:
    from dialin.bandit import Bandit

T = TypeVar("T")
LARGE_GROUP = 256


class _Call(NamedTuple):
    visitor: object
    make: Callable[[], Any]
    reply: asyncio.Future[Any]


async def _gathered(calls: list[_Call]) -> None:
    """Let in the requests that have already arrived. Each takes a few turns of the loop to get here."""
    size = 0
    while size < len(calls) < LARGE_GROUP:
        size = len(calls)
        for _ in range(4):
            await asyncio.sleep(0)


class GroupCommit:
    """While one group is being committed, the next gathers. Nobody waits on a timer."""

    def __init__(self, bandit: "Bandit") -> None:
        self._bandit = bandit
        self._waiting: dict[asyncio.AbstractEventLoop, list[_Call]] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # an event loop holds its tasks only weakly

    def submit(self, visitor: object, make: Callable[[], T]) -> asyncio.Future[T]:
        """The call's result, once it is durable."""
        loop = asyncio.get_running_loop()
        if loop not in self._waiting:
            self._waiting[loop] = []
            self._tasks.add(task := loop.create_task(self._drain(loop)))
            task.add_done_callback(self._tasks.discard)
        self._waiting[loop].append(call := _Call(visitor, make, loop.create_future()))
        return call.reply

    async def _drain(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            while calls := self._waiting[loop]:
                await _gathered(calls)
                self._waiting[loop] = []
                try:
                    outcomes = await loop.run_in_executor(None, self._commit, calls)
                except Exception as error:
                    outcomes = [error] * len(calls)
                for call, outcome in zip(calls, outcomes):
                    if not call.reply.cancelled():
                        failed = isinstance(outcome, Exception)
                        (call.reply.set_exception if failed else call.reply.set_result)(outcome)
        finally:
            del self._waiting[loop]

    def _commit(self, calls: list[_Call]) -> list[Any]:
        outcomes = []
        with self._bandit.batch(call.visitor for call in calls):
            for call in calls:
                try:
                    outcomes.append(call.make())
                except Error as refusal:  # it changed nothing, so the others go ahead
                    outcomes.append(refusal)
        return outcomes
