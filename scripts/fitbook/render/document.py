"""A report's content. The HTML and PDF templates lay out the same blocks."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from fitbook.results.judgements import Severity
from fitbook.wording.labels import Math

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


@dataclass
class Figure:
    name: str
    svg: str
    alt: str
    caption: str = ""


@dataclass
class Figures:
    kind: ClassVar = "figures"
    items: list[Figure]
    columns: int = 1


@dataclass
class Equation:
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


Block = Paragraph | Callout | TableBlock | Figures | Equation | Listing | Explorer


@dataclass
class Section:
    title: str
    level: int
    anchor: str
    blocks: list[Block]


@dataclass
class Document:
    title: str
    subtitle: str
    status: str = "ok"
    badge: str = ""  # the status in words
    sections: list[Section] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)  # SVG by file name
    prefix: str = ""  # keeps the file names of different pages apart

    def add(self, title: str, level: int, blocks: Iterable[Block | None], anchor: str = "") -> None:
        kept = [block for block in blocks if block and getattr(block, "items", True) and getattr(block, "rows", True)]
        self.sections.append(Section(title, level, anchor or f"section-{len(self.sections) + 1}", kept))
        for figure in (figure for block in kept if isinstance(block, Figures) for figure in block.items):
            slug = re.sub(r"\W+", "-", figure.name.lower()).strip("-")
            stem = self.prefix + slug.encode()[-_LONGEST_NAME:].decode(errors="ignore")
            name = stem
            copies = 1
            while self.figures.setdefault(f"{name}.svg", figure.svg) != figure.svg:
                copies += 1
                name = f"{stem}-{copies}"
