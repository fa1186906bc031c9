"""How long each feature takes through Python, in each kind of storage, at a usual size and at ten times that.

    python -m benchmarks.speed.features [--postgres postgresql://user:password@localhost/scratch] [--cpu]

Studies have six parameters, and simulated people answer. A step is an ask and its tell: the mean of five that
follow a first. `best`, `pareto` and `predict` are timed just after a new answer. --cpu counts this process's
CPU time in place of the clock, for a busy machine. The studies are left in the PostgreSQL database.
"""

import argparse
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import dialin
import dialin.study.engine  # so that no time includes an import
from benchmarks.people import Person, Taste, study_for
from benchmarks.speed.startup import peak_megabytes
from benchmarks.trials.feedback import KINDS

USUAL, MANY, STEPS = 30, 10_000, 5
TASTE = Taste.drawn("bowl", 6, 0)
NUMBER, OUTCOMES = dialin.Number(), {"own": "minimize", "opposite": "minimize"}
PERSON, OPPOSITE = Person(TASTE, 0), Person(TASTE.opposite(), 1)

# A row's title, what to time, and how many times to run it.
Job = tuple[str, Callable[[], object], int]


def answer(trial: dialin.Trial, named: bool) -> Any:
    return (
        {"own": PERSON.answer(trial), "opposite": OPPOSITE.answer(trial)} if named else PERSON.answer(trial)
    )


@cache
def rows(feedback: Any, count: int, people: int = 1, named: bool = False) -> list[dict[str, Any]]:
    """Answers to random questions, the same for each storage."""
    trials = []
    while len(trials) < count:
        trials += study_for(TASTE, feedback, len(trials), acquisition="random").ask_many(min(count, 100))
    return [
        {"params": trial.options, "answer": answer(trial, named), "person": number % people}
        for number, trial in enumerate(trials)
    ]


def filled(storage: Any, feedback: Any, count: int, people: int = 1, named: bool = False) -> dialin.Study:
    goal, name = OUTCOMES if named else "minimize" if feedback == NUMBER else None, secrets.token_hex(8)
    study = dialin.Study(TASTE.space, goal=goal, feedback=feedback, seed=0, storage=storage, name=name)
    study.add_many(rows(feedback, count, people, named))
    return study


def step(study: dialin.Study, size: int = 1) -> None:
    for trial in study.ask_many(size, 0):
        study.tell(trial, answer(trial, isinstance(study.spec.goal, dict)))


def steps(title: str, study: dialin.Study, size: int = 1) -> Job:
    step(study)
    return title, partial(step, study, size), STEPS


def at_size(storage: Any, count: int) -> Iterator[Job]:
    for feedback in KINDS:
        yield steps(f"a step, {feedback}", filled(storage, feedback, count))
    yield steps("a batch of 8", study := filled(storage, NUMBER, count), 8)
    yield "best", study.best, 1
    step(study)
    yield "predict, 1,000 settings", partial(study.predict, [r["params"][0] for r in rows(NUMBER, 1000)]), 1
    yield steps("a step, two objectives", study := filled(storage, NUMBER, count, named=True))
    yield "pareto", study.pareto, 1
    yield steps(
        "a step, as many people, 10 galleries each", study := filled(storage, KINDS[4], 10 * count, count)
    )
    yield "best, of those people", study.best, 1
    yield "add_many", partial((study := filled(storage, NUMBER, 0)).add_many, rows(NUMBER, count)), 1
    if storage:
        yield "reopening", partial(dialin.Study.open, storage, study.name), 1


def with_many(storage: Any) -> Iterator[Job]:
    yield "add_many", partial((study := filled(storage, NUMBER, 0)).add_many, rows(NUMBER, MANY)), 1
    yield "the first step", partial(step, study), 1
    yield steps("a step", study)
    yield "best", study.best, 1
    yield "trials", lambda: study.trials, 1
    if storage:
        yield "reopening", partial(dialin.Study.open, storage, study.name), 1


def milliseconds(jobs: Iterator[Job], clock: Callable[[], float]) -> dict[str, float]:
    times = {}
    for title, job, repeats in jobs:
        start = clock()
        for _ in range(repeats):
            job()
        times[title] = 1000 * (clock() - start) / repeats
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postgres", help="the URL of a scratch database")
    parser.add_argument("--cpu", action="store_true")
    args = parser.parse_args()
    timed = partial(milliseconds, clock=time.process_time if args.cpu else time.perf_counter)
    with tempfile.TemporaryDirectory() as folder:
        storages = {"memory": None, "SQLite": Path(folder, "features.db")}
        storages |= {"PostgreSQL": args.postgres} if args.postgres else {}
        for storage in storages.values():
            step(filled(storage, NUMBER, USUAL))  # loads the modules
        parts = {
            f"{count} answers": [timed(at_size(storage, count)) for storage in storages.values()]
            for count in (USUAL, 10 * USUAL)
        }
        many = [timed(with_many(storage)) for storage in storages.values()]
    print(f"| ms, at {' / '.join(parts)} | {' | '.join(storages)} |\n{'|---' * (1 + len(storages))}|")
    for suffix, sizes in [("", list(parts.values())), (f", {MANY:,} results", [many])]:
        for title in sizes[0][-1]:
            cells = (" / ".join(f"{t[title]:.0f}" for t in each if title in t) for each in zip(*sizes))
            print(f"| {title}{suffix} | {' | '.join(cells)} |")
    print(f"\nThe process peaked at {peak_megabytes():.0f} MB.")


if __name__ == "__main__":
    main()
