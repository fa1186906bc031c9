"""A sheet's own layout, in which new rows are written: the `[table]` of a study file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from dialin.errors import Invalid, shown, table
from dialin.records import Trial
from dialin.space import Params, Space
from dialin.study import Study
from dialin.tables.cells import decimal_mark
from dialin.tables.columns import counts_rows
from dialin.tables.files import Percent
from dialin.tables.layout import Layout
from dialin.tables.reading import Reading
from dialin.tables.relations import Link
from dialin.tables.writing import delimited, for_excel, table_bytes


@dataclass(frozen=True)
class Template:
    """The columns of a table, and how it writes its cells."""

    columns: list[str]
    suffix: str = ".csv"
    separator: str = ","
    decimal: str = "."
    # Columns that an import leaves out.
    ignore: list[str] = field(default_factory=list)
    # Columns that show a % after each number.
    percent: list[str] = field(default_factory=list)
    # By column of running numbers, what to add to a trial's id.
    numbered: dict[str, int] = field(default_factory=dict)
    # By column, the `leader` that it follows, the `pairs` of their values, and whether those lie `straight`.
    follows: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, reading: Reading) -> Self:
        sheet = reading.sheet
        titles = {title: column for column, title in enumerate(sheet.header) if title}
        numbered = {}
        for title in reading.left_out if sheet.rows and not reading.chooses else ():
            cells = list(map(str, sheet.cells(titles[title])))
            counts = sheet.names_rows(titles[title]) or counts_rows(sheet, titles[title])
            if counts and all(cell.isascii() and cell.isdigit() and len(cell) < 16 for cell in cells):
                numbered[title] = max(map(int, cells)) - len(cells)
        return cls(
            list(titles),
            ".xlsx" if sheet.separator is None else ".tsv" if sheet.path.suffix.lower() == ".tsv" else ".csv",
            sheet.separator or ",",
            decimal_mark(sheet) if sheet.separator else ".",
            [title for title in titles if title in {*reading.ignored, *reading.left_out, *reading.links}],
            [
                t
                for t in reading.values
                if any(str(cell).endswith("%") for cell in sheet.cells(titles[t])[:20])
            ],
            numbered,
            {
                name: {"leader": link.leader, "pairs": [*map(list, link.pairs)], "straight": link.straight}
                for name, link in reading.links.items()
            },
        )

    @classmethod
    def from_keys(cls, written: object, study: Study) -> Self:
        """From a study file's `[table]`. Without one, a column for each parameter and outcome."""
        layout = Layout(study.spec)
        needed = [*study.space.names, *(layout.outcomes or [layout.own("answer")])]
        keys = {"columns": needed} | dict(
            table("[table]", written or {}, [each.name for each in fields(cls)])
        )
        usual = vars(cls([]))
        for name, value in keys.items():
            if type(value) is not type(usual[name]):
                raise Invalid(f"In [table], {name} must be like {shown(usual[name])}; got {shown(value)}.")
        keys["columns"] = [*keys["columns"], *(name for name in needed if name not in keys["columns"])]
        template = cls(**keys)  # type: ignore[arg-type]
        if template.suffix not in (".csv", ".tsv", ".xlsx") or template.separator not in tuple(",;\t|"):
            raise Invalid(
                "In [table], suffix is .csv, .tsv or .xlsx, and separator is one of , ; | or a tab."
            )
        try:
            template.row(dict.fromkeys(study.space.names))
            sum(template.numbered.values())
        except (LookupError, TypeError, ValueError):
            raise Invalid("In [table], follows or numbered is not as dialin wrote it. Delete it.") from None
        return template

    def to_keys(self) -> dict[str, Any]:
        usual = vars(Template([]))
        return {name: value for name, value in vars(self).items() if value != usual[name]}

    def row(self, params: Params) -> Params:
        """These settings and the columns that follow from them, in the table's order."""
        cells = Space.flat(params)
        for name, keys in self.follows.items():
            link = Link(keys["leader"], dict(keys["pairs"]), keys.get("straight", False))
            cells[name] = link.follow(params.get(link.leader))
        return {name: _tidy(cells[name]) for name in self.columns if name in cells}

    def content(self, trials: Sequence[Trial], name: str | Path, more: Sequence[Params] = ()) -> bytes:
        """A file of that name with a row for each trial, its results left empty. `more` has other cells."""
        suffix, rows = Path(name).suffix.lower(), []
        for index, trial in enumerate(trials):
            cells = {title: trial.id + offset for title, offset in self.numbered.items()}
            cells |= (more[index] if more else {}) | self.row(trial.params)
            rows.append([self._cell(title, cells.get(title), suffix) for title in self.columns])
        if suffix == self.suffix == ".csv":
            return for_excel(delimited([self.columns, *rows], self.separator))
        return table_bytes(name, [self.columns, *rows])

    def _cell(self, title: str, value: Any, suffix: str) -> Any:
        if type(value) not in (int, float):
            return value
        shown_as = Percent(value) if title in self.percent else value
        return _WithComma(shown_as) if self.decimal == "," and suffix != ".xlsx" else shown_as


@dataclass(frozen=True)
class _WithComma:
    """Not text, which would be guarded against being a formula if it is negative."""

    number: Any

    def __str__(self) -> str:
        return str(self.number).replace(".", ",")


def _tidy(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
