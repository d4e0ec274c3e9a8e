"""Find the header among a table's first lines, and the wanted columns in it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from fitbook.errors import MissingColumnError
from fitbook.words import fold, listing, quote, suggest

FileLine = tuple[int, list[str]]
HEAD_LINES = 500
_DATUM = re.compile(r"[+\-−]?[.,]?\d[\d\s.,'’:/+\-−TZeE]*")
_UNIT = re.compile(
    r"[\[(].*[\])]|[%°].{0,6}|[kcdmµμunp]?(m|g|l|L|M|s|mol|V|A|Hz|Pa|N|J|W|U)[²³23]?(/\S{1,8})?"
    r"|h|hr|min|sec|d|days?|K|ppm|ppb|OD|AU|a\.u\.|RFU|RLU|mph|ft|units?"
)


def is_datum(cell: str) -> bool:
    return _DATUM.fullmatch(cell.strip()) is not None


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell]


def is_units(cells: Sequence[str]) -> bool:
    named = [cell for cell in filled(cells) if cell not in "-–—"]
    return bool(named) and all(map(_UNIT.fullmatch, named))


def _by_shape(head: Sequence[FileLine]) -> int:
    """The last line of names above the first line that looks like the data below it."""
    width = Counter(len(filled(cells)) for _, cells in head[-20:]).most_common(1)[0][0]
    wide = [index for index, (_, cells) in enumerate(head) if len(set(filled(cells))) >= min(width, 2)] or [0]
    shapes = [tuple(map(is_datum, cells)) for _, cells in head]
    usual = Counter(shapes[len(shapes) // 2 :]).most_common(1)[0][0]
    body = shapes.index(usual)
    above = [index for index in wide if index < body and not any(shapes[index])]
    named = [index for index in above if not is_units(head[index][1])] or above[:1]
    widest = max((len(filled(head[index][1])) for index in named), default=0)
    return next((index for index in reversed(named) if len(filled(head[index][1])) == widest), wide[0])


def find_header(head: Sequence[FileLine], wanted: Collection[str], line: int | None) -> tuple[tuple[int, ...], int]:
    """How convincing the header is, for choosing among delimiters and sheets, and its index in `head`."""
    keys = set(map(fold, wanted))
    best, index = (0, 0), 0
    for position, (number, cells) in enumerate(head):
        score = (len(keys & set(map(fold, cells))), len(filled(cells)))
        if number == line or (line is None and score[0] and score > best):
            best, index = score, position
        if number == line or (line is None and best[0] == len(keys) > 1):
            break
    if line is None and not best[0]:
        index = _by_shape(head)
    width = len(head[index][1])
    below = head[index + 1 : index + 21]
    regular = sum(len(filled(cells)) <= width and len(cells) > 1 for _, cells in below)
    return (best[0], width > 1, regular, len(filled(head[index][1]))), index


def match_columns(
    header: Sequence[str], wanted: Collection[str], optional: Collection[str], where: str
) -> dict[str, list[int]]:
    """The positions of each wanted name. The exact spelling wins over another case or spacing."""
    names = [cell.strip() for cell in header]
    loosely = [re.sub(r"[\s_]+", " ", fold(name)) for name in names]
    positions = {}
    for name in dict.fromkeys([*wanted, *optional]):
        key = re.sub(r"[\s_]+", " ", fold(name))
        found = [i for i, cell in enumerate(names) if cell == name] or [i for i, k in enumerate(loosely) if k == key]
        if found:
            positions[name] = found
    if absent := [name for name in wanted if name not in positions]:
        suggestions = "".join(dict.fromkeys(suggest(name, filled(names)) for name in absent))
        raise MissingColumnError(
            "\n".join(f"{where}: there is no column {quote(name)}." for name in absent),
            f"{suggestions} The columns are {listing(map(quote, filled(names)), 20)}.",
        )
    return positions
