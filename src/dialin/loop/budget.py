"""The options of a run, checked: how much it may do, and on which workers."""

import math
import time
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from typing import Any

from dialin.errors import Invalid, finite, shown, whole
from dialin.loop.attempt import Job, WorkerLost
from dialin.study import MAX_BATCH

DEFAULT_TRIALS = 50


class Budget:
    """It is made before a study is begun, so a bad option leaves no file."""

    def __init__(
        self,
        trials: int | None = None,
        seconds: float | None = None,
        executor: Any = None,
        workers: int | None = None,
    ) -> None:
        self.trials: float = math.inf if seconds is not None else DEFAULT_TRIALS
        if trials is not None:
            self.trials = whole("trials", trials, 0, 10**9)
        self.seconds = math.inf if seconds is None else finite("seconds", seconds)
        if self.seconds < 0:
            raise Invalid(f"seconds must be 0 or more; got {seconds}.")
        self._workers = None if workers is None else whole("workers", workers, 1, MAX_BATCH)
        self._dask: Any = (
            executor if hasattr(executor, "get_executor") else getattr(executor, "_client", None)
        )
        if executor is not None and executor is self._dask:
            executor = self._dask.get_executor(pure=False)
        if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
            raise Invalid(f"executor must be an Executor or a Dask client; got {shown(executor)}.")
        self.executor: futures.Executor | None = executor
        self._own: futures.Executor | None = None
        self._counted_at, self._size = -math.inf, getattr(executor, "_max_workers", None)
        if executor is not None and not (self._workers or self._size or self._dask):
            raise Invalid("workers is needed with this executor: how many trials should run at once?")

    def workers(self) -> int:
        if self._workers is None and self._dask and time.monotonic() > self._counted_at + 1:
            with suppress(OSError, RuntimeError):  # a lost cluster shows when work is next submitted
                self._counted_at, self._size = time.monotonic(), sum(self._dask.nthreads().values())
        return self._workers or min(self._size or 1, MAX_BATCH)

    def for_workers(self, job: Job) -> Job:
        if self.executor is None:
            return job
        from dialin.loop.shipping import shipped

        return shipped(job, self.executor, to_dask=self._dask is not None)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> futures.Future[Any]:
        if self.executor is None and self.workers() == 1:
            future: futures.Future[Any] = futures.Future()
            try:
                future.set_result(function(*arguments))
            except WorkerLost as lost:
                future.set_exception(lost)
            return future
        pool: Any = self._own or self.executor
        if pool is None:
            pool = self._own = futures.ThreadPoolExecutor(self.workers(), thread_name_prefix="dialin")
        try:
            future = pool.submit(function, *arguments)
        except futures.BrokenExecutor:
            if not isinstance(pool, futures.ProcessPoolExecutor):
                raise
            # One dead process breaks a pool for good, so another like it takes over.
            keywords = ["max_workers", "mp_context", "initializer", "initargs", "max_tasks_per_child"]
            self._own = futures.ProcessPoolExecutor(**{name: getattr(pool, f"_{name}") for name in keywords})
            future = self._own.submit(function, *arguments)
        return future

    def close(self) -> None:
        """Ends the pool that was made here, if any. The caller's is the caller's to end."""
        if self._own:
            self._own.shutdown(wait=False)
