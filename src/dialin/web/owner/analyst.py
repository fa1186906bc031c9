"""Does the dashboard's work where participants do not feel it.

Drawing and fitting are mostly Python, so in a thread they would hold the interpreter's lock against every
request. A stored study is therefore read by a child process at low priority. A study that exists only in this
process is read by one thread, which rests for longer.
"""

import asyncio
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from dialin.errors import Error, StorageError
from dialin.study import Study

# Seconds of rest for each second of work.
REST_IN_CHILD, REST_IN_THREAD = 3, 12
MAX_REST, MAX_KEPT = 60, 40


class Analyst:
    def __init__(self) -> None:
        self._queue = ThreadPoolExecutor(1, "dialin-dashboard")
        self._child: subprocess.Popen[bytes] | None = None
        self._folder = Path.cwd()
        self._kept: dict[str, tuple[int, dict[object, Any]]] = {}
        self._rested_at, self._closed = 0.0, False

    @property
    def wait(self) -> float:
        """How many seconds dashboards should let pass before they refresh by themselves."""
        return max(self._rested_at - time.monotonic(), 0)

    async def panel(self, study: Study, name: str, **options: Any) -> Any:
        """The result of that function of `panels`. Waiting for it takes none of the server's threads."""
        return await asyncio.wrap_future(self._queue.submit(self._cached, study, name, options))

    def _cached(self, study: Study, name: str, options: dict[str, Any]) -> Any:
        version, key = study.version, (name, *options.items())
        if self._kept.get(study.name, (None,))[0] != version:
            self._kept[study.name] = version, {}
        kept = self._kept[study.name][1]
        if key not in kept:
            if len(kept) >= MAX_KEPT:
                del kept[next(iter(kept))]
            kept[key] = self._worked_out(study, name, options)
        return kept[key]

    def _worked_out(self, study: Study, name: str, options: dict[str, Any]) -> Any:
        # A database does not hold a study's own surrogate.
        if study.storage is None or study.spec.surrogate:
            (result, seconds), rest = _timed(study, name, options), REST_IN_THREAD
        else:
            result, seconds = self._from_child((os.fspath(study.storage), study.name, name, options))
            rest = REST_IN_CHILD
        self._rested_at = time.monotonic() + min(self.wait + rest * seconds, MAX_REST)
        return result

    def _from_child(self, job: tuple[Any, ...]) -> Any:
        if self._child is None or self._child.poll() is not None:
            self._end_child()
            self._child = self._start_child()
        child = self._child
        assert child.stdin and child.stdout
        try:
            child.stdin.write(pickle.dumps(job))
            child.stdin.flush()
            reply = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end_child()
            raise StorageError(
                "The dashboard's process ended; it starts again with the next request."
            ) from None
        if isinstance(reply, Error):
            raise reply
        return reply

    def _start_child(self) -> "subprocess.Popen[bytes]":
        if self._closed:
            raise StorageError("The server is stopping.")
        # Not multiprocessing, which would run the user's script again.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )

    def _end_child(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            with contextlib.suppress(OSError), child:
                child.kill()

    def close(self) -> None:
        self._closed = True
        if child := self._child:
            child.kill()
        self._queue.submit(self._end_child)
        self._queue.shutdown(wait=False)


def _timed(study: Study, name: str, options: dict[str, Any]) -> tuple[Any, float]:
    panel = getattr(import_module("dialin.web.owner.panels"), name)
    if name in ("figure", "report"):
        import_module("dialin.plots.canvas")  # loading matplotlib happens once, and earns no rest
    start = time.thread_time()
    return panel(study, **options), time.thread_time() - start


def _work_for_parent() -> None:
    """Until the parent closes the pipe, as it also does by dying."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    replies, sys.stdout, opened = sys.stdout.buffer, sys.stderr, cache(Study.open)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            storage, study, name, options = pickle.load(sys.stdin.buffer)
            try:
                reply: object = _timed(opened(storage, study), name, options)
            except Error as error:
                reply = error
            replies.write(pickle.dumps(reply))
            replies.flush()


if __name__ == "__main__":
    _work_for_parent()
