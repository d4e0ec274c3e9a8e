"""Turn records into a table for people."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from fitbook.render.document import TableBlock, rows_to_show
from fitbook.results.estimates import Estimate
from fitbook.wording import numbers

MOST_ROWS = 200
Getter = Callable[[Any], Any]


@dataclass(frozen=True)
class TableColumn:
    header: str
    cell: Callable[[Any], str]
    numeric: bool = True

    def titled(self, header: str) -> Self:
        return replace(self, header=header)

    def of(self, part: Getter) -> Self:
        """The same column, of a part of each row. A row that lacks the part gets a dash."""
        return replace(self, cell=lambda row: numbers.NONE if (own := part(row)) is None else self.cell(own))


def words(header: str, text: Getter) -> TableColumn:
    return TableColumn(header, text, False)


def number(header: str, value: Getter, form: Callable[[Any], str] = numbers.significant) -> TableColumn:
    return TableColumn(header, lambda row: form(value(row)))


def decimals(header: str, value: Getter, places: int) -> TableColumn:
    return TableColumn(header, lambda row: (numbers.readable if places else numbers.fixed)(value(row), places))


def whole(header: str, value: Getter) -> TableColumn:
    return decimals(header, value, 0)


def if_printable(row: Estimate) -> Estimate | None:
    return row if row.printable else None


ESTIMATE = TableColumn("Estimate", numbers.estimate).of(if_printable)
ERROR = TableColumn("SE", numbers.standard_error).of(if_printable)
STATISTIC = number("Statistic", lambda row: row.statistic, numbers.statistic)
P_VALUE = number("p", lambda row: row.p_value, numbers.p_value)
R_SQUARED = number("R²", lambda row: row.r_squared, numbers.share)
ADJUSTED_R_SQUARED = number("Adj. R²", lambda row: row.adj_r_squared, numbers.share)
SIZE = whole("n", lambda row: row.n)


def confidence(level: float) -> TableColumn:
    return TableColumn(f"{numbers.percent(level)} CI", numbers.interval).of(if_printable)


def tabulate(
    caption: str,
    rows: Sequence[Any],
    columns: Sequence[TableColumn],
    note: str = "",
    file: str = "",
    marked: Getter | None = None,
    most: int = MOST_ROWS,
    data_row: Getter | None = None,
) -> TableBlock:
    """Columns with nothing in them are left out. A very long table is cut, but never by a marked row."""
    marks = [bool(marked and marked(row)) for row in rows]
    if len(rows) > most and len(kept := rows_to_show(marks, most)) < len(rows):
        which = ", among them all that are marked" if any(marks) else ""
        note = f"{note} {len(kept):,} of {len(rows):,} rows are shown{which}; tables/{file}.csv has them all.".strip()
        rows = [rows[index] for index in kept]
        marks = [marks[index] for index in kept]
    filled = [(column, cells) for column in columns if set(cells := list(map(column.cell, rows))) - {"", numbers.NONE}]
    body = [numbers.aligned(cells) if column.numeric else cells for column, cells in filled]
    return TableBlock(
        caption,
        [column.header for column, _ in filled],
        [list(row) for row in zip(*body)],
        [column.numeric for column, _ in filled],
        note,
        marks,
        data_rows=list(map(data_row, rows)) if data_row else [],
    )
