"""New study files. Each is ordinary TOML, and is written with all that it needs or not at all."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dialin
from dialin.errors import Conflict, Invalid, NotFound
from dialin.files import write_file
from dialin.workbench.toml_text import toml_text
from dialin.workbench.tunables import MAX_PREVIEW_BYTES, Draft

if TYPE_CHECKING:
    from dialin.space import Parameter, Vector
    from dialin.study import Study
    from dialin.tables import Inferred

QUESTION = "Which do you like best?"


def create_from_table(file: str | os.PathLike[str], inferred: "Inferred") -> "Study":
    """Write a study file for a table, and store the table's rows in it.

    Args:
        file: A new name that ends in .toml. The database goes beside it.
        inferred: What `dialin.tables.study_from_table` made of the table.

    Raises:
        Conflict: The file, or its database, exists.

    Example:
        >>> import pathlib, tempfile
        >>> from dialin.tables import study_from_table
        >>> with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        ...     _ = (path := pathlib.Path(folder, "runs.csv")).write_text("heat,taste\\n180,4\\n220,7\\n")
        ...     inferred = study_from_table(path, {"taste": "maximize"})
        ...     len(create_from_table(f"{folder}/bread.toml", inferred).trials)
        2
    """
    from dialin.tables import import_table
    from dialin.tables.writing import table_bytes

    file, reading, spec = Path(file), inferred.reading, inferred.study.spec.to_json()
    keys = {
        "goal": spec["goal"],
        "feedback": reading.feedback,
        "constraints": spec["constraints"],
        "seed": spec["seed"],
    }
    keys = {name: value for name, value in keys.items() if value not in ([], "number")}
    beside: dict[str, bytes] = {}
    if reading.chooses:
        columns, name = reading.candidates, f"{file.stem}-candidates.csv"
        beside[name] = table_bytes(name, [list(columns), *zip(*columns.values())])
        where: dict[str, Any] = {"candidates": name}
    else:
        where = {"space": {name: _written(each) for name, each in reading.searched.items()}}
    whole = keys | where | {"table": inferred.template.to_keys()}
    with _creating(file, whole, f"Made from {reading.sheet.path.name}.", beside):
        # The rows go in first, as some may lie outside the ranges to search.
        wide: dict[str, Any] = {"storage": file.with_suffix(".db"), "name": file.stem}
        study = dialin.Study.open(file) if reading.chooses else dialin.Study(reading.covering, **keys, **wide)
        if reading.used_rows:
            import_table(study, reading.sheet, template=inferred.template)
        for name, ends in reading.narrowed.items() if reading.chooses else ():
            study.set_range(name, *ends)
        return dialin.Study.open(file)


def create_from_preview(file: str | os.PathLike[str], source: str | os.PathLike[str]) -> "Study":
    """Write a study file that tunes the parameters found in a preview, in a gallery of four.

    Args:
        file: A new name that ends in .toml.
        source: A style sheet or a page with custom properties, a module that exports `parameters`, or a
            fragment shader with uniforms. A style sheet gets a page that shows it, beside the file.

    Raises:
        Invalid: No parameter was found.
        Conflict: A file that it would write exists.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        ...     path = pathlib.Path(folder, "card.css")
        ...     _ = path.write_text(":root { --gap: 8px; /* 0 to 20 */ }")
        ...     create_from_preview(f"{folder}/card.toml", path).space["gap"].high
        20
    """
    file, source = Path(file), Path(source)
    if not source.is_file():
        raise NotFound(f"There is no preview {source}.")
    with source.open("rb") as opened:
        draft = Draft(source.name, opened.read(MAX_PREVIEW_BYTES + 1))
    space = draft.space({each.name: each.keys for each in draft.tunables if each.chosen})
    keys = {"feedback": {"kind": "best-of", "k": 4}, "space": space}
    if draft.suffix != source.suffix.lower():
        return create_with_preview(file, keys, draft, QUESTION)
    page = {
        "question": QUESTION,
        "preview": Path(os.path.relpath(source, file.parent)).as_posix(),
        "controls": True,
    }
    return create(file, keys | {"page": page}, f"Made from {source.name}.")


def create_with_preview(file: Path, keys: Mapping[str, Any], draft: Draft, question: str) -> "Study":
    """A study file, with a copy of the preview beside it."""
    name, content = file.stem + draft.suffix, draft.content()
    if file.with_name(name).is_file() and file.with_name(name).read_bytes() != content:
        name = f"{file.stem}-preview{draft.suffix}"
    page = {"question": question, "preview": name, "controls": True}
    return create(file, {**keys, "page": page}, f"Made from {draft.name}.", {name: content})


def create(
    file: Path, keys: Mapping[str, Any], comment: str, beside: Mapping[str, bytes] | None = None
) -> "Study":
    """A study file with these keys, and those files `beside` it."""
    from dialin.space import Space

    keys = {**keys, "space": {name: _written(each) for name, each in Space(keys["space"]).declared.items()}}
    with _creating(file, keys, comment, beside or {}):
        return dialin.Study.open(file)


@contextmanager
def _creating(
    file: Path, keys: Mapping[str, Any], comment: str, beside: Mapping[str, bytes]
) -> Iterator[None]:
    if file.suffix.lower() != ".toml":
        raise Invalid(f"A study file's name ends in .toml; got {file}.")
    contents = {file.with_name(name): each for name, each in beside.items()} | {
        file: toml_text(keys, comment).encode()
    }
    # A preview that was dropped from this very folder needs no copy.
    contents = {
        p: each for p, each in contents.items() if p == file or not (p.is_file() and p.read_bytes() == each)
    }
    made = [*contents, file.with_suffix(".db")]
    if taken := [path.name for path in made if os.path.lexists(path)]:
        raise Conflict(f"{taken[0]} already exists. Choose another name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        for path, content in contents.items():
            write_file(path, content)
        yield
    except Conflict:  # what is there now is someone else's
        raise
    except BaseException:
        for path in made:
            path.unlink(missing_ok=True)
        raise


def _written(parameter: "Parameter | Vector") -> dict[str, Any]:
    keys = parameter.to_json()
    is_usual = {
        "log": False,
        "circular": False,
        "ordered": all(type(value) in (int, float) for value in keys.get("values", ())),
    }
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
        for name, value in sorted(keys.items(), key=lambda pair: pair[0] in ("unit", "hunch", "when"))
        if name not in is_usual or value != is_usual[name]
    }
