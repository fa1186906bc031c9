"""The commands that serve pages: `serve`, `link` and `demo`."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import click

from dialin.cli import bandits
from dialin.cli.common import Json, Storage, as_argument, print_json, remark
from dialin.cli.signatures import Argument, Option
from dialin.errors import Invalid, whole

Port = Annotated[
    int | None,
    Option("--port", metavar="N", help="By default 8000; without --url, any if that is taken."),
]
Host = Annotated[str, Option("--host", metavar="ADDRESS", help="0.0.0.0 lets other machines in.")]
Url = Annotated[
    str | None, Option("--url", metavar="URL", help="The address that people use, behind a proxy.")
]


def serve(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Study files, or databases.")],
    port: Port = None,
    host: Host = "127.0.0.1",
    workers: Annotated[int, Option("--workers", metavar="N", help="Processes that answer.")] = 1,
    storage: Storage = None,
    url: Url = None,
) -> None:
    """Serve the pages and the HTTP API, and print their links."""
    os.environ.setdefault("MPLBACKEND", "agg")  # previews draw in threads, where no window can open
    from dialin.web.served import from_file
    from dialin.web.server import Server

    whole("--workers", workers, 1, 256)
    files = _matching(files)
    server = Server([from_file(file, storage) for file in files], host, port, url)
    server.announce()
    if workers == 1:
        server.run()
    else:
        server.run_workers(workers, files, storage)


def _matching(patterns: list[str]) -> list[str]:
    """Windows's shells leave *.toml to the program."""
    from glob import glob

    return [file for each in patterns for file in ("*" in each and sorted(glob(each))) or [each]]  # noqa: PTH207


def link(
    file: Annotated[str, Argument(metavar="FILE", help="A study file, or a database.")],
    person: Annotated[
        str | None, Option("--person", metavar="NAME", help="A link for this person alone.")
    ] = None,
    owner: Annotated[bool, Option("--owner", help="The dashboard's link, for you alone.")] = False,
    url: Annotated[
        str, Option("--url", metavar="URL", help="The server's address.")
    ] = "http://127.0.0.1:8000",
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Print the link for participants, or an A/B test's script. It holds while the database is kept."""
    from dialin.web.listening import public_root
    from dialin.web.served import ServedBandit, ServedStudy, from_file

    root, served = public_root(url), from_file(file, storage)
    if owner:
        if person is not None:
            raise Invalid("--owner and --person do not go together; choose one.")
        address = served.link(root, served.tokens.owner, "dashboard")
        return print_json({"token": served.tokens.owner, "link": address}) if as_json else print(address)
    if isinstance(served, ServedBandit):
        if person is not None:
            raise Invalid("--person is for studies, and this is an A/B test.")
        bandits.print_site(served, root, as_json)
        return None
    assert isinstance(served, ServedStudy)
    token = served.token_for(person)
    if as_json:
        print_json({"token": token, "link": served.link(root, token)})
        return None
    print(served.link(root, token))
    if person is None and served.page.person_from:
        remark(f"Each person's id goes in the link as ?{served.page.person_from}=ID.")
    return None


def demo(
    name: Annotated[
        str,
        Argument(
            metavar="[NAME]",
            help="smoke (the default), poster, colour, photo, spring, match, keypad, hearing or ads.",
        ),
    ] = "smoke",
    port: Port = None,
    host: Host = "127.0.0.1",
    storage: Annotated[
        str | None, Option("--storage", metavar="PATH|URL", help="By default in your own app folder.")
    ] = None,
    picture: Annotated[
        Path | None, Option("--picture", metavar="FILE", help="Your own picture, for photo.")
    ] = None,
    copy: Annotated[
        Path | None, Option("--copy", metavar="FOLDER", help="Copy the demo's files, to make it yours.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Try a ready study in the browser."""
    from contextlib import nullcontext

    from dialin import demos
    from dialin.demos.visitors import visiting
    from dialin.web.served import ServedBandit, ServedStudy, from_file
    from dialin.web.server import Server

    if copy:
        print(f"Copied. Start it with: dialin serve {as_argument(demos.copy(name, copy, picture))}")
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        file = demos.copy(name, Path(folder), picture)
        if storage is None and file.stem != "ads":  # simulated visitors are not worth keeping
            (kept := Path(click.get_app_dir("dialin"), "demos")).mkdir(parents=True, exist_ok=True)
            storage = str(kept / f"{demos.study_name(name, picture)}.db")
        served = from_file(file, storage)
        server = Server([served], host, port)
        links = server.links
        if isinstance(served, ServedStudy):  # by the invitation, each browser is a person of its own
            links = {"Open": links["Participants"], "Dashboard": links["Dashboard"]}
        server.announce("\n".join(f"{title:<10} {address}" for title, address in links.items()))
        if browser:
            open_browser(next(iter(links.values())))
        with visiting(served.bandit) if isinstance(served, ServedBandit) else nullcontext():
            server.run()


def open_browser(link: str) -> None:
    import threading
    import webbrowser

    if sys.stdout.isatty() and _has_desktop():
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform in ("win32", "darwin") or bool({"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ})
