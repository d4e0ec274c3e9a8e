"""Bland and Altman's plot of two methods' differences."""

from fitbook.render.document import Figure
from fitbook.render.figures.canvas import BLUE, GREY, VERMILION
from fitbook.render.figures.chart import DASHED, DOTTED, WIDE, Chart, Key
from fitbook.render.figures.scales import Scale
from fitbook.results.estimates import Role
from fitbook.results.findings import ModelFindings
from fitbook.results.series import Dots
from fitbook.wording import numbers
from fitbook.wording.labels import Labels


def bland_altman_figure(model: ModelFindings, dots: Dots, labels: Labels, level: float) -> Figure:
    bias, low, high = model.headline.of_role(Role.AGREEMENT)
    difference = f"{labels.of(model.spec.response)} − {labels.of(model.spec.right)}"
    unit = labels.unit(model.spec.response).strip()
    in_unit = f" ({unit})" if unit else ""
    x = Scale(f"Mean of the two methods{in_unit}", dots.x)
    y = Scale(difference + in_unit, dots.y, [0, low.conf_low, high.conf_high])
    keys = [
        Key("line", BLUE, "Bias"),
        Key("dashed", BLUE, "Limits of agreement"),
        Key("band", BLUE, f"{numbers.percent(level)} confidence"),
    ]
    keys += [Key("cross", VERMILION, "Flagged")] if dots.flagged.any() else []
    chart = Chart(WIDE, x, y, keys=keys)
    ends = [x.low, x.high]
    chart.line(ends, [0, 0], GREY, 0.8, DOTTED)
    for row in (bias, low, high):
        chart.boxes(x.low, x.high, row.conf_low, row.conf_high, BLUE, 0.1)
        chart.line(ends, [row.estimate] * 2, BLUE, 1.3, None if row is bias else DASHED)
    chart.dots(dots)
    text = f"Bland-Altman plot: {difference} against the mean of the two. The dotted line is no difference."
    return Figure("bland-altman", chart.svg(), text, text)
