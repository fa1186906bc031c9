"""A report that leads with the next batch, and with how far its predictions can be trusted."""

import os
from collections.abc import Sequence
from html import escape
from typing import Any

from dialin import display
from dialin.plots import document, plot
from dialin.study import Study


def write(
    study: Study, path: str | os.PathLike[str], table: Sequence[Sequence[Any]], notes: Sequence[str]
) -> None:
    """`table` is the batch under its header, and `notes` say how the sheet was read."""
    header, *rows = ([display.text(cell) for cell in row] for row in table)
    batch = document.wide("Try next", header, rows)
    figure = plot(study, "fit")
    words = escape(str(figure.get_label()))
    picture = f'<img src="{document.data_url(figure)}" alt="{words}">' if figure.axes else ""
    first = {
        "Try next": batch + "".join(f'<p class="muted">{escape(note)}</p>' for note in notes),
        "How well it predicts": f"<p>{words}</p>{picture}",
    }
    document.write(study, path, first)
