"""Judge a control chart's runs by Westgard's rules."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fitbook.config.datasets import Dataset
from fitbook.diagnose.ledger import account
from fitbook.expressions.equation import Equation, Template
from fitbook.expressions.nodes import Number
from fitbook.fit.stage import Case
from fitbook.infer.own_scale import response_scale, undo
from fitbook.load.frame import Frame
from fitbook.models.fit import Fit
from fitbook.models.run_order import run_order, run_times
from fitbook.numerics import westgard
from fitbook.numerics.satterthwaite import sd_interval
from fitbook.numerics.tails import t_quantile
from fitbook.prepare.groups import Group
from fitbook.results.control import NO_VALUE, ChartRun, ControlChart, Signal
from fitbook.results.estimates import Flag, Quantity, ResponseScale, Role
from fitbook.results.findings import FitFindings, ModelFindings, Observations
from fitbook.results.judgements import Concern, Status
from fitbook.results.measures import Criteria, Measures
from fitbook.wording import numbers
from fitbook.wording.control import distance, run_name, signalling
from fitbook.wording.labels import Labels

_LIMITS = range(-3, 4)
# The later runs are judged, and not fitted, so there is no likelihood and no summary of residuals.
_NOT_MEASURED = ("deviance", *Criteria._fields, *(f"residual_{part}" for part in ("min", "q1", "median", "q3", "max")))
_GRUBBS_LEVEL = 0.01
_TIME_FORMS = {"date": "%Y-%m-%d", "datetime": "%Y-%m-%d %H:%M"}


def _times_in_words(frame: Frame, predictor: str) -> list[str]:
    kind = frame.columns[predictor].kind
    if kind not in _TIME_FORMS:
        return frame.labels(predictor)
    return [numbers.moment(time, kind).strftime(_TIME_FORMS[kind]) for time in frame.numbers(predictor).tolist()]


def _runs(fit: Fit[Any], group: Group, scale: ResponseScale) -> list[ChartRun]:
    """Every row that has a place in time, with a value or without."""
    predictor = fit.spec.predictors[0]
    frame = group.frame.take(~group.frame.missing(predictor))
    frame = frame.take(run_order(frame, predictor))
    places = zip(frame.rows.tolist(), run_times(frame, predictor).tolist(), _times_in_words(frame, predictor))
    runs = {row: ChartRun(row, time, words) for row, time, words in places}
    for row, value, own in zip(fit.frame.rows.tolist(), fit.sample.y.tolist(), undo(fit, scale, fit.sample.y).tolist()):
        runs[row].value = value
        runs[row].own = own
    for run in runs.values() if group.sources else ():
        gap = group.sources[run.row].gap(fit.spec.columns)
        run.source = group.sources[run.row].name
        run.gap = gap.words if gap else ""
    return list(runs.values())


def _apply_rules(later: list[ChartRun]) -> None:
    """A run with no value signals that, and does not interrupt a streak."""
    measured = [run for run in later if not math.isnan(run.value)]
    z = np.array([run.z for run in measured])
    for name, rule in westgard.RULES.items():
        for index in np.flatnonzero(westgard.breaks(z, rule)).tolist():
            measured[index].rules.append(name)
    for run in later:
        if math.isnan(run.value):
            run.rules.append(NO_VALUE)


def _chart(fit: Fit[Any], group: Group, scale: ResponseScale) -> ControlChart:
    runs = _runs(fit, group, scale)
    kind = fit.frame.columns[fit.spec.predictors[0]].kind
    wanted = fit.spec.baseline or 0
    if fit.n < wanted:
        return ControlChart(runs, [], wanted - fit.n, {}, kind)
    center = float(fit.estimates[0])
    for run in runs:
        run.z = (run.value - center) / fit.scale
    measured = [index for index, run in enumerate(runs) if not math.isnan(run.value)]
    end = measured[wanted - 1] + 1 if wanted else 0
    _apply_rules(runs[end:])
    limits = undo(fit, scale, center + fit.scale * np.array(_LIMITS)).tolist()
    return ControlChart(runs[:end], runs[end:], 0, dict(zip(_LIMITS, limits)), kind)


def _quantities(fit: Fit[Any], chart: ControlChart, level: float) -> list[Quantity]:
    """From a baseline, the centre has a t interval and the SD a chi-squared one."""
    center = Quantity(Role.CONTROL_LIMIT, "center", estimate=float(fit.estimates[0]))
    sd = Quantity(Role.CONTROL_LIMIT, "sd", estimate=fit.scale)
    if chart.lacking:
        center.withhold(Flag.POORLY_DETERMINED)
        sd.withhold(Flag.POORLY_DETERMINED)
    elif size := fit.spec.baseline:
        center.std_error = fit.scale / math.sqrt(size)
        margin = t_quantile(size - 1, (1 + level) / 2) * center.std_error
        center.conf_low = center.estimate - margin
        center.conf_high = center.estimate + margin
        center.method = "wald"
        sd.conf_low, sd.conf_high = sd_interval(fit.scale**2, size - 1, level)
        sd.method = "chi_squared"
    return [center, sd]


def _observations(fit: Fit[Any], chart: ControlChart) -> Observations:
    """Only the baseline has leverage. The standardised residual is z."""
    rows = fit.frame.rows
    z = {run.row: run.z for run in chart.runs}
    in_baseline = np.isin(rows, [run.row for run in chart.baseline])
    leverage = in_baseline / max(in_baseline.sum(), 1)
    absent = np.full(fit.n, np.nan)
    wells = np.array([fit.frame.well(row) or None for row in rows.tolist()], object)
    scores = np.array([z[row] for row in rows.tolist()])
    return Observations(rows, fit.fitted, fit.residuals, leverage, scores, absent, absent, wells)


def _fit_findings(fit: Fit[Any], chart: ControlChart, level: float) -> FitFindings:
    signals = [Signal(run.row, rule, run.z, run.at, run.source) for run in chart.later for rule in run.rules]
    absent: dict[str, Any] = dict.fromkeys(_NOT_MEASURED, math.nan)
    measures = Measures(n=fit.n, df_residual=max(min(fit.spec.baseline or 0, fit.n) - 1, 0), **absent)
    measures.family = fit.family.name
    measures.n_signals = len(signals)
    measures.latest_signals = sum(len(run.rules) for run in chart.latest)
    center = float(fit.estimates[0])
    found = FitFindings(measures, [], _observations(fit, chart), Equation(Template(Number(center, repr(center)))))
    found.quantities = _quantities(fit, chart, level)
    found.signals = signals
    return found


def chart_findings(case: Case, group: Group, dataset: Dataset, labels: Labels) -> ModelFindings:
    fit = case.fits["all"]
    status = Status(group=group.name, model=case.name)
    ledger = account(group, case.name, case.left_out, [], False, fit.n)
    scale = response_scale(fit)
    if not scale.log_unit:  # any other transformation could turn the chart upside down, or leave a limit undefined
        scale = ResponseScale(fit.spec.response)
    model = ModelFindings(case.name, case.spec, case.family, status, ledger, scale, wells=fit.frame.wells)
    model.chart = _chart(fit, group, model.scale)
    model.answer = [model.chart]
    model.fits["all"] = _fit_findings(fit, model.chart, dataset.settings.level)
    model.headline.measures.n_missing = len(case.left_out.missing)
    model.headline.measures.outcome = labels.response(model)
    return model


def latest_signals(model: ModelFindings) -> list[str]:
    """Sentences for the alarm, whose reader has no report before them."""
    latest = model.chart.latest if model.chart else []
    return [f"The latest run, {run_name(run)}, {signalling(run)}." for run in latest if run.rules]


def _stray_in_baseline(chart: ControlChart) -> ChartRun | None:
    """By Grubbs's test: G > (n - 1) / sqrt(n) * t / sqrt(n - 2 + t^2)."""
    measured = [run for run in chart.baseline if not math.isnan(run.z)]
    n = len(measured)
    if n < 3:
        return None
    t = -t_quantile(n - 2, _GRUBBS_LEVEL / (2 * n))
    farthest = max(measured, key=lambda run: abs(run.z))
    return farthest if abs(farthest.z) > (n - 1) / math.sqrt(n) * t / math.sqrt(n - 2 + t**2) else None


def chart_concerns(model: ModelFindings, group: Group) -> Iterator[Concern]:
    if not (chart := model.chart):
        return
    if any(run.rules for run in chart.latest):
        yield Concern("signals", "The latest run signals.", "Find the cause before you use its results.")
    if stray := _stray_in_baseline(chart):
        evidence = (
            f"In the baseline, {run_name(stray)} is {distance(stray)}. It widens the limits, which can hide a drift."
        )
        yield Concern("baseline", evidence, "If that run was faulty, list it under exclude.")
    if unplaced := len(group.frame) - len(chart.runs):
        evidence = f"Rows with no {model.spec.predictors[0]} are not on the chart, and cannot signal: {unplaced:,}."
        yield Concern("signals", evidence)
