"""A report's content. The HTML and PDF templates lay out the same blocks."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple

from fitbook.arrays import Floats, Integers
from fitbook.results.judgements import Severity
from fitbook.wording.labels import Math

_MOST_ROWS_ON_PAPER = 2_000
_LONGEST_NAME = 150  # bytes of a figure's file name

Tone = Literal["plain", "lead", "note"] | Severity


@dataclass
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    tone: Tone = "plain"


@dataclass
class Callout:
    kind: ClassVar = "callout"
    title: str
    items: list[Paragraph]


def rows_to_show(marked: list[bool], most: int) -> list[int]:
    """All that are marked and, as far as there is room, the first of the others."""
    others = [index for index, is_marked in enumerate(marked) if not is_marked]
    shown = set(others[: max(most - sum(marked), most // 4)])
    return [index for index, is_marked in enumerate(marked) if is_marked or index in shown]


@dataclass
class TableBlock:
    kind: ClassVar = "table"
    caption: str
    headers: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    note: str = ""
    marked: list[bool] = field(default_factory=list)  # rows that need attention
    links: list[str] = field(default_factory=list)  # in the page, where each row's first cell leads
    data_rows: list[int] = field(default_factory=list)  # if each row stands for one of the data
    # Of named things with their answers: the page lets it be sorted, and a phone shows it as cards.
    is_list: bool = False

    def cut(self, most: int) -> TableBlock:
        """The first rows, and every row that needs attention."""
        if len(self.rows) <= most:
            return self
        marked = self.marked or [False] * len(self.rows)
        kept = rows_to_show(marked, most)
        note = f"{self.note} {len(kept):,} of {len(self.rows):,} rows are shown; the page and the tables have them all."
        return replace(
            self, rows=[self.rows[i] for i in kept], marked=[marked[i] for i in kept], links=[], note=note.strip()
        )


class Spots(NamedTuple):
    """Where rows of the data are drawn, as shares of the figure's width and height."""

    rows: Integers
    left: Floats
    top: Floats


class PointLink(NamedTuple):
    left: float  # in percent
    top: float
    address: str
    title: str


@dataclass
class Figure:
    name: str
    svg: str
    alt: str
    caption: str = ""
    spots: list[Spots] = field(default_factory=list)
    links: list[PointLink] = field(default_factory=list)  # only the page has them
    link: str = ""  # where it leads, in the page
    file: str = ""  # its name for saving, with no suffix


@dataclass
class Figures:
    kind: ClassVar = "figures"
    items: list[Figure]
    columns: int = 1


@dataclass
class EquationBlock:
    kind: ClassVar = "equation"
    math: Math


@dataclass
class Listing:
    kind: ClassVar = "listing"
    text: str


@dataclass
class Explorer:
    """A line that the reader can move. Only the page has it."""

    kind: ClassVar = "explorer"
    data: dict[str, Any]


Block = Paragraph | Callout | TableBlock | Figures | EquationBlock | Listing | Explorer


@dataclass
class Section:
    title: str
    level: int
    anchor: str
    blocks: list[Block]
    in_contents: bool = True
    on_paper: bool = True


@dataclass
class Document:
    title: str
    subtitle: str
    status: str = "ok"
    badge: str = ""  # the status in words
    sections: list[Section] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)  # SVG by file name
    prefix: str = ""  # keeps the file names of different pages apart
    previous: str = ""  # the names of its neighbours, among a dataset's pages
    following: str = ""

    def for_paper(self) -> Document:
        def cut(section: Section) -> Section:
            blocks = [
                block.cut(_MOST_ROWS_ON_PAPER) if isinstance(block, TableBlock) else block for block in section.blocks
            ]
            return replace(section, blocks=blocks)

        return replace(self, sections=[cut(section) for section in self.sections if section.on_paper])

    def add(self, title: str, level: int, blocks: Iterable[Block | None], anchor: str = "") -> None:
        kept = [block for block in blocks if block and getattr(block, "items", True) and getattr(block, "rows", True)]
        self.sections.append(Section(title, level, anchor or f"section-{len(self.sections) + 1}", kept))
        for block in kept:
            if isinstance(block, Figures):
                name_files(block, self.figures, self.prefix)


def name_files(block: Figures, taken: dict[str, str], prefix: str = "") -> None:
    """Give each figure a name for its file. `taken` has the SVG under each file name so far, and gains these."""
    for figure in block.items:
        slug = re.sub(r"\W+", "-", figure.name.lower()).strip("-")
        stem = prefix + slug.encode()[-_LONGEST_NAME:].decode(errors="ignore")
        figure.file = stem
        copies = 1
        while taken.setdefault(f"{figure.file}.svg", figure.svg) != figure.svg:
            copies += 1
            figure.file = f"{stem}-{copies}"
