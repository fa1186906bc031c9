"""Kill writers at random moments, and check that nothing acknowledged is lost or doubled.

python -m benchmarks.durability.kills [--kills 200] [--writers 8] [--storage postgresql://...]

Each writer asks and tells, adds batches, and counts visitors of an A/B test, all in one database.
It notes each call in a file before making it, and again once it has returned. The writer that takes a
killed one's place first repeats the call that was cut off, as a user's script would.
Without --storage the database is a temporary SQLite file.
"""

import argparse
import json
import multiprocessing
import os
import random
import secrets
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import dialin

BATCH = 3
_PRELOADED = ["dialin.study.engine", "dialin.bandit.sql_book", "dialin.storage.sql_log", "psycopg"]


def connect(storage: str, name: str) -> tuple[dialin.Study, dialin.Bandit]:
    study = dialin.Study({"x": (0, 1)}, goal="minimize", acquisition="random", storage=storage, name=name)
    return study, dialin.Bandit(["A", "B"], storage=storage, name=f"{name}-ads")


def perform(study: dialin.Study, test: dialin.Bandit, person: str, call: dict[str, Any]) -> Any:
    """Each call has a number of its own, which is its answer."""
    number = call["number"]
    match call["kind"]:
        case "ask":
            trial = study.ask(person)
            return [trial.id, trial.params]
        case "tell":
            return study.tell(call["trial"], number).id
        case "add":
            rows = [{"params": {"x": 0.5}, "answer": number, "key": f"{number}.{n}"} for n in range(BATCH)]
            return [trial.id for trial in study.add_many(rows)]
    arm = test.assign(str(number))
    test.reward(str(number))
    return arm


def notes_of(path: Path) -> list[dict[str, Any]]:
    """A line that a kill cut short counts as not written."""
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.endswith("}")]


def write(storage: str, name: str, path: Path, writer: int, finish: bool) -> None:
    study, test = connect(storage, name)
    call = notes[-1] if (notes := notes_of(path)) else {"kind": "", "number": writer * 10**6, "reply": None}
    with path.open("ab", buffering=0) as file:
        while "reply" not in call or not finish:
            if call["kind"] == "ask" and "reply" in call:
                call = {"kind": "tell", "number": call["number"] + 1, "trial": call["reply"][0]}
            elif "reply" in call:
                call = {"kind": random.choice(["ask", "add", "visit"]), "number": call["number"] + 1}
            file.write(f"\n{json.dumps(call)}".encode())
            call["reply"] = perform(study, test, path.stem, call)
            file.write(f"\n{json.dumps(call)}".encode())


def audit(storage: str, name: str, paths: list[Path]) -> Counter[str]:
    """Compare the database with the writers' notes."""
    study, test = connect(storage, name)
    trials, arms = {trial.id: trial for trial in study.trials}, {}
    for each in test.assignments():
        arms[each.visitor] = each.arm
    figures: Counter[str] = Counter()
    answers: Counter[float] = Counter()
    asked, visits = set(), 0
    for call in (call for path in paths for call in notes_of(path) if "reply" in call):
        number, reply = call["number"], call["reply"]
        if call["kind"] == "ask":
            asked.add(reply[0])
            kept = reply[0] in trials and trials[reply[0]].params == reply[1]
        elif call["kind"] == "visit":
            visits += 1
            kept = arms.get(str(number)) == reply
        else:
            ids = reply if call["kind"] == "add" else [reply]
            answers[number] = len(ids)
            kept = all(each in trials and trials[each].answer == number for each in ids)
        figures.update(acknowledged=1, lost=int(not kept))
    stored = Counter(trial.answer for trial in trials.values() if trial.state == "answered")
    figures["doubled"] = (stored - answers).total() + sum(
        t.asked and t.id not in asked for t in trials.values()
    )
    for count in ("exposures", "successes"):
        excess = sum(getattr(arm, count) for arm in test.summary().values()) - visits
        figures["doubled" if excess > 0 else "lost"] += abs(excess)
    return figures


def torment(storage: str, kills: int, writers: int, folder: Path) -> Counter[str]:
    # A fork server pays for the imports once.
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    context: Any = multiprocessing.get_context("forkserver" if forks else "spawn")
    if forks:
        context.set_forkserver_preload(_PRELOADED)
    name, paths = f"kills-{secrets.token_hex(4)}", [folder / f"writer-{n}.txt" for n in range(writers)]
    sizes = [0] * writers

    def start(writer: int, finish: bool = False) -> Any:
        paths[writer].touch()
        sizes[writer] = paths[writer].stat().st_size
        process = context.Process(
            target=write, args=(storage, name, paths[writer], writer, finish), daemon=True
        )
        process.start()
        return process

    processes, figures = [start(writer) for writer in range(writers)], Counter[str]()
    try:
        while figures["kills"] < kills:
            time.sleep(random.uniform(0, 0.1))
            if not all(process.is_alive() for process in processes):
                raise RuntimeError("A writer ended by itself.")
            writer = random.randrange(writers)
            # Most kills wait for a writer that is at work; the others may find it opening the database.
            if paths[writer].stat().st_size == sizes[writer] and random.random() < 0.97:
                continue
            processes[writer].kill()
            processes[writer].join()
            is_new, notes = paths[writer].stat().st_size > sizes[writer], notes_of(paths[writer])
            figures.update(kills=1, mid_call=int(is_new and "reply" not in notes[-1]))
            processes[writer] = start(writer)
    finally:
        for process in processes:
            process.kill()
            process.join()
    for process in [start(writer, finish=True) for writer in range(writers)]:
        process.join()
        if process.exitcode:
            raise RuntimeError("A writer could not repeat its last call.")
    if Path(storage).is_file():
        with closing(sqlite3.connect(storage)) as connection:
            figures["damaged"] = int(connection.execute("PRAGMA integrity_check").fetchall() != [("ok",)])
    figures.update(audit(storage, name, paths))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--writers", type=int, default=8)
    parser.add_argument("--storage", help="a database that may be left with a study and an A/B test in it")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        storage = arguments.storage or str(Path(folder) / "kills.db")
        figures = torment(storage, arguments.kills, arguments.writers, Path(folder))
    print(json.dumps(figures))
    sys.exit(bool(figures["lost"] or figures["doubled"] or figures["damaged"]))


if __name__ == "__main__":
    main()
