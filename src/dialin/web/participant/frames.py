"""Previews over HTTP. Each runs in a sandbox with no origin, so it can reach no token."""

import asyncio
import logging
import time
from html import escape
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from dialin.errors import Invalid, NotFound
from dialin.web.common import shapes
from dialin.web.common.media import file_reply
from dialin.web.common.replies import STATIC
from dialin.web.common.tokens import same
from dialin.web.participant.access import REHEARSAL, AsParticipant
from dialin.web.participant.served import ServedStudy

router = APIRouter(tags=["participants"], responses=shapes.REFUSALS)

# The header keeps the sandbox when a file is opened outside its frame.
SANDBOXED = {"Content-Security-Policy": "sandbox allow-scripts", "Cache-Control": "private, no-cache"}


class Render(shapes.Body):
    params: dict[str, Any]


@router.get("/previews/{name}/{key}/{path:path}", include_in_schema=False)
def preview_file(name: str, key: str, path: str, request: Request) -> Response:
    """A frame can send no token. The key in its address opens these files and nothing else."""
    served = request.app.state.registry.get((ServedStudy.section, name))
    if served is None or not same(key, served.preview_key):
        raise NotFound("There is no such preview.")
    preview, headers = served.preview, SANDBOXED | {"Access-Control-Allow-Origin": "*"}
    if path:
        if not (file := preview.public_file(path)):
            raise NotFound("Only the preview and the `assets` folder beside it are served.")
        return file_reply(file, headers)
    try:
        page = preview.file.read_bytes() if preview.kind == "page" else None
    except OSError:
        raise NotFound(f"The preview {preview.file.name} can no longer be read.") from None
    document = frame_document(page, preview.file.name if preview.kind == "script" else "")
    return Response(document, headers=headers, media_type="text/html")


def frame_document(page: bytes | None, module: str) -> bytes:
    """What a frame loads: the user's page or an empty one, with the script that draws in it."""
    name = escape(quote(module))
    script = f'<script type="module" src="../../../static/frame.js" data-dialin="{name}"></script>'
    return ((STATIC / "frame.html").read_bytes() if page is None else page) + script.encode()


@router.post("/api/studies/{name}/preview", response_class=Response)
async def render(access: AsParticipant, body: Render) -> Response:
    """What the study's Python preview makes of these settings."""
    study, renderer = access.served.study, access.served.preview.render
    if renderer is None:
        raise NotFound("This study has no Python preview.")
    params = await run_in_threadpool(lambda: study.space.check("params", body.params))
    renderer.wanted_at = time.monotonic()
    try:
        rendered = await asyncio.wrap_future(renderer.submit(params))
        renderer.wanted_at = time.monotonic()
    except (Exception, SystemExit) as error:
        logging.getLogger("dialin").exception("The preview failed for %s", params)
        is_owner = access.caller.role == "owner" or access.caller.ticket == REHEARSAL
        raise Invalid(
            f"{type(error).__name__}: {error}" if is_owner else "The server's log says why."
        ) from None
    return Response(
        rendered.content,
        headers=SANDBOXED | {"Dialin-Suffix": rendered.suffix},
        media_type=rendered.media_type,
    )
