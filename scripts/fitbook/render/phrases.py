"""The parts of which a summary's sentences are made: a test, a value, a difference, a slope."""

import math
from dataclasses import replace

from fitbook.expressions.invert import log_unit
from fitbook.expressions.nodes import Call, Name, Node, is_call, is_logical, unwrap
from fitbook.load.dates import SECONDS_IN_A_DAY
from fitbook.results.answers import Course, CoursePoint
from fitbook.results.estimates import Estimate
from fitbook.results.findings import ModelFindings
from fitbook.results.measures import TermTest
from fitbook.wording import numbers
from fitbook.wording.labels import Labels

_LARGEST_PERCENT = 3  # as a ratio: above this, a factor reads better


def scaled(value: Estimate, factor: float, shift: float = 0) -> Estimate:
    low, high = sorted(factor * limit + shift for limit in (value.conf_low, value.conf_high))
    error = abs(factor) * value.std_error
    return replace(value, estimate=factor * value.estimate + shift, std_error=error, conf_low=low, conf_high=high)


def _power(ratio: Estimate, power: float) -> Estimate:
    estimate, low, high = (
        math.inf if v > 1 and power * math.log(v) > 700 else v**power
        for v in (ratio.estimate, ratio.conf_low, ratio.conf_high)
    )
    return Estimate(estimate=estimate, conf_low=low, conf_high=high)


def ratio_name(model: ModelFindings) -> str:
    return model.link.ratio.replace("_", " ") or "ratio"


class Phrases:
    def __init__(self, model: ModelFindings, labels: Labels, level: float) -> None:
        self.model = model
        self.labels = labels
        self.level = level
        self.scale = model.scale
        self.subject = labels.response(model, own_scale=True)
        self.unit = "" if model.distribution.discrete else labels.unit(model.scale.subject)
        self.ratio_name = ratio_name(model)

    @property
    def size(self) -> str:
        measures = self.model.headline.measures
        rows = f"n = {measures.n:,}"
        if not numbers.known(measures.r_squared) or not measures.df_model:
            return rows
        return f"{'uncentred ' if self.model.through_origin else ''}R² = {numbers.share(measures.r_squared)}, {rows}"

    def test(self, test: TermTest) -> str:
        if not numbers.known(test.p_value):
            return "there is no test"
        name = (
            f"χ²({test.df})" if math.isinf(test.df_denominator) else f"F({test.df}, {numbers.df(test.df_denominator)})"
        )
        return f"{name} = {numbers.statistic(test.statistic)}, {numbers.p_clause(test.p_value)}"

    def _bound(self, value: Estimate, p_value: float, suffix: str) -> str:
        """For an estimate that runs off, and so has one limit at most."""
        evidence = f"; {numbers.p_clause(p_value)}" if numbers.known(p_value) else ""
        if math.isinf(value.conf_high) and math.isfinite(value.conf_low) and value.conf_low:
            bound = f"at least {numbers.significant(value.conf_low)}"
        elif math.isfinite(value.conf_high):
            bound = f"at most {numbers.significant(value.conf_high)}"
        else:
            return f"unknown size (the data set it no limit{evidence})"
        return f"{bound}{suffix} (the {numbers.percent(self.level)} limit{evidence})"

    def interval(self, value: Estimate, unit: str = "", p_value: float = math.nan, suffix: str = "") -> str:
        """The value, and in brackets its interval and p. `suffix`, such as %, also follows each limit."""
        if not numbers.known(value.estimate):
            return self._bound(value, p_value, suffix)
        parts = []
        if numbers.known(value.conf_low) and not self.model.is_exact:
            low, high = (numbers.limit(limit, value) + suffix for limit in (value.conf_low, value.conf_high))
            parts.append(f"{numbers.percent(self.level)} CI {low} to {high}")
        if numbers.known(p_value):
            parts.append(numbers.p_clause(p_value))
        shown = numbers.estimate(value) + suffix + unit
        return f"{shown} ({'; '.join(parts)})" if parts else shown

    def value(self, value: Estimate) -> str:
        return numbers.estimate(value.own) + self.unit

    def is_upward(self, change: Estimate) -> bool:
        """On the data's own scale. A change with no finite estimate points to its open end."""
        upward = change.estimate > 0 if numbers.known(change.estimate) else change.conf_high > -change.conf_low
        return upward != self.scale.reverses

    def difference(self, change: Estimate) -> str:
        if ratio := change.back:
            article = "an" if self.ratio_name[0] == "o" else "a"
            text = f"{article} {self.ratio_name} of {self.interval(ratio, '', change.p_value)}"
            if self.ratio_name != "odds ratio" and ratio.estimate < _LARGEST_PERCENT:
                percent = 100 * (ratio.estimate - 1)
                text += f", or {numbers.significant(abs(percent), 2)}% {'more' if percent > 0 else 'less'}"
            return text
        if self.scale.transformed or self.model.link.scale:
            on = self.model.link.scale or self.labels.of(self.model.spec.response)
            return f"a difference in {on} of {self.interval(change, '', change.p_value)}"
        return f"a difference of {self.interval(change, self.unit, change.p_value)}"

    def step(self, variable: Node) -> tuple[str, float]:
        """A change in a predictor that a reader can picture, and how many of the variable's units it is."""
        inner = unwrap(variable)
        if isinstance(inner, Call) and (unit := log_unit(inner)) and unit > 0:
            name = self.labels.of(inner.args[0])
            return (
                (f"for each tenfold rise in {name}", 1)
                if math.isclose(unit, math.log(10))
                else (f"for each doubling of {name}", math.log(2) / unit)
            )
        if isinstance(inner, Call) and is_call(inner, "scale"):
            return f"per standard deviation of {self.labels.of(inner.args[0])}", 1
        if is_logical(inner):
            return f"where {self.labels.of(inner)}", 1
        kind = self.model.kinds.get(inner.name) if isinstance(inner, Name) else None
        if kind in ("date", "datetime"):
            return "per day", SECONDS_IN_A_DAY if kind == "datetime" else 1
        if kind == "time":
            return "per second", 1
        return f"per{self.labels.unit(inner) or ' unit'} of {self.labels.of(inner)}", 1

    def slope(self, slope: Estimate, units: float, p_value: float = math.nan, unsigned: bool = False) -> str:
        """Its size for that many units: as it is, in percent, or as a ratio. See `slope_kind`."""
        if slope.back and not self.in_percent(slope, units):
            return self.interval(_power(slope.back, units), "", p_value)
        sign = -1 if unsigned and slope.estimate < 0 else 1
        if slope.back:
            return self.interval(scaled(_power(slope.back, units), 100 * sign, -100 * sign), "", p_value, "%")
        return self.interval(scaled(slope, sign * units), "" if self.scale.transformed else self.unit, p_value)

    def in_percent(self, slope: Estimate, units: float) -> bool:
        ratio = _power(slope.back, units).estimate if slope.back else math.nan
        return self.ratio_name != "odds ratio" and ratio < _LARGEST_PERCENT

    def slope_kind(self, slope: Estimate, units: float) -> str:
        if slope.back:
            return "change" if self.in_percent(slope, units) else self.ratio_name
        on = self.model.link.scale or (self.labels.of(self.model.spec.response) if self.scale.transformed else "")
        return f"slope of {on}" if on else "slope"

    def place(self, name: str, x: float, digits: int = 4) -> str:
        kind = self.model.kinds[name]
        if kind in ("date", "datetime"):
            return f"{numbers.moment(x, kind):%Y-%m-%d}" + (
                f" {numbers.moment(x, kind):%H:%M}" if kind == "datetime" else ""
            )
        return numbers.short(x, digits) + (" s" if kind == "time" else self.labels.unit(Name(name)))

    def course(self, course: Course) -> str:
        """Such as: rises from 2 at x = 1 to a peak of 9 near 4, and falls to 5 at 10."""

        def verb(start: CoursePoint, end: CoursePoint) -> str:
            return "rises" if end.y.estimate > start.y.estimate else "falls"

        name = course.predictor
        points = [course.first, *course.turns, course.last]
        start = f"{self.labels.short(name)} = {self.place(name, course.first.x)}"
        text = f"{verb(*points[:2])} from {self.value(course.first.y)} at {start}"
        for turn, following in zip(course.turns, points[2:]):
            text += f" to {self.value(turn.y)} near {self.place(name, turn.x, 3)}, then {verb(turn, following)}"
        return f"{text} to {self.value(course.last.y)} at {self.place(name, course.last.x)}"
