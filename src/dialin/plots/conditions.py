"""The report's parts for a study with stages: who finished, the blind comparison, and the procedure."""

from collections import Counter
from html import escape

from dialin import display
from dialin.evaluation import Contrast, compare
from dialin.evaluation.procedure import paragraphs
from dialin.evaluation.records import records_of
from dialin.protocol import Protocol
from dialin.protocol.roster import STATUSES
from dialin.study import Study


def flow(study: Study) -> str:
    history = study.journal.snapshot()
    if not (protocol := Protocol.stored(history)).stages:
        return ""
    counts = Counter((each.order, each.status) for each in records_of(history, protocol))
    rows = [
        [" → ".join(order) or "Everyone", *(f"{counts[tuple(order), status]:,}" for status in STATUSES)]
        for order in protocol.orders
    ]
    return _table(
        "Participants", ["Order" if protocol.within else "Group", *map(str.capitalize, STATUSES)], rows
    )


def results(study: Study) -> str:
    if not (contrasts := compare(study)):
        return ""
    rows = [
        [
            each.stage,
            _title(each),
            _amount(each, each.difference),
            _interval(each),
            f"{each.people:,}",
            verdict(each),
        ]
        for each in contrasts
    ]
    return _table("Contrasts", ["Stage", "Contrast", "Difference", "Interval", "People", "Verdict"], rows) + (
        '<br><p class="muted">A difference is in grades, or in percentage points of choices won. The '
        "intervals of the conditions hold together in 95% of studies, and so do those of the designs. "
        "An interval that holds 0 does not show that two are equal.</p>"
    )


def procedure(study: Study) -> str:
    return "".join(f"<p>{escape(each)}</p>" for each in paragraphs(study))


def verdict(contrast: Contrast) -> str:
    if contrast.low is None:
        return "Too few people to tell" if contrast.units == contrast.people else "Too few cohorts to tell"
    return f"{contrast.winner} is better" if contrast.winner else "No difference shown"


def _title(contrast: Contrast) -> str:
    among = f", in {contrast.among}" if contrast.among else ""
    what = "Conditions" if contrast.of_conditions else "Designs"
    return f"{what}: {contrast.first} − {contrast.second}{among}"


def _amount(contrast: Contrast, value: float) -> str:
    return f"{100 * value:+.0f} points" if contrast.kind == "compare" else f"{value:+.2f}"


def _interval(contrast: Contrast) -> str:
    if contrast.low is None or contrast.high is None:
        return ""
    return f"{_amount(contrast, contrast.low).removesuffix(' points')} to {_amount(contrast, contrast.high)}"


def _table(name: str, header: list[str], rows: display.Rows) -> str:
    table = display.html_table(rows, header)
    return f'<div class="wide" role="group" aria-label="{name}" tabindex="0">{table}</div>'
