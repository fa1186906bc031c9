"""The settings that suit a process that does one job and ends, or one that serves."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

# More objects than the imports make. None of those is garbage, and searching them takes a tenth of a command.
COLLECT_AFTER = 200_000
# A full collection stops a server for a tenth of a second, and Python's usual 700 makes those frequent.
SERVER_COLLECTS_AFTER = 10_000
# Models are fitted on one thread, so the others that OpenBLAS starts as it loads would only spin.
THREADS = "OPENBLAS_NUM_THREADS"


@contextmanager
def collecting_after(objects: int) -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(objects)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def short_lived() -> Iterator[None]:
    chosen = THREADS in os.environ
    os.environ.setdefault(THREADS, "1")
    try:
        with collecting_after(COLLECT_AFTER):
            yield
    finally:
        if not chosen:
            del os.environ[THREADS]
