"""One model's findings: each of its fits, what the refit changed, and the series to draw."""

from typing import Any, cast

import numpy as np

from fitbook.config.datasets import Dataset
from fitbook.diagnose import panels, series, subject_series
from fitbook.diagnose.analyses import fit_findings
from fitbook.diagnose.answer import answer, is_of_doses, key_estimates
from fitbook.diagnose.control_chart import chart_findings
from fitbook.diagnose.design_answers import own_results
from fitbook.diagnose.ledger import account
from fitbook.diagnose.refit import changes, lost_levels, rebased_terms
from fitbook.diagnose.residuals import Residuals
from fitbook.diagnose.stacked import Analysed, analyse_all
from fitbook.errors import Failure
from fitbook.expressions.invert import log_unit
from fitbook.expressions.nodes import Call, Chain, Node, deparse, unwrap
from fitbook.fit.stage import Case
from fitbook.infer.calibration import unread_samples
from fitbook.infer.own_scale import response_scale
from fitbook.load.frame import Frame
from fitbook.models.agreement import MethodFit
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.models.mixed import MixedFit
from fitbook.prepare.groups import Group
from fitbook.results.estimates import Flag, ResponseScale
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Outlier, Status
from fitbook.results.series import PANELS_FOR_ALL, Series
from fitbook.stacks import attempt, succeeded
from fitbook.wording.labels import Labels


def _series(found: ModelFindings, case: Case, headline: Residuals, group: Group, dataset: Dataset) -> Series:
    full = case.fits["all"]
    level = dataset.settings.level
    flagged = np.zeros(full.n, bool)
    flagged[case.flagged.positions if case.flagged else []] = True
    rows = series.shown_rows(full.n, flagged, full.pearson, full.fitted)
    drawn = Series(series.trends(case.fits, rows, flagged, level), series.spreads(full, rows, flagged), shown=len(rows))
    used = ~flagged | (headline.fit is full)
    flagged_in_headline = flagged[used]
    if AnalysisName.VARIANCES in full.family.analyses:
        mixed = cast(MixedFit, headline.fit)
        drawn.own_lines = subject_series.own_lines(mixed, flagged_in_headline)
        drawn.effect_quantiles = subject_series.effect_quantiles(mixed, level)
    if AnalysisName.RANKS in full.family.analyses:
        drawn.spreads[0].medians = series.median_bars(full, used, level)
    if AnalysisName.AGREEMENT in full.family.analyses:
        drawn.differences = series.differences(cast(MethodFit, full), rows, flagged)
    if np.isfinite(headline.normal).any():
        if group.among <= PANELS_FOR_ALL or found.headline.failed_checks:
            drawn.panels = panels.panels(headline, flagged_in_headline, level)
        if dataset.spec.explain and not full.distribution.discrete and full.family.sums_of_squares:
            drawn.explanation = panels.explanation(headline.fit, found.headline.measures)
    return drawn


def _outliers(case: Case, method: str) -> list[Outlier]:
    if not (flagged := case.flagged):
        return []
    frame = case.fits["all"].frame
    rows = frame.rows[flagged.positions].tolist()
    scores = zip(rows, flagged.statistics.tolist(), flagged.thresholds.tolist())
    return [Outlier(row, method, statistic, threshold, frame.well(row)) for row, statistic, threshold in scores]


def _exposure(fit: Fit[Any]) -> Node | None:
    """What a rate is given per unit of: the exponential of the offset."""
    if not fit.is_rate:
        return None
    parts = [unwrap(offset.args[0]) for offset in fit.model.formula.offsets]
    amounts = [
        part.args[0] if isinstance(part, Call) and log_unit(part) == 1 else Call("exp", (part,)) for part in parts
    ]
    return amounts[0] if len(amounts) == 1 else Chain(("*",) * (len(amounts) - 1), tuple(amounts))


def _readings(case: Case, group: Group) -> Frame | None:
    return group.readings.get(case.name, case.left_out.unknowns)


def _failed(case: Case, group: Group) -> ModelFindings:
    assert case.failure
    status = Status.failed(case.failure, group.name, case.name)
    ledger = account(group, case.name, case.left_out, [], False, None)
    found = ModelFindings(case.name, case.spec, case.family, status, ledger, ResponseScale(case.spec.response))
    if readings := _readings(case, group):
        found.unread = unread_samples(case.spec, readings)
    for unknown in found.unread:
        unknown.flag = Flag.FAILED
    return found


def _fitted(case: Case, analysed: dict[str, Analysed], group: Group, dataset: Dataset, labels: Labels) -> ModelFindings:
    full = case.fits["all"]
    primary = "refit" if dataset.spec.outliers.action == "exclude" and "refit" in case.fits else "all"
    outliers = _outliers(case, dataset.spec.outliers.method)
    flagged = [outlier.row for outlier in outliers]
    found = ModelFindings(
        case.name,
        case.spec,
        case.family,
        Status(group=group.name, model=case.name),
        account(group, case.name, case.left_out, flagged, primary == "refit", case.fits[primary].n),
        response_scale(full),
        primary=primary,
        is_exact=case.fits[primary].untestable,
        success=full.sample.success,
        exposure=_exposure(full),
        held={
            name: float(case.fits[primary].frame.numbers(name).mean())
            for name in full.numeric_predictors
            if full.model.has_effect_of(name)
        },
        link=full.link,
        distribution=full.distribution,
        term_parts=dict(full.model.term_parts),
        kinds={name: full.frame.columns[name].kind for name in full.numeric_predictors},
        wells=full.frame.wells,
        outliers=outliers,
    )
    points = group.points.get(case.name)
    readings = _readings(case, group)
    for key, own in analysed.items():
        found.fits[key] = fit_findings(own, points, readings)
        measures = found.fits[key].measures
        measures.outcome = labels.response(found)
        for mean in found.fits[key].means:
            mean.per = deparse(found.exposure) if found.exposure else ""
        measures.primary = key == primary
        measures.n_missing = len(case.left_out.missing)
        measures.n_flagged = len(outliers)
    if "refit" in case.fits:
        levels = full.model.levels, case.fits["refit"].model.levels
        found.lost_levels = lost_levels(*levels, labels)
        found.rebased = rebased_terms(found, *levels)
        found.changes = list(changes(found))
    found.of_doses = is_of_doses(found)
    found.own_results = own_results(found, labels)
    found.key_estimates = key_estimates(found, labels)
    found.answer = answer(found, case.fits[primary], dataset.settings.level)
    if dataset.settings.draws:
        found.series = _series(found, case, analysed[primary].residuals, group, dataset)
    return found


def model_findings(cases: list[Case], groups: list[Group], dataset: Dataset, labels: Labels) -> list[ModelFindings]:
    """Of one model in each group."""
    is_chart = AnalysisName.CONTROL_RULES in cases[0].family.analyses
    fits = [] if is_chart else [fit for case in cases for fit in case.fits.values()]
    analysed = iter(analyse_all(fits, dataset.settings.level))

    def findings(case: Case, group: Group) -> ModelFindings:
        if is_chart:
            return chart_findings(case, group, dataset, labels)
        own = list(zip(case.fits, analysed))
        return _fitted(case, {key: succeeded(outcome) for key, outcome in own}, group, dataset, labels)

    found = []
    for case, group in zip(cases, groups):
        outcome = None if case.failure else attempt(findings, case, group)
        if isinstance(outcome, Exception):
            case.fail(Failure.of(outcome))
        found.append(outcome if isinstance(outcome, ModelFindings) else _failed(case, group))
    return found
