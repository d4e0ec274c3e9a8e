"""Give each block the text above it."""

import re
from collections.abc import Sequence
from itertools import groupby

from fitbook.load.plates.sets import WellBlock
from fitbook.load.plates.sheet import Sheet

_WAVELENGTHS = re.compile(r"\d{3}(?: +\d{3})+")


def _text(sheet: Sheet, rows: range, columns: range) -> list[list[str]]:
    """The lines that no block has claimed, nearest first."""
    lines = ([cell for column, cell in sheet.free_cells(row).items() if column in columns] for row in reversed(rows))
    return [list(dict.fromkeys(line)) for line in lines if line]


def _name_by_wavelength(block: WellBlock, heading: list[str]) -> None:
    """Grids side by side have no names of their own, but the heading may list a wavelength for each."""
    lists = [cell.split() for cell in heading if _WAVELENGTHS.fullmatch(cell)]
    for wavelengths in lists:
        if len(wavelengths) == len(block.sets):
            for found, wavelength in zip(block.sets, wavelengths):
                found.labels.append(wavelength)


def _set_preamble_apart(measured: Sequence[WellBlock]) -> None:
    """The first title also holds the file's own header, which may name every reading in the file."""
    if len(measured) > 1:
        first = measured[0]
        longest = max(len(block.notes) for block in measured[1:])
        first.preamble = first.notes[longest:]
        first.notes = first.notes[:longest]


def add_titles(sheet: Sheet, blocks: list[WellBlock]) -> None:
    """`blocks` are in the sheet's order."""
    start = 0
    passed: list[list[str]] = []  # the text above blocks of words, in the sheet's order
    for top, group in groupby(blocks, key=lambda block: block.top):
        beside = list(group)
        edges = [0, *(block.left for block in beside[1:]), max(map(len, sheet.rows[start : top + 1]), default=0)]
        own_lines = []
        for block, left, right in zip(beside, edges, edges[1:]):
            lines = _text(sheet, range(start, top), range(left, right))
            margin = _text(sheet, range(top, top + 1), range(left, block.left))
            nearest = lines[0] if lines else []
            block.heading = [*(margin[0] if margin else []), *nearest, *block.heading]
            block.notes = lines[1:]
            block.is_titled = bool(lines)
            own_lines += lines[::-1]
            _name_by_wavelength(block, nearest)
        measured = [block for block in beside if block.holds_readings]
        for block in measured:
            block.notes += passed[::-1]
        if measured:
            passed = []
        else:
            passed += own_lines
        start = max(start, min(block.bottom for block in beside) + 1)
    _set_preamble_apart([block for block in blocks if block.holds_readings])
