"""Files as replies, with the same media types on every system."""

import mimetypes
import os
from collections.abc import Mapping
from pathlib import Path

from fastapi.responses import FileResponse

# The module's own table also reads Windows's registry, which is often wrong; browsers then refuse the file.
_TYPES = mimetypes.MimeTypes()
for _suffix, _type in {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".webp": "image/webp",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".wav": "audio/wav",
    ".m4v": "video/mp4",
    ".ogv": "video/ogg",
}.items():
    _TYPES.add_type(_type, _suffix)


def media_type(path: str | os.PathLike[str]) -> str:
    return _TYPES.types_map[True].get(Path(path).suffix.lower(), "application/octet-stream")


def file_reply(path: Path, headers: Mapping[str, str] | None = None) -> FileResponse:
    return FileResponse(path, headers=headers, media_type=media_type(path))
