"""The figures of `explain: true`: how this fit works, shown on the user's own data."""

import numpy as np

from fitbook.render.document import Block, Explorer, Figure, Figures, Paragraph
from fitbook.render.figures.canvas import BLUE, GREY, INK, ORANGE, VERMILION
from fitbook.render.figures.chart import HALF, THIRD, WIDE, Chart, Key
from fitbook.render.figures.scales import Categories, Scale
from fitbook.results.findings import ModelFindings
from fitbook.results.measures import Measures
from fitbook.results.series import Explanation, Trend
from fitbook.wording import numbers
from fitbook.wording.labels import Labels

_MOST_SQUARES = 60


def _histograms(explanation: Explanation, titles: dict[str, tuple[str, str]]) -> list[Figure]:
    figures = []
    for name, (title, label) in titles.items():
        if name in explanation.histograms:
            edges, counts = explanation.histograms[name]
            chart = Chart(THIRD, Scale(label, edges), Scale("Rows", counts * 1.05, [0], pad=0), title)
            gap = (edges[1] - edges[0]) * 0.04
            chart.boxes(edges[:-1] + gap, edges[1:] - gap, 0, counts, BLUE, 0.55)
            figures.append(Figure(f"distribution-{name}", chart.svg(), f"A histogram of {label}."))
    return figures


def _squares(trend: Trend, fit: str, x_label: str, y_label: str) -> Figure:
    line, dots = trend.lines[fit][0], trend.dots
    rows = np.flatnonzero(~dots.flagged | (fit == "all"))
    rows = rows[:: -(-len(rows) // _MOST_SQUARES)]
    x, y = dots.x[rows], dots.y[rows]
    fitted = np.interp(x, line.x, line.y)
    chart = Chart(WIDE, Scale(x_label, dots.x, kind=trend.kind), Scale(y_label, y, line.y))
    across, up, base = chart.across(x), chart.up(y), chart.up(fitted)
    other = across + np.abs(up - base) * np.where(across < (chart.left + chart.right) / 2, 1, -1)
    for corners in zip(np.stack([across, other, other, across], -1), np.stack([base, base, up, up], -1)):
        chart.canvas.polygons(*corners, ORANGE, 0.22)
    chart.line(x[:, None], np.column_stack([y, fitted]), VERMILION, 0.7)
    chart.line(line.x, line.y, BLUE, 1.5)
    chart.canvas.dots(across, up, INK, chart.dot_size(len(x)))
    alt = "Each residual drawn as a square. Least squares chooses the fit whose squares have the smallest total area."
    return Figure(
        "squares",
        chart.svg(),
        alt,
        alt + (f" {len(x)} of the rows are drawn." if len(x) < (~dots.flagged).sum() else ""),
    )


def _sums(measures: Measures) -> Figure:
    total, model = measures.ss_total, measures.ss_model
    chart = Chart(
        HALF,
        Scale("Sum of squares", [0, total], pad=0.01),
        Categories("", ["Total", "Model", "Residual"], True),
        "Where the variation goes",
    )
    for place, (left, right, colour) in enumerate([(0, total, GREY), (0, model, BLUE), (model, total, ORANGE)]):
        chart.boxes(left, right, place - 0.3, place + 0.3, colour, 0.7)
    alt = (
        f"The total sum of squares, {numbers.significant(total)}, "
        f"splits into {numbers.significant(model)} that the model "
        f"accounts for and {numbers.significant(measures.rss)} left in the residuals. R² is the model's share."
    )
    return Figure("sums-of-squares", chart.svg(), alt, alt)


def _f_distribution(explanation: Explanation, measures: Measures) -> Figure:
    density, observed = explanation.f_density, measures.statistic
    assert density
    beyond = observed > density.x[-1]
    keys = [
        Key("band", VERMILION, "Top 5%"),
        Key("dashed", INK, f"Observed F = {numbers.statistic(observed)}" + (" →" if beyond else "")),
    ]
    y = Scale("Density", np.minimum(density.y, 1) * 1.05, [0], pad=0)
    chart = Chart(
        HALF._replace(height=HALF.height - 11),
        Scale("F", density.x, [0], pad=0.01),
        y,
        "F if there were no effect",
        keys,
    )
    tail = density.x >= explanation.f_critical
    chart.boxes(explanation.f_critical, density.x[-1], 0, y.high, VERMILION, 0.08)
    chart.band(density.x[tail], 0 * density.y[tail], density.y[tail], VERMILION, 0.6)
    chart.line(density.x, density.y, BLUE)
    chart.upright_line(min(observed, density.x[-1]), INK)
    alt = (
        f"Without any effect, F({measures.df_model}, "
        f"{measures.df_residual}) would exceed {numbers.statistic(explanation.f_critical)} "
        f"in 5% of experiments. Here it is {numbers.statistic(observed)}{', far off this axis' if beyond else ''} "
        f"({numbers.p_clause(measures.p_value)})."
    )
    return Figure("f-distribution", chart.svg(), alt, alt)


def explain_blocks(model: ModelFindings, labels: Labels) -> list[Block]:
    assert model.series and model.series.explanation
    explanation = model.series.explanation
    measures = model.headline.measures
    x_label = labels.full(model.spec.predictors[0]) if model.spec.predictors else ""
    y_label = labels.response(model, with_unit=True)
    titles = {
        "x": ("The predictor", x_label),
        "y": ("The response", y_label),
        "residuals": ("What the fit leaves", "Residual"),
    }
    blocks: list[Block] = [
        Paragraph(
            "The fit uses the predictor to account for the spread of the response. The residuals are what it leaves."
        ),
        Figures(_histograms(explanation, titles), 3),
    ]
    trends = [trend for trend in model.series.trends if not (trend.partial or trend.factor or trend.logarithmic)]
    if trends and explanation.least_squares:
        blocks.append(Figures([_squares(trends[0], model.primary, x_label, y_label)]))
    if trends and explanation.line:
        dots = trends[0].dots
        points = np.column_stack([dots.x, dots.y])[~dots.flagged | (model.primary == "all")]
        points = points[:: -(-len(points) // _MOST_SQUARES)]
        blocks.append(
            Explorer(explanation.line._asdict() | {"points": points.tolist(), "xLabel": x_label, "yLabel": y_label})
        )
    pair = [_sums(measures)] if numbers.known(measures.ss_total) else []
    return [*blocks, Figures(pair + ([_f_distribution(explanation, measures)] if explanation.f_density else []), 2)]
