"""The Levey-Jennings chart."""

import numpy as np

from fitbook.arrays import Floats
from fitbook.render.document import Figure
from fitbook.render.figures.canvas import BLUE, GREY, INK, ORANGE, VERMILION
from fitbook.render.figures.chart import DASHED, WIDE, Chart, Key
from fitbook.render.figures.scales import Scale, Ticks
from fitbook.results.control import ChartRun
from fitbook.results.findings import ModelFindings
from fitbook.results.series import Dots
from fitbook.wording import numbers
from fitbook.wording.labels import Labels

RECENT = 60  # runs that can still be told apart
_FARTHEST = 8  # in SDs. A run beyond is drawn at the edge, or the limits would be crushed together
_ROOM_FOR_LABELS = 24
_LINES = {0: (INK, None), 2: (ORANGE, DASHED), 3: (VERMILION, None)}


class _Deviations(Scale):
    """In SDs from the centre, with the data's own values at the limits."""

    def __init__(self, label: str, z: Floats, limits: dict[int, float]) -> None:
        super().__init__(label, z, [-3.3, 3.3])
        self.limits = limits

    def ticks(self, most: int) -> Ticks:
        step = abs(self.limits[1] - self.limits[0])
        return np.array(list(self.limits), float), [numbers.by_error(value, step) for value in self.limits.values()]


def _draw_limits(chart: Chart) -> None:
    for z in range(-3, 4):
        height = float(chart.up(z))
        if abs(z) in _LINES:
            colour, dashes = _LINES[abs(z)]
            chart.canvas.lines([chart.left, chart.right], height, colour, 0.8, dashes)
        chart.write(chart.right + 3, height, f"{z:+} SD".replace("-", "−") if z else "Centre", GREY, "left")


def _keys(runs: list[ChartRun], has_baseline: bool) -> list[Key]:
    keys = [Key("dot", GREY, "Baseline")] if has_baseline else []
    keys += [Key("dot", BLUE, "No signal"), Key("cross", VERMILION, "Signal")]
    return keys + ([Key("dashed", GREY, "No value")] if any(np.isnan(run.value) for run in runs) else [])


def control_figure(model: ModelFindings, labels: Labels, most: int | None = RECENT, title: str = "") -> Figure:
    """Of the latest `most` runs."""
    found = model.chart
    assert found
    total = len(found.runs)
    runs = found.runs[-(most or total) :]
    positions = np.arange(total - len(runs), total)
    predictor = labels.full(model.spec.predictors[0])
    if found.kind == "factor":
        x = positions + 1.0
        across = Scale(f"Run, in the order of {predictor}", x)
    else:
        x = np.array([run.time for run in runs])
        across = Scale(predictor, x, kind=found.kind)
    subject = labels.response(model, with_unit=True, own_scale=True)
    y = np.array([run.z if found.limits else run.own for run in runs])
    clipped = bool(found.limits) and bool((np.abs(y) > _FARTHEST).any())
    y = np.clip(y, -_FARTHEST, _FARTHEST) if found.limits else y
    up = _Deviations(subject, y, found.limits) if found.limits else Scale(subject, y)
    is_later = positions >= len(found.baseline)
    chart = Chart(WIDE, across, up, title, _keys(runs, not is_later.all()), _ROOM_FOR_LABELS)
    if found.limits:
        _draw_limits(chart)
    known = np.isfinite(y)
    chart.line(x[known], y[known], GREY, 0.5, alpha=0.7)
    for time in x[~known]:
        chart.upright_line(time)
    # A run with no value sits on the axis, where it can still be marked and followed.
    y[~known] = up.low
    signals = np.array([bool(run.rules) for run in runs])
    rows = np.array([run.row for run in runs])
    chart.dots(Dots(x, y, signals, {}, np.where(known, is_later, -1), rows=rows), [GREY, BLUE], 1)
    which = f"the latest {len(runs)} of {total:,} runs" if len(runs) < total else "each run"
    caption = f"{subject} in {which}" + (", with the control limits." if found.limits else ". There are no limits yet.")
    caption += f" Runs beyond {_FARTHEST} SD are drawn at the edge." if clipped else ""
    return Figure("chart" if most else "history", chart.svg(), caption, caption, spots=chart.spots)
