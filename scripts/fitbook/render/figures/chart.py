"""One panel: axes, legend and marks, laid out from the measured size of its text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.render.document import Spots
from fitbook.render.figures.canvas import FAINT, GREY, INK, VERMILION, Box, Canvas, fit_text, text_width
from fitbook.render.figures.scales import Categories, LogScale, Scale
from fitbook.results.series import Dots

BOUND = "Only a bound"
DASHED = (4.0, 2.5)
DOTTED = (1.2, 1.8)
_DASHES = {"line": None, "dashed": DASHED, "dotted": DOTTED}
_LINE_HEIGHT = 1.45  # of the font's size
_MARK_WIDTH = 14  # in the legend
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))  # for a note, the best first


class Size(NamedTuple):
    width: float
    height: float
    font: float


TEXT_WIDTH = 420  # points, on paper
# At the width of a phone, the text of a wide figure is still 10 pixels high.
WIDE, HALF, THIRD = Size(370, 235, 9.5), Size(235, 175, 7.5), Size(158, 142, 6.8)


class Key(NamedTuple):
    """A legend entry. `mark` is dot, ring, cross, line, dashed, dotted or band."""

    mark: str
    colour: str
    text: str


class Chart:
    def __init__(
        self, size: Size, x: Scale, y: Scale, title: str = "", keys: Sequence[Key] = (), right: float = 0
    ) -> None:
        """`right` is further room on that side, for labels."""
        self.x = x
        self.y = y
        self.font = font = size.font
        self.spots: list[Spots] = []
        self._taken: list[tuple[float, float, float]] = []  # each note's centre and half its width
        legend = self._legend_rows(keys, size.width - 12)
        line = _LINE_HEIGHT * font
        self.canvas = Canvas(size.width, size.height + line * len(legend))
        self.top = self.canvas.height - 5 - line * (len(legend) + bool(title))
        self.bottom = (3.5 if x.label else 2.2) * font
        self.right = size.width - 9 - right
        y_values, y_texts = y.ticks(int((self.top - self.bottom) / (2.5 * font)))
        y_texts = [fit_text(text, font, 0.38 * size.width) for text in y_texts]
        widest = max((text_width(text, font) for text in y_texts), default=0)
        self.left = widest + (1.6 * font if y.label else 0) + 7
        x_values, x_texts = x.ticks(int((self.right - self.left) / (4.2 * font)))
        across = self.across(x_values).tolist()
        up = self.up(y_values).tolist()
        self._grid_and_frame(across, up)
        self._y_ticks(up, y_texts)
        self._x_ticks(across, x_texts)
        self._axis_labels()
        baseline = self.canvas.height - 1.3 * font
        if title:
            self.canvas.text(3, baseline, fit_text(title, 1.15 * font, size.width - 6), font, "left", bold=True)
        self._legend(legend, baseline - line * bool(title))
        self.canvas.clip(Box(self.left, self.bottom, self.right, self.top))

    def _legend_rows(self, keys: Sequence[Key], room: float) -> list[list[tuple[float, Key]]]:
        """Each key with its distance from the start of its row."""
        rows: list[list[tuple[float, Key]]] = []
        used = room
        for key in keys:
            key = key._replace(text=fit_text(key.text, self.font, room - 26))
            width = 24 + text_width(key.text, self.font)
            if used + width > room:
                rows.append([])
                used = 0
            rows[-1].append((used, key))
            used += width
        return rows

    def _legend(self, rows: list[list[tuple[float, Key]]], baseline: float) -> None:
        longest = max((offset + 20 + text_width(key.text, self.font) for row in rows for offset, key in row), default=0)
        start = min(self.left, self.canvas.width - 4 - longest)
        placed = [
            (start + offset, baseline - _LINE_HEIGHT * self.font * index, key)
            for index, row in enumerate(rows)
            for offset, key in row
        ]
        # The texts follow each other, so that they can share their attributes.
        for x, y, key in placed:
            self.canvas.text(x + _MARK_WIDTH + 3, y, key.text, self.font, "left")
        for x, y, key in placed:
            self._mark(x, y + 0.35 * self.font, key)

    def _mark(self, x: float, y: float, key: Key) -> None:
        end = x + _MARK_WIDTH
        if key.mark == "band":
            self.canvas.polygons([x, end, end, x], [y - 3, y - 3, y + 3, y + 3], key.colour, 0.2)
        elif key.mark in _DASHES:
            self.canvas.rules([(x, y, end, y)], key.colour, 1.3, _DASHES[key.mark])
        else:
            draw = {"dot": self.canvas.dots, "cross": self.canvas.crosses, "ring": self._rings}[key.mark]
            draw(np.array([(x + end) / 2]), np.array([y]), key.colour, 4.5)

    def _grid_and_frame(self, across: list[float], up: list[float]) -> None:
        left, right, bottom, top = self.left, self.right, self.bottom, self.top
        grid = [(left, y, right, y) for y in up] if self.y.grid else [(x, bottom, x, top) for x in across]
        self.canvas.rules(grid, FAINT, 0.5)
        frame = [(left, bottom, left, top), *((x, bottom, x, bottom - 2.5) for x in across)]
        if isinstance(self.x, LogScale) and self.x.has_zero:
            gap = left + LogScale.BREAK * (right - left)
            frame += [(x - 1.2, bottom - 3, x + 1.2, bottom + 3) for x in (gap - 1.5, gap + 1.5)]
            frame += [(left, bottom, gap - 1.5, bottom), (gap + 1.5, bottom, right, bottom)]
        else:
            frame.append((left, bottom, right, bottom))
        self.canvas.rules(frame, GREY, 0.6)

    def _y_ticks(self, up: list[float], texts: list[str]) -> None:
        colour = INK if isinstance(self.y, Categories) else GREY
        for y, text in zip(up, texts):
            self.canvas.text(self.left - 4, y - 0.35 * self.font, text, self.font, "right", colour)

    def _x_ticks(self, across: list[float], texts: list[str]) -> None:
        """One that would touch the last is left out."""
        colour = GREY
        if isinstance(self.x, Categories):
            colour = INK
            texts = [fit_text(text, self.font, (self.right - self.left) / (len(texts) + 0.2) - 4) for text in texts]
        free = 0.0
        for x, text in zip(across, texts):
            half = text_width(text, self.font) / 2
            if x - half >= free and x + half <= self.canvas.width:
                self.canvas.text(x, self.bottom - 1.4 * self.font, text, self.font, colour=colour)
                free = x + half + 3

    def _axis_labels(self) -> None:
        font = self.font
        if self.x.label:
            middle = (self.left + self.right) / 2
            room = 2 * (self.canvas.width - middle) - 4
            self.canvas.text(middle, 0.6 * font, fit_text(self.x.label, font, room), font)
        if self.y.label:
            middle = (self.bottom + self.top) / 2
            room = 2 * min(middle, self.top + 4 - middle)
            self.canvas.text(1.15 * font, middle, fit_text(self.y.label, font, room), font, angle=90)

    def across(self, values: Any) -> Floats:
        return self.left + self.x(values) * (self.right - self.left)

    def up(self, values: Any) -> Floats:
        return self.bottom + self.y(values) * (self.top - self.bottom)

    def line(
        self,
        x: Any,
        y: Any,
        colour: str,
        width: float = 1.3,
        dashes: Sequence[float] | None = None,
        alpha: float = 1,
    ) -> None:
        self.canvas.lines(self.across(x), self.up(y), colour, width, dashes, alpha)

    def level_line(self, y: float) -> None:
        self.canvas.lines([self.left, self.right], self.up(y), GREY, 0.6, DASHED)

    def upright_line(self, x: float, colour: str = GREY) -> None:
        self.canvas.lines(self.across(x), [self.bottom, self.top], colour, 0.8, DASHED)

    def band(self, x: Floats, low: Floats, high: Floats, colour: str, alpha: float = 0.18) -> None:
        known = np.isfinite(low) & np.isfinite(high)
        outline = np.concatenate([x[known], x[known][::-1]]), np.concatenate([low[known], high[known][::-1]])
        self.canvas.polygons(self.across(outline[0]), self.up(outline[1]), colour, alpha)

    def boxes(self, left: Any, right: Any, low: Any, high: Any, colour: str, alpha: float) -> None:
        left, right, low, high = np.broadcast_arrays(self.across(left), self.across(right), self.up(low), self.up(high))
        self.canvas.polygons(
            np.stack([left, right, right, left], -1), np.stack([low, low, high, high], -1), colour, alpha
        )

    def dot_size(self, count: int) -> float:
        return self.font * float(np.interp(count, [20, 100, 1000], [0.55, 0.42, 0.26]))

    def _rings(self, x: Floats, y: Floats, colour: str, size: float) -> None:
        self.canvas.dots(x, y, colour, 1.2 * size)
        self.canvas.dots(x, y, "#ffffff", 0.75 * size)

    def dots(self, dots: Dots, colours: Sequence[str] = (INK,), alpha: float = 0.6) -> None:
        """Flagged rows are crosses, so that they stand out without colour too."""
        x = self.across(dots.x)
        y = self.up(dots.y)
        size = self.dot_size(len(x))
        if dots.rows is not None:
            self.spots.append(Spots(dots.rows, x / self.canvas.width, 1 - y / self.canvas.height))
        for code, colour in enumerate(colours):
            own = ~dots.flagged if dots.level is None else ~dots.flagged & (dots.level == code)
            if dots.bounds is not None:
                self._rings(x[own & dots.bounds], y[own & dots.bounds], colour, size)
                own &= ~dots.bounds
            self.canvas.dots(x[own], y[own], colour, size, alpha)
        self.canvas.crosses(x[dots.flagged], y[dots.flagged], VERMILION, 0.7 * self.font)
        for index, name in dots.notable.items():
            self._note(x, y, index, name, VERMILION if dots.flagged[index] else INK)

    def _is_free(self, x: float, y: float, half: float, size: float) -> bool:
        """For a note with this centre, half width and size."""
        is_inside = self.left + half <= x <= self.canvas.width - half - 1 and self.bottom + 0.45 * size <= y <= self.top
        return is_inside and all(
            abs(x - other_x) > half + other_half + 1 or abs(y - other_y) > size
            for other_x, other_y, other_half in self._taken
        )

    def _note(self, x: Floats, y: Floats, index: int, text: str, colour: str) -> None:
        """Beside one dot, on the side that covers the fewest others and no other note. Left out if there is none."""
        size = 0.95 * self.font
        half = text_width(text, size) / 2
        best = None
        fewest = len(x) + 1
        for across, up in _SIDES:
            centre_x = x.item(index) + across * (half + 0.55 * size)
            centre_y = y.item(index) + up * size
            if not self._is_free(centre_x, centre_y, half, size):
                continue
            covered = int(np.count_nonzero((abs(x - centre_x) < half + 1.5) & (abs(y - centre_y) < 0.65 * size)))
            if covered < fewest:
                best = centre_x, centre_y
                fewest = covered
            if not covered:
                break
        if best:
            self._taken.append((*best, half))
            self.write(*best, text, colour)

    def write(self, x: float, y: float, text: str, colour: str = INK, align: str = "center") -> None:
        """Centred vertically on a point of the canvas."""
        self.canvas.text(x, y - 0.33 * self.font, text, 0.95 * self.font, align, colour)

    def svg(self) -> str:
        return self.canvas.svg()
