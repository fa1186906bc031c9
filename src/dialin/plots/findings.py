"""What the answers show about parameters and people, in words: for the report, dashboard and terminal."""

from typing import Any

from dialin import display
from dialin.errors import NotFound
from dialin.records import Share, Skill
from dialin.study import Study

NO_EFFECT = "The answers so far do not show which parameters matter."
ABOUT_SKILL = (
    "Above chance: 0% is answering at random, and 100% is one taste that explains every answer, with a 95% "
    "interval. Not shown may only mean too few answers."
)
MOST_NAMED = 12


def percent(figure: Share | Skill) -> str:
    return f"{figure.value:.0%} ({figure.low:.0%} to {figure.high:.0%})"


def skill_text(found: Skill) -> str:
    """Too few answers are no sign of carelessness."""
    return percent(found) if found.beats_chance else "not shown"


def skill(study: Study, person: str | None) -> str:
    try:
        return skill_text(study.skill(person))
    except NotFound:
        return ""


def groups(study: Study) -> dict[str, Any]:
    """A sentence; and where people fall into camps, a row for each."""
    try:
        camps = study.groups() if len(display.respondents(study.trials)) > 1 else []
    except NotFound:
        camps = []
    names, rows = study.space.names, []
    for camp in camps if len(camps) > 1 else ():
        settings, more = display.with_units(study.space, camp.best.params, 4), len(camp.people) - MOST_NAMED
        who = ", ".join(camp.people[:MOST_NAMED]) + f" and {more:,} more" * (more > 0)
        rows.append(
            [
                display.counted(len(camp.people), "person", "people"),
                *(settings.get(n, "") for n in names),
                who,
            ]
        )
    words = (
        f"People fall into {len(camps)} groups that like different settings. "
        "The best for everyone is a compromise, which may be nobody's favourite."
        if rows
        else "The answers show no groups that like different settings." * len(camps)
    )
    return {"words": words, "header": ["Group", *(f"Best {name}" for name in names), "Who"], "rows": rows}
