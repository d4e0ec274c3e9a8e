"""What the finders give: blocks of a sheet, each with one or more sets of values by well."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from fitbook.load.plates.cells import are_readings
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.wells import PlateSize
from fitbook.words import count, quote


@dataclass(eq=False)
class WellBlock:
    """A grid, a list or a time course. `top`, `bottom` and `left` are positions in the sheet."""

    sheet: Sheet
    kind: Literal["grid", "list", "time course"]
    top: int
    bottom: int
    left: int
    size: PlateSize | None = None  # of a grid that shows a whole plate
    open_rows: range = range(0)  # the plate's rows that would have followed, had the file not ended
    is_numbered: bool = True  # False for a grid whose columns were only counted
    problem: str = ""  # why none of its sets can be trusted; it stops a run only if one is picked
    is_titled: bool = False  # text stands between it and the block above
    sets: list[WellSet] = field(default_factory=list)
    heading: list[str] = field(default_factory=list)  # the text that is nearest to it
    notes: list[list[str]] = field(default_factory=list)  # the lines above that, nearest first
    preamble: list[list[str]] = field(default_factory=list)  # lines that describe the file, and not this block

    @property
    def holds_readings(self) -> bool:
        return any(found.holds_readings for found in self.sets)

    def add(self, labels: Iterable[str]) -> WellSet:
        self.sets.append(WellSet(self, [label for label in dict.fromkeys(labels) if label]))
        return self.sets[-1]


@dataclass(eq=False)
class WellSet:
    """One value for each well, or for each well and time. The lists run in step, and `cells` may be empty text."""

    block: WellBlock
    labels: list[str]  # what tells it from the block's other sets, and a grid's corner
    wells: list[int] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    stamps: list[str] = field(default_factory=list)  # of a time course, as the file writes them
    time_caption: str = ""
    plate: str = ""  # as a list's own column names it
    is_bookkeeping: bool = False  # temperatures, cycle numbers and the like
    problem: str = ""
    number: int = 0  # among the file's sets of readings, from 1

    def extend(self, wells: list[int], cells: list[str], lines: list[int]) -> None:
        self.wells += wells
        self.cells += cells
        self.lines += lines

    @cached_property
    def holds_readings(self) -> bool:
        return not self.is_bookkeeping and are_readings(self.cells)

    @property
    def filled_wells(self) -> set[int]:
        return {well for well, cell in zip(self.wells, self.cells) if cell}

    @property
    def place(self) -> str:
        sheet = self.block.sheet
        first = min(self.lines, default=sheet.lines[self.block.top])
        last = max(self.lines, default=first)
        lines = f"{sheet.line_word} {first}" if first == last else f"{sheet.line_word}s {first} to {last}"
        return lines if sheet.name is None else f"sheet {quote(sheet.name)}, {lines}"

    @property
    def shape(self) -> str:
        wells = count(len(self.filled_wells), "well")
        if self.stamps:
            return f"time course of {wells}, {count(sum(map(bool, self.cells)), 'reading')}"
        return f"{self.block.kind} of {wells}"

    @property
    def title(self) -> str:
        return ", ".join(dict.fromkeys([*self.labels, *self.block.heading]))
