"""How long the next question takes, for each kind of feedback, for a crowd, and for many results.

    python -m benchmarks.speed.waits

"From cold" is the first question of a study whose answers were just loaded, so everything is fitted. "Then"
is the mean and the longest of the 20 questions after it. The people are simulated.
"""

import time
import tracemalloc
from typing import Any

import numpy as np

import dialin
import dialin.study.engine  # so that no time includes an import
from benchmarks.people import Person, Taste, study_for
from benchmarks.trials.feedback import KINDS


def filled(taste: Taste, feedback: Any, people: int, answers: int) -> dialin.Study:
    asker, study = study_for(taste, feedback, 0, acquisition="random"), study_for(taste, feedback, 0)
    for number in range(people):
        person = Person(taste.similar(number), number)
        for _ in range(0, answers, 25):
            trials = asker.ask_many(25, number)
            study.add_many(
                {"params": t.options, "answer": person.answer(t), "person": number} for t in trials
            )
    return study


def waits(name: str, study: dialin.Study, taste: Taste) -> None:
    person, people, seconds = Person(taste, 0), study.people or [None], []
    for turn in range(21):
        start = time.perf_counter()
        trial = study.ask(people[turn % len(people)])
        seconds.append(time.perf_counter() - start)
        study.tell(trial, person.answer(trial))
    cold, *later = 1000 * np.array(seconds)
    print(
        f"{name:34} from cold {cold:4.0f} ms; then {np.mean(later):4.0f}, at most {max(later):4.0f}",
        flush=True,
    )


def peak_megabytes(study: dialin.Study) -> float:
    tracemalloc.start()
    study.ask(*study.people[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def many_results(taste: Taste, count: int) -> dialin.Study:
    study, rng = study_for(taste, dialin.Number(), 0), np.random.default_rng(0)
    settings = [dict(zip(taste.space, row)) for row in rng.random((count, len(taste.space))).tolist()]
    values = taste.regrets(settings) + 0.1 * rng.normal(size=count)
    study.add_many({"params": params, "answer": value} for params, value in zip(settings, values))
    return study


def main() -> None:
    taste = Taste.drawn("bowl", 10, 0)
    Person(taste, 0).takes_part(study_for(taste, dialin.BestOf(2), 0), 2)  # loads the modules
    for feedback in KINDS:
        waits(f"100 answers, {feedback}", filled(taste, feedback, 1, 100), taste)
    for name, make in [
        ("50 people, 25 galleries each", lambda: filled(taste, dialin.BestOf(4), 50, 25)),
        ("10,000 noisy numbers", lambda: many_results(taste, 10_000)),
    ]:
        waits(name, make(), taste)
        print(f"{'':34} allocates at most {peak_megabytes(make()):.0f} MB")


if __name__ == "__main__":
    main()
