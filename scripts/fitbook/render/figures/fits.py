"""The data with the fitted curve, its bands, the flagged rows and the refit."""

import numpy as np

from fitbook.arrays import Floats
from fitbook.expressions.nodes import Name, unwrap
from fitbook.models.family import AnalysisName
from fitbook.render.document import Figure
from fitbook.render.figures.canvas import BLUE, GREEN, GREY, INK, PALETTE, VERMILION
from fitbook.render.figures.chart import BOUND, DASHED, DOTTED, WIDE, Chart, Key, Size
from fitbook.render.figures.scales import LogScale, Scale
from fitbook.results.estimates import Quantity
from fitbook.results.findings import ModelFindings
from fitbook.results.series import Line, Trend
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.words import listing


def _x_scale(trend: Trend, labels: Labels) -> Scale:
    label = labels.full(trend.predictor)
    values = [trend.dots.x, *(line.x for line in trend.lines["all"])]
    return LogScale(label, *values) if trend.logarithmic else Scale(label, *values, kind=trend.kind)


def _y_scale(label: str, data: Floats, lines: list[Line], most_room: float = 0.5) -> Scale:
    """Room for the bands, up to a multiple of the data's range on each side."""
    data = data[np.isfinite(data)]
    edges = np.concatenate(
        [part for line in lines for part in (line.y, *(line.confidence or ()), *(line.prediction or ()))]
    )
    room = most_room * np.ptp(data)
    return Scale(label, data, edges.clip(data.min() - room, data.max() + room))


def _pieces(chart: Chart, x: Floats, *series: Floats) -> list[tuple[Floats, ...]]:
    """On an axis with a break, the zero dose gets a short piece of its own."""
    if not (isinstance(chart.x, LogScale) and x[0] == 0):
        return [(chart.across(x), *map(chart.up, series))]
    stub = chart.across(0.0) + np.array([-0.03, 0.03]) * (chart.right - chart.left)
    return [
        (stub, *(chart.up(values[[0, 0]]) for values in series)),
        *_pieces(chart, x[1:], *(values[1:] for values in series)),
    ]


def _draw_bands(chart: Chart, line: Line, colour: str) -> None:
    if line.confidence and (known := np.isfinite(line.confidence).all(axis=0)).any():
        for x, low, high in _pieces(chart, line.x[known], *(edge[known] for edge in line.confidence)):
            chart.canvas.polygons(np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]]), colour, 0.18)
    if line.prediction:
        for x, *edges in _pieces(chart, line.x, *line.prediction):
            chart.canvas.lines(x, edges, colour, 0.8, DOTTED)


def _draw_line(chart: Chart, line: Line, colour: str, headline: bool) -> None:
    if headline:
        _draw_bands(chart, line, colour)
    for x, y in _pieces(chart, line.x, line.y):
        chart.canvas.lines(x, y, colour, 1.5 if headline else 1.1, None if headline else DASHED)


def _mark_doses(chart: Chart, model: ModelFindings, trend: Trend, labels: Labels) -> None:
    lines = trend.lines[model.primary]
    doses = {
        key.value.level: key
        for key in model.key_estimates
        if key.is_dose and isinstance(key.value, Quantity) and not key.value.flag
        if key.value.unit_of and isinstance(unwrap(key.value.unit_of), Name)
    }
    for level, line, colour in zip(trend.levels or [""], lines, PALETTE if len(lines) > 1 else [INK]):
        if level not in doses:
            continue
        label, row, _ = doses[level]
        x = float(chart.across(row.estimate))
        chart.canvas.lines(x, [chart.bottom, chart.up(np.interp(x, chart.across(line.x), line.y))], colour, 0.7, DASHED)
        if len(lines) == 1 and chart.font == WIDE.font:
            # Under the high end of the curve, if there is room.
            on_left = x - chart.left > 110 if line.y[0] > line.y[-1] else chart.right - x < 110
            text = f"{label} = {numbers.estimate(row)}{labels.unit(row.unit_of)}"
            chart.write(x - 4 if on_left else x + 4, chart.bottom + 8, text, align="right" if on_left else "left")


def _has_band(trend: Trend) -> bool:
    return any(line.confidence and np.isfinite(line.confidence).any() for line in trend.lines["all"])


def _keys(model: ModelFindings, trend: Trend, headline: str, level: float) -> list[Key]:
    colour = GREY if trend.factor else BLUE
    line = trend.lines[headline][0]
    keys = [Key("dot", shade, name) for shade, name in zip(PALETTE, trend.levels)]
    names = {"all": "All rows" if len(trend.lines) > 1 else "Fit", "refit": "Refit"}
    keys += [
        Key("line" if fit == headline else "dashed", colour if fit == headline else GREY, names[fit])
        for fit in trend.lines
    ]
    if _has_band(trend):
        keys.append(Key("band", colour, f"{numbers.percent(level)} confidence"))
    keys += [Key("line", INK, "Identity")] if trend.identity else []
    keys += [Key("ring", INK, BOUND)] if trend.dots.bounds is not None else []
    if line.prediction and np.isfinite(line.prediction).any():
        keys.append(Key("dotted", colour, f"{numbers.percent(level)} prediction"))
    keys += [Key("cross", VERMILION, "Flagged")] if trend.dots.flagged.any() else []
    return keys + ([Key("dot", GREEN, "Unknown")] if _unknowns(model) else [])


def _unknowns(model: ModelFindings) -> list[tuple[float, float]]:
    return [(row.undiluted, row.response) for row in model.headline.unknowns[:500] if not row.flag]


def _description(trend: Trend, labels: Labels, response: str, flat: bool) -> str:
    text = f"{response} against {labels.full(trend.predictor)}"
    if trend.factor:
        text += f", by {labels.short(trend.factor)}"
    drawn = ["the fit", *["its confidence band"] * _has_band(trend), *["the line of identity"] * bool(trend.identity)]
    text += ". There is no dose effect; the dashed line is the mean." if flat else f", with {listing(drawn)}."
    return text + (f" Colours repeat after {len(PALETTE)} levels." if len(trend.levels) > len(PALETTE) else "")


def _draw_fits(chart: Chart, trend: Trend, headline: str, colours: list[str], visible: list[bool]) -> None:
    for fit in sorted(trend.lines, key=lambda fit: fit == headline):
        for line, colour, shown in zip(trend.lines[fit], colours, visible):
            if shown:
                _draw_line(chart, line, colour if fit == headline or trend.factor else GREY, fit == headline)
    if not any(visible):
        chart.level_line(float(trend.dots.y[~trend.dots.flagged | (headline == "all")].mean()))


def fit_figure(
    model: ModelFindings,
    trend: Trend,
    labels: Labels,
    level: float,
    size: Size = WIDE,
    title: str = "",
    shared: Floats | None = None,
) -> Figure:
    """With a title it is one of several small panels. Only a wide one has a legend.

    `shared` is a range of responses that it has in common with other panels.
    """
    headline = model.primary
    lines = trend.lines[headline]
    response = labels.response(model, with_unit=True)
    flat = model.headline.flat_levels
    visible = [name not in flat for name in trend.levels or [""]]
    label = f"{response}, adjusted" if trend.partial else response
    room = 0.5 if AnalysisName.CURVE in model.family.analyses else 5
    y = _y_scale(label, trend.dots.y, lines, room if any(visible) else 0) if shared is None else Scale(label, shared)
    keys = _keys(model, trend, headline, level) if size == WIDE and any(visible) else []
    chart = Chart(size, _x_scale(trend, labels), y, title, keys)
    colours = [PALETTE[code % len(PALETTE)] for code in range(len(lines))]
    if trend.identity:
        chart.line(trend.identity.x, trend.identity.y, INK, 0.7)
    _draw_fits(chart, trend, headline, colours, visible)
    if not model.spec.unknowns:
        _mark_doses(chart, model, trend, labels)
    chart.dots(trend.dots, colours if trend.factor else [INK], 0.85 if trend.factor else 0.6)
    if readings := _unknowns(model):
        values, responses = zip(*readings)
        chart.canvas.dots(chart.across(values), chart.up(responses), GREEN, 0.62 * chart.font)
    name = f"effect-{trend.predictor}" if trend.partial else "fit"
    text = _description(trend, labels, response, not any(visible))
    caption = "" if title or trend.partial else text
    return Figure(name, chart.svg(), f"{title}: {text}" if title else text, caption, chart.spots)


def overlay_figure(models: dict[str, ModelFindings], chosen: str, labels: Labels) -> Figure | None:
    """Several fits of one predictor over the same data, the `chosen` one drawn heavier."""
    trends = {name: model.series.trends[0] for name, model in models.items() if model.series and model.series.trends}
    if chosen not in trends:
        return None
    trend = trends[chosen]
    response = labels.response(models[chosen], with_unit=True)
    lines = {name: Line(each.lines["all"][0].x, each.lines["all"][0].y) for name, each in trends.items()}
    colours = {name: PALETTE[index % len(PALETTE)] for index, name in enumerate(lines)}
    keys = [
        Key(
            "line" if name == chosen else "dashed",
            colours[name],
            name + (" (recommended)" if name == chosen else ""),
        )
        for name in lines
    ]
    chart = Chart(WIDE, _x_scale(trend, labels), _y_scale(response, trend.dots.y, list(lines.values())), keys=keys)
    for name, line in lines.items():
        chart.line(line.x, line.y, colours[name], 1.8 if name == chosen else 1, None if name == chosen else DASHED)
    chart.dots(trend.dots)
    alt = f"{response} against {labels.full(trend.predictor)}, with the curves of {listing(map(str.lower, lines))}."
    return Figure("degrees", chart.svg(), alt, alt)
