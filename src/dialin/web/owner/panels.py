"""What the dashboard's panels show. Each needs only the study, so it can run in another process."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from dialin import display
from dialin.evaluation import tidy_table
from dialin.plots import document, findings, plot, summary
from dialin.study import Study
from dialin.tables.writing import csv_text, delimited, for_excel

T = TypeVar("T")

PEOPLE_A_PAGE, TRIALS_A_PAGE = 8, 12


def overview(study: Study, person: str | None) -> dict[str, Any]:
    spec, space = study.spec, study.space
    found = study.trials if person is None else study.trials_of(person)
    return summary.activity(found) | {
        "best": summary.best(study, person),
        "people": (people := display.respondents(study.trials)),
        "onlookers": len(study.people) - len(people),
        "figures": summary.kinds_for(study),
        "free": summary.free(space),
        "outcomes": _outcomes(study),
        "objectives": spec.objectives,
    }


def _outcomes(study: Study) -> list[str]:
    return list(study.spec.signs) if study.spec.named else []


def one_page(items: Sequence[T], number: int, size: int, row: Callable[[T], Any]) -> dict[str, Any]:
    number = min(number, max(len(items) - 1, 0) // size)
    rows = [row(item) for item in items[number * size : (number + 1) * size]]
    return {"page": number, "first": number * size, "total": len(items), "rows": rows}


def people(study: Study, page: int) -> dict[str, Any]:
    everyone = summary.by_person(study.trials)

    def row(person: str) -> dict[str, Any]:
        found = {"best": summary.best(study, person), "skill": findings.skill(study, person)}
        return summary.activity(everyone[person]) | found | {"person": person}

    return one_page(list(everyone), page, PEOPLE_A_PAGE, row) | {"parameters": study.space.names}


def groups(study: Study) -> dict[str, Any]:
    return findings.groups(study) | {"about_skill": findings.ABOUT_SKILL}


def trials(study: Study, person: str | None, page: int) -> dict[str, Any]:
    """The latest first."""
    found, spec, space = study.trials if person is None else study.trials_of(person), study.spec, study.space

    def row(trial: Any) -> dict[str, Any]:
        return {
            "trial": trial.to_json(),
            "options": summary.options(space, trial),
            "answer": summary.answer_cells(spec, trial, trial.answer),
            "earlier": summary.answer_cells(spec, trial, (None, *trial.earlier_answers)[-1]),
            "time": summary.duration(summary.seconds(trial)),
        }

    size = max(TRIALS_A_PAGE * 2 // max(spec.feedback.size, 2), 3)
    names = {"parameters": space.names, "outcomes": _outcomes(study), "results": summary.answer_columns(spec)}
    return one_page(found[::-1], page, size, row) | names


def figure(study: Study, kind: str, **options: Any) -> dict[str, Any]:
    drawn = plot(study, kind, **options)
    width, height = (round(100 * inches) for inches in drawn.get_size_inches())
    return {
        "image": document.data_url(drawn),
        "description": drawn.get_label(),
        "points": cast(Any, drawn).points(),
        "width": width,
        "height": height,
    }


def csv(study: Study) -> bytes:
    return for_excel(csv_text(study))


def table(study: Study, which: str) -> bytes:
    return for_excel(delimited(tidy_table(study, which)))


def report(study: Study) -> bytes:
    return document.html(study).encode()
