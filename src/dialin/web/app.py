"""The app: every router, behind the guard."""

from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Response

import dialin.study.engine  # noqa: F401 (now, so that the first participant does not wait for it)
from dialin.errors import NotFound
from dialin.web.bandit import dashboard as bandit_dashboard
from dialin.web.bandit import routes as bandits
from dialin.web.common.access import Limiter
from dialin.web.common.guards import LOOPBACK, Guard
from dialin.web.common.media import file_reply
from dialin.web.common.replies import EXPLAINED, STATIC, Json, explain, page
from dialin.web.common.served import registry_of
from dialin.web.owner import dashboard, findings, roster, studies, what_if
from dialin.web.participant import descriptions, frames
from dialin.web.participant import routes as participants
from dialin.web.served import Served

_STATIC_FILES = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.is_file()}


def create_app(
    served: Iterable[Served],
    hosts: Collection[str] | None = LOOPBACK,
    url: str | None = None,
    routers: Iterable[APIRouter] = (),
) -> FastAPI:
    """`hosts` are the names that it answers to, or None for any. `url` is its address behind a proxy.

    `routers` come before the app's own.
    """
    app = FastAPI(
        title="dialin",
        version=version("dialin"),
        lifespan=_lifespan,
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        default_response_class=Json,
        exception_handlers=dict.fromkeys(EXPLAINED, explain),
        generate_unique_id_function=lambda route: "_".join([*map(str, route.tags), route.name]),
    )
    app.state.registry = registry = registry_of(served)
    app.state.url = url and url.rstrip("/")
    app.state.limiters = {
        "participant": Limiter(50, burst=500),
        "invitation": Limiter(10, burst=1000),
        "wrong token": Limiter(1, burst=300),
    }
    app.add_middleware(Guard, registry=registry, hosts=hosts, url=url)
    for router in routers:
        app.include_router(router)
    for module in (
        bandits,
        bandit_dashboard,
        studies,
        participants,
        dashboard,
        findings,
        roster,
        what_if,
        frames,
        descriptions,
    ):
        app.include_router(module.router)
    app.get("/static/{filename:path}", include_in_schema=False)(_static)
    app.get("/", include_in_schema=False)(lambda: page("home.html"))
    app.get("/docs", include_in_schema=False)(lambda: page("docs.html"))
    app.get("/favicon.ico", include_in_schema=False)(lambda: page("icon.svg"))
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with ExitStack() as work:
        for served in app.state.registry.values():
            work.enter_context(served.in_background())
        yield


async def _static(filename: str) -> Response:
    if filename not in _STATIC_FILES:
        raise NotFound("There is no such file.")
    # A sandboxed preview has no origin, and loads its script from here.
    return file_reply(_STATIC_FILES[filename], {"Access-Control-Allow-Origin": "*"})
