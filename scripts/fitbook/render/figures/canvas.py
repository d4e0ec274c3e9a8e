"""Marks and text on matplotlib's SVG renderer, in points from the bottom left.

A matplotlib Axes costs more to lay out than a whole report may take, so charts draw on the renderer itself.
"""

import io
import unicodedata
from collections.abc import Sequence
from functools import cache
from html import escape

import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from fitbook.arrays import Floats
from fitbook.render.fonts import SANS
from fitbook.words import printable, shorten

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
INK, GREY, FAINT = "#222b33", "#66717b", "#e6e9ec"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, INK, "#8c6d31", GREY)
# Layout is measured in DejaVu Sans, the widest of these, so that no fallback can overflow.
_FAMILIES = "'Arial', 'Liberation Sans', 'DejaVu Sans'"
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
SETTINGS = {"svg.hashsalt": "fitbook", "svg.id": None, "path.simplify": False, "axes.autolimit_mode": "data"}
_AS_IS = Affine2D()
_NO_METADATA = dict.fromkeys(("Format", "Type", "Creator", "Date"))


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


def text_width(text: str, size: float) -> float:
    return size * sum(map(_advance, text))


def fit_text(text: str, size: float, room: float) -> str:
    text = " ".join(text.split())
    limit = min(len(text), 200)
    while limit > 3 and text_width(shorten(text, limit), size) > room:
        limit -= 1
    return shorten(text, max(limit, 3))


_rgba = cache(to_rgba)


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = round(width), round(height)
        self._buffer = io.StringIO()
        self._renderer = RendererSVG(self.width, self.height, self._buffer, metadata=_NO_METADATA)
        self.clip: Bbox | None = None
        self.polygons([[0, self.width, self.width, 0]], [[0, 0, self.height, self.height]], "#ffffff")

    def _draw(
        self, x: Floats, y: Floats, colour: str, alpha: float, width: float, dashes: Sequence[float] | None
    ) -> None:
        """One path with a subpath for each row of x and y. A width of zero fills it."""
        points = np.empty((*np.broadcast(x, y).shape, 2))
        points[..., 0], points[..., 1] = x, y
        if not points.size:
            return
        codes = np.full(points.shape[:-1], Path.LINETO)
        codes[..., 0] = Path.MOVETO
        pen = self._renderer.new_gc()
        pen.set_foreground(_rgba(colour, alpha), isRGBA=True)
        pen.set_linewidth(width)
        pen.set_clip_rectangle(self.clip)
        if dashes:
            pen.set_dashes(0, list(dashes))
        elif width > 1.9:
            pen.set_capstyle("round")
        path = Path(np.clip(points.reshape(-1, 2), -1e4, 1e4).round(1), codes.ravel())
        self._renderer.draw_path(pen, path, _AS_IS, None if width else _rgba(colour, alpha))

    def lines(
        self,
        x: object,
        y: object,
        colour: str,
        width: float = 1.2,
        dashes: Sequence[float] | None = None,
        alpha: float = 1,
    ) -> None:
        self._draw(np.asarray(x), np.asarray(y), colour, alpha, width, dashes)

    def polygons(self, x: object, y: object, colour: str, alpha: float = 1) -> None:
        self._draw(np.asarray(x), np.asarray(y), colour, alpha, 0, None)

    def dots(self, x: Floats, y: Floats, colour: str, size: float, alpha: float = 1) -> None:
        """As one path of round-ended strokes, which is a tenth of the size of a shape for each dot."""
        spots = np.unique(np.round(x, 1) + 1j * np.round(y, 1))
        spots = spots[np.isfinite(spots)]
        self.lines(spots.real[:, None] + [0, 0.1], spots.imag[:, None], colour, max(size, 2), alpha=alpha)

    def crosses(self, x: Floats, y: Floats, colour: str, size: float) -> None:
        arm = np.array([-0.5, 0.5]) * size
        self.lines(np.tile(x, 2)[:, None] + arm, np.concatenate([y[:, None] + arm, y[:, None] - arm]), colour, 1.4)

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
        """Always literal. Written as an element: through the renderer, text took a quarter of a report's time."""
        x, y = round(float(x), 1), round(self.height - float(y), 1)
        weight = "; font-weight: 700" if bold else ""
        style = f"font-size: {size:.3g}px; font-family: {_FAMILIES}; text-anchor: {_ANCHORS[align]}; fill: {colour}"
        turned = f' transform="rotate({-angle} {x} {y})"' if angle else ""
        self._renderer.writer.flush()
        self._buffer.write(
            f'<text style="{style}{weight}" x="{x}" y="{y}"{turned}>{escape(printable(text), False)}</text>\n'
        )

    def svg(self) -> str:
        self._renderer.finalize()
        text = self._buffer.getvalue()
        return text[text.index("<svg") :].replace(" \nL ", "L").replace(" \nM ", "M")
