"""Study files: TOML whose keys are the keywords of `Study`, or of `Bandit`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dialin
from dialin import tomlfile
from dialin.errors import Invalid, listed
from dialin.storage import bandit_names, study_names
from dialin.storage.address import Storage
from dialin.tomlfile import beside, is_study_file

if TYPE_CHECKING:
    from dialin.bandit import Bandit
    from dialin.study import Study


@dataclass(frozen=True)
class StudyFile:
    study: "Study | Bandit"
    # The [page] table as it was written.
    page: dict[str, Any]
    path: Path
    # The [table] table: the layout of the sheet that the study was made from.
    table: dict[str, Any] | None = None


def load(path: str | os.PathLike[str], storage: Storage | None = None) -> StudyFile:
    """Begin or resume the file's study. Paths in the file are relative to it; `storage` is not."""
    return _load(Path(path), storage, ())


def _load(path: Path, storage: Storage | None, learners: tuple[Path, ...]) -> StudyFile:
    with tomlfile.reading(path) as keys:
        if path.resolve() in learners:
            raise Invalid("learn_from leads back to this file. Name only earlier studies there.")
        if tomlfile.is_test(keys):
            test = dialin.Bandit(**tomlfile.keywords(path, keys, dialin.Bandit, storage))
            return StudyFile(test, dict(keys.get("page", {})), path.absolute())
        keywords = tomlfile.keywords(path, keys, dialin.Study, storage, ["candidates", "table"])
        from dialin.study.revision import LEFT_OUT_OF_A_FILE

        keywords, layout = LEFT_OUT_OF_A_FILE | keywords, keys.get("table")
        keywords.pop("table", None)
        keywords["space"] = _space(path, keywords)
        keywords["learn_from"] = _earlier(path, keys.get("learn_from", ()), (*learners, path.resolve()))
        return StudyFile(dialin.Study(**keywords), dict(keys.get("page", {})), path.absolute(), layout)


def _space(path: Path, keys: dict[str, Any]) -> Any:
    if ("space" in keys) == ("candidates" in keys):
        raise Invalid('It needs one of: a [space] table, candidates = "table.csv", or arms for an A/B test.')
    if "space" in keys:
        return keys["space"]
    if isinstance(written := keys.pop("candidates"), list):
        return dialin.Candidates(written)
    from dialin.tables import read_candidates

    return read_candidates(beside(path, "candidates", written))


def _earlier(path: Path, written: object, learners: tuple[Path, ...]) -> list[Any]:
    names = [written] if isinstance(written, str) else listed("learn_from", written)
    sources = [beside(path, "learn_from", name) for name in names]
    return [
        _load(each, None, learners).study if isinstance(each, Path) and is_study_file(each) else each
        for each in sources
    ]


def open_source(source: Storage, storage: Storage | None = None) -> StudyFile:
    """What a command's FILE names: a study file, or a database, whose page is empty."""
    if is_study_file(source):
        return load(source, storage)
    if storage is not None:
        raise Invalid("--storage goes with a study file, whose name ends in .toml.")
    kind = dialin.Bandit if bandit_names(source) and not study_names(source) else dialin.Study
    return StudyFile(kind.open(source), {}, Path(source))
