"""`dialin app`: the server of `dialin serve`, with the workbench in front of it."""

import os
import secrets
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI

from dialin.errors import NotFound
from dialin.web.common.keyring import Keyring
from dialin.web.common.tokens import Tokens
from dialin.web.listening import DEFAULT_HOST
from dialin.web.server import Server
from dialin.workbench import bench, routes
from dialin.workbench.folder import Folder
from dialin.workbench.uploads import Uploads


class Workbench(Server):
    """The workbench on a folder's studies. It listens once it is made; `run` or `start` answers.

    Args:
        folder: Where its study files are, and new ones go.
        host: 0.0.0.0 lets other machines in.
        port: By default 8000, or any if that is taken.

    Raises:
        NotFound: There is no such folder.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder, Workbench(folder, port=0).start() as workbench:
        ...     workbench.link.startswith("http://127.0.0.1:")
        True
    """

    def __init__(
        self, folder: str | os.PathLike[str] = ".", host: str = DEFAULT_HOST, port: int | None = None
    ) -> None:
        if not Path(folder).is_dir():
            raise NotFound(f"There is no folder {folder}. Make it, or name another.")
        self._chosen = os.environ.get("DIALIN_TOKEN")
        self._token = Tokens(Keyring(None, ""), self._chosen or secrets.token_urlsafe(24)).owner
        super().__init__([], host, port, routers=[routes.pages, routes.router, bench.router])
        app = self._uvicorn.config.app
        assert isinstance(app, FastAPI)
        app.state.folder = self.folder = Folder(Path(folder), self._token, app.state.registry)
        app.state.uploads = Uploads(self.folder.path)
        self._until_stopped.callback(self.folder.close)
        self.folder.listing()  # so that links already handed out work from the start
        with suppress(ImportError):  # now, so that the first workbook does not wait for it
            import_module("openpyxl")

    @property
    def token(self) -> str:
        """The owner's, here and for every study. Unless DIALIN_TOKEN chose it, it ends with the server."""
        return self._token

    @property
    def link(self) -> str:
        """The home page, with the token."""
        return f"{self.url}/#token={quote(self._token, safe='')}"

    @property
    def links(self) -> dict[str, str]:
        return {"Open": self.link}

    def announce(self, links: str | None = None) -> None:
        link = f"{self.url}/#token=$DIALIN_TOKEN" if self._chosen and not sys.stdout.isatty() else self.link
        print(f"The workbench for {self.folder.path}\n  Open  {link}\nPress Ctrl-C to stop.", flush=True)
        for warning in self._warnings():
            print(warning, file=sys.stderr)

    def _described(self, lasting: bool) -> str:
        return f"The workbench for {self.folder.path}, at {self.url}"

    def _repr_html_(self) -> str:
        return f"<p>The workbench is at {self.url}. Open its <code>link</code>.</p>"
