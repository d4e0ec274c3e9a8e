"""Groups with their means, estimates side by side, and the correlation matrix."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitbook.arrays import Floats
from fitbook.render.document import Figure
from fitbook.render.figures.canvas import BLUE, FAINT, GREY, INK, VERMILION, Canvas, fit_text, text_width
from fitbook.render.figures.chart import BOUND, TEXT_WIDTH, WIDE, Chart, Key, Size
from fitbook.render.figures.scales import Categories, LogScale, Scale
from fitbook.results.estimates import Correlation, Estimate, Mean
from fitbook.results.series import Spread
from fitbook.wording import numbers

MOST_NAMED = 45
_MOST_CORRELATED = 12
_DOTS_IN_A_ROW = 8_000  # of the matrix's panels
_MOST_UPRIGHT = 10  # levels side by side


def with_limits(rows: Sequence[Estimate]) -> Floats:
    """The estimates, their lower limits and their upper limits, as three rows."""
    return np.array([(row.estimate, row.conf_low, row.conf_high) for row in rows], float).T


def tall(count: int) -> Size:
    return WIDE._replace(
        height=45 + count * float(np.interp(count, [3, 8, 30, 100], [40, 22, 12.5, 6.2])),
        font=float(np.interp(count, [20, 100], [WIDE.font, 5])),
    )


def groups_figure(spread: Spread, means: list[Mean], term: str, response: str, level: float) -> Figure:
    names = [mean.level for mean in means]
    letters = [mean.letters for mean in means]
    centre, low, high = with_limits(means) if spread.medians is None else spread.medians
    kind = "mean" if spread.medians is None else "median"
    values = Scale(response + (", adjusted" if spread.partial else ""), spread.dots.y, low, high, pad=0.1)
    keys = [
        Key(
            "line",
            BLUE,
            f"{'Adjusted mean' if spread.partial else kind.capitalize()} and {numbers.percent(level)} interval",
        )
    ]
    keys += [Key("ring", GREY, BOUND)] if spread.dots.bounds is not None else []
    keys += [Key("cross", VERMILION, "Flagged row")] if spread.dots.flagged.any() else []
    # The golden ratio spreads a level's dots evenly, with no randomness.
    place = spread.dots.x - 0.12 + 0.3 * ((np.argsort(np.argsort(spread.dots.y, kind="stable")) * 0.618034) % 1 - 0.5)
    beside = np.arange(len(names)) + 0.18
    widest = max(text_width(name, WIDE.font) for name in names + letters)
    upright = len(names) <= _MOST_UPRIGHT and widest + 8 < (WIDE.width - 60) / len(names)
    if upright:
        chart = Chart(WIDE, Categories(term, names), values, keys=keys)
    else:
        room = max(text_width(text, WIDE.font) for text in letters) + 4
        chart = Chart(tall(len(names)), values, Categories("", names, downward=True), keys=keys, right=room)

    def turned(position: Floats, value: Floats) -> tuple[Floats, Floats]:
        return (position, value) if upright else (value, position)

    x, y = turned(place, spread.dots.y)
    chart.dots(replace(spread.dots, x=x, y=y), [GREY])
    chart.line(*turned(beside[:, None], np.column_stack([low, high])), BLUE, 1.5)
    x, y = turned(beside, centre)
    chart.canvas.dots(chart.across(x), chart.up(y), BLUE, 0.65 * chart.font)
    for index, text in enumerate(letters):
        if upright:
            chart.write(float(chart.across(index)), chart.top - 4, text)
        else:
            chart.write(chart.right + 4, float(chart.up(index)), text, align="left")
    alt = f"{response} for each level of {term}: rows, {kind}s and intervals."
    return Figure(
        f"groups-{spread.term}",
        chart.svg(),
        alt,
        alt + (" Levels that share a letter do not differ significantly." if any(letters) else ""),
        chart.spots,
    )


def forest_figure(
    name: str,
    names: Sequence[str],
    rows: Sequence[Estimate],
    label: str,
    caption: str,
    logarithmic: bool = False,
    mark: float | None = None,
) -> Figure:
    """Estimates with their intervals. Past MOST_NAMED they are ranked and drawn without names.

    `mark` is the value of no difference.
    """
    marks = [] if mark is None else [mark]
    centre, low, high = with_limits(rows)
    values = (
        LogScale(label, centre, low[low > 0], high, np.array(marks))
        if logarithmic
        else Scale(label, centre, low, high, marks)
    )
    ends = np.column_stack([low, high])
    if len(rows) <= MOST_NAMED:
        chart = Chart(tall(len(rows)), values, Categories("", names, downward=True))
        place = np.arange(len(rows))
        if mark is not None:
            chart.upright_line(mark)
        chart.line(ends, place[:, None], BLUE)
        chart.canvas.dots(chart.across(centre), chart.up(place), BLUE, 4.5)
    else:
        place = np.unique(np.linspace(0, len(rows) - 1, 700).round()).astype(int)
        order = np.argsort(centre, kind="stable")[place]
        chart = Chart(WIDE, Scale(f"Rank among {len(rows):,}", place + 1), values)
        chart.line(place[:, None] + 1, ends[order], BLUE, 0.5, alpha=0.45)
        chart.canvas.dots(chart.across(place + 1), chart.up(centre[order]), INK, 2)
    return Figure(name, chart.svg(), caption, caption)


def matrix_figure(columns: dict[str, Floats], labels: list[str], rows: list[Correlation]) -> Figure:
    """Scatter plots below the diagonal, and the first method's coefficients above it."""
    names = list(columns)[:_MOST_CORRELATED]
    method = rows[0].method
    found = {(row.x, row.y): row.estimate for row in rows if row.method == method}
    side = min(TEXT_WIDTH / len(names), 130)
    canvas = Canvas(side * len(names), side * len(names))
    font = float(np.interp(side, [35, 100], [5, 8.5]))
    drawn = slice(None, None, math.ceil(len(columns[names[0]]) * len(names) / _DOTS_IN_A_ROW) or 1)
    for i, j in np.ndindex(len(names), len(names)):
        left = j * side + 2
        bottom = canvas.height - (i + 1) * side + 2
        inner = side - 4
        x = left + inner * np.array([0, 1, 1, 0, 0])
        y = bottom + inner * np.array([0, 0, 1, 1, 0])
        canvas.lines(x, y, FAINT, 0.8)
        middle = left + inner / 2, bottom + inner / 2
        if i == j:
            values = columns[names[i]]
            canvas.text(middle[0], middle[1] + 0.3 * font, fit_text(labels[i], font, inner - 4), font)
            span = f"{numbers.significant(np.fmin.reduce(values))} to {numbers.significant(np.fmax.reduce(values))}"
            canvas.text(
                middle[0], middle[1] - 1.2 * font, fit_text(span, 0.9 * font, inner - 4), 0.9 * font, colour=GREY
            )
        elif i < j:
            r = found[names[i], names[j]]
            if numbers.known(r):
                canvas.polygons(x, y, BLUE if r > 0 else VERMILION, round(0.55 * abs(r), 2))
            canvas.text(middle[0], middle[1] - 0.4 * font, numbers.readable(r, 2), 1.3 * font)
        else:
            across, up = (Scale("", columns[name], pad=0.08)(columns[name][drawn]) for name in (names[j], names[i]))
            canvas.dots(
                left + inner * across, bottom + inner * up, INK, max(side / (45 if len(across) > 50 else 30), 2), 0.55
            )
    alt = (
        "Each pair of columns as a scatter plot below the diagonal, "
        f"with its {method.capitalize()} correlation above it."
    )
    return Figure(
        "correlations",
        canvas.svg(),
        alt,
        alt + (f" The first {len(names)} columns are drawn." if len(columns) > len(names) else ""),
    )
