"""Dropped files. They stay in memory: only a study that is made from one is written."""

import secrets
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from fastapi import HTTPException, Request

from dialin.errors import Invalid, NotFound, label
from dialin.models.cache import Cache
from dialin.study import MAX_ADDED
from dialin.tables.files import Upload
from dialin.tables.inferring import Inferred, infer
from dialin.tables.reading import Choices, Reading
from dialin.tables.sheet import Format, Sheet, read_sheet
from dialin.workbench.tunables import PREVIEW_SUFFIXES, Draft

MAX_UPLOAD, MOST_KEPT = 20_000_000, 8
# The last four are let in so that the reader of tables can say how to save them.
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".xlsb")


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kept: dict[str, Upload | Draft] = {}
        self._read = lru_cache(1)(lambda key, form: read_sheet(self.table(key), (), form, MAX_ADDED))
        self._readings, self._inferred = Cache(1), Cache(1)

    async def receive(self, request: Request, name: str) -> Upload:
        """The request's body as a file of that name, as if it lay in the folder."""
        path = self._folder / label("The file's name", name).replace("\\", "/").rpartition("/")[2]
        if path.suffix.lower() not in (*TABLE_SUFFIXES, *PREVIEW_SUFFIXES):
            raise Invalid(
                f"{path.name} is neither a table (.csv, .tsv, .xlsx) nor a preview (.css, .html, .js, .frag)."
            )
        refusal = HTTPException(413, f"{path.name} is too large: at most {MAX_UPLOAD // 10**6} MB.")
        if int(request.headers.get("content-length", 0)) > MAX_UPLOAD:
            raise refusal
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_UPLOAD:
                raise refusal
        return Upload(path, bytes(body))

    def keep(self, upload: Upload | Draft) -> str:
        """Gives its key, which cannot be guessed."""
        self._kept[key := secrets.token_urlsafe(18)] = upload
        for old in list(self._kept)[:-MOST_KEPT]:
            self._kept.pop(old, None)
        return key

    def table(self, key: str) -> Upload:
        if not isinstance(found := self._kept.get(key), Upload):
            raise NotFound("That table is no longer here. Drop it again.")
        return found

    def sheet(self, key: str, form: Format) -> Sheet:
        """The latest is kept, as each change on the page reads it again. Readers add to its notes."""
        sheet = self._read(key, form)
        return replace(sheet, notes=list(sheet.notes))

    def reading(self, key: str, form: Format, choices: Choices) -> Reading:
        """The latest is kept, as a study is made of the one that the page last showed."""
        self.table(key)
        return self._readings.get(
            (key, form, repr(choices)), (), lambda: Reading(self.sheet(key, form), choices)
        )

    def inferred(self, reading: Reading) -> Inferred:
        return self._inferred.get(None, [reading], lambda: infer(reading))

    def draft(self, key: str) -> Draft:
        if not isinstance(found := self._kept.get(key), Draft):
            raise NotFound("That preview is no longer here. Drop it again.")
        return found
