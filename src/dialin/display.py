"""Studies and estimates as people read them: as text for a terminal, and as HTML for a notebook or report."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dialin.records import Estimate, Spec, Trial
    from dialin.space import Parameter, Params, Space, Vector

Rows = Sequence[Sequence[str]]


def text(value: Any, digits: int = 6) -> str:
    """Never fewer digits than the whole part has, and no character that would move the cursor."""
    if isinstance(value, float):
        if 10 ** (digits - 1) <= abs(value) <= 1e15:
            return f"{value:.1f}".removesuffix(".0")
        return f"{value + 0.0:.{digits}g}"
    if isinstance(value, dict):
        return ", ".join(f"{name}={text(each, digits)}" for name, each in value.items())
    if isinstance(value, list):
        return " ".join(text(each, digits) for each in value)
    written = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", written)


def setting(space: "Space", name: str, value: Any, digits: int = 6) -> str:
    """With more digits where it takes them to tell apart the values of a narrow range far from 0."""
    span = getattr(space[name], "high", 0) - getattr(space[name], "low", 0)
    if isinstance(value, float) and abs(value) < 1e-13 * span and getattr(space[name], "low", 0) < 0:
        return "0"  # round-off, at the middle of a range such as -1 to 1
    while isinstance(value, float) and digits < 17 and abs(float(text(value, digits)) - value) > 1e-3 * span:
        digits += 1
    return text(value, digits)


def with_units(space: "Space", params: "Params", digits: int = 6) -> dict[str, str]:
    """By column, so each number of a vector has its own name."""
    columns = space.flat(params).items()
    return {n: f"{setting(space, n, v, digits)} {space[n].unit or ''}".rstrip() for n, v in columns}


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def described(parameter: "Parameter | Vector") -> str:
    keys, unit = parameter.to_json(), f" {parameter.unit}" if parameter.unit else ""
    if values := keys.get("values"):
        more = f", and {len(values) - 5:,} more" if len(values) > 6 else ""
        words = f"one of {', '.join(map(text, values[:5] if more else values))}{unit}{more}"
    elif keys["low"] == keys["high"]:
        words = f"always {text(keys['low'], 12)}{unit}"
    else:
        kind = "whole numbers" if keys.get("integer") else f"{keys.get('size', '')} numbers".lstrip()
        words = f"{kind} from {text(keys['low'], 12)} to {text(keys['high'], 12)}{unit}"
        words += f" in steps of {text(keys['step'])}" if "step" in keys else ", log scale" * keys["log"]
        words += ", circular" * keys.get("circular", False)
    return f"{words}, {condition(parameter)}" if parameter.when else words


def condition(parameter: "Parameter | Vector") -> str:
    parts = [f"{name} is {' or '.join(map(text, values))}" for name, values in (parameter.when or {}).items()]
    return f"when {' and '.join(parts)}"


def aim(spec: "Spec") -> str:
    """What the study looks for, in one line."""
    kind = spec.feedback
    if spec.named:
        goals = ", ".join(_wanted(each, name) for name, each in spec.aims.items())
        return goals if kind.kind == "number" else f"{goals}, from {kind.asked_for}"
    if kind.size > 1:
        return f"find the favourite, from {kind.asked_for}"
    return _wanted(
        spec.aims[spec.objectives[0]], "the chance of yes" if kind.kind == "yes-no" else kind.asked_for
    )


def _wanted(aim: Any, what: str) -> str:
    if isinstance(aim, str):
        return f"{aim} {what}"
    return (f"bring {what} to " if aim.kind == "target" else f"find where {what} crosses ") + text(aim.value)


def quantity(spec: "Spec", outcome: str | None = None) -> str:
    """What `predict` and `best` give figures for."""
    return (outcome or spec.objectives[0]) if spec.named else spec.feedback.quantity


def interval(value: float, low: float, high: float) -> tuple[str, str]:
    """A value and its interval, to the digits that the interval's width supports. No interval if exact."""
    if not high > low:
        return text(value), ""
    size = max(abs(low), abs(high))
    places = max(2 - math.floor(math.log10(size)), 1 - math.floor(math.log10(high - low)))
    digits = min(places + math.floor(math.log10(size)) + 1, 15)
    middle, first, last = (text(round(float(each), places), digits) for each in (value, low, high))
    return middle if float(middle) else text(value, 2), f"{first} to {last}"


def figures(estimate: "Estimate", name: str = "value") -> list[tuple[str, str, str]]:
    """Each outcome's name, value and interval."""
    if not isinstance(estimate.value, dict):
        return [(name, *interval(estimate.value, estimate.low, estimate.high))]
    return [(n, *interval(value, estimate.low[n], estimate.high[n])) for n, value in estimate.value.items()]


def verdict(estimate: "Estimate") -> str:
    tried = "These settings were tried." if estimate.tried else "These very settings have not been tried."
    if not estimate.effect:
        return f"{tried} The answers so far show no effect of the settings: others may do as well."
    return f"{tried} More trials {'are unlikely to gain much' if estimate.settled else 'may find better'}."


def tally(trials: Iterable["Trial"]) -> str:
    counts = Counter[str](trial.state for trial in trials)
    states = [f"{counts[s]:,} {s}" for s in ("answered", "failed", "skipped", "pending") if counts[s]]
    return ", ".join(states) or "none yet"


def aligned(rows: Rows, indent: str = "  ") -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)


def html_table(rows: Rows, header: Sequence[str] = ()) -> str:
    """Each row starts with its name."""
    left = 'style="text-align:left"' if not header else ""
    head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in header)
    body = "".join(
        f'<tr><th scope="row" {left}>{escape(row[0])}</th>'
        + "".join(
            f"<td {left}>{escape(cell)}</td>" if left else f"<td>{escape(cell)}</td>" for cell in row[1:]
        )
        + "</tr>"
        for row in rows
    )
    return f"<table>{f'<thead><tr>{head}</tr></thead>' if head else ''}<tbody>{body}</tbody></table>"


def for_notebook(title: str, rows: Rows, note: str = "") -> str:
    # The classes stop MathJax from reading the text between two dollar signs as a formula.
    parts = f"<p><b>{escape(title)}</b></p>{html_table(rows)}{f'<p>{escape(note)}</p>' if note else ''}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{parts}</div>'


def _estimate_rows(estimate: "Estimate", spec: "Spec | None") -> tuple[Rows, Rows]:
    params = with_units(spec.space, estimate.params) if spec else estimate.params
    results = [
        (name, f"{value} (95%: {ends})" if ends else value)
        for name, value, ends in figures(estimate, quantity(spec) if spec else "value")
    ]
    return [(name, text(value)) for name, value in params.items()], results


def estimate_text(estimate: "Estimate", spec: "Spec | None" = None) -> str:
    """With its study's spec, the settings have their units."""
    settings, results = _estimate_rows(estimate, spec)
    lines = aligned([*settings, *results]).split("\n")
    parts = ["Best settings", *lines[: len(settings)], "Expected result", *lines[len(settings) :]]
    return "\n".join([*parts, verdict(estimate)])


def estimate_html(estimate: "Estimate", spec: "Spec | None" = None) -> str:
    settings, results = _estimate_rows(estimate, spec)
    return for_notebook("Best settings", settings) + for_notebook(
        "Expected result", results, verdict(estimate)
    )


def respondents(trials: Iterable["Trial"]) -> list[str]:
    """The people who gave an answer. Someone who only opened a question is not counted."""
    return list(dict.fromkeys(trial.person for trial in trials if trial.person and trial.state == "answered"))


def parameter_rows(spec: "Spec") -> Rows:
    return [(name, described(each)) for name, each in spec.space.declared.items()]
