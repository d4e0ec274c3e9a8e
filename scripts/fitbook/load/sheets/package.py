"""What every workbook format is asked."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping

from python_calamine import CalamineSheet

Position = tuple[int, int]  # row and column, from 0
CellRange = tuple[Position, Position]
BUILT_IN_CLOCKS = (18, 19, 20, 21, 45, 47)  # Excel's ids of h:mm, mm:ss and their like
BUILT_IN_DURATION = 46  # [h]:mm:ss
_CHEAP_CELLS = 10**6


class Package:
    """A workbook's file. The defaults are for a format of which nothing more is known."""

    reports_merges = True  # whether calamine does

    def __init__(self, data: bytes) -> None:
        self.data = data

    def sparse_spans(self) -> dict[str, int]:
        """The sheets that a stray cell makes far larger than their content, each with its cells from A1 to the last.

        calamine sets memory aside for every one of those cells.
        """
        return {}

    def clipped(self, sheets: Collection[str]) -> bytes:
        """The file with these sheets cut down to their top left."""
        return self.data

    def merges(self, sheet: CalamineSheet) -> list[CellRange]:
        return sheet.merged_cell_ranges or []

    def uncalculated(self, sheet: str) -> Iterator[Position]:
        """The formulas that have no stored result."""
        return iter(())

    def with_clocks_as_durations(self) -> bytes | None:
        """The file with h:mm formats turned into [h]:mm:ss, if it has any.

        A clock's format hides the sign and the whole days of a cell's value, and calamine follows it.
        """
        return None

    def durations(self) -> dict[str, float]:
        """The seconds of each duration that calamine hands over as text."""
        return {}


def is_sparse(span: int, xml: bytes) -> bool:
    # A real cell takes some twenty bytes of XML.
    return span > max(_CHEAP_CELLS, len(xml))


def is_clock_format(code: str) -> bool:
    """Whether a number format shows hours or seconds, and no year."""
    letters = re.sub(r'"[^"]*"|\\.|\[[^\]]*\]', "", code).lower()
    return ":" in letters and "y" not in letters


def with_members(archive: zipfile.ZipFile, replacements: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, replacements[name] if name in replacements else archive.read(name))
    return buffer.getvalue()
