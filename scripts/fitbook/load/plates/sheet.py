"""A text file or a worksheet as rows of cells, and which of them a block has claimed."""

from collections.abc import Iterable, Iterator, Sequence

from fitbook.load.header import FileLine


class Sheet:
    """Rows and columns count from 0. Empty rows are kept, since in a grid with no letters they are rows of wells."""

    def __init__(self, lines: Iterable[FileLine], name: str | None = None, delimiter: str | None = None) -> None:
        self.name = name
        self.delimiter = delimiter
        self.ends_mid_line = False
        self.lines: list[int] = []
        self.rows: list[list[str]] = []
        self._claimed: dict[int, frozenset[int]] = {}
        for line, cells in lines:
            self.lines.append(line)
            self.rows.append(list(map(str.strip, cells)))
        self.last_filled = next((row for row in reversed(range(len(self.rows))) if any(self.rows[row])), -1)

    @property
    def line_word(self) -> str:
        return "row" if self.delimiter is None else "line"

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def cell(self, row: int, column: int) -> str:
        if 0 <= row < len(self.rows) and 0 <= column < len(self.rows[row]):
            return self.rows[row][column]
        return ""

    def cells(self, row: int, columns: Iterable[int]) -> list[str]:
        cells = self.rows[row] if row < len(self.rows) else []
        return [cells[column] if column < len(cells) else "" for column in columns]

    def is_empty(self, row: int) -> bool:
        return row >= len(self.rows) or not any(self.rows[row])

    def filled_above(self, row: int, reach: int) -> Iterator[int]:
        """The rows that hold anything among the `reach` rows above, nearest first."""
        return (above for above in range(row - 1, max(row - reach, 0) - 1, -1) if not self.is_empty(above))

    def next_filled(self, row: int, reach: int) -> int | None:
        return next((below for below in range(row + 1, row + 1 + reach) if not self.is_empty(below)), None)

    def filled_below(self, row: int, longest_gap: int) -> Iterator[int]:
        """The rows below that hold anything, until more than `longest_gap` in a row are empty."""
        while (below := self.next_filled(row, longest_gap + 1)) is not None:
            yield below
            row = below

    def claim(self, rows: Iterable[int], columns: Sequence[int]) -> None:
        claimed = frozenset(columns)  # shared by the rows
        for row in rows:
            self._claimed[row] = self._claimed[row] | claimed if row in self._claimed else claimed

    def is_claimed(self, row: int, column: int) -> bool:
        return column in self._claimed.get(row, ())

    def free_cells(self, row: int) -> dict[int, str]:
        """The row's filled cells that no block has claimed, by column."""
        claimed = self._claimed.get(row, ())
        return {column: cell for column, cell in enumerate(self.rows[row]) if cell and column not in claimed}
