"""The interaction plot of two factors."""

from dataclasses import replace

import numpy as np

from fitbook.render.document import Figure
from fitbook.render.figures.canvas import PALETTE, VERMILION, text_width
from fitbook.render.figures.chart import WIDE, Chart, Key
from fitbook.render.figures.groups import with_limits
from fitbook.render.figures.scales import Categories, Scale
from fitbook.results.estimates import Mean
from fitbook.results.series import Spread
from fitbook.wording import numbers
from fitbook.wording.labels import Labels

_AXIS_WIDTH = 350
_WIDEST_DODGE = 0.16  # between two lines' points at one level


def interaction_figure(spread: Spread, means: list[Mean], labels: Labels, response: str, level: float) -> Figure | None:
    """One line for each level of the factor that has fewer. None if the levels would not fit."""
    if len(spread.factors) != 2:
        return None
    shape = tuple(map(len, spread.factors.values()))
    cells = np.arange(len(means)).reshape(shape)
    (traced, lines), (across, places) = spread.factors.items()
    if len(lines) > len(places):
        (across, places), (traced, lines) = spread.factors.items()
        cells = cells.T
    widest = max(text_width(name, WIDE.font) for name in places)
    if len(lines) > len(PALETTE) or (widest + 6) * len(places) > _AXIS_WIDTH:
        return None
    centre, low, high = with_limits(means)[:, cells]
    dodge = min(_WIDEST_DODGE, 0.6 / len(lines)) * (np.arange(len(lines)) - (len(lines) - 1) / 2)
    x = np.arange(len(places)) + dodge[:, None]
    keys = [Key("line", colour, f"{labels.effect(traced)}: {name}") for colour, name in zip(PALETTE, lines)]
    keys += [Key("cross", VERMILION, "Flagged row")] if spread.dots.flagged.any() else []
    y = Scale(response + (", adjusted" if spread.partial else ""), spread.dots.y, low.ravel(), high.ravel(), pad=0.08)
    chart = Chart(WIDE, Categories(labels.effect(across), places), y, keys=keys)
    line, place = np.divmod(np.argsort(cells.ravel())[spread.dots.x.astype(int)], len(places))
    chart.dots(replace(spread.dots, x=x[line, place] - 0.04, level=line), PALETTE[: len(lines)], 0.3)
    for own, colour in enumerate(PALETTE[: len(lines)]):
        chart.line(x[own], centre[own], colour, 1.3)
        chart.line(x[own][:, None], np.column_stack([low[own], high[own]]), colour, 1.3)
        chart.canvas.dots(chart.across(x[own]), chart.up(centre[own]), colour, 0.65 * chart.font)
    alt = (
        f"{response} by {labels.effect(across)} and {labels.effect(traced)}: rows, and means with "
        f"{numbers.percent(level)} intervals. Lines that are not parallel show that one effect depends on the other."
    )
    return Figure(f"groups-{spread.term}", chart.svg(), alt, alt)
