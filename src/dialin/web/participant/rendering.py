"""Python previews: calling the user's function, and turning its result into something a browser shows."""

import io
import json
import os
import queue
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dialin.errors import Invalid, shown
from dialin.space import Params
from dialin.web.common.media import media_type

MAX_CACHE = 256 * 2**20
MAX_HUNG = 32


@dataclass(frozen=True)
class Rendered:
    media_type: str
    content: bytes
    suffix: str = ".png"


class Renderer:
    """Calls a Python preview once for each setting, always in the same thread: few are thread-safe.

    Python cannot stop a call that hangs. After `seconds` it is left behind, and a new thread takes the rest.
    """

    def __init__(self, function: Callable[..., Any], folder: Path, seconds: float = 15) -> None:
        self.function, self._folder, self._seconds = function, folder, seconds
        self.wanted_at = 0.0  # when a page last waited for it
        self._cache: OrderedDict[str, Rendered] = OrderedDict()
        self._jobs: queue.SimpleQueue[tuple[str, Params, Future[Rendered]]] = queue.SimpleQueue()
        self._hung: set[str] = set()
        self._size, self._lock, self._has_thread = 0, threading.Lock(), False

    def submit(self, params: Params) -> Future[Rendered]:
        """What is known already does not wait behind a slow call."""
        future: Future[Rendered] = Future()
        with self._lock:
            if not self._settle_if_known(key := json.dumps(params), future):
                self._jobs.put((key, params, future))
                if not self._has_thread:
                    self._start_thread()
        return future

    def _start_thread(self) -> None:
        self._has_thread = True
        threading.Thread(
            target=self._work, name="dialin-preview", daemon=True
        ).start()  # Ctrl-C does not wait

    def _settle_if_known(self, key: str, future: Future[Rendered]) -> bool:
        if key in self._cache:
            future.set_result(self._cache[key])
        elif key in self._hung or len(self._hung) >= MAX_HUNG:
            late = f"The preview took over {self._seconds:g} seconds. If it needs to, raise preview_seconds."
            future.set_exception(TimeoutError(late))
        return future.done()

    def _work(self) -> None:
        while True:
            key, params, future = self._jobs.get()
            with self._lock:
                if not future.set_running_or_notify_cancel() or self._settle_if_known(key, future):
                    continue
            watchdog = threading.Timer(self._seconds, self._leave_behind, [key, future])
            watchdog.daemon = True
            watchdog.start()
            result = self._render(key, params)
            watchdog.cancel()
            with self._lock:
                if future.done():
                    self._hung.discard(key)
                    return
                future.set_result(result) if isinstance(result, Rendered) else future.set_exception(result)

    def _leave_behind(self, key: str, future: Future[Rendered]) -> None:
        with self._lock:
            if not future.done():
                self._hung.add(key)
                self._settle_if_known(key, future)
                self._start_thread()

    def _render(self, key: str, params: Params) -> Rendered | BaseException:
        try:
            rendered = _rendered(self.function(**params), self._folder)
        except (Exception, SystemExit) as error:
            return error
        with self._lock:
            self._size += _room(key, rendered)
            while self._size > MAX_CACHE and self._cache:
                self._size -= _room(*self._cache.popitem(last=False))
            self._cache[key] = rendered
        return rendered


def _room(key: str, rendered: Rendered) -> int:
    return len(key) + len(rendered.content) + 1000


@contextmanager
def pyplot_off_screen() -> Iterator[None]:
    """On a desktop, pyplot makes a window for each figure, which only the main thread may do."""
    import matplotlib
    from matplotlib.backends.registry import backend_registry

    usual = matplotlib.get_backend()
    if backend_registry.resolve_backend(usual)[1] is None:  # type: ignore[no-untyped-call]
        yield
        return
    matplotlib.use("agg")
    try:
        yield
    finally:
        matplotlib.use(usual)


def _rendered(result: Any, folder: Path) -> Rendered:
    if isinstance(result, str) and "<" in result:
        return Rendered("text/html", result.encode(), ".html")
    if isinstance(result, str | os.PathLike):
        if not media_type(result).startswith(("image/", "audio/", "video/", "text/html")):
            raise Invalid(f"The preview returned {shown(result)}, which is neither HTML nor a media file.")
        return Rendered(media_type(result), (folder / result).read_bytes(), Path(result).suffix.lower())
    if isinstance(result, bytes):
        # Browsers tell one image format from another by themselves.
        return Rendered("image/png", result, _suffix(result))
    if hasattr(figure := getattr(result, "figure", result), "savefig"):
        figure.savefig(png := io.BytesIO(), format="png", dpi=144)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)
        return Rendered("image/png", png.getvalue())
    if hasattr(result, "_repr_html_") and not hasattr(result, "save"):
        return Rendered("text/html", result._repr_html_().encode(), ".html")
    return Rendered("image/png", _png(result))


def _suffix(image: bytes) -> str:
    from PIL import Image

    with suppress(OSError):
        return f".{str(Image.open(io.BytesIO(image)).format).lower()}"
    return ".png"


def _png(image: Any) -> bytes:
    from PIL import Image

    if isinstance(image, np.ndarray):
        pixels = image if image.dtype.kind in "iu" else np.rint(image * 255.0)
        image = Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))
    if not isinstance(image, Image.Image):
        raise Invalid(
            f"A preview returns an image, a figure, HTML or a media file's path; got {shown(image)}."
        )
    image.save(png := io.BytesIO(), format="png", compress_level=1)
    return png.getvalue()
