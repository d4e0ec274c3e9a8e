"""Marks and text as SVG, in points from the bottom left.

A matplotlib Axes costs more to lay out than a whole report may take, and its SVG is three times as long as this.
"""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from html import escape
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from matplotlib.ft2font import FT2Font, LoadFlags

from fitbook.arrays import Floats
from fitbook.render.figures.paths import Outline, Segment, dots_data, outline, rules_data, units
from fitbook.render.fonts import SANS
from fitbook.words import printable, shorten

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
INK, GREY, FAINT = "#222b33", "#66717b", "#e6e9ec"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, INK, "#8c6d31", GREY)
# Layout is measured in DejaVu Sans, the widest of these, so that no fallback can overflow.
# publish/published.py knows a figure for fitbook's by this list.
_FAMILIES = "Arial,Liberation Sans,DejaVu Sans"
_ANCHORS = {"left": ' text-anchor="start"', "center": "", "right": ' text-anchor="end"'}
_THINNEST_ROUND = 2  # a line this wide has round ends, and no dot is smaller


@cache
def _font() -> FT2Font:
    face = FT2Font(str(SANS))
    face.set_size(100, 72)
    return face


@cache
def _advance(character: str) -> float:
    if not _font().get_char_index(ord(character)):
        return 0.0 if unicodedata.combining(character) else 1.1
    return _font().load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


@lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    return sum(map(_advance, text))


def text_width(text: str, size: float) -> float:
    return size * _ems(text)


@lru_cache(maxsize=4096)
def fit_text(text: str, size: float, room: float) -> str:
    text = " ".join(text.split())
    limit = min(len(text), 200)
    while limit > 3 and text_width(shorten(text, limit), size) > room:
        limit -= 1
    return shorten(text, max(limit, 3))


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


@lru_cache(maxsize=256)
def _stroke_style(colour: str, width: float, dashes: tuple[float, ...], alpha: float) -> str:
    style = f'stroke="{colour}" stroke-width="{units(width)}"'
    if alpha != 1:
        style += f' stroke-opacity="{alpha:g}"'
    if dashes:
        style += f' stroke-dasharray="{" ".join(str(units(length)) for length in dashes)}"'
    elif width >= _THINNEST_ROUND:
        style += ' stroke-linecap="round"'
    return style


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.width = round(width)
        self.height = round(height)
        self._clip: tuple[int, int, int, int] | None = None  # in the SVG's units: least x and y, then greatest
        self._is_clipped = False
        self._elements: list[tuple[str, str]] = []  # each with the attributes that it may share with its neighbours

    def clip(self, box: Box) -> None:
        """Later lines and polygons end at this box. Dots, crosses and text never do."""
        self._clip = (
            units(box.left),
            units(self.height - box.top),
            units(box.right),
            units(self.height - box.bottom),
        )

    def _add(self, path: Outline, style: str) -> None:
        if not path.data:
            return
        if self._clip and not path.is_within(*self._clip):
            self._is_clipped = True
            style += ' clip-path="url(#plot)"'
        self._elements.append(("", f'<path d="{path.data}" {style}/>'))

    def _stroke(
        self, data: str, colour: str, width: float, dashes: Sequence[float] | None = None, alpha: float = 1
    ) -> None:
        if data:
            self._elements.append(
                ("", f'<path d="{data}" {_stroke_style(colour, width, tuple(dashes or ()), alpha)}/>')
            )

    def lines(
        self, x: Any, y: Any, colour: str, width: float = 1.2, dashes: Sequence[float] | None = None, alpha: float = 1
    ) -> None:
        """One for each row of x and y."""
        self._add(outline(x, y, self.height), _stroke_style(colour, width, tuple(dashes or ()), alpha))

    def rules(self, ends: Iterable[Segment], colour: str, width: float, dashes: Sequence[float] | None = None) -> None:
        """A few straight lines, for which arrays would be slow. None may be missing, and none is clipped."""
        self._stroke(rules_data(ends, self.height), colour, width, dashes)

    def polygons(self, x: Any, y: Any, colour: str, alpha: float = 1) -> None:
        opacity = f' fill-opacity="{alpha:g}"' if alpha != 1 else ""
        self._add(outline(x, y, self.height), f'fill="{colour}"{opacity}')

    def dots(self, x: Floats, y: Floats, colour: str, size: float, alpha: float = 1) -> None:
        """As one path of round-ended strokes, which is a tenth of the size of a shape for each dot."""
        self._stroke(dots_data(x, y, self.height), colour, max(size, _THINNEST_ROUND), alpha=alpha)

    def crosses(self, x: Floats, y: Floats, colour: str, size: float) -> None:
        arm = size / 2
        centres = [(across, up) for across, up in zip(x.tolist(), y.tolist()) if math.isfinite(across + up)]
        ends = [(across - arm, up - tilt, across + arm, up + tilt) for across, up in centres for tilt in (arm, -arm)]
        self.rules(ends, colour, 1.4)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        align: str = "center",
        colour: str = INK,
        bold: bool = False,
        angle: int = 0,
    ) -> None:
        """Always literal."""
        across = units(x)
        down = units(self.height - y)
        weight = ' font-weight="700"' if bold else ""
        style = f'font-size="{units(size)}" fill="{colour}"{_ANCHORS[align]}{weight}'
        turned = f' transform="rotate({-angle} {across} {down})"' if angle else ""
        self._elements.append((style, f'<text x="{across}" y="{down}"{turned}>{escape(printable(text), False)}</text>'))

    def svg(self) -> str:
        width = units(self.width)
        height = units(self.height)
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}pt" height="{self.height}pt" '
            f'viewBox="0 0 {width} {height}" fill="none" stroke-linejoin="round" '
            f'font-family="{_FAMILIES}" text-anchor="middle">',
            f'<path d="m0 0h{width}v{height}H0" fill="#fff"/>',
        ]
        if self._clip and self._is_clipped:
            left, top, right, bottom = self._clip
            parts.append(f'<clipPath id="plot"><path d="m{left} {top}H{right}V{bottom}H{left}"/></clipPath>')
        for style, elements in groupby(self._elements, itemgetter(0)):
            joined = "".join(element for _, element in elements)
            parts.append(f"<g {style}>{joined}</g>" if style else joined)
        return "".join(parts) + "</svg>\n"
