"""The settings that suit a process that loads a great deal, does one job and ends."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

# More objects than the imports make. None of those is garbage, and searching them takes a tenth of a command.
COLLECT_AFTER = 200_000
# Models are fitted on one thread, so the others that OpenBLAS starts as it loads would only spin.
THREADS = "OPENBLAS_NUM_THREADS"


@contextmanager
def short_lived() -> Iterator[None]:
    thresholds, chosen = gc.get_threshold(), THREADS in os.environ
    gc.set_threshold(COLLECT_AFTER)
    os.environ.setdefault(THREADS, "1")
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        if not chosen:
            del os.environ[THREADS]
