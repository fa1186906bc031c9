"""One run: keep every worker busy, and record each result as it arrives."""

import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Any

from dialin.errors import Conflict, Error, Exhausted, Invalid
from dialin.loop.attempt import Job, Raised, Result, WorkerLost, attempt
from dialin.loop.budget import Budget
from dialin.loop.progress import Progress
from dialin.records import Trial
from dialin.study import Study

FIRST_FEW = 5

_log = logging.getLogger("dialin")


class Run:
    def __init__(
        self,
        study: Study,
        job: Job,
        budget: Budget,
        progress: bool | None = None,
        on_result: Callable[[Trial], None] = lambda trial: None,
    ) -> None:
        if (feedback := study.spec.feedback).size > 1:
            raise Invalid(f"A run measures one setting at a time; {feedback} compares. Use ask and tell.")
        self._study, self._budget, self._on_result = study, budget, on_result
        self._job, self._id = budget.for_workers(job), secrets.token_hex(8)
        self._running: dict[Future[Any], Trial] = {}
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()
        trials = self._count()
        self._interrupted = [t for t in trials if t.state == "pending" and _is_for_a_run(t, study)]
        self._patience = FIRST_FEW + len(self._interrupted)
        self._progress = Progress(study, trials, budget.trials, progress)
        self._any_answer = any(trial.state == "answered" for trial in trials)
        # Those before this run's first success; None after it.
        self._failures: list[Exception] | None = []
        self._losses: list[BaseException] = []
        # Trials that have lost a worker once, by id: whether others may have been lost with them.
        self._suspects: dict[int, bool] = {}
        self._stop: str | None = None
        self._salvaging = False

    def _count(self) -> list[Trial]:
        self._version, trials = self._study.version, self._study.trials
        self._done = sum(trial.state in ("answered", "failed") for trial in trials)
        return trials

    def finish(self) -> str | None:
        """Run to the end of the budget. Returns the reason if it had to end sooner."""
        self._deadline, done_before = time.monotonic() + self._budget.seconds, self._done
        with ExitStack() as stack:
            stack.callback(self._budget.close)
            stack.callback(self._progress.close)
            stack.callback(self._salvage)
            while self._fill():
                with suppress(Empty):  # waking now and then lets Ctrl-C in on Windows, and finds new workers
                    self._collect(self._finished.get(timeout=0.5))
        if self._failures and (len(self._failures) >= FIRST_FEW or not self._any_answer):
            self._withdraw_failures(done_before)
            raise self._failures[0]
        if self._losses and self._done == done_before:
            raise Error(f"No trial came back from a worker: {self._losses[0]!r}") from self._losses[0]
        return self._stop and f"Stopped after {self._done} trials. {self._stop}"

    def _fill(self) -> bool:
        """Start what may be started. Returns whether anything is running."""
        while self._finished.empty() and self._may_start():
            try:
                trial = self._interrupted.pop(0) if self._interrupted else self._ask()
            except Exhausted as error:
                # A noisy setting can be tried again once its trial is back.
                self._stop = None if self._running else str(error)
                break
            try:
                future = self._budget.submit(attempt, self._job, trial.id, dict(trial.params), self._id)
            except Exception as error:  # a pool or a client that was closed
                self._lose(error, for_good=True)
            else:
                self._running[future] = trial
                future.add_done_callback(self._finished.put)
        return bool(self._running)

    def _may_start(self) -> bool:
        if self._stop or len(self._failures or ()) >= self._patience or time.monotonic() >= self._deadline:
            return False
        if len(self._running) >= self._budget.workers():
            return False
        if self._study.version != self._version:  # another process works on this study too
            pending = {trial.id for trial in self._count() if trial.state == "pending"}
            self._interrupted = [trial for trial in self._interrupted if trial.id in pending]
        # Where a crash takes its neighbours with it, only a run alone shows whose it was.
        if self._running and any(
            self._suspects.get(t.id) for t in [*self._running.values(), *self._interrupted]
        ):
            return False
        return self._done + len(self._running) < self._budget.trials

    def _ask(self) -> Trial:
        trial = self._study.ask()
        self._version += 1
        return trial

    def _collect(self, future: Future[Any]) -> None:
        trial = self._running[future]
        error = CancelledError() if future.cancelled() else future.exception()
        if isinstance(error, KeyboardInterrupt | SystemExit):
            del self._running[future]
            raise error
        ended = self._crashed(trial, error) if error else self._record(trial, future.result())
        del self._running[future]  # only now, so that an interrupt cannot drop the result
        if ended:
            self._done, self._version, self._losses = self._done + 1, self._version + 1, []
            self._progress.show(self._done, ended)
            self._on_result(ended)

    def _crashed(self, trial: Trial, error: BaseException) -> Trial | None:
        """A worker's death may be the settings' doing. Other trouble with the executor is not."""
        died = isinstance(error, WorkerLost | BrokenExecutor) or type(error).__name__ == "KilledWorker"
        if died and trial.id in self._suspects:
            return self._fail(trial, Error(f"It lost its worker twice: {error}"))
        self._progress.make_way()
        _log.warning("Trial %d %s: %r", trial.id, "is run again" if died else "stays pending", error)
        if died:
            self._suspects[trial.id] = not isinstance(error, WorkerLost)
            self._interrupted.insert(0, trial)
        else:
            self._lose(error, for_good=False)
        return None

    def _record(self, trial: Trial, outcome: Result | Raised) -> Trial | None:
        if isinstance(outcome, Raised):
            return self._fail(trial, outcome.error)
        details = {name: each for name, each in vars(outcome).items() if each is not None or name == "value"}
        answer = _single(details.pop("value"))
        try:
            ended = self._study.tell(trial, answer, **details)
        except Invalid as error:
            return self._fail(trial, error)
        except Conflict:  # another process took it for interrupted, and finished first
            params = trial.params | dict(details.pop("params", {}))
            ended = self._study.add(params, answer, **details)
        self._failures, self._any_answer = None, True
        return ended

    def _fail(self, trial: Trial, error: Exception) -> Trial | None:
        if self._salvaging:  # Ctrl-C also reaches the programs that a trial started, and they fail
            return None
        reason = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
        try:
            ended = self._study.fail(trial, reason)
        except Conflict:
            return None
        self._progress.make_way()
        _log.warning("Trial %d failed: %s", trial.id, reason)
        if self._failures is not None:
            self._failures.append(error)
        return ended

    def _lose(self, error: BaseException, for_good: bool) -> None:
        self._losses.append(error)
        if for_good or len(self._losses) >= FIRST_FEW + self._budget.workers():
            self._stop = (
                f"Workers were lost ({error!r}). Their trials stay pending, and a rerun begins there."
            )

    def _salvage(self) -> None:
        """After an interrupt: keep the answers that have come. The rest stays pending."""
        self._salvaging = True
        for future in list(self._running):
            if not future.cancel() and future.done() and future.exception() is None:
                self._collect(future)

    def _withdraw_failures(self, done_before: int) -> None:
        """A function that never works says nothing about the settings, so its trials go back to pending."""
        self._count()
        if self._failures and self._done == done_before + len(self._failures):
            for _ in self._failures:
                self._study.undo()


def _is_for_a_run(trial: Trial, study: Study) -> bool:
    return trial.person is None and trial.feedback.kind == study.spec.feedback.kind


def _single(value: Any) -> Any:
    """The number in an array of one, which is what many models' predict returns."""
    if isinstance(value, dict):
        return {name: _single(each) for name, each in value.items()}
    return value.item() if getattr(value, "size", None) == 1 and hasattr(value, "item") else value
