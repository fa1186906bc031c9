"""Python previews: calling the user's function, and turning its result into something a browser shows."""

import io
import json
import os
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dialin.errors import Invalid, shown
from dialin.space import Params
from dialin.web.common.media import media_type

MAX_CACHE = 256 * 2**20


@dataclass(frozen=True)
class Rendered:
    media_type: str
    content: bytes


class Renderer:
    """Calls a Python preview once for each setting, always in the same thread: few are thread-safe."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._function, self._folder = function, folder
        self._cache: OrderedDict[str, Rendered] = OrderedDict()
        self._size, self._thread = 0, ThreadPoolExecutor(1, "dialin-preview")

    def submit(self, params: Params) -> Future[Rendered]:
        """What is known already does not wait behind a slow call."""
        if rendered := self._cache.get(key := json.dumps(params)):
            known: Future[Rendered] = Future()
            known.set_result(rendered)
            return known
        return self._thread.submit(self._render, key, params)

    def _render(self, key: str, params: Params) -> Rendered:
        if key not in self._cache:
            rendered = _rendered(self._function(**params), self._folder)
            self._size += _room(key, rendered)
            while self._size > MAX_CACHE and self._cache:
                self._size -= _room(*self._cache.popitem(last=False))
            self._cache[key] = rendered
        return self._cache[key]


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
        return Rendered("text/html", result.encode())
    if isinstance(result, str | os.PathLike):
        if not media_type(result).startswith(("image/", "audio/", "video/", "text/html")):
            raise Invalid(f"The preview returned {shown(result)}, which is neither HTML nor a media file.")
        return Rendered(media_type(result), (folder / result).read_bytes())
    if isinstance(result, bytes):
        return Rendered("image/png", result)  # browsers tell one image format from another by themselves
    if hasattr(figure := getattr(result, "figure", result), "savefig"):
        figure.savefig(png := io.BytesIO(), format="png", dpi=144)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)
        return Rendered("image/png", png.getvalue())
    if hasattr(result, "_repr_html_") and not hasattr(result, "save"):
        return Rendered("text/html", result._repr_html_().encode())
    return Rendered("image/png", _png(result))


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
