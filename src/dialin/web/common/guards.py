"""What every request passes before a route sees it: Host, Origin, and a body of sound JSON."""

import json
from collections.abc import Collection
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dialin.errors import shown
from dialin.web.common.replies import refusal
from dialin.web.common.served import Registry

MAX_BODY, MAX_DEPTH = 1_000_000, 20
# The one route whose body is a file. It has a limit of its own.
UPLOADS = "/api/workbench/uploads"
LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})

POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; style-src 'self' 'unsafe-inline'; "
    "object-src 'none'; form-action 'none'"
)
# A route that sets one of these keeps its own.
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "7200",
}


class Guard:
    def __init__(
        self, app: ASGIApp, registry: Registry, hosts: Collection[str] | None, url: str | None
    ) -> None:
        self._app, self._registry = app, registry
        self._public = urlsplit(url.lower()) if url else None
        self._hosts = hosts and {*hosts, *([self._public.hostname or ""] if self._public else [])}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, added, app = Headers(scope=scope), dict(_HEADERS), self._app
        try:
            self._check_host(headers.get("host", ""))
            if origin := self._other_origin(scope["path"], headers):
                added |= {"Access-Control-Allow-Origin": origin, "Vary": "Origin"}
                scope.setdefault("state", {})["is_from_another_site"] = True
                if scope["method"] == "OPTIONS":
                    app = Response(status_code=204, headers=_PREFLIGHT)
            if scope["method"] in ("POST", "PUT", "PATCH", "DELETE") and scope["path"] != UPLOADS:
                receive = _replaying(await _json_body(Request(scope, receive)), receive)
                # curl and MATLAB label JSON as a form. No cookie is used, so no form can forge a request.
                MutableHeaders(scope=scope)["content-type"] = "application/json"
        except HTTPException as error:
            app = refusal(error.status_code, error.detail, "Invalid" if error.status_code == 422 else "")
        except ClientDisconnect:
            return None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                reply = MutableHeaders(scope=message)
                for name, value in added.items():
                    reply.setdefault(name, value)
                if message["status"] == 307:
                    reply["location"] = _with_or_without_slash(scope)
            await send(message)

        return await app(scope, receive, send_with_headers)

    def _check_host(self, host: str) -> None:
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if self._hosts and name.lower() not in self._hosts:
            advice = "Behind a proxy, give its public address with --url."
            raise HTTPException(400, f"This server does not answer to the host {shown(host)}. {advice}")

    def _other_origin(self, path: str, headers: Headers) -> str | None:
        """The calling site, if it is another and may call."""
        origin, parts = headers.get("origin"), path.split("/")
        ours = (headers.get("host", "").lower(), self._public and self._public.netloc)
        if origin is None or parts[1:2] != ["api"] or origin.lower().partition("://")[2] in ours:
            return None
        served = self._registry.get((parts[2], parts[3])) if len(parts) > 3 else None
        if served is None or served.origins.isdisjoint({origin, "*"}):
            advice = "Behind a proxy, give its public address with --url."
            raise HTTPException(
                403, f"Pages from {shown(origin)} may not call this: [page] origins lacks it. {advice}"
            )
        return origin


def _with_or_without_slash(scope: Scope) -> str:
    """The router's redirect as a relative address. Its own is absolute, and would lose a proxy's prefix."""
    path, query = scope["path"], scope["query_string"].decode("latin-1")
    last = quote(path.rstrip("/").rpartition("/")[2], safe="")
    up = "../" * (len(path) - len(path.rstrip("/")))
    return (up + last if up else f"{last}/") + (query and f"?{query}")


async def _json_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise HTTPException(413, f"A body may take {MAX_BODY:,} bytes. Send it in parts.")
    try:
        value = json.loads(body) if body.strip() else None
        _check_depth(value)
        # MATLAB writes "nothing" as [] or "". Encoding refuses half a surrogate pair.
        return json.dumps({} if value in (None, [], "") else value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        reason = str(error)[:200]
        raise HTTPException(422, f'The body must be JSON in UTF-8, like {{"answer": 3}}: {reason}') from None


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for each in inner if not isinstance(each, str | int | float | None) for item in each]  # type: ignore[attr-defined]
    if level:
        raise ValueError(f"it is nested over {MAX_DEPTH} deep")


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
