"""A second table below the first. An empty line alone proves nothing, since people also part their groups with one."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from string import digits

import numpy as np

from fitbook.load.body import FIRST_ROWS, NEARBY_ROWS, Body
from fitbook.load.cell_problems import NEVER_CALCULATED, NO_VALUE
from fitbook.load.header import FileLine, filled, is_datum
from fitbook.load.summary_labels import is_bare_summary
from fitbook.load.table import Doubt, Table
from fitbook.words import fold

# What stands in for a number, and so names no column.
_STAND_IN = re.compile(r"[<>≤≥~#].*|\W+|n\.?/?[ad]\.?|[+\-−]?inf|nan|null|none|b[dq]l|lo[dq]|undetermined", re.I)
_NUMBER_WITH_SIGN = re.compile(r"[+\-−]?[\d.,]*\d ?%")


@dataclass(frozen=True)
class _FirstTable:
    """What the rows at the top look like."""

    header: list[str]
    number_columns: set[int]
    text_columns: set[int]
    texts: set[tuple[int, str]]  # with their columns
    no_value: set[str]
    has_sections: bool  # its first rows have a heading too

    def words(self, cells: Sequence[str]) -> dict[int, str]:
        """By position, the cells that could name a column."""
        return {
            position: cell
            for position, cell in enumerate(map(str.strip, cells))
            if cell not in self.no_value and not _is_number(cell) and not _STAND_IN.fullmatch(cell)
        }

    def misfits(self, cells: Sequence[str]) -> set[int]:
        """The positions of words among numbers, and of numbers among words."""
        numbers = {position for position, cell in enumerate(cells) if _is_number(cell)}
        return (self.words(cells).keys() & self.number_columns) | (numbers & self.text_columns)


def _is_number(cell: str) -> bool:
    return is_datum(cell) or _NUMBER_WITH_SIGN.fullmatch(cell.strip()) is not None


def _is_title(line: FileLine) -> bool:
    _, cells = line
    text, *others = set(filled(cells))
    # A title in merged cells is repeated in each of them.
    return not others and not _is_number(text) and not _STAND_IN.fullmatch(text.lstrip("#"))


def _first_table(header: list[str], rows: Sequence[FileLine], missing: Collection[str]) -> _FirstTable:
    no_value = {*NO_VALUE, NEVER_CALCULATED, *missing}
    numbers: Counter[int] = Counter()
    others: Counter[int] = Counter()
    texts = set()
    for _, cells in rows:
        for position, cell in enumerate(map(str.strip, cells)):
            if _is_number(cell):
                numbers[position] += 1
            elif cell not in no_value:
                others[position] += 1
                texts.add((position, cell))
    named = {position for position, name in enumerate(header) if name.strip()}
    number_columns = {position for position in named if numbers[position] > others[position]}
    text_columns = {position for position in named if others[position] and not numbers[position]}
    return _FirstTable(header, number_columns, text_columns, texts, no_value, _is_title(rows[0]))


def _is_header(cells: list[str], next_cells: list[str], first: _FirstTable) -> bool:
    words = first.words(cells)
    known = first.texts | set(enumerate(map(str.strip, next_cells)))
    if any(entry in known for entry in words.items()):
        return False  # a name would not recur in its own column
    among_numbers = {words[position] for position in words.keys() & first.number_columns}
    numbers = [cell.strip() for cell in cells if _is_number(cell)]
    if len(among_numbers) > 1 or (among_numbers and len(words) > 1 and not numbers):
        return True
    if len(words) > 1 and not numbers and first.misfits(next_cells):
        return True
    # A plate's columns are numbered, and its corner is empty or a symbol.
    is_numbered = len(numbers) > 2 and numbers == [str(number + 1) for number in range(len(numbers))]
    return is_numbered and not words and not _is_number(cells[0]) and next_cells[0].strip() == "A"


def _is_heading(cells: list[str], first: _FirstTable) -> bool:
    """Whether a lone text is neither a comment nor the id of a row with no readings, such as S5 below S4."""
    stems = {(position, text.rstrip(digits)) for position, text in first.texts}
    return any((position, word.rstrip(digits)) not in stems for position, word in first.words(cells).items())


def _is_another_table(titles: list[FileLine], rows: list[FileLine], first: _FirstTable) -> bool:
    (_, top), *below = rows
    if below and _is_header(top, below[0][1], first):
        return True
    if not titles or len(filled(first.header)) < 2:
        return False
    if first.misfits(top):
        return True
    return not first.has_sections and any(_is_heading(cells, first) for _, cells in titles)


def _last_line_above(body: Body, gap: int) -> int:
    """The first table's last line of data, which is above its totals and the second table's title."""
    above = reversed(body.between(gap - NEARBY_ROWS, gap))
    data = (line for line, cells in above if not _is_title((line, cells)) and not is_bare_summary(filled(cells)[0]))
    return next(data, int(body.lines[gap - 1]))


def second_tables(
    table: Table, body: Body, header: list[str], used: Collection[int], missing: Collection[str], stop: int
) -> Iterator[Doubt]:
    """Searches the rows before `stop`. `used` has the positions of the columns in use."""
    gaps = [gap for gap in body.gaps if gap < stop]
    first = None
    for gap in gaps:
        if first is None or gap < FIRST_ROWS:
            first = _first_table(header, body.between(0, min(gap, FIRST_ROWS)), missing)
        window = body.between(gap, min(gap + NEARBY_ROWS, stop))
        rows = list(dropwhile(_is_title, window))
        if not rows or not any(_is_number(cell) for _, cells in rows for cell in cells):
            continue
        top = gap + len(window) - len(rows)
        line, cells = rows[0]
        place = table.place(line)
        only_first = f"Set last_line: {_last_line_above(body, gap)} to read only the first"
        if list(map(fold, filled(cells))) == list(map(fold, filled(header))):
            yield Doubt(
                np.array([top]),
                f"{place}: the header is repeated among the data, so a second table starts there.",
                f"{only_first}, or exclude: [{{row: {top + 1}, reason: header}}] to read both as one.",
            )
        elif _is_another_table(window[: top - gap], rows, first):
            yield Doubt(
                np.arange(gap, len(body.lines)),
                f"{table.place(body.lines[gap])}: a second table starts there, below an empty {table.line_word}.",
                f"{only_first}, header: {line} to read the second, "
                f"or last_line: {body.lines[-1]} if it is all one table.",
            )
            return
        elif len(rows) > 1 and first.words(cells).keys() & first.number_columns & set(used):
            yield Doubt(
                np.array([top]),
                f"{place}: it has text that is not a number in a column of numbers, so a second table may start there.",
                f"{only_first}. If the text means no value, list it under missing.",
            )
