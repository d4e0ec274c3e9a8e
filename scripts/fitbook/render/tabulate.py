"""Turn rows of a tidy table into a table for people."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from fitbook.render import numbers
from fitbook.render.document import Table
from fitbook.tables import Row

MOST_ROWS = 200


class Column(NamedTuple):
    header: str
    cell: Callable[[Row], str]
    numeric: bool = True


def words(header: str, key: str) -> Column:
    return Column(header, lambda row: str(row.get(key) or ""), False)


def whole(header: str, key: str) -> Column:
    return Column(header, lambda row: numbers.fixed(row.get(key), 0))


def number(header: str, key: str, form: Callable[[object], str] = numbers.significant) -> Column:
    return Column(header, lambda row: form(row.get(key)))


def decimals(header: str, key: str, places: int) -> Column:
    return Column(header, lambda row: numbers.fixed(row.get(key), places))


ESTIMATE = Column("Estimate", numbers.estimate)
ERROR = Column("SE", lambda row: numbers.estimate(row, "std_error"))
R_SQUARED = number("R²", "r_squared", numbers.share)
ADJUSTED_R_SQUARED = number("Adj. R²", "adj_r_squared", numbers.share)
P_VALUE = number("p", "p_value", numbers.p_value)


def confidence(level: float) -> Column:
    return Column(f"{numbers.percent(level)} CI", numbers.interval)


def tabulate(
    caption: str,
    rows: Sequence[Row],
    columns: Sequence[Column],
    note: str = "",
    file: str = "",
    marked: Callable[[Row], object] | None = None,
) -> Table:
    """Columns with nothing in them are left out. Of a very long table, the first rows are shown."""
    if len(rows) > MOST_ROWS:
        note = f"{note} The first {MOST_ROWS} of {len(rows):,} rows are shown; tables/{file}.csv has them all.".strip()
        rows = rows[:MOST_ROWS]
    filled = [(column, cells) for column in columns if set(cells := list(map(column.cell, rows))) - {"", numbers.NONE}]
    body = [numbers.aligned(cells) if column.numeric else cells for column, cells in filled]
    return Table(
        caption,
        [column.header for column, _ in filled],
        [list(row) for row in zip(*body)],
        [column.numeric for column, _ in filled],
        note,
        [bool(marked and marked(row)) for row in rows],
    )
