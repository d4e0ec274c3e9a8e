"""Choose among a file's sets by number or by text. Whatever stays ambiguous gets a list to choose from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fitbook.config.preparing import Pick
from fitbook.errors import DataError
from fitbook.load.plates.scan import Contents
from fitbook.load.plates.sets import WellBlock, WellSet
from fitbook.words import count, fold, listing, printable, quote, shorten

_PREFIX = re.compile(r"^(?:[^:]*:|\d+\.) ")  # the Label: of Label: GFP, and the 2. of 2. Raw Data
_SETS_LISTED = 30


class _Match(NamedTuple):
    distance: int  # 0 in the set's labels or heading, 1 in the notes above, 2 in the file's preamble
    is_part: bool
    is_shared: bool  # with the block's other sets

    @property
    def rank(self) -> int:
        return 2 * self.distance + self.is_part


def _key(text: str) -> str:
    """A title is the same wherever a delimiter split it."""
    return fold(re.sub(r"[,;|]", " ", text))


def _search(wanted: str, lines: Iterable[list[str]]) -> bool | None:
    """Whether the text is only a part of a label, or None if it is in none."""
    # 450 is no part of 4500, nor Plate 1 of Plate 12.
    before = r"(?<!\d)" if wanted[0].isdigit() else ""
    after = r"(?!\d)" if wanted[-1].isdigit() else ""
    part = re.compile(before + re.escape(wanted) + after)
    found = None
    for cells in lines:
        whole = _key(" ".join(cells))
        if part.search(whole):
            labels = [whole, *map(_key, cells)]
            if any(wanted in (label, _PREFIX.sub("", label)) for label in labels):
                return False
            found = True
    return found


def _match_in_block(wanted: str, block: WellBlock) -> _Match | None:
    nearest = [block.heading, [block.sheet.name or ""]]
    for distance, lines in enumerate((nearest, block.notes, block.preamble)):
        if (is_part := _search(wanted, lines)) is not None:
            return _Match(distance, is_part, is_shared=True)
    return None


def _matches(text: str, sets: Sequence[WellSet]) -> dict[WellSet, _Match]:
    wanted = _key(text)
    if not wanted:
        return {}
    shared = {block: _match_in_block(wanted, block) for block in dict.fromkeys(found.block for found in sets)}
    matches = {}
    for found in sets:
        is_part = _search(wanted, [found.labels])
        own = None if is_part is None else _Match(0, is_part, is_shared=False)
        if candidates := [match for match in (own, shared[found.block]) if match is not None]:
            matches[found] = min(candidates)
    return matches


def describe(found: WellSet) -> str:
    """For the terminal: a title may be the name of a column that the report must not show."""
    number = f"{found.number}: " if found.number else ""
    title = f"{printable(shorten(found.title, 90))}; " if found.title else ""
    return f"{number}{title}{found.shape}; {found.place}"


def _choices(sets: Sequence[WellSet]) -> str:
    lines = [f"\n  {describe(found)}" for found in sets[:_SETS_LISTED]]
    more = f"\n  and {len(sets) - _SETS_LISTED:,} more, which fitbook show lists" if len(sets) > _SETS_LISTED else ""
    return f"They are:{''.join(lines)}{more}"


def _by_text(texts: list[str], sets: list[WellSet], where: str) -> list[WellSet]:
    matches = [_matches(text, sets) for text in texts]
    ranks = {found: sum(match[found].rank for match in matches) for found in sets if all(found in m for m in matches)}
    asked = listing(map(quote, texts))
    if not ranks:
        raise DataError(f"{where}: none of its {count(len(sets), 'set')} goes by {asked}.", _choices(sets))
    best = min(ranks.values())
    by_block: dict[WellBlock, list[WellSet]] = defaultdict(list)
    for found, rank in ranks.items():
        if rank == best:
            by_block[found.block].append(found)
    picked = []
    for members in by_block.values():
        named = [found for found in members if not all(match[found].is_shared for match in matches)]
        # What one title covers, such as the lines of a grid or the columns of a list, are kinds of reading.
        if not named and len(members) > 1:
            raise DataError(
                f"{where}: {asked} is the title of {len(members)} different sets. Pick one by its own label or number.",
                _choices(members),
            )
        picked += named or members
    if len({bool(found.stamps) for found in picked}) > 1:
        raise DataError(f"{where}: {asked} fits both a time course and single readings. Pick one.", _choices(picked))
    return picked


def pick_sets(contents: Contents, key: str, name: str, pick: Pick, words_too: bool = False) -> list[WellSet]:
    """`key` and `name` say where in the config the pick stands."""
    sets = [found for found in contents.sets if found.holds_readings or (words_too and any(found.cells))]
    sets = [found for found in sets if contents.sheet in (None, found.block.sheet.name)]
    where = contents.source + (f", sheet {quote(contents.sheet)}" if contents.sheet else "")
    if not sets:
        raise DataError(
            f"{where} has no readings by well: no grid, no list of wells and no time course. A grid needs row letters "
            "and column numbers, or the size of a whole plate. For a table with a column for each sample, use wide."
        )
    if pick is None and len(sets) > 1:
        raise DataError(
            f"{where} has {len(sets):,} sets of readings. Pick one by a word of its title or by its number, "
            f"as in {key}: {{{name}: {sets[0].number}}}.",
            _choices(sets),
        )
    if isinstance(pick, int):
        picked = [found for found in sets if found.number == pick]
        if not picked:
            raise DataError(
                f'{where} has no set number {pick}. To pick by that text, put it in quotes: {{{name}: "{pick}"}}.',
                _choices(sets),
            )
    else:
        picked = _by_text(pick, sets, where) if pick else sets
    for found in picked:
        refuse_if_faulty(found, contents.source)
    return picked


def refuse_if_faulty(found: WellSet, source: str) -> None:
    if problem := found.block.problem or found.problem:
        sheet = found.block.sheet.name
        raise DataError(f"{source}, {f'sheet {quote(sheet)}, ' if sheet else ''}{problem}")


def into_plates(picked: list[WellSet]) -> list[list[WellSet]]:
    """Each set starts a new plate, unless it has no well in common with the plate before."""
    plates: list[list[WellSet]] = []
    filled: set[int] = set()
    for found in picked:
        wells = found.filled_wells
        if not plates or wells & filled or found.plate != plates[-1][-1].plate:
            plates.append([])
            filled = set()
        plates[-1].append(found)
        filled |= wells
    return plates
