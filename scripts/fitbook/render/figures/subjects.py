"""A mixed model's levels: each one's own line or mean, and their effects against normal quantiles."""

from dataclasses import replace

import numpy as np

from fitbook.render.document import Figure
from fitbook.render.figures.canvas import BLUE, GREY, INK, PALETTE, VERMILION
from fitbook.render.figures.chart import THIRD, WIDE, Chart, Key
from fitbook.render.figures.groups import tall
from fitbook.render.figures.scales import Categories, Scale
from fitbook.results.series import EffectQuantiles, OwnLines
from fitbook.wording.labels import Labels

_ROOMY = 15  # more levels are set closer
_HALF_MARK = 0.35  # of a level's row in the figure


def _lines(found: OwnLines, labels: Labels, y: Scale, keys: list[Key]) -> Chart:
    label = labels.full(found.predictor)
    x = Categories(label, found.categories) if found.categories else Scale(label, found.dots.x, kind=found.kind)
    chart = Chart(WIDE, x, y, keys=keys)
    colours = [PALETTE[code % len(PALETTE)] for code in range(len(found.lines))]
    for line, colour in zip(found.lines, colours):
        chart.line(line.x, line.y, colour, 0.9, alpha=0.85)
    chart.dots(found.dots, colours)
    return chart


def _means(found: OwnLines, values: Scale, keys: list[Key]) -> Chart:
    size = tall(len(found.lines))
    if len(found.lines) > _ROOMY:
        size = size._replace(height=45 + 8 * len(found.lines), font=7)
    chart = Chart(size, values, Categories("", found.categories, downward=True), keys=keys)
    for line in found.lines:
        chart.line(line.y[:, None], line.x[:, None] + np.array([-_HALF_MARK, _HALF_MARK]), BLUE, 1.8)
    chart.dots(replace(found.dots, x=found.dots.y, y=found.dots.x, level=None), [GREY])
    return chart


def own_lines_figure(found: OwnLines, labels: Labels, response: str) -> Figure:
    grouping = labels.grouping(found.grouping)
    values = Scale(response + ", adjusted" * found.partial, found.dots.y, *(line.y for line in found.lines))
    what = "line" if found.predictor else "mean"
    keys = [Key("line", GREY if found.predictor else BLUE, f"Fitted {what} of one {grouping}")]
    keys += [Key("cross", VERMILION, "Flagged")] if found.dots.flagged.any() else []
    chart = _lines(found, labels, values, keys) if found.predictor else _means(found, values, keys)
    text = f"Each {grouping}'s own {what} and its rows. The model pulls each {what} towards the population's."
    if len(found.lines) < found.levels:
        text += f" {len(found.lines)} of the {found.levels:,} are drawn."
    return Figure(f"levels-{'-'.join(found.grouping)}", chart.svg(), text, text)


def effect_quantiles_figure(found: EffectQuantiles, labels: Labels) -> Figure:
    name = labels.random_effect(found.grouping, found.parts)
    points = found.points
    band = found.band
    assert band.confidence
    chart = Chart(THIRD, Scale("Normal quantile", points.x), Scale("Predicted effect", points.y, band.y, pad=0.1), name)
    chart.band(band.x, *band.confidence, BLUE)
    chart.line(band.x[[0, -1]], band.y[[0, -1]], BLUE, 0.9)
    chart.canvas.dots(chart.across(points.x), chart.up(points.y), INK, chart.dot_size(len(points.x)), 0.6)
    caption = "Look for points outside the band, which would mean unusual levels or skew."
    return Figure(
        f"qq-{name}", chart.svg(), f"The random effects of {name} against normal quantiles. {caption}", caption
    )
