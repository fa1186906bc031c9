"""JSON and page replies, and the status of each error."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException

from dialin.errors import Conflict, Error, Exhausted, Invalid, NotFound, StorageError, shown
from dialin.protocol import Withdrawn
from dialin.web.common.media import file_reply

STATIC = Path(__file__).parents[1] / "static"
_STATUS = {Invalid: 422, NotFound: 404, Conflict: 409, Exhausted: 409, Withdrawn: 401, StorageError: 503}


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        # As ASCII, which any text survives and every MATLAB reads.
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def page(filename: str, headers: Mapping[str, str] | None = None) -> FileResponse:
    """A file of static/. It holds no data, so it needs no token."""
    return file_reply(STATIC / filename, headers)


def root_of(request: Request) -> str:
    """The server's address, as other people know it."""
    return str(request.app.state.url or request.base_url).rstrip("/")


def refusal(
    status: int, detail: str, error: str = "", headers: Mapping[str, str] | None = None, **more: Any
) -> Json:
    return Json({"error": error or HTTPStatus(status).phrase, "detail": detail} | more, status, headers)


def refusal_of(error: Exception, **more: Any) -> Json:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, headers=error.headers, **more)
    if isinstance(error, RequestValidationError):
        return refusal(422, " ".join(map(_complaint, error.errors()[:5])), "Invalid")
    kind = next((kind for kind in _STATUS if isinstance(error, kind)), Invalid)
    return refusal(_STATUS[kind], str(error), kind.__name__, **more)


async def explain(request: Request, error: Exception) -> Json:
    if isinstance(error, StorageError) and not getattr(request.state, "is_owner", False):
        logging.getLogger("dialin").error("%s", error)  # it names the server's files and hosts
        error = StorageError("The database cannot be reached. Try again.")
    return refusal_of(error)


def _complaint(problem: Mapping[str, Any]) -> str:
    field = ".".join(map(str, problem["loc"][1:]))[:80] or "The body"
    if problem["type"] == "missing":
        return f"{field} is missing."
    if problem["type"] == "extra_forbidden":
        return f"{field} is not a field of this request; /docs lists them."
    return f"{field}: {problem['msg']}; got {shown(problem.get('input'))}."


EXPLAINED = (Error, HTTPException, RequestValidationError)
