"""Describing a served study unasked: a Python preview in this process, and a canvas in a browser."""

import inspect
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from dialin.descriptions import summarise
from dialin.errors import Invalid
from dialin.space import Params
from dialin.study import Study
from dialin.web.common.keyring import Keyring
from dialin.web.participant.previews import Preview, function_from

SAMPLES, FEWEST = 300, 20
BUDGET_SECONDS = 120  # of a slow preview's own time, after which the looks so far must do
QUIET_SECONDS = 0.5  # since a page last waited for the preview


class Describer:
    """`how` is `[page]`'s `describe`. In an experiment, all participants must meet the same method."""

    def __init__(
        self, study: Study, preview: Preview, how: Any, folder: Path, keyring: Keyring, is_experiment: bool
    ) -> None:
        self._study, self._preview, self._keyring = study, preview, keyring
        self._is_on, self._is_experiment = how is not False, is_experiment
        self._own: Callable[..., Any] | None = function_from(how, folder) if isinstance(how, str) else None
        self._own = how if callable(how) else self._own
        self._stopped, self._has_begun = threading.Event(), False

    @property
    def _version(self) -> str:
        """Changes when the code that is described does."""
        source = b""
        with suppress(OSError, TypeError):
            function = self._own or getattr(self._preview.render, "function", None)
            if function is not None:
                source = inspect.getsource(function).encode()
            elif self._preview.file:
                source = self._preview.file.read_bytes()
        return sha256(source).hexdigest()

    def _is_wanted(self) -> bool:
        """A description that the owner made is left alone, and one made here is renewed with the preview."""
        spec = self._study.spec
        if not self._is_on or spec.feedback.size == 1 or spec.drift:
            return False
        if self._is_experiment and any(
            trial.person and trial.answer is not None for trial in self._study.trials
        ):
            return False
        if (description := self._study.description) is None:
            return True
        return self._keyring.get(_label(description)) not in (None, self._version)

    def for_a_browser(self) -> list[Params]:
        """The settings to draw; none unless a browser's work is wanted."""
        wanted = self._preview.kind == "script" and not self._own and self._is_wanted()
        return self._study.settings_to_describe(SAMPLES) if wanted else []

    def store(self, settings: list[Params], looks: Iterable[Any]) -> None:
        if self._is_wanted():  # another browser or worker may have been first
            self._keyring.keep_first(_label(self._study.add_description(settings, looks)), self._version)

    def begin(self) -> None:
        """Once, where there is Python to call."""
        if not self._has_begun and (self._own or self._preview.render):
            self._has_begun = True
            threading.Thread(
                target=self._work, args=[self._stopped], name="dialin-describe", daemon=True
            ).start()

    @contextmanager
    def working(self) -> Iterator[None]:
        self._stopped, self._has_begun = threading.Event(), False
        self.begin()
        try:
            yield
        finally:
            self._stopped.set()

    def _work(self, stopped: threading.Event) -> None:
        try:
            settings, looks, spent = (
                self._study.settings_to_describe(SAMPLES) if self._is_wanted() else [],
                [],
                0.0,
            )
            for params in settings:
                renderer = self._preview.render
                while renderer and time.monotonic() - renderer.wanted_at < QUIET_SECONDS:
                    stopped.wait(QUIET_SECONDS / 5)
                start = time.monotonic()
                if stopped.is_set():
                    return
                looks.append(self._look(params))
                spent += time.monotonic() - start
                if spent > BUDGET_SECONDS and len(looks) >= FEWEST:
                    break
            if looks:
                self.store(settings[: len(looks)], looks)
        except _Indescribable:
            pass
        except (Exception, SystemExit) as error:
            logging.getLogger("dialin").warning(
                "The preview was not described, so the search goes by its settings alone: %r", error
            )

    def _look(self, params: Params) -> Any:
        if self._own:
            return None if (look := self._own(**params)) is None else summarise(look)
        assert self._preview.render
        rendered = self._preview.render.submit(params).result()
        try:
            return summarise(rendered.content)
        except Invalid:
            raise _Indescribable from None


class _Indescribable(Exception):
    """Such as HTML or a video, which only a browser could draw."""


def _label(description: object) -> str:
    return f"described {sha256(repr(vars(description)).encode()).hexdigest()}"
