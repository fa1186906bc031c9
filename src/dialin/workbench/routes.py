"""The home page's calls: listing the folder, and making studies. All need the owner's token."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from dialin import demos, tomlfile
from dialin.errors import Invalid, NotFound
from dialin.tables import Choices, Format
from dialin.tables.reading import Reading, likely_goal
from dialin.tables.workbook import sheet_names
from dialin.web.common import shapes
from dialin.web.common.access import Bearer
from dialin.web.common.media import file_reply
from dialin.web.common.replies import Json
from dialin.web.common.tokens import same
from dialin.web.participant.frames import SANDBOXED, frame_document
from dialin.workbench import columns, creating
from dialin.workbench.folder import Folder, page_of
from dialin.workbench.tunables import PREVIEW_SUFFIXES, Draft
from dialin.workbench.uploads import Uploads

STATIC = Path(__file__).parent / "static"


async def _folder(request: Request, bearer: Bearer) -> Any:
    folder = request.app.state.folder
    is_right = same(bearer.credentials if bearer else "", folder.token)
    # Past the limit a right guess gets the same reply as a wrong one, or guessing could go on.
    request.app.state.limiters["wrong token"].count(
        request.client and request.client.host, 0 if is_right else 1
    )
    if not is_right:
        raise HTTPException(
            401, "This needs the link that dialin app printed.", {"WWW-Authenticate": "Bearer"}
        )
    return folder


async def _uploads(request: Request) -> Any:
    return request.app.state.uploads


TheFolder = Annotated[Folder, Depends(_folder)]
TheUploads = Annotated[Uploads, Depends(_uploads)]
pages = APIRouter(include_in_schema=False)
router = APIRouter(prefix="/api/workbench", include_in_schema=False, dependencies=[Depends(_folder)])


class File(shapes.Body):
    file: str


class Form(shapes.Body):
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None


class TableChoices(shapes.Body):
    """The fields of `Choices`. Without a goal, a likely one is taken."""

    goal: dict[str, Any] | None = None
    ignore: list[str] = []  # noqa: RUF012
    settings: list[str] = []  # noqa: RUF012
    categories: list[str] = []  # noqa: RUF012
    ranges: dict[str, Annotated[list[int | float], Field(min_length=2, max_length=2)]] | None = None
    steps: dict[str, float] | None = None
    values: dict[str, list[str]] | None = None
    constraints: list[str] = []  # noqa: RUF012
    mixtures: bool = True
    choose: bool | None = None


class ReadTable(shapes.Body):
    form: Form = Form()
    choices: TableChoices = TableChoices()
    name: str = ""


class NewStudy(shapes.Body):
    """Only these keys can be written, so no request can name a file to run or a place to store."""

    name: str
    space: dict[str, Any]
    feedback: Literal["number", "yes-no", "slider"] | dict[str, Any] = "number"
    goal: dict[str, Any] | None = None
    constraints: list[str] = []  # noqa: RUF012
    question: str = ""

    @property
    def keys(self) -> dict[str, Any]:
        keys = {name: getattr(self, name) for name in ("goal", "feedback", "constraints", "space")}
        return {name: value for name, value in keys.items() if value not in (None, [], "number")}


class Markup(shapes.Body):
    markup: str


@pages.get("/")
async def home_page() -> Response:
    return file_reply(STATIC / "home.html")


@pages.get("/workbench/{filename}")
async def static(filename: str) -> Response:
    if filename not in {path.name for path in STATIC.iterdir()}:
        raise NotFound("There is no such file.")
    return file_reply(STATIC / filename)


@pages.get("/previews/.draft/{key}/{path:path}")
def draft_file(key: str, path: str, uploads: TheUploads) -> Response:
    """As for a study's preview: a frame can send no token, and the key opens this one file."""
    draft = uploads.draft(key)
    headers, name = SANDBOXED | {"Access-Control-Allow-Origin": "*"}, f"draft{draft.suffix}"
    if path and (draft.is_css or path != name):
        raise NotFound("Only the dropped file is here. Its assets are served once the study is made.")
    if path:
        return Response(draft.content(), headers=headers, media_type="text/javascript")
    document = frame_document(draft.content(), "") if draft.is_css else frame_document(None, name)
    return Response(document, headers=headers, media_type="text/html")


@router.get("")
def listing(folder: TheFolder) -> Json:
    """The folder's studies and A/B tests, and the demos."""
    shown = []
    for name in sorted(demos.names(), key=lambda each: (each != "smoke", each == "ads")):
        with tomlfile.reading(demos.study_file(name)) as keys:
            shown.append(
                {"name": name, "title": keys["page"].get("title"), "question": keys["page"].get("question")}
            )
    return Json(
        {
            "folder": str(folder.path),
            "studies": folder.listing(),
            "demos": shown,
            "name": folder.free_name("study"),
        }
    )


@router.post("/open")
def open_file(folder: TheFolder, body: File) -> Json:
    return Json({"page": page_of(folder.open(body.file))})


@router.post("/demos/{name}")
def open_demo(folder: TheFolder, name: str) -> Json:
    return Json({"page": page_of(folder.demo(name))})


@router.post("/uploads")
async def upload(request: Request, folder: TheFolder, uploads: TheUploads, name: str) -> Json:
    """The body is the file itself."""
    file = await uploads.receive(request, name)
    facts = {"file": file.path.name, "name": folder.free_name(file.path.name)}
    if file.path.suffix.lower() not in PREVIEW_SUFFIXES:
        sheets = await run_in_threadpool(sheet_names, file)
        return Json(facts | {"kind": "table", "key": uploads.keep(file), "sheets": sheets})
    draft = await run_in_threadpool(Draft, file.path.name, file.content)
    found = {"tunables": [vars(each) for each in draft.tunables], "markup": draft.markup, "css": draft.is_css}
    return Json(facts | found | {"kind": "preview", "key": uploads.keep(draft)})


def _reading(uploads: Uploads, key: str, body: ReadTable) -> Reading:
    choices, form = body.choices.model_dump(), Format(**body.form.model_dump())
    if choices["goal"] is None:
        choices["goal"] = likely_goal(uploads.sheet(key, form))
    return uploads.reading(key, form, Choices(**choices))


@router.post("/tables/{key}/reading")
def read_table(folder: TheFolder, uploads: TheUploads, key: str, body: ReadTable) -> Json:
    """A table that needs an answer from its owner is no failure of the request."""
    try:
        reading = _reading(uploads, key, body)
        fits = folder.benches_for(reading.sheet.header)
        return Json(columns.described(reading, uploads.inferred) | {"fits": fits})
    except Invalid as error:
        return Json({"problem": str(error)})


@router.post("/tables/{key}/study")
def study_from_table(folder: TheFolder, uploads: TheUploads, key: str, body: ReadTable) -> Json:
    file = folder.new_file(body.name)
    creating.create_from_table(file, uploads.inferred(_reading(uploads, key, body)))
    return open_file(folder, File(file=file.name))


@router.post("/previews/{key}/markup")
def set_markup(uploads: TheUploads, key: str, body: Markup) -> Json:
    """What a style sheet is shown on."""
    if (draft := uploads.draft(key)).markup is None:
        raise Invalid("Only a style sheet takes markup.")
    draft.markup = body.markup
    return Json({})


@router.post("/previews/{key}/study")
def study_from_preview(folder: TheFolder, uploads: TheUploads, key: str, body: NewStudy) -> Json:
    file, draft = folder.new_file(body.name), uploads.draft(key)
    keys = body.keys | {"space": draft.space(body.space)}
    creating.create_with_preview(file, keys, draft, body.question or creating.QUESTION)
    return open_file(folder, File(file=file.name))


@router.post("/studies")
def study_from_form(folder: TheFolder, body: NewStudy) -> Json:
    page = {"page": {"question": body.question, "controls": True}} if body.question else {}
    creating.create(file := folder.new_file(body.name), body.keys | page, "Made in dialin app.")
    return open_file(folder, File(file=file.name))
