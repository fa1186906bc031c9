"""The studies and A/B tests of one folder, opened as they are needed."""

import re
import threading
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dialin import demos, display, studyfile, tomlfile
from dialin.demos.visitors import visiting
from dialin.errors import Conflict, Error, Invalid, NotFound, shown
from dialin.study import Study
from dialin.tables import Template
from dialin.web.common.served import Registry
from dialin.web.served import Served, ServedBandit, ServedStudy

MAX_FILES = 200
_NAME = re.compile(r"\w([\w .-]{0,78}\w)?")


class Folder:
    """What it opens goes into the app's registry, under the one owner's token."""

    def __init__(self, path: Path, token: str, registry: Registry) -> None:
        self.path, self.token, self._registry = path.resolve(), token, registry
        # By file: its bytes when it was opened, what is served, and its [table].
        self._opened: dict[Path, tuple[bytes, Served, Any]] = {}
        self._lock, self._running = threading.RLock(), ExitStack()

    def close(self) -> None:
        self._running.close()

    def _files(self) -> dict[str, Path]:
        found = [*self.path.glob("*.toml"), *self.path.glob("demos/*/*.toml")]
        inside = [file for file in found if file.is_file() and file.resolve().is_relative_to(self.path)]
        inside.sort(key=_last_changed, reverse=True)
        return {file.relative_to(self.path).as_posix(): file for file in inside[:MAX_FILES]}

    def listing(self) -> list[dict[str, Any]]:
        """The latest first. A file that cannot be opened has a `problem`, and other TOML is passed over."""
        entries = []
        for name, file in self._files().items():
            entry = {"file": name, "title": file.stem, "changed": _last_changed(file)}
            try:
                with tomlfile.reading(file) as keys:
                    page = keys.get("page") if isinstance(keys.get("page"), dict) else {}
                if keys.keys().isdisjoint(["space", "candidates", "arms"]):
                    continue
                # Listing a folder must not run its Python.
                if ".py:" in str((page or {}).get("preview")) and file not in self._opened:
                    entries.append(entry | {"aim": "Opening it runs its Python preview", "kind": "eye"})
                else:
                    entries.append(entry | _summary(self.open(name)))
            except Error as error:
                entries.append(entry | {"problem": str(error).removeprefix(f"{file}: ")})
        return entries

    def open(self, name: str) -> Served:
        """The study or test of a file in the listing, read again if the file was edited."""
        file = self._files().get(name)
        if file is None:
            raise NotFound(f"There is no study file {shown(name)} in this folder.")
        with self._lock:
            with tomlfile.reading(file) as keys:
                self._check_stays_inside(file, keys)
            content = file.read_bytes()
            if file not in self._opened or self._opened[file][0] != content:
                loaded = studyfile.load(file)
                self._opened[file] = content, self._serve(loaded, file), loaded.table
            return self._opened[file][1]

    def _check_stays_inside(self, file: Path, keys: dict[str, Any]) -> None:
        storage = tomlfile.beside(file, "storage", keys.get("storage", f"{file.stem}.db"))
        earlier = keys.get("learn_from", [])
        sources = [
            tomlfile.beside(file, "learn_from", n)
            for n in (earlier if isinstance(earlier, list) else [earlier])
        ]
        # Opening an earlier study's file writes to its database too.
        for place in [storage, *(each for each in sources if tomlfile.is_study_file(each))]:
            if not isinstance(place, Path) or not place.resolve().is_relative_to(self.path):
                raise Invalid(f"It keeps data outside this folder. Open it with: dialin serve {file.name}")

    def _serve(self, loaded: studyfile.StudyFile, file: Path | None) -> Served:
        served: Served = (
            ServedStudy(loaded.study, loaded.page, loaded.path.parent, self.token)
            if isinstance(loaded.study, Study)
            else ServedBandit(loaded.study, loaded.page, self.token)
        )
        key = (served.section, served.name)
        for other, (_, each, _) in self._opened.items():
            if other != file and other.exists() and (each.section, each.name) == key:
                raise Conflict(f"{other.name} has the name {shown(served.name)} too. Rename one.")
        self._registry[key] = served
        return served

    def template(self, served: ServedStudy) -> Template:
        with self._lock:
            written = next((keys for _, each, keys in self._opened.values() if each is served), None)
        return Template.from_keys(written, served.study)

    def benches_for(self, header: list[str]) -> list[dict[str, str]]:
        """The open studies of measurements that have a column here for every parameter and outcome."""
        with self._lock:
            studies = [
                each
                for file, (_, each, _) in self._opened.items()
                if isinstance(each, ServedStudy) and file.exists()
            ]
        return [
            {"title": each.page.title or each.name, "page": page_of(each)}
            for each in studies
            if has_bench(each) and {*each.study.space.names, *each.study.spec.objectives} <= set(header)
        ]

    def new_file(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise Invalid(
                f"Name the study with letters, digits, spaces or hyphens, up to 80; got {shown(name)}."
            )
        if ("studies", name) in self._registry and any(f.stem == name for f in self._files().values()):
            raise Conflict(f"There is a study named {shown(name)} already. Choose another name.")
        return self.path / f"{name}.toml"

    def free_name(self, wish: str) -> str:
        stem = re.sub(r"[^\w-]+", "-", Path(wish).stem)[:60].strip("-") or "study"
        taken = {file.name.casefold() for file in [*self.path.iterdir(), *self._files().values()]}
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return next(
            name for name in names if taken.isdisjoint(f"{name}{end}".casefold() for end in (".toml", ".db"))
        )

    def demo(self, name: str) -> Served:
        """A demo, from its copy in demos/. The A/B test's simulated visitors are kept nowhere."""
        source = demos.study_file(name)
        with self._lock, tomlfile.reading(source) as keys:
            if not tomlfile.is_test(keys):
                home = self.path / "demos" / source.stem
                if not home.resolve().is_relative_to(self.path):
                    raise Invalid("demos leads outside this folder.")
                if not (home / source.name).exists():
                    demos.copy(name, home)
                return self.open(f"demos/{source.stem}/{source.name}")
            if (key := ("bandits", f"{source.stem} (simulated)")) not in self._registry:
                from dialin.bandit import Bandit

                test = Bandit(**{k: each for k, each in keys.items() if k != "page"}, name=key[1])
                self._serve(studyfile.StudyFile(test, keys.get("page", {}), source), None)
                self._running.enter_context(visiting(test))
            return self._registry[key]


def _last_changed(file: Path) -> float:
    return max(each.stat().st_mtime for each in (file, file.with_suffix(".db")) if each.exists())


def page_of(served: Served) -> str:
    """Where its owner goes on: the bench for measurements, the answer page for taste, or the dashboard."""
    start = f"{served.section}/{quote(served.name, safe='')}/"
    if not isinstance(served, ServedStudy):
        return f"{start}dashboard"
    return f"{start}bench" if has_bench(served) else start


def has_bench(served: ServedStudy) -> bool:
    """Whether its owner runs the trials and measures them, with no page put to anyone."""
    spec, page = served.study.spec, served.page
    is_put_to_people = page.question or served.preview.kind != "values"
    return spec.feedback.kind in ("number", "yes-no") and not spec.has_threshold and not is_put_to_people


def _summary(served: Served) -> dict[str, Any]:
    entry = {
        "page": page_of(served),
        "dashboard": f"{served.section}/{quote(served.name, safe='')}/dashboard",
    }
    if isinstance(served, ServedBandit):
        aim = f"A/B test of {display.counted(len(served.bandit.arms), 'arm')}"
        return entry | {"title": served.title or served.name, "kind": "test", "aim": aim}
    assert isinstance(served, ServedStudy)
    return entry | {
        "title": served.page.title or served.name,
        "kind": "table" if has_bench(served) else "eye",
        "aim": display.aim(served.study.spec),
        "tally": display.tally(served.study.trials) or "no trials yet",
    }
