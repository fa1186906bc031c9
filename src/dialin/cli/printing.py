"""Results as a person reads them in a terminal."""

import re
from collections.abc import Sequence
from string import ascii_uppercase as LABELS
from typing import TYPE_CHECKING, Any

from dialin.cli.common import print_json
from dialin.display import aligned, interval, setting, text, with_units

if TYPE_CHECKING:
    from dialin.records import Trial
    from dialin.space import Params, Space


def print_table(rows: Sequence[Sequence[Any]], indent: str = "") -> None:
    print(aligned([[text(cell) for cell in row] for row in rows], indent))


def print_question(trial: "Trial", space: "Space", as_json: bool) -> None:
    if as_json:
        return print_json(trial.to_json())
    print(f"Trial {trial.id}{f' for {trial.person}' if trial.person else ''}: {trial.feedback.prompt}")
    options = [with_units(space, option) for option in trial.options]
    labels = [["", *LABELS[: len(options)]]] if len(options) > 1 else []
    rows = [[name, *(option.get(name) for option in options)] for name in space.names]
    for outcome in trial.predicted[0] if trial.predicted else ():
        figures = (interval(**each[outcome]) for each in trial.predicted or ())
        rows.append([f"expected {outcome}", *(f"{value} ({ends or 'exact'})" for value, ends in figures)])
    print_table([*labels, *(row for row in rows if any(row[1:]))], indent="  ")
    risk = [] if trial.risk is None else [f"Chance of crossing a limit: {trial.risk:.1%}."]
    notes = " ".join([*filter(None, [trial.warning]), *risk])
    return print(notes) if notes else None


def print_ending(trial: "Trial", as_json: bool, space: "Space | None" = None) -> None:
    """With `space`, its settings too."""
    if as_json:
        return print_json(trial.to_json())
    answer = "" if trial.answer is None else f" {text(trial.feedback.labelled(trial.answer))}"
    where = f" at {text(with_units(space, trial.params))}" if space else ""
    return print(f"Trial {trial.id}: {trial.state}{answer}{where}", flush=True)


def css(space: "Space", params: "Params") -> str:
    def escaped(characters: str, written: str) -> str:
        return re.sub(characters, lambda match: f"\\{ord(match[0]):x} ", written)

    lines, css_names = [], {c: f"{n}-{i}" for n in space.vectors for i, c in enumerate(space.columns(n))}
    variables = {}
    for name, value in space.flat(params).items():
        written = str(int(value)) if isinstance(value, bool) else setting(space, name, value)
        variables[name] = written + ("" if isinstance(value, str | bool) else space[name].unit or "")
    # NAME-hue, NAME-saturation and NAME-lightness also make the colour NAME.
    for name in (each.removesuffix("-hue") for each in params if each.endswith("-hue")):
        if all(parts := [variables.get(f"{name}-{part}", "") for part in ("hue", "saturation", "lightness")]):
            variables.setdefault(name, f"hsl({' '.join(parts)})")
    for name, written in variables.items():
        bare = re.sub(r""""[^"\\<\n]*"|'[^'\\<\n]*'|\[[\w -]*\]""", "", written)  # as in a list of fonts
        if re.search(r"[;{}\\<!\"'\[\]]|/\*", bare) or bare.count("(") != bare.count(")"):
            written = '"{}"'.format(escaped(r'["\\<]', written))
        lines.append("  --{}: {};".format(escaped(r"[^\w-]", css_names.get(name, name)), written))
    return "\n".join([":root {", *lines, "}"])
