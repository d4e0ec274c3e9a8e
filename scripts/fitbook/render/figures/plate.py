"""A plate as a heat map, with its layout, its controls, and its excluded and flagged wells."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from fitbook.arrays import Floats
from fitbook.load.plates.wells import ROW_LETTERS
from fitbook.prepare.plate_maps import MappedWell, PlateMap
from fitbook.render.document import Figure
from fitbook.render.figures.canvas import FAINT, GREY, INK, VERMILION, Canvas, fit_text, text_width
from fitbook.render.figures.chart import TEXT_WIDTH
from fitbook.wording import numbers

_SHADES = [to_hex(colour) for colour in colormaps["Blues"](np.linspace(0.08, 0.95, 16))]
_DARK = 9  # from this shade on, text is white
_LEFT_OUT = "#cfd4d8"
_CONTROLS = {"zero": "0%", "hundred": "100%", "reference": "blank"}
_SHOWN = ("used", *_CONTROLS)
_MARGIN = 14  # for the letters and the numbers
_LEGEND = 36
_FONT = 7.0
_SMALLEST_FONT = 3.6


def _reading(well: MappedWell, column: str) -> float:
    """Of a time course, the last one."""
    values = well.readings.get(column, np.zeros(0))
    values = values[np.isfinite(values)]
    return float(values[-1]) if len(values) else np.nan


@dataclass
class _Drawing:
    plate: PlateMap

    def __post_init__(self) -> None:
        rows, columns = self.plate.size
        self.width = min((TEXT_WIDTH - _MARGIN) / columns, 60)
        self.height = min(self.width, 0.8 * self.width + 3)
        self.canvas = Canvas(TEXT_WIDTH, _MARGIN + rows * self.height + _LEGEND)

    def centre(self, well: MappedWell) -> tuple[float, float]:
        x = _MARGIN + (well.column + 0.5) * self.width
        return x, self.canvas.height - _MARGIN - (well.row + 0.5) * self.height

    def centres(self, wells: list[MappedWell]) -> tuple[Floats, Floats]:
        x, y = np.transpose([self.centre(well) for well in wells])
        return x, y

    def corners(self, wells: list[MappedWell], inset: float = 0.5) -> tuple[Floats, Floats]:
        x, y = self.centres(wells)
        across = np.array([-1, 1, 1, -1, -1]) * (self.width / 2 - inset)
        return x[:, None] + across, y[:, None] + np.array([-1, -1, 1, 1, -1]) * (self.height / 2 - inset)

    def fill(self, wells: list[MappedWell], colour: str) -> None:
        if wells:
            self.canvas.polygons(*self.corners(wells), colour)

    def outline(self, wells: list[MappedWell], colour: str, weight: float) -> None:
        if wells:
            self.canvas.lines(*self.corners(wells, 0.4 + weight / 2), colour, weight)

    def frame(self) -> None:
        rows, columns = self.plate.size
        font = min(_FONT, 0.62 * self.width)
        top = self.canvas.height - _MARGIN
        for column in range(columns):
            self.canvas.text(_MARGIN + (column + 0.5) * self.width, top + 3, str(column + 1), font, colour=GREY)
        for row in range(rows):
            self.canvas.text(
                _MARGIN / 2, top - (row + 0.5) * self.height - 0.35 * font, ROW_LETTERS[row], font, colour=GREY
            )
        xs = _MARGIN + np.arange(columns + 1)[:, None] * self.width
        ys = top - np.arange(rows + 1)[:, None] * self.height
        self.canvas.lines(xs, [ys.min(), top], FAINT, 0.5)
        self.canvas.lines([_MARGIN, xs.max()], ys, FAINT, 0.5)

    def label(self, well: MappedWell, texts: list[str], colour: str) -> None:
        font = min(_FONT - 1, self.width / 4.4)
        if font < _SMALLEST_FONT:
            return
        texts = texts[: int(self.height // (1.15 * font))]
        x, y = self.centre(well)
        for line, text in enumerate(texts):
            height = y + ((len(texts) - 1) / 2 - line - 0.3) * 1.15 * font
            self.canvas.text(x, height, fit_text(text, font, self.width - 2), font, colour=colour)

    def legend(self, label: str, low: float, high: float, keys: list[str]) -> None:
        edges = _MARGIN + np.arange(len(_SHADES) + 1) * 7.0
        for left, right, shade in zip(edges, edges[1:], _SHADES):
            self.canvas.polygons([left, right, right, left], [14, 14, 22, 22], shade)
        self.canvas.text(edges[0], 25, fit_text(label, _FONT, 300), _FONT, align="left")
        self.canvas.text(edges[0], 5, numbers.significant(low), _FONT, colour=GREY, align="left")
        self.canvas.text(edges[-1], 5, numbers.significant(high), _FONT, colour=GREY, align="right")
        x = edges[-1] + 16
        for key in keys:
            box = x + np.array([0, 8, 8, 0, 0]), np.array([14, 14, 22, 22, 14])
            if key in ("Excluded", "Left out"):
                self.canvas.polygons(*box, _LEFT_OUT)
            else:
                self.canvas.lines(*box, VERMILION if key == "Flagged" else INK, 1.3)
            if key == "Excluded":
                self.canvas.crosses(np.array([x + 4]), np.array([18.0]), INK, 5)
            self.canvas.text(x + 11, 15.5, key, _FONT, align="left")
            x += 22 + text_width(key, _FONT)


def _telling_columns(wells: list[MappedWell]) -> list[str]:
    """Those of the layout that differ between these wells, names before numbers."""
    values = {name: {well.layout[name] for well in wells} for name in (wells[0].layout if wells else ())}
    varied = [name for name, texts in values.items() if len(texts) > 1]
    return sorted(varied, key=lambda name: not any(text[:1].isalpha() for text in values[name]))


def plate_figure(plate: PlateMap, column: str, label: str, flagged_rows: Collection[int], title: str) -> Figure:
    """Wells that the filter left out get no colour and no name, and have no say in the scale."""
    drawing = _Drawing(plate)
    shown = [well for well in plate.wells if well.role in _SHOWN]
    values = np.array([_reading(well, column) for well in shown])
    low, high = (np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan))
    scaled = np.clip((values - low) / ((high - low) or 1) * len(_SHADES), 0, len(_SHADES) - 1)
    ends = {"above range": len(_SHADES) - 1, "below range": 0}
    shades = [ends.get(well.beyond.get(column, ""), -1 if np.isnan(at) else int(at)) for well, at in zip(shown, scaled)]
    marked = {
        "Control": [well for well in shown if well.role in _CONTROLS],
        "Flagged": [well for well in shown if any(row in flagged_rows for row in well.data_rows.tolist())],
        "Excluded": [well for well in plate.wells if well.role == "excluded"],
        "Left out": [well for well in plate.wells if well.role == "filtered"],
    }
    drawing.frame()
    for index, colour in enumerate(_SHADES):
        drawing.fill([well for well, shade in zip(shown, shades) if shade == index], colour)
    drawing.fill(marked["Excluded"] + marked["Left out"], _LEFT_OUT)
    drawing.outline(marked["Control"], INK, min(1.0, drawing.width / 16))
    drawing.outline(marked["Flagged"], VERMILION, min(1.8, drawing.width / 8))
    if marked["Excluded"]:
        drawing.canvas.crosses(*drawing.centres(marked["Excluded"]), INK, 0.5 * drawing.height)
    has_hundred = any(well.role == "hundred" for well in shown)
    telling = _telling_columns([well for well in shown if well.role == "used"])
    for well, shade in zip(shown, shades):
        texts = [well.layout[name] for name in telling if well.layout[name]]
        if well.role in _CONTROLS:
            texts = [_CONTROLS[well.role] if has_hundred else _CONTROLS["reference"]]
        texts += [well.beyond[column].split()[0]] if column in well.beyond else []
        drawing.label(well, texts, "#ffffff" if shade >= _DARK else INK)
    drawing.legend(label, float(low), float(high), [key for key, wells in marked.items() if wells])
    when = ", at its last reading" if any(len(well.data_rows) > 1 for well in shown) else ""
    alt = f"{title}: {label} in each well{when}. White wells are unused or unread."
    return Figure(f"plate-{plate.name}", drawing.canvas.svg(), alt, alt)
