"""Running the app: in this process, in a thread of it, or in several workers."""

import asyncio
import contextlib
import json
import os
import re
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

import uvicorn
from fastapi import APIRouter, FastAPI

from dialin.errors import Error, flag, table
from dialin.study import Study
from dialin.web.app import create_app
from dialin.web.common.guards import LOOPBACK
from dialin.web.listening import DEFAULT_HOST, DEFAULT_PORT, listen, own_root, public_root
from dialin.web.participant.page import KEYS
from dialin.web.participant.rendering import pyplot_off_screen
from dialin.web.served import Served, ServedStudy, from_file

_WORKER_SETTINGS = "DIALIN_WORKER_SETTINGS"
_UVICORN: dict[str, Any] = {
    "log_config": None,  # uvicorn's own would close the log files of the program that serves
    "log_level": "warning",
    "timeout_keep_alive": 75,  # a proxy keeps idle connections for about a minute, and must close them first
    "timeout_graceful_shutdown": 3,
}


class _Uvicorn(uvicorn.Server):
    """Returns if its socket is closed, as asyncio does on Windows when a client drops while connecting."""

    listener: socket.socket

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self.listener.fileno() < 0


class Server:
    """Listens from the moment that it is made. `run` or `start` answers."""

    def __init__(
        self,
        served: Sequence[Served],
        host: str = DEFAULT_HOST,
        port: int | None = None,
        url: str | None = None,
        routers: Sequence[APIRouter] = (),
    ) -> None:
        self.served, self._host, self._public = served, host, url and public_root(url)
        # On a network, people reach the server by names that it cannot know.
        self._hosts = [*LOOPBACK, host] if host in LOOPBACK or url else None
        self._uvicorn = _Uvicorn(uvicorn.Config(create_app(served, self._hosts, url, routers), **_UVICORN))
        # A proxy would not follow to another port.
        self._uvicorn.listener = listen(host, DEFAULT_PORT if url and port is None else port)
        self.port: int = self._uvicorn.listener.getsockname()[1]
        self.url = self._public or own_root(host, self.port)
        self._thread = threading.Thread(target=self.run, daemon=True)
        self._until_stopped = contextlib.ExitStack()

    @property
    def token(self) -> str:
        """The owner's token for the first study."""
        return self.served[0].tokens.owner

    @property
    def links(self) -> dict[str, str]:
        return self.served[0].links(self.url, self.token)

    def run(self) -> None:
        """Answer until Ctrl-C."""
        server = self._uvicorn
        with contextlib.suppress(KeyboardInterrupt):
            server.run([server.listener])
            while server.started and not server.should_exit:
                server.listener = listen(self._host, self.port)
                server.run([server.listener])

    def run_workers(self, workers: int, files: Sequence[str], storage: str | None) -> None:
        """Answer in several processes, each of which opens the files for itself."""
        folder = tempfile.TemporaryDirectory(
            ignore_cleanup_errors=True
        )  # for walk-throughs, which they share
        os.environ[_WORKER_SETTINGS] = json.dumps(
            [
                files,
                storage,
                self._hosts,
                self._public,
                [each.tokens.passing for each in self.served],
                folder.name,
            ]
        )
        self._uvicorn.listener.close()  # uvicorn shares one of its own between the workers
        app = f"{__name__}:worker_app"
        with folder:
            uvicorn.run(app, factory=True, host=self._host, port=self.port, workers=workers, **_UVICORN)

    def start(self) -> Self:
        """Answer in the background until `stop`."""
        if any(isinstance(each, ServedStudy) and each.preview.render for each in self.served):
            self._until_stopped.enter_context(pyplot_off_screen())
        self._thread.start()
        while not self._uvicorn.started:
            if not self._thread.is_alive():
                self.stop()
                raise Error("The server did not start; the reason is printed above.")
            time.sleep(0.005)
        return self

    def stop(self) -> None:
        self._uvicorn.should_exit = True
        if self._thread.is_alive():
            self._thread.join()
        self._uvicorn.listener.close()
        self._until_stopped.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def announce(self, links: str | None = None) -> None:
        """Print the links, and what their owner should know."""
        links = links or str(self)
        if not sys.stdout.isatty():  # this may be a service's log
            links = self._for_a_log(links)
        print(f"{links}\nPress Ctrl-C to stop.", flush=True)
        for warning in self._warnings():
            print(warning, file=sys.stderr)

    def _for_a_log(self, links: str) -> str:
        if self.served[0].tokens.is_chosen:
            token = re.escape(quote(self.token, safe=""))
            return re.sub(rf"={token}(?=&|$)", "=$DIALIN_TOKEN", links, flags=re.MULTILINE)
        for each in self.served:
            links = links.replace(each.tokens.owner, each.tokens.passing)
        return (
            f"{links}\nThis owner's token ends with the server. For a lasting one: dialin link FILE --owner"
        )

    def _warnings(self) -> list[str]:
        warnings = {
            "Plain HTTP can be read on its way. On the internet, use an HTTPS proxy and --url.": (
                self._host not in LOOPBACK and self.url.startswith("http://")
            ),
            "The answers are only in memory. To keep them, give the study a storage.": any(
                isinstance(each, ServedStudy) and each.study.storage is None for each in self.served
            ),
        }
        return [warning for warning, applies in warnings.items() if applies]

    def _described(self, lasting: bool) -> str:
        lines, index = [], {}
        for each in self.served:
            tokens = each.tokens
            index[f"{each.section}/{each.name}"] = owner = tokens.owner if lasting else tokens.passing
            token = "the one that you chose" if tokens.is_chosen else owner
            rows = each.links(self.url, owner) | {"Owner's token": token}
            lines += [each.name, *(f"  {title:<14} {text}" for title, text in rows.items())]
        if len(index) > 1:  # the link names the studies, so the server lists them to nobody
            lines.append(f"All of them: {self.url}/#{urlencode(index)}")
        return "\n".join([*lines, f"The API is described at {self.url}/docs"])

    def __str__(self) -> str:
        return self._described(lasting=True)

    # A notebook saves these two, and is often shared, so their token ends with the server.
    def __repr__(self) -> str:
        return self._described(lasting=False)

    def _repr_html_(self) -> str:
        first = self.served[0]
        links = {title: escape(link) for title, link in first.links(self.url, first.tokens.passing).items()}
        row = " · ".join(f'<a href="{link}" target="_blank">{title}</a>' for title, link in links.items())
        return (
            f'<p>{"<br>".join([row, *self._warnings()])}</p><iframe src="{next(iter(links.values()))}" '
            'title="dialin" allow="clipboard-write; autoplay" '
            'style="width: 100%; height: 720px; border: 0"></iframe>'
        )


def worker_app() -> FastAPI:
    files, storage, hosts, url, passing, folder = json.loads(os.environ[_WORKER_SETTINGS])
    served = [from_file(file, storage) for file in files]
    for each, token in zip(served, passing):
        each.tokens.passing = token
        if isinstance(each, ServedStudy):
            each.rehearsal_storage = Path(folder, "walk-through.db")
    return create_app(served, hosts, url)


def serve_study(
    study: Study,
    preview: Any = None,
    *,
    host: str = DEFAULT_HOST,
    port: int | None = None,
    url: str | None = None,
    token: str | None = None,
    block: bool | None = None,
    **page: Any,
) -> Server:
    table("serve", page, ["host", "port", "url", "token", "block", *KEYS])
    blocks = not _is_interactive() if block is None else flag("block", block)
    server = Server([ServedStudy(study, page | {"preview": preview}, token=token)], host, port, url)
    if not blocks:
        return server.start()
    server.announce()
    with server.start(), contextlib.suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)
    return server


def _is_interactive() -> bool:
    """In a notebook or at a prompt. Notebooks run their cells inside an event loop."""
    with contextlib.suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return hasattr(sys, "ps1")
