"""Find every set of values by well in a file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from fitbook import limits
from fitbook.config.schema import DELIMITERS, DatasetSpec
from fitbook.encoding import encoding_of
from fitbook.errors import DataError
from fitbook.load.delimited import dialect_notes
from fitbook.load.plates.down import find_lists
from fitbook.load.plates.grids import find_grids
from fitbook.load.plates.per_well import find_per_well
from fitbook.load.plates.sets import WellBlock, WellSet
from fitbook.load.plates.sheet import Sheet
from fitbook.load.plates.titles import add_titles
from fitbook.load.plates.unlettered import find_unlettered
from fitbook.load.plates.unnumbered import find_unnumbered
from fitbook.load.records import Records
from fitbook.load.source import Source
from fitbook.load.workbook import is_workbook, read_sheets

_SURE_WELLS = 96  # a smaller block of bare numbers is a plate only if the file has no other


@dataclass
class Contents:
    source: str
    sets: list[WellSet]  # in the file's order, those of words included
    sheet: str | None = None  # the one that the config asks for, as the file spells it
    notes: list[str] = field(default_factory=list)

    @property
    def readings(self) -> list[WellSet]:
        return [found for found in self.sets if found.holds_readings]


def _within_limit(blocks: Iterable[WellBlock], source: str) -> Iterator[WellBlock]:
    sets = 0
    for block in blocks:
        sets += len(block.sets)
        if sets > limits.WELL_SETS:
            raise DataError(
                f"{source} has over {limits.WELL_SETS:,} sets of values by well, which is the limit. Split the file."
            )
        yield block


def _blocks_in(sheet: Sheet) -> Iterator[WellBlock]:
    """Each finder claims its cells, so the shapes that are least likely to be chance come first."""
    for finder in (find_grids, find_per_well, find_lists, find_unlettered, find_unnumbered):
        yield from (block for block in finder(sheet) if block.sets)


def _is_doubtful(block: WellBlock) -> bool:
    return not block.is_numbered and len(block.sets[0].wells) < _SURE_WELLS


def _continues(block: WellBlock, above: WellBlock) -> bool:
    """Whether the block is the rest of a table that was too wide or too long for one page."""
    if block.is_titled or block.top <= above.bottom or block.kind != above.kind or len(block.sets) != len(above.sets):
        return False
    return all(
        part.labels == first.labels
        and not set(part.wells) & set(first.wells)
        and bool(part.stamps) == bool(first.stamps)
        for first, part in zip(above.sets, block.sets)
    )


def _joined(blocks: list[WellBlock]) -> Iterator[WellBlock]:
    above = None
    for block in blocks:
        if above is None or not _continues(block, above):
            above = block
            yield block
            continue
        for first, part in zip(above.sets, block.sets):
            first.extend(part.wells, part.cells, part.lines)
            first.stamps += part.stamps
            first.problem = first.problem or part.problem
        above.problem = above.problem or block.problem
        above.size = None


def _mark_last_if_short(blocks: list[WellBlock]) -> None:
    """A last grid that ends with the file, and has fewer rows than the grid above, was cut short."""
    last = blocks[-1]
    if last.open_rows and not last.problem and len(blocks) > 1:
        above = blocks[-2]
        if above.size and above.size.rows == last.open_rows.stop:
            last.problem = (
                f"{last.sheet.place(last.bottom)}: the grid is cut short. The file ends after {last.open_rows.start} "
                f"of its rows, and the grid above has {above.size.rows}. Export it again, or add the rows' letters."
            )


def sets_in(sheets: list[Sheet], source: str) -> list[WellSet]:
    blocks = list(_within_limit(chain.from_iterable(map(_blocks_in, sheets)), source))
    if any(block.holds_readings and not _is_doubtful(block) for block in blocks):
        blocks = [block for block in blocks if not _is_doubtful(block)]
    sets: list[WellSet] = []
    for sheet in sheets:
        own = sorted((block for block in blocks if block.sheet is sheet), key=lambda block: (block.top, block.left))
        if own:
            add_titles(sheet, own)
            _mark_last_if_short(own)
            sets += [found for block in list(_joined(own)) for found in block.sets]
    for number, found in enumerate((found for found in sets if found.holds_readings), 1):
        found.number = number
    return sets


def _text_sheet(source: Source, encoding: str, delimiter: str) -> Sheet:
    if source.data.count(delimiter.encode()) > limits.SHEET_CELLS:
        raise DataError(f"{source.name} has over {limits.SHEET_CELLS:,} cells, which is the limit for a plate's file.")
    sheet = Sheet(Records(source, encoding, delimiter), delimiter=delimiter)
    sheet.ends_mid_line = not source.data.rstrip(b"\x00").endswith((b"\n", b"\r"))
    return sheet


def _scan_text(source: Source, spec: DatasetSpec) -> Contents:
    """Under the delimiter that finds the most."""
    encoding = spec.encoding or encoding_of(source.data, source.name)
    best = Contents(source.name, [])
    most = (0, 0)
    errors = []
    for delimiter in [spec.delimiter] if spec.delimiter else DELIMITERS.values():
        # Spaces part the words of any text, so they are the delimiter only where nothing else is.
        if (delimiter == " " and best.sets) or (delimiter.isascii() and delimiter.encode() not in source.data):
            continue
        try:
            sheet = _text_sheet(source, encoding, delimiter)
        except DataError as error:
            errors.append(error)
            continue
        sets = sets_in([sheet], source.name)
        score = (
            sum(len(found.cells) for found in sets if found.holds_readings),
            sum(len(found.cells) for found in sets),
        )
        if score > most:
            most = score
            best = Contents(source.name, sets, notes=dialect_notes(encoding, delimiter))
    if errors and not best.readings:
        raise errors[0]
    return best


def scan(source: Source, spec: DatasetSpec) -> Contents:
    """All of a workbook's visible sheets count, even if `sheet` is set, so that a set keeps its number."""
    if not source.data:
        raise DataError(f"{source.name} is empty.")
    if not is_workbook(source):
        return _scan_text(source, spec)
    lines, wanted = read_sheets(source, spec.sheet)
    sheets = [Sheet(rows, name) for name, rows in lines.items()]
    return Contents(source.name, sets_in(sheets, source.name), wanted)
