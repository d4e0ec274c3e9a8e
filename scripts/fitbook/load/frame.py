"""Typed columns. A cell that cannot be read is an error only once a model uses its row."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.errors import DataError
from fitbook.load.beyond import Beyond
from fitbook.load.cell_problems import NEVER_CALCULATED, RECALCULATE, why_unreadable
from fitbook.load.dates import read_date
from fitbook.load.well_names import WellNames, name_rows
from fitbook.words import fold, listing, quote, sentence, suggest

Kind = Literal["number", "factor", "date", "datetime", "time"]
_CELLS_NAMED = 5


class CellError(DataError):
    """One cell is at fault. `place` names it without quoting it."""

    place = ""
    explanation = ""


# Neither class is ever changed. They are not frozen because that makes building one five times as slow.
@dataclass
class Column:
    """`values` is each cell as a number, or NaN. `codes` index `levels`, -1 for no value, where the text matters."""

    kind: Kind
    values: Floats
    codes: Integers | None = None
    levels: tuple[str, ...] = ()
    listed: int | None = None  # how many of the levels `factors` lists
    day_first: bool | None = None
    minutes_first: bool | None = None  # whether the time 1:30 is 90 seconds
    mixed_percent: bool = False  # some cells were not read, because only some have a percent sign
    beyond: Beyond | None = None  # if any cell is too high or too low to read

    def take(self, index: Integers | Mask | slice) -> Column:
        codes = None if self.codes is None else self.codes[index]
        values = self.values[index]
        beyond = None if self.beyond is None else self.beyond.take(index)
        # Spelt out because replace() is slow, and every group and refit comes here.
        return Column(
            self.kind,
            values,
            codes,
            self.levels,
            self.listed,
            self.day_first,
            self.minutes_first,
            self.mixed_percent,
            beyond,
        )

    def compact(self) -> Column:
        """The same column without the levels that no row uses."""
        if self.codes is None:
            return self
        used = np.flatnonzero(np.bincount(self.codes + 1)[1:])
        if len(used) == len(self.levels):
            return self
        # The last entry is for the code -1, which stays.
        new_codes = np.full(len(self.levels) + 1, -1)
        new_codes[used] = np.arange(len(used))
        return replace(
            self,
            codes=new_codes[self.codes],
            levels=tuple(self.levels[code] for code in used.tolist()),
            listed=None if self.listed is None else int((used < self.listed).sum()),
        )


@dataclass
class Frame:
    columns: Mapping[str, Column]
    rows: Integers
    lines: Integers | None = None
    source: str = ""
    line_word: str = "line"
    wells: WellNames | None = None

    @classmethod
    def of(cls, columns: Mapping[str, Column]) -> Frame:
        size = max((len(column.values) for column in columns.values()), default=1)
        return cls(columns, np.arange(1, size + 1))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: Integers | Mask | slice) -> Frame:
        columns = {name: column.take(index) for name, column in self.columns.items()}
        lines = None if self.lines is None else self.lines[index]
        return Frame(columns, self.rows[index], lines, self.source, self.line_word, self.wells)

    def having(self, columns: Mapping[str, Column]) -> Frame:
        return Frame(columns, self.rows, self.lines, self.source, self.line_word, self.wells)

    def compact(self, names: Collection[str]) -> Frame:
        """The same rows, in which these columns lack the levels that no row uses."""
        return self.having({name: each.compact() if name in names else each for name, each in self.columns.items()})

    def well(self, row: int) -> str:
        """Of a row, by its number. Empty if it has none."""
        return self.wells.name(row) if self.wells else ""

    def name_rows(self, index: Integers | Mask, most: int = 12) -> str:
        return name_rows(self.rows[index].tolist(), self.wells, most)

    def place(self, index: int) -> str:
        row = f"data row {self.rows[index]}"
        if self.wells and (well := self.wells.name(self.rows[index])):
            return f"well {well}"
        return row if self.lines is None else f"{self.line_word} {self.lines[index]} ({row})"

    def error(self, index: int, name: str, problem: str, hint: str = "") -> DataError:
        source = self.wells.sources.get(name, self.source) if self.wells else self.source
        place = f"{source}, {self.place(index)}, column {quote(name)}".lstrip(", ")
        error = CellError(f"{place}: {problem}", hint)
        error.place = place
        error.explanation = sentence(f"{problem} {hint}")
        return error

    def is_factor(self, name: str) -> bool:
        return self.columns[name].kind == "factor"

    def missing(self, name: str) -> Mask:
        column = self.columns[name]
        return np.isnan(column.values) if column.codes is None else column.codes < 0

    def is_beyond(self, name: str) -> Mask:
        """These rows count as missing too, since they have no value."""
        beyond = self.columns[name].beyond
        return np.zeros(len(self), bool) if beyond is None else beyond.either

    def numbers(self, name: str) -> Floats:
        column = self.columns[name]
        if column.codes is None or not (unreadable := np.isnan(column.values) & (column.codes >= 0)).any():
            return column.values
        self._require_calculated(name)
        cells = np.flatnonzero(unreadable)
        texts = [column.levels[column.codes[cell]] for cell in cells[: _CELLS_NAMED + 1]]
        problem = why_unreadable(texts[0], name, column.kind, column.day_first, column.mixed_percent)
        if self.wells and name not in self.wells.sources and column.kind == "number":
            problem += " A reading that is out of range goes under above or below."
        if self.lines is not None and self._could_be_header(cells[0]):
            problem += f" If a second table starts there, set last_line: {self.lines[cells[0]] - 1}."
        if len(cells) > 1:
            others = [f"{quote(text)} on {self.place(cell)}" for text, cell in zip(texts[1:], cells[1:])]
            problem += f" {len(cells):,} cells in all cannot be read, among them {listing(others)}."
        raise self.error(cells[0], name, problem)

    def _could_be_header(self, index: int) -> bool:
        """Whether the row has different words in several columns of numbers."""
        words = {
            column.levels[column.codes[index]]
            for column in self.columns.values()
            if column.kind != "factor" and column.codes is not None
            if column.codes[index] >= 0 and np.isnan(column.values[index])
        }
        return len(words) > 1

    def _require_calculated(self, name: str) -> None:
        column = self.columns[name]
        if NEVER_CALCULATED in column.levels:
            cells = np.flatnonzero(column.codes == column.levels.index(NEVER_CALCULATED))
            if len(cells):
                # Not a CellError, since it quotes nothing that a filter may have to hide.
                raise DataError(str(self.error(cells[0], name, RECALCULATE)))

    def factor(self, name: str) -> tuple[Integers, tuple[str, ...]]:
        """Each row's level, among the levels that these rows use."""
        self._require_calculated(name)
        column = self.columns[name].compact()
        assert column.codes is not None
        seen: dict[str, str] = {}
        header = fold(name)
        for code, level in enumerate(column.levels):
            problem = ""
            hint = ""
            if column.listed is None:
                folded = fold(level)
                first = seen.setdefault(folded.rstrip("."), level)
                if folded == header and (column.codes == code).sum() == 1 and len(level) > 1:
                    problem = f"the header {quote(level)} is repeated among the data. Delete that line."
                elif first != level:
                    problem = (
                        f"the levels {quote(first)} and {quote(level)} differ only in case or punctuation. "
                        "Spell them alike, or list both under factors if they are different levels."
                    )
            elif code >= column.listed:
                listed = self.columns[name].levels[: self.columns[name].listed]
                problem = f"the level {quote(level)} is not listed under factors."
                hint = suggest(level, listed)
            if problem:
                raise self.error(int(np.argmax(column.codes == code)), name, problem, hint)
        return column.codes, column.levels

    def label(self, name: str, index: int) -> str:
        """One cell of a column that has levels."""
        column = self.columns[name]
        assert column.codes is not None
        return column.levels[column.codes[index]]

    def labels(self, name: str) -> list[str]:
        column = self.columns[name]
        if column.codes is None:
            return [f"{value:.15g}" for value in column.values]
        return [column.levels[code] if code >= 0 else "" for code in column.codes]

    def against_text(self, name: str, text: str) -> tuple[Floats, float]:
        """The column and a quoted value on one scale, so that they can be compared."""
        self._require_calculated(name)
        column = self.columns[name]
        if column.kind in ("date", "datetime", "time"):
            return self.numbers(name), read_date(text, column.kind, column.minutes_first)
        assert column.codes is not None
        if column.kind == "number" and text.endswith("%"):
            from fitbook.load.numbers import read_typed  # Arrow is slow to import, and most users of frames need none

            (fraction,) = read_typed([text]).values
            if np.isfinite(fraction):
                # Words sort after numbers, as they do in text.
                return np.where(np.isnan(column.values) & (column.codes >= 0), np.inf, column.values), fraction
        for code, level in enumerate(column.levels):
            if level != text and fold(level) == fold(text) and column.listed is None:
                problem = f"{quote(level)} differs only in case from the filter's {quote(text)}. Spell them alike."
                raise self.error(int(np.argmax(column.codes == code)), name, problem)
        order = {level: rank for rank, level in enumerate(sorted({*column.levels, text}))}
        return self._ranks(name, order), order[text]

    def comparable(self, left: str, right: str) -> tuple[Floats, Floats]:
        if not (self.is_factor(left) and self.is_factor(right)):
            return self.numbers(left), self.numbers(right)
        levels = sorted({*self.columns[left].levels, *self.columns[right].levels})
        order = {level: rank for rank, level in enumerate(levels)}
        return self._ranks(left, order), self._ranks(right, order)

    def _ranks(self, name: str, order: Mapping[str, int]) -> Floats:
        self._require_calculated(name)
        column = self.columns[name]
        return np.array([*(order[level] for level in column.levels), np.nan])[column.codes]


def factor_column(codes: Integers, levels: tuple[str, ...]) -> Column:
    return Column("factor", np.full(len(codes), np.nan), codes, levels)


def incomplete(frame: Frame, names: Iterable[str]) -> Mask:
    """The rows that lack a value in any of these columns."""
    return np.logical_or.reduce([np.zeros(len(frame), bool), *map(frame.missing, names)])
