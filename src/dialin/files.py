"""The one way that dialin writes a file: whole or not at all, and never over someone else's."""

import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path

from dialin.errors import Conflict

# Put this where a format allows a comment, and `sealed` turns it into a checksum of the file.
BLANK_SEAL = "dialin sha256 " + "0" * 64
_SEAL = re.compile(rb"dialin sha256 ([0-9a-f]{64})(?=.{0,16}\Z)", re.DOTALL)


def sealed(content: bytes) -> bytes:
    """The content, with its checksum in the `BLANK_SEAL` that it ends with."""
    return _SEAL.sub(b"dialin sha256 " + sha256(content).hexdigest().encode(), content)


def is_sealed(path: Path) -> bool:
    """Whether the file is, byte for byte, one that `sealed` gave."""
    content = path.read_bytes()
    return bool(_SEAL.search(content)) and content == sealed(_SEAL.sub(BLANK_SEAL.encode(), content))


def write_file(
    path: str | os.PathLike[str],
    content: bytes | Iterable[bytes],
    *,
    replace: bool | Callable[[Path], bool] = False,
    refusal: str = "already exists. Choose another name.",
) -> None:
    """Write beside the file, then rename, so that a full disk or a crash leaves what was there.

    Args:
        path: Where to write. A link is followed.
        content: The bytes, at once or in parts.
        replace: Whether a file of that name may be replaced, or a function that tells from the file.
            An empty one always may.
        refusal: What the error says after the file's name.

    Raises:
        Conflict: The name is taken.
        OSError: The file cannot be written. Nothing was changed.
    """
    path, parts = Path(path), [content] if isinstance(content, bytes) else content
    if path.exists() and not path.is_file():  # a pipe or a device is fed, never replaced
        with path.open("wb") as stream:
            return stream.writelines(parts)
    target = path.resolve()
    draft = target.with_name(f".dialin-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                target.open("ab").close()  # a rename would pass over a read-only or locked file
                shutil.copymode(target, draft)
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        # Asked last, as the file may have been saved meanwhile.
        if (
            target.exists()
            and target.stat().st_size
            and not (replace(path) if callable(replace) else replace)
        ):
            raise Conflict(f"{path} {refusal}")
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
