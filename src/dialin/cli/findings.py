"""The commands that say what the answers show about parameters and people."""

from typing import Annotated

from dialin.cli.common import File, Json, Person, Storage, open_study, print_json
from dialin.cli.printing import print_table
from dialin.cli.signatures import Option
from dialin.display import respondents


def importance(
    file: File,
    outcome: Annotated[str | None, Option(help="Which outcome, if not the first.")] = None,
    person: Person = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Print which parameters matter, by the answers."""
    from dialin.plots.findings import NO_EFFECT, percent

    shares = open_study(file, storage).importance(person, outcome)
    if as_json:
        print_json({name: share.to_json() for name, share in shares.items()})
    elif not any(share.low for share in shares.values()):
        print(NO_EFFECT)
    else:
        ranked = sorted(shares.items(), key=lambda pair: (not pair[1].low, -pair[1].value))
        rows = ([name, percent(share), "matters" if share.low else "may not"] for name, share in ranked)
        print_table([["Parameter", "Share of the variation (95% interval)", ""], *rows])


def groups(file: File, storage: Storage = None, as_json: Json = False) -> None:
    """Print the camps that people fall into, with each one's best."""
    from dialin.plots import findings

    camps = (study := open_study(file, storage)).groups()
    if as_json:
        for camp in camps:
            print_json(camp.to_json())
        return
    found = findings.groups(study)
    print(found["words"] or "It takes answers from several people to find groups.")
    if found["rows"]:
        print_table([found["header"], *found["rows"]], indent="  ")


def skill(file: File, person: Person = None, storage: Storage = None, as_json: Json = False) -> None:
    """Print how far each person's answers beat chance."""
    from dialin.plots import findings

    study = open_study(file, storage)
    people: list[str | None] = [*([] if person else respondents(study.trials))] or [person]
    skills = {each: study.skill(each) for each in people}
    if as_json:
        for each, found in skills.items():
            print_json({"person": each} | found.to_json())
        return
    rows = ([each, found.answers, findings.skill_text(found)] for each, found in skills.items())
    print_table([["Person", "Answers", "Above chance"], *rows])
    print(findings.ABOUT_SKILL)
