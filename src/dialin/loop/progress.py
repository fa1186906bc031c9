"""A one-line progress bar, for a terminal or a notebook. It never fits a model."""

import math
import sys
import time
from collections.abc import Iterable

from dialin.errors import flag
from dialin.records import Trial
from dialin.study import Study

WIDTH, SECONDS_BETWEEN = 24, 0.1


class Progress:
    def __init__(self, study: Study, earlier: Iterable[Trial], total: float, wanted: bool | None) -> None:
        in_notebook = "ipykernel" in sys.modules
        watched = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
        self._on = watched if wanted is None else flag("progress", wanted)
        self._stream = sys.stdout if in_notebook else sys.stderr
        self._spec, self._total = study.spec, total
        self._best: float | None = None
        self._done = self._failed = self._length = 0
        self._started, self._drawn_at = time.monotonic(), -math.inf
        for trial in earlier:
            self._note(trial)
            self._done += trial.state in ("answered", "failed")
        self._draw()

    def show(self, done: int, trial: Trial) -> None:
        self._note(trial)
        self._done = done
        # A failure's message has just been written over the bar.
        if trial.state == "failed" or time.monotonic() > self._drawn_at + SECONDS_BETWEEN:
            self._draw()

    def close(self) -> None:
        self._draw(end="\n")

    def make_way(self) -> None:
        """Clear the line for a message."""
        if self._on:
            print("\r" + " " * self._length, end="\r", file=self._stream, flush=True)

    def _note(self, trial: Trial) -> None:
        self._failed += trial.state == "failed"
        spec = self._spec
        if trial.state != "answered" or trial.feedback.kind != "number" or len(spec.objectives) > 1:
            return
        objective = spec.objectives[0]
        values = trial.answer if isinstance(trial.answer, dict) else {objective: trial.answer}
        allowed = all(limit.low <= values.get(limit.outcome, math.nan) <= limit.high for limit in spec.limits)
        if allowed and objective in values and not spec.is_rough(trial.params):
            value = values[objective]
            if self._best is None or spec.gain(objective, value) > spec.gain(objective, self._best):
                self._best = value

    def _draw(self, end: str = "") -> None:
        if not self._on:
            return
        self._drawn_at = time.monotonic()
        parts = [f"{self._done} trials"]
        if 0 < self._total < math.inf:
            filled = min(int(WIDTH * self._done / self._total), WIDTH)
            parts = [f"[{'#' * filled:.<{WIDTH}}] {self._done}/{self._total}"]
        parts += [f"best seen {self._best:.6g}"] if self._best is not None else []
        parts += [f"{self._failed} failed"] if self._failed else []
        line = "  ".join([*parts, "{}:{:02}".format(*divmod(int(self._drawn_at - self._started), 60))])
        print(f"\r{line:{self._length}}", end=end, file=self._stream, flush=True)
        self._length = len(line)
