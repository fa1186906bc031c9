"""Ready studies. Each folder is an ordinary study file, named like the folder, with its preview."""

import shutil
from hashlib import sha256
from pathlib import Path

from dialin.errors import Conflict, Invalid, hint, shown

_HERE = Path(__file__).parent
_PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".gif")


def names() -> list[str]:
    return sorted(file.stem for file in _HERE.glob("*/*.toml") if file.stem == file.parent.name)


def study_file(name: str) -> Path:
    if (known := name.lower().replace("color", "colour")) not in names():
        raise Invalid(f"There is no demo {shown(name)}. {hint(name, names())}")
    return _HERE / known / f"{known}.toml"


def study_name(name: str, picture: Path | None) -> str:
    """Answers about one picture say little of another, so each has a study of its own."""
    stem = study_file(name).stem
    return f"{stem}-{sha256(picture.read_bytes()).hexdigest()[:8]}" if picture else stem


def copy(name: str, folder: Path, picture: Path | None = None) -> Path:
    """Copy a demo's files, with `picture` in place of the one that `photo` draws. Gives its study file."""
    source = study_file(name)
    if picture and source.stem != "photo":
        raise Invalid("--picture goes with the photo demo.")
    if picture and not (picture.suffix.lower() in _PICTURES and picture.is_file()):
        raise Invalid(f"--picture must be a file that ends in one of {_PICTURES}; got {picture}.")
    files = [file for file in source.parent.iterdir() if file.is_file()]
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise Conflict(f"{folder} already has {shown(taken)}. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, folder / file.name)
    if picture:
        asset, script = f"assets/photo-to-grade{picture.suffix.lower()}", folder / "photo.js"
        (folder / "assets").mkdir(exist_ok=True)
        shutil.copyfile(picture, folder / asset)
        text = script.read_text(encoding="utf-8").replace("PICTURE = null", f'PICTURE = "{asset}"')
        script.write_text(text, encoding="utf-8")
        named = f'name = "{study_name(name, picture)}"\n{source.read_text(encoding="utf-8")}'
        (folder / source.name).write_text(named, encoding="utf-8")
    return folder / source.name
