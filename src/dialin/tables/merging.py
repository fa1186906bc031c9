"""What each row of an imported table is to the study: there already, a result, a correction, or new.

A trial that a row made has the key "table:TABLE:ORIGIN.CONTENT.N". TABLE is shared by the rows of one table
through all its versions, ORIGIN is where the file was, and CONTENT is what the row said. A trial that a row
completed or corrected has the same as a tag.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from dialin.details import DETAILS
from dialin.errors import Conflict, shown
from dialin.records import Trial
from dialin.space import Space
from dialin.study.recording import how_it_ended
from dialin.tables.matching import QUESTION, Flat, Matcher, digest, digits, facts_of, flat

_MARK = "table"
_STAMP = re.compile(r"\S+T[\d:]+\.\d{3}\+00:00")
_OF_AN_ENDING = ("state", "answer", "params", *DETAILS)
# Fewer equal rows than this can be chance, as with two days' ratings of the same settings.
_BEYOND_CHANCE = 3


class Merge:
    """`run` fills in `changes`: by row, what `Study.add_many` takes."""

    def __init__(
        self, rows: list[dict[str, Any]], places: list[str], origin: str, edited: bool | None
    ) -> None:
        self._rows, self._places, self._origin, self._edited = rows, places, origin, edited
        self._matcher = Matcher([flat(row) for row in rows])
        self._questions = Matcher([flat(row, QUESTION) for row in rows])
        self._free = set(range(len(rows)))
        self._table: str | None = None
        self._own = ""
        # The trials that a row has been found for.
        self._seen: set[int] = set()
        self._rounded: list[int] = []
        self.changes: dict[int, dict[str, Any]] = {}
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []

    def run(self, trials: Sequence[Trial], stamps: Sequence[tuple[str | None, str | None]]) -> None:
        """`stamps` has each row's id and time of asking, as an export gives them."""
        self._take_exported({str(trial.id): trial for trial in trials}, stamps)
        others = [trial for trial in trials if trial.id not in self._seen]
        tables: dict[str, list[Trial]] = defaultdict(list)
        for trial in others:
            tables[_mark_of(trial)[0]].append(trial)
        self._own = digest([self._origin, len(tables.keys() - {""})])
        if self._edited is not False:
            self._take_earlier(tables)
        self._take_pending([t for t in others if t.state == "pending" and t.id not in self._seen])
        keys = {trial.key for trial in trials}
        repeats: Counter[str] = Counter()
        for index in sorted(self._free):
            mark = self._mark(index)
            while (key := f"{mark}.{repeats[mark]}") in keys:
                repeats[mark] += 1
            keys.add(key)
            self._change(index, "added", self._rows[index] | {"key": key})
        if self._rounded:
            place = self._places[min(self._rounded)]
            self.notes.append(f"Kept the study's numbers where the table has fewer digits, as in {place}.")

    def replaced(self, trials: Sequence[Trial]) -> dict[int, Trial]:
        """By added row, the pending trial that has its settings and lacks only its person or block."""
        ended = self._seen | {facts.get("trial") for facts in self.changes.values()}
        waiting = [
            t for t in trials if t.state == "pending" and t.id not in ended and not (t.person or t.block)
        ]
        added = {
            i for i, row in self.changes.items() if "key" in row and (row.get("person") or row.get("block"))
        }
        settings = Matcher([flat(row, ["params"]) for row in self._rows] if waiting and added else [])
        return settings.pair(waiting, _question, added)

    def _mark(self, index: int) -> str:
        return f"{_MARK}:{self._table or self._own}:{self._origin}.{digest(self._matcher.rows[index])}"

    def _change(self, index: int, kind: str, facts: dict[str, Any]) -> None:
        self._free.discard(index)
        self.changes[index] = facts
        self.counts[kind] += 1

    def _end(self, index: int, trial: Trial, marked: bool = True) -> None:
        row, correcting = self._rows[index], trial.state != "pending"
        facts = {name: row.get(name) for name in _OF_AN_ENDING} | {"trial": trial.id, "correct": correcting}
        facts["params"] = [
            {name: _unrounded(old.get(name), value) for name, value in new.items()}
            for old, new in zip(map(Space.flat, trial.options), map(Space.flat, row["params"]))
        ]
        if marked:
            facts["tags"] = (trial.tags or {}) | (row.get("tags") or {}) | {_MARK: self._mark(index)}
        if correcting:
            stored, written = flat(facts_of(trial)), self._matcher.rows[index]
            changed = [n for n in self._matcher.differences(stored, index) if n != "state"]
            parts = [
                f"{n.split('.')[-1]} from {_text(stored.get(n))} to {_text(written.get(n))}" for n in changed
            ]
            self.notes.append(f"{self._places[index]}: corrected trial {trial.id}, {', '.join(parts)}.")
        self._change(index, "corrected" if correcting else "completed", facts)

    def _take_exported(self, trials: dict[str, Trial], stamps: Sequence[tuple[Any, Any]]) -> None:
        """Rows that an export of this study wrote. A spreadsheet may have rewritten their times."""
        taken: set[int] = set()
        for index, (number, stamp) in enumerate(stamps):
            if not stamp or (trial := trials.get(number)) is None:
                continue
            same_time = trial.asked_at and stamp == trial.asked_at.isoformat(timespec="milliseconds")
            if not same_time and (_STAMP.fullmatch(stamp) or not self._same_question(trial, index)):
                continue
            if trial.id in taken and self._rows[index]["state"] != "pending":
                raise Conflict(
                    f"{self._places[index]}: trial {trial.id} is in the table twice. "
                    "Clear the id of a row that is a repeat."
                )
            self._free.discard(index)
            self._seen.add(trial.id)
            if self._rows[index]["state"] == "pending":
                continue
            taken.add(trial.id)
            if any(not self._matcher.differences(each, index) for each in _versions(trial)):
                self._rounded += [index] * (self._matcher.rows[index] not in _versions(trial))
                continue
            if trial.state != "pending" and not self._edited:
                raise Conflict(
                    f"{self._places[index]}: trial {trial.id} is already {how_it_ended(trial)}, and the row "
                    "differs from it. If the row is right, import with --edited to correct the trial."
                )
            self._end(index, trial, marked=False)

    def _pairs(self, trials: Sequence[Trial]) -> dict[int, Trial]:
        """By row, the trial that says the same. Each row and each trial pairs once."""
        return self._matcher.pair(trials, _versions, self._free)

    def _take_earlier(self, tables: dict[str, list[Trial]]) -> None:
        """Rows of tables that were imported before: first the one from this file, then any copied into it."""
        here = {
            name for name, trials in tables.items() if any(_mark_of(t)[1] == self._origin for t in trials)
        }
        shared = {name: len(self._pairs(trials)) for name, trials in tables.items()}
        names = sorted(tables, key=lambda name: (name not in here, -shared[name]))
        for name in names:
            if not self._free:
                return
            pairs = self._pairs(tables[name])
            paired = {trial.id for trial in pairs.values()}
            gone = [t for t in tables[name] if t.id not in paired and t.state != "pending"]
            from_here = name in here and self._table is None
            mended = self._mended(gone, self._free - pairs.keys()) if pairs or from_here else {}
            if not self._is_same_table(from_here, pairs, gone, mended):
                continue
            self._table = self._table or name or None
            self._free -= pairs.keys()
            self._seen |= paired
            self._rounded += [
                i for i, trial in pairs.items() if self._matcher.rows[i] not in _versions(trial)
            ]
            if pairs and name not in here:
                self.notes.append(
                    f"Took {len(pairs)} rows for copies of trials that the study has. "
                    "If they are new trials, import with --new."
                )
            for index, trial in mended.items():
                self._mend(index, trial)
            if name and (kept := sorted({t.id for t in gone} - {t.id for t in mended.values()})):
                self.notes.append(f"The study keeps the trials {shown(kept)}, which left the table.")

    def _is_same_table(
        self, from_here: bool, pairs: dict[int, Trial], gone: list[Trial], mended: dict[int, Trial]
    ) -> bool:
        """Whether the rows are a version of that table. Where it is in doubt, the user says."""
        results = [index for index, trial in pairs.items() if trial.state != "pending"]
        # Measurements of many digits do not come out equal twice.
        answers = (v for i in results for n, v in self._matcher.rows[i].items() if n.startswith("answer"))
        precise = sum(isinstance(value, float) and digits(value)[0] >= 4 for value in answers)
        beyond_chance = len(results) + precise >= _BEYOND_CHANCE
        if from_here:
            # A result that gained an outcome is no sign of another table. Many changed ones are.
            changed = sum(
                not _versions(t)[0].items() <= self._matcher.rows[i].items() for i, t in mended.items()
            )
            kept = len(pairs) + len(mended) - changed
            if kept and (kept >= len(gone) or not self._free - pairs.keys()) and changed <= max(1, kept / 4):
                return True
            doubtful = bool(results) or any(self._same_question(t, i) for i, t in mended.items())
        elif beyond_chance and (not gone or (precise >= 2 and not mended)):
            return True
        else:
            mostly = beyond_chance and len(results) > len(gone)
            doubtful = bool(results) and (not gone or precise >= 2 or mostly)
        if doubtful and not self._edited:
            index, trial = next(iter((mended or pairs).items()))
            raise Conflict(
                f"{self._places[index]} is like trial {trial.id}, which is {how_it_ended(trial)}, and "
                f"{len(results)} of {len(results) + len(gone)} results from then are in this table. If it is "
                "the same table, edited, import with --edited. If these are new trials, import with --new."
            )
        return doubtful

    def _same_question(self, trial: Trial, index: int) -> bool:
        return not self._questions.differences(_question(trial)[0], index)

    def _mended(self, gone: list[Trial], free: set[int]) -> dict[int, Trial]:
        """By row, the trial that has its settings and another result; failing that, all but one cell."""
        mended = self._questions.pair(gone, _question, free)
        paired = {trial.id for trial in mended.values()}
        left = [trial for trial in gone if trial.id not in paired]
        for trial in left if len(left) * len(free) <= 100_000 else ():  # so many are not slips
            stored = flat(facts_of(trial))
            for index in sorted(free - mended.keys()):
                if len(self._matcher.differences(stored, index)) == 1:
                    mended[index] = trial
                    break
        return mended

    def _mend(self, index: int, trial: Trial) -> None:
        row = self._rows[index]
        if (row.get("person"), row.get("block")) != (trial.person, trial.block):
            if not self._edited:
                raise Conflict(
                    f"{self._places[index]} is trial {trial.id} with another person or block, which cannot "
                    "be corrected. To add it beside that trial, import with --edited."
                )
        elif row["state"] == "pending":
            self._free.discard(index)
            self.notes.append(f"{self._places[index]} has no result now. Trial {trial.id} keeps its own.")
        else:
            self._end(index, trial)

    def _take_pending(self, trials: Sequence[Trial]) -> None:
        """A row with a pending trial's settings is that trial."""
        for index, trial in self._questions.pair(trials, _question, self._free).items():
            if _barely_rounded(_question(trial)[0], self._questions.rows[index]):
                self._free.discard(index)
                if self._rows[index]["state"] != "pending":
                    self._end(index, trial)


def _question(trial: Trial) -> list[Flat]:
    return [flat(facts_of(trial), QUESTION)]


def _mark_of(trial: Trial) -> list[str]:
    """Its table, origin and content; empty for a trial that came from no table."""
    mark, _, rest = str((trial.tags or {}).get(_MARK) or trial.key).partition(":")
    return [*rest.replace(":", ".").split("."), "", ""][:3] if mark == _MARK else ["", "", ""]


def _versions(trial: Trial) -> list[Flat]:
    """What a row that agrees with the trial may say. A table need not know of a later `correct`."""
    facts = facts_of(trial)
    versions = [flat(facts)]
    if (trial.earlier_answers or trial.suggested) and _mark_of(trial)[2] != digest(versions[0]):
        for options in filter(None, [trial.options, trial.suggested]):
            for answer in filter(lambda each: each is not None, [trial.answer, *trial.earlier_answers]):
                versions.append(flat(facts | {"params": options, "state": "answered", "answer": answer}))
    return versions


def _barely_rounded(stored: Flat, written: Flat) -> bool:
    """0 is a rounding of 0.3, but hardly the same trial."""
    return all(
        v == written[n] or math.isclose(v, written[n], rel_tol=0.02, abs_tol=0.005) for n, v in stored.items()
    )


def _unrounded(stored: Any, written: Any) -> Any:
    both = isinstance(stored, float) and isinstance(written, float)
    return stored if both and math.isclose(stored, written, rel_tol=1e-5) else written


def _text(value: Any) -> str:
    return "nothing" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
