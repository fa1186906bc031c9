"""What settings look like, over HTTP: from any program of the owner's, or from a page that draws a canvas."""

import io
from base64 import b64decode
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter
from pydantic import Field

from dialin.errors import Invalid
from dialin.records import Description
from dialin.web.common import shapes
from dialin.web.common.access import forbidden
from dialin.web.common.replies import Json
from dialin.web.participant.access import AsParticipant, OwnedStudy
from dialin.web.participant.describer import SAMPLES, Describer

router = APIRouter(prefix="/api/studies/{name}", tags=["studies"], responses=shapes.REFUSALS)

SIDE, MOST_MOMENTS = 32, 8


class Looks(shapes.Body):
    settings: Annotated[list[dict[str, Any]], shapes.AS_LIST]
    looks: Annotated[
        list[Any], shapes.AS_LIST, Field(description="Numbers for each of the settings, or null.")
    ]


class Drawn(shapes.Body):
    looks: list[Any] | None = None
    sheet: str | None = Field(None, description="A JPEG in base 64: a row a setting, a column a moment.")


def _facts(description: Description | None) -> Json:
    return Json(
        description and {name: getattr(description, name) for name in ("samples", "features", "explained")}
    )


@router.get("/description", response_model=dict[str, float] | None)
def description(served: OwnedStudy) -> Json:
    """The description in force, or null."""
    return _facts(served.study.description)


@router.get("/settings-to-describe", response_model=list[dict[str, Any]])
def settings_to_describe(served: OwnedStudy, samples: int = SAMPLES) -> Json:
    """Legal settings from all over the space."""
    return Json(served.study.settings_to_describe(samples))


@router.post("/description", response_model=dict[str, float])
def add_description(served: OwnedStudy, body: Looks) -> Json:
    """Store what these settings look like, so that comparisons are asked and read by that."""
    return _facts(served.study.add_description(body.settings, map(_numbers, body.looks)))


def _numbers(look: Any) -> Any:
    """Text would be taken for the path of a file on this machine."""
    if isinstance(look, dict):
        return {name: _numbers(each) for name, each in look.items()}
    try:
        return None if look is None else np.asarray(look, float).ravel()
    except (TypeError, ValueError, OverflowError):
        raise Invalid("Over HTTP, each look is a number, a list or a dict of numbers, or null.") from None


def _describer(access: AsParticipant) -> Describer:
    if access.caller.role != "owner" and not access.served.page.controls:
        raise forbidden("This study does not give participants the controls.")
    return access.served.describer


@router.get("/description/wanted", include_in_schema=False)
def wanted(access: AsParticipant) -> Json:
    _describer(access).begin()  # the workbench opens studies after the server has started
    return Json(
        {"settings": _describer(access).for_a_browser(), "preview": {"key": access.served.preview_key}}
    )


@router.post("/description/made", include_in_schema=False)
def made(access: AsParticipant, body: Drawn) -> Json:
    """The looks of the first of the settings that were wanted."""
    if settings := (describer := _describer(access)).for_a_browser():
        looks = list(map(_numbers, body.looks or ())) if body.sheet is None else _pictures(body.sheet)
        describer.store(settings[: len(looks)], looks)
    return Json({})


def _pictures(sheet: str) -> list[Any]:
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(b64decode(sheet)), formats=["JPEG"])
        if image.width > SIDE * MOST_MOMENTS or image.height > SIDE * SAMPLES:
            raise ValueError("it is too large")
        rows = np.asarray(image.convert("RGB")).reshape(-1, SIDE, image.width // SIDE, SIDE, 3).swapaxes(1, 2)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Invalid(f"sheet must be a JPEG of cells that are {SIDE} pixels square: {error}") from None
    return [row if len(row) > 1 else row[0] for row in rows]
