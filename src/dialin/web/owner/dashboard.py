"""The owner's dashboard, and the calls that it makes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response

from dialin import display
from dialin.web.common import shapes
from dialin.web.common.replies import Json, page
from dialin.web.owner.analyst import Analyst
from dialin.web.participant.access import OwnedStudy


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    if analyst := getattr(app.state, "analyst", None):
        del app.state.analyst
        analyst.close()


async def _analyst(request: Request) -> Any:
    if not hasattr(state := request.app.state, "analyst"):
        state.analyst = Analyst()
    return state.analyst


router = APIRouter(tags=["dashboard"], responses=shapes.REFUSALS, lifespan=_lifespan)
TheAnalyst = Annotated[Analyst, Depends(_analyst)]
PageNumber = Annotated[int, Query(ge=0, description="From 0. Past the end, the last page.")]
_STUDY = "/api/studies/{name}"


@router.get("/studies/{name}/dashboard", include_in_schema=False)
async def dashboard_page() -> Response:
    return page("dashboard.html")


@router.get(f"{_STUDY}/dashboard/pulse")
def pulse(served: OwnedStudy, analyst: TheAnalyst) -> Json:
    """The study's version, and how many seconds a dashboard should let pass before it refreshes."""
    words: dict[str, Any] = {"title": served.page.title or served.name, "aim": display.aim(served.study.spec)}
    words["has_stages"] = bool(served.protocol.stages)
    return Json(words | {"version": served.study.version, "wait": round(analyst.wait, 2)})


@router.get(f"{_STUDY}/dashboard/overview")
async def overview(served: OwnedStudy, analyst: TheAnalyst, person: str = "") -> Json:
    """The counts and the best, as text to show."""
    return Json(await analyst.panel(served.study, "overview", person=person or None))


@router.get(f"{_STUDY}/dashboard/people")
async def people(served: OwnedStudy, analyst: TheAnalyst, page: PageNumber = 0) -> Json:
    """A page of people, each with their best and their median answer time."""
    return Json(await analyst.panel(served.study, "people", page=page))


@router.get(f"{_STUDY}/dashboard/groups")
async def groups(served: OwnedStudy, analyst: TheAnalyst) -> Json:
    """Whether people fall into camps, and each camp's best, as text to show."""
    return Json(await analyst.panel(served.study, "groups"))


@router.get(f"{_STUDY}/dashboard/trials")
async def trials(served: OwnedStudy, analyst: TheAnalyst, person: str = "", page: PageNumber = 0) -> Json:
    """A page of trials, the latest first."""
    return Json(await analyst.panel(served.study, "trials", person=person or None, page=page))


@router.get(f"{_STUDY}/plot")
async def plot(
    served: OwnedStudy,
    analyst: TheAnalyst,
    kind: str = "progress",
    person: str = "",
    outcome: str = "",
    x: str = "",
    y: str = "",
    theme: str = "light",
    width: Annotated[float, Query(description="In inches.")] = 8,
) -> Json:
    """A figure: `image` is a PNG as a data URL, `description` says what it shows, and `points` its marks."""
    chosen = {"person": person, "outcome": outcome, "x": x, "y": y}
    options = {name: value for name, value in chosen.items() if value}
    return Json(await analyst.panel(served.study, "figure", kind=kind, theme=theme, width=width, **options))


@router.get(f"{_STUDY}/export", response_class=Response)
async def export(served: OwnedStudy, analyst: TheAnalyst, table: str = "") -> Response:
    """Every trial, as CSV; or the tidy `table` of "trials" or "people", or their "codebook"."""
    if table:
        content = await analyst.panel(served.study, "table", which=table)
        return _file(content, "text/csv", f"{served.name}-{table}.csv")
    return _file(await analyst.panel(served.study, "csv"), "text/csv", f"{served.name}.csv")


@router.get(f"{_STUDY}/report", response_class=Response)
async def report(served: OwnedStudy, analyst: TheAnalyst) -> Response:
    """The report, as one HTML file."""
    return _file(await analyst.panel(served.study, "report"), "text/html", f"{served.name}.html")


def _file(content: bytes, kind: str, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type=kind, headers={"Content-Disposition": disposition})
