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
DASHED, DOTTED = (4.0, 2.5), (1.2, 1.8)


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
        self.x, self.y, self.font = x, y, size.font
        legend = self._legend_rows(keys, size.width - 12)
        line = 1.45 * self.font
        self.canvas = Canvas(size.width, size.height + line * len(legend))
        self.top = self.canvas.height - 5 - line * (len(legend) + bool(title))
        self.bottom, self.right = (3.5 if x.label else 2.2) * self.font, size.width - 9 - right
        y_values, y_texts = y.ticks(int((self.top - self.bottom) / (2.5 * self.font)))
        y_texts = [fit_text(text, self.font, 0.38 * size.width) for text in y_texts]
        self.left = (
            max([0, *(text_width(text, self.font) for text in y_texts)]) + (1.6 * self.font if y.label else 0) + 7
        )
        self._taken: list[tuple[float, float, float]] = []
        self.spots: list[Spots] = []
        self._axes(y_values, y_texts)
        baseline = self.canvas.height - 1.3 * self.font
        if title:
            self.canvas.text(
                3, baseline, fit_text(title, 1.15 * self.font, size.width - 6), self.font, "left", bold=True
            )
        longest = max((row[-1][0] + 20 + text_width(row[-1][1].text, self.font) for row in legend), default=0)
        for index, row in enumerate(legend, bool(title)):
            for offset, key in row:
                self._key(min(self.left, size.width - 4 - longest) + offset, baseline - line * index, key)
        self.canvas.clip(Box(self.left, self.bottom, self.right, self.top))

    def _legend_rows(self, keys: Sequence[Key], room: float) -> list[list[tuple[float, Key]]]:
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

    def _key(self, x: float, y: float, key: Key) -> None:
        middle = np.array([x + 7]), np.array([y + 0.35 * self.font])
        if key.mark in ("dot", "cross"):
            (self.canvas.dots if key.mark == "dot" else self.canvas.crosses)(*middle, key.colour, 4.5)
        elif key.mark == "ring":
            self._rings(*middle, key.colour, 4.5)
        elif key.mark == "band":
            self.canvas.polygons([x, x + 14, x + 14, x], np.array([-3, -3, 3, 3]) + middle[1], key.colour, 0.2)
        else:
            self.canvas.lines(
                [x, x + 14], middle[1], key.colour, 1.3, {"dashed": DASHED, "dotted": DOTTED}.get(key.mark)
            )
        self.canvas.text(x + 17, y, key.text, self.font, "left")

    def _axes(self, y_values: Floats, y_texts: list[str]) -> None:
        canvas, font = self.canvas, self.font
        x_values, x_texts = self.x.ticks(int((self.right - self.left) / (4.2 * font)))
        across, up = self.across(x_values), self.up(y_values)
        if self.y.grid:
            canvas.lines([self.left, self.right], up[:, None], FAINT, 0.5)
        else:
            canvas.lines(across[:, None], [self.bottom, self.top], FAINT, 0.5)
        strokes = [
            (self.left, self.left, self.bottom, self.top),
            *((at, at, self.bottom, self.bottom - 2.5) for at in across),
        ]
        start = self.left
        if isinstance(self.x, LogScale) and self.x.has_zero:
            gap = self.left + LogScale.BREAK * (self.right - self.left)
            strokes += [(at - 1.2, at + 1.2, self.bottom - 3, self.bottom + 3) for at in (gap - 1.5, gap + 1.5)]
            strokes.append((self.left, gap - 1.5, self.bottom, self.bottom))
            start = gap + 1.5
        frame = np.array([*strokes, (start, self.right, self.bottom, self.bottom)])
        canvas.lines(frame[:, :2], frame[:, 2:], GREY, 0.6)
        for at, text in zip(up, y_texts):
            canvas.text(
                self.left - 4,
                at - 0.35 * font,
                text,
                font,
                "right",
                INK if isinstance(self.y, Categories) else GREY,
            )
        free = 0.0
        for at, text in zip(across, x_texts):
            named = isinstance(self.x, Categories)
            text = fit_text(text, font, (self.right - self.left) / (len(x_texts) + 0.2) - 4) if named else text
            half = text_width(text, font) / 2
            if at - half >= free and at + half <= canvas.width:
                canvas.text(at, self.bottom - 1.4 * font, text, font, colour=INK if named else GREY)
                free = at + half + 3
        middle = (self.left + self.right) / 2, (self.bottom + self.top) / 2
        if self.x.label:
            canvas.text(middle[0], 0.6 * font, fit_text(self.x.label, font, 2 * (canvas.width - middle[0]) - 4), font)
        if self.y.label:
            canvas.text(
                1.15 * font,
                middle[1],
                fit_text(self.y.label, font, 2 * min(middle[1], self.top + 4 - middle[1])),
                font,
                angle=90,
            )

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
        x, y, size = self.across(dots.x), self.up(dots.y), self.dot_size(len(dots.x))
        if dots.rows is not None:
            self.spots.append(Spots(dots.rows, x / self.canvas.width, 1 - y / self.canvas.height))
        for code, colour in enumerate(colours):
            own = ~dots.flagged & (True if dots.level is None else dots.level == code)
            if dots.bounds is not None:
                self._rings(x[own & dots.bounds], y[own & dots.bounds], colour, size)
                own &= ~dots.bounds
            self.canvas.dots(x[own], y[own], colour, size, alpha)
        self.canvas.crosses(x[dots.flagged], y[dots.flagged], VERMILION, 0.7 * self.font)
        for index, name in dots.notable.items():
            if np.isfinite(x[index] + y[index]):
                self.note(x[index], y[index], name, VERMILION if dots.flagged[index] else INK, (x, y))

    def note(
        self, x: float, y: float, text: str, colour: str = INK, avoid: tuple[Floats, Floats] | None = None
    ) -> None:
        """Beside a point, on the side that covers the fewest dots and no other note. Left out if there is none."""
        size = 0.95 * self.font
        half, options = text_width(text, size) / 2, list[tuple[Any, int, float, float]]()
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)):
            cx, cy = x + dx * (half + 0.55 * size), y + dy * size
            inside = (
                self.left + half <= cx <= self.canvas.width - half - 1 and self.bottom + 0.45 * size <= cy <= self.top
            )
            if inside and all(abs(cx - ox) > half + other + 1 or abs(cy - oy) > size for ox, oy, other in self._taken):
                covered = (
                    0
                    if avoid is None
                    else np.count_nonzero((abs(avoid[0] - cx) < half + 1.5) & (abs(avoid[1] - cy) < 0.65 * size))
                )
                options.append((covered, len(options), cx, cy))
                if not covered:
                    break
        if options:
            _, _, cx, cy = min(options)
            self._taken.append((cx, cy, half))
            self.write(cx, cy, text, colour)

    def write(self, x: float, y: float, text: str, colour: str = INK, align: str = "center") -> None:
        """Centred vertically on a point of the canvas."""
        self.canvas.text(x, y - 0.33 * self.font, text, 0.95 * self.font, align, colour)

    def svg(self) -> str:
        return self.canvas.svg()
