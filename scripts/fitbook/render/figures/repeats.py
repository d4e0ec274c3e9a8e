"""Repeats of a measurement, each drawn, with their mean."""

from collections.abc import Mapping

import numpy as np

from fitbook.render.document import Figure
from fitbook.render.figures.canvas import BLUE, INK, VERMILION
from fitbook.render.figures.chart import Chart, Key
from fitbook.render.figures.groups import tall
from fitbook.render.figures.scales import Categories, LogScale, Scale
from fitbook.results.series import Dots
from fitbook.results.sources import Repeat, Repeats
from fitbook.wording import numbers

_BESIDE = 0.17  # of a line's height: the repeats lie above it, and the mean below
_MOST_NAMED = 24
_WIDEST_FOLD = 10


def _draw(lines: Mapping[str, list[Repeat]], means: Mapping[int, Repeats], label: str, level: float) -> Chart:
    """`means` goes by line."""
    drawn = [(line, repeat) for line, own in enumerate(lines.values()) for repeat in own]
    x = np.array([repeat.value for _, repeat in drawn])
    places = np.array([line for line, _ in drawn], float)
    flagged = np.array([repeat.flagged for _, repeat in drawn], bool)
    estimates = {line: each.mean for line, each in means.items() if each.mean}
    ends = np.array([(mean.conf_low, mean.conf_high) for mean in estimates.values()]).reshape(-1, 2)
    is_geometric = next(iter(means.values())).is_geometric
    across = Scale(label, x, ends)
    if is_geometric:
        # Two repeats can give so wide an interval that it would crush the rest. It then runs off the figure.
        across = LogScale(label, x, np.clip(ends, np.nanmin(x) / _WIDEST_FOLD, np.nanmax(x) * _WIDEST_FOLD))
    kind = "Geometric mean" if is_geometric else "Mean"
    keys = [Key("dot", INK, "Repeat"), Key("line", BLUE, f"{kind} and {numbers.percent(level)} interval")]
    keys += [Key("cross", VERMILION, "Flagged")] if flagged.any() else []
    chart = Chart(tall(len(lines)), across, Categories("", list(lines), downward=True), keys=keys)
    heights = np.array(list(estimates), float) + _BESIDE * np.isin(list(estimates), places)
    chart.line(ends, heights[:, None], BLUE)
    chart.canvas.dots(chart.across([mean.estimate for mean in estimates.values()]), chart.up(heights), BLUE, 4.5)
    places -= _BESIDE * np.isin(places, list(estimates))
    chart.dots(Dots(x, places, flagged, {}, rows=np.array([repeat.row for _, repeat in drawn])))
    return chart


def has_values(repeats: Repeats) -> bool:
    return any(numbers.known(repeat.value) for repeat in repeats.repeats)


def repeats_figure(repeats: Repeats, label: str, level: float) -> Figure:
    """A line for each repeat, if they are few, and one for their mean."""
    named = {repeat.source: [repeat] for repeat in repeats.repeats}
    lines = named if len(named) == len(repeats.repeats) <= _MOST_NAMED else {"Repeats": repeats.repeats}
    # The space keeps it apart from a source of that name.
    chart = _draw(lines | ({"Mean ": []} if repeats.mean else {}), {len(lines): repeats}, label, level)
    caption = f"{label} in each repeat" + (", and their mean." if repeats.mean else ".")
    return Figure("repeats", chart.svg(), caption, caption, spots=chart.spots)


def ranking_figure(name: str, ranked: Mapping[str, Repeats], label: str, caption: str, level: float) -> Figure:
    lines = {group: each.repeats for group, each in ranked.items()}
    chart = _draw(lines, dict(enumerate(ranked.values())), label, level)
    return Figure(name, chart.svg(), caption, caption, spots=chart.spots)
