"""Axes: where a value lies between 0 and 1, and which values get a tick."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fitbook.arrays import Floats
from fitbook.load.dates import SECONDS_IN_A_DAY
from fitbook.wording import numbers

Ticks = tuple[Floats, list[str]]
_ROUND_STEPS = (10, 5, 2, 1, 0.5, 0.2)  # times a power of ten
_SLACK = 1e-9  # of a step, for rounding
# In days. Databases write the calendar's first or last day for "none", and an axis' margin would lie beyond it.
_CALENDAR = np.array(["0001-01-01", "9999-12-31"], "datetime64[D]").astype(float)


def round_values(low: float, high: float, most: int) -> tuple[list[float], float]:
    """Those from low to high, and the step between them: the least that makes at most `most` intervals.

    It is smaller where that would give fewer than two values.
    """
    least = (high - low) / most
    power = 10.0 ** math.floor(math.log10(least))
    start = sum(multiple * power >= least * (1 - _SLACK) for multiple in _ROUND_STEPS) - 1
    for multiple in _ROUND_STEPS[start:]:
        step = multiple * power
        counts = range(math.ceil(low / step - _SLACK), math.floor(high / step + _SLACK) + 1)
        if len(counts) > 1:
            break
    return [count * step for count in counts], step


def _finite(values: Sequence[Any]) -> Floats:
    joined = np.concatenate([np.ravel(part) for part in values]).astype(float)
    return joined[np.isfinite(joined)]


class Scale:
    """A linear axis that covers all the given values."""

    grid = True

    def __init__(self, label: str, *values: Any, kind: str = "number", pad: float = 0.05) -> None:
        self.label, self.kind = label, kind
        self._cover(_finite(values), pad)

    def _cover(self, values: Floats, pad: float) -> None:
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        margin = (high - low) * pad if high - low > 1e-15 * abs(high) else abs(high) * 0.1 or 1
        self.low, self.high = low - margin, high + margin

    def __call__(self, values: Any) -> Floats:
        return (np.asarray(values, float) - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> Ticks:
        """Also adds any common offset or power of ten to the label."""
        if self.kind in ("date", "datetime", "time"):
            return self._moments(most)
        values, step = round_values(self.low, self.high, min(max(most, 2), 10))
        decimals = -math.floor(math.log10(step) + 1e-6)
        shown = values
        if max(map(abs, values)) > 2e5 * step:
            shown = [index * step for index in range(len(values))]
            self.label += f" {'−' if values[0] > 0 else '+'} {numbers.fixed(abs(values[0]), decimals)}"
        exponent = math.floor(math.log10(max(map(abs, shown)) or 1))
        if not -4 < exponent < 6:
            shown = [value / 10.0**exponent for value in shown]
            decimals += exponent
            self.label += f" (× 10{numbers.superscript(exponent)})"
        return np.array(values), [numbers.fixed(value, decimals) for value in shown]

    def _moments(self, most: int) -> Ticks:
        from matplotlib.dates import AutoDateLocator, date2num

        locator = AutoDateLocator(tz="UTC", minticks=2, maxticks=max(most - 1, 4))
        ends = np.clip([self.low, self.high], *(_CALENDAR * (1 if self.kind == "date" else SECONDS_IN_A_DAY))).tolist()
        days = np.array(locator.tick_values(*(numbers.moment(end, self.kind) for end in ends)))
        days -= date2num(numbers.moment(0, "date"))  # a matplotlibrc can move matplotlib's epoch
        values = days if self.kind == "date" else np.round(days * SECONDS_IN_A_DAY, 3)
        values = values[(values >= self.low) & (values <= self.high)]
        moments = [numbers.moment(abs(value) if self.kind == "time" else value, self.kind) for value in values]
        clock = "%H:%M:%S" if any(moment.second for moment in moments) else "%H:%M"
        if self.kind == "time":
            return values, [
                f"{'−' * (value < 0).item()}{abs(value) // 3600:.0f}{moment.strftime(clock)[2:]}"
                for value, moment in zip(values, moments)
            ]
        if len({moment.date() for moment in moments}) == 1:
            self.label += f" ({moments[0]:%Y-%m-%d})"
            return values, [moment.strftime(clock) for moment in moments]
        form = f"%m-%d {clock}" if any(moment.hour or moment.minute for moment in moments) else "%Y-%m-%d"
        return values, [moment.strftime(form) for moment in moments]


class LogScale(Scale):
    """Zero, if present, sits at the left beyond a break."""

    ZERO, BREAK, START = 0.04, 0.095, 0.12

    def __init__(self, label: str, *values: Any) -> None:
        self.label = label
        finite = _finite(values)
        self.has_zero = bool((finite == 0).any())
        self._cover(np.log10(finite[finite > 0]), 0.05)

    def __call__(self, values: Any) -> Floats:
        shares = super().__call__(np.log10(np.maximum(values, 1e-300)))
        if not self.has_zero:
            return shares
        return np.where(np.equal(values, 0), self.ZERO, self.START + (1 - self.START) * shares)

    def ticks(self, most: int) -> Ticks:
        decades = np.arange(math.floor(self.low), math.ceil(self.high) + 1)
        for multiples in ([1], [1, 3], [1, 2, 5], np.arange(1, 10), np.arange(1, 10, 0.1)):
            values = np.outer(10.0**decades, multiples).ravel()
            values = values[(np.log10(values) >= self.low) & (np.log10(values) <= self.high)]
            if len(values) >= 3:
                break
        values = values[:: max(-(-len(values) // max(most, 2)), 1)]
        tiny = len(values) and not 1e-4 <= values.min() <= values.max() <= 1e5
        texts = [numbers.plain(float(f"{value:.3g}")) for value in values]
        if tiny:
            parts = [f"{value:.1e}".split("e") for value in values]
            texts = [f"{float(m):g} × 10{numbers.superscript(int(e))}".removeprefix("1 × ") for m, e in parts]
        return np.concatenate([([0.0] if self.has_zero else []), values]), (["0"] if self.has_zero else []) + texts


class Categories(Scale):
    """Level i is at position i. `downward` puts the first at the top of a vertical axis."""

    grid = False

    def __init__(self, label: str, names: Sequence[str], downward: bool = False) -> None:
        self.label, self.names = label, list(names)
        self.low, self.high = (len(names) - 0.4, -0.6) if downward else (-0.6, len(names) - 0.4)

    def ticks(self, most: int) -> Ticks:
        return np.arange(len(self.names), dtype=float), self.names
