"""One model's findings: each of its fits, what the refit changed, and the series to draw."""

import math
from collections.abc import Iterator

import numpy as np

from fitbook.config.datasets import Dataset
from fitbook.diagnose import panels, series
from fitbook.diagnose.analyses import fit_findings
from fitbook.diagnose.answer import answer, key_estimates
from fitbook.diagnose.ledger import account
from fitbook.diagnose.residuals import Residuals
from fitbook.fit.stage import Case
from fitbook.load.dataset import Group
from fitbook.results.estimates import INTERCEPT
from fitbook.results.findings import ModelFindings
from fitbook.results.judgements import Change, ChangeKind, Outlier, Status
from fitbook.results.measures import ALPHA
from fitbook.results.series import Series
from fitbook.wording.labels import Labels


def _changes(found: ModelFindings) -> Iterator[Change]:
    after = {coefficient.term: coefficient for coefficient in found.fits["refit"].coefficients}
    for old in found.fits["all"].coefficients:
        new = after.get(old.term)
        # A plateau's sign and its distance from zero are no conclusion, and neither are an intercept's.
        tested = old.term != INTERCEPT and found.family.tests_parameters
        if new is None or old.flag != new.flag:
            yield Change(old.term, ChangeKind.SUPPORT)
        elif tested and (old.p_value < ALPHA) != (new.p_value < ALPHA) and not math.isnan(new.p_value):
            yield Change(old.term, ChangeKind.GAINED if new.p_value < ALPHA else ChangeKind.LOST)
        elif tested and old.estimate * new.estimate < 0:
            yield Change(old.term, ChangeKind.SIGN)
        elif new.estimate < old.conf_low or new.estimate > old.conf_high:
            yield Change(old.term, ChangeKind.INTERVAL)


def _series(found: ModelFindings, case: Case, headline: Residuals, dataset: Dataset) -> Series:
    full = case.fits["all"]
    level = dataset.settings.level
    flagged = np.zeros(full.n, bool)
    flagged[case.flagged.positions if case.flagged else []] = True
    rows = series.shown_rows(full.n, flagged, full.pearson, full.fitted)
    drawn = Series(series.trends(case.fits, rows, flagged, level), series.spreads(full, rows, flagged), shown=len(rows))
    if np.isfinite(headline.normal).any():
        drawn.panels = panels.panels(headline, flagged if headline.fit is full else flagged[~flagged], level)
        if dataset.spec.explain and not full.distribution.discrete:
            drawn.explanation = panels.explanation(headline.fit, found.headline.measures)
    return drawn


def _outliers(case: Case, method: str) -> list[Outlier]:
    if not (flagged := case.flagged):
        return []
    rows = case.fits["all"].frame.rows[flagged.positions].tolist()
    scores = zip(rows, flagged.statistics.tolist(), flagged.thresholds.tolist())
    return [Outlier(row, method, statistic, threshold) for row, statistic, threshold in scores]


def _fitted(case: Case, group: Group, dataset: Dataset, labels: Labels) -> ModelFindings:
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
        primary=primary,
        link=full.link,
        distribution=full.distribution,
        term_parts=dict(full.model.term_parts),
        kinds={name: full.frame.columns[name].kind for name in full.numeric_predictors},
        outliers=outliers,
    )
    points = group.points.get(case.name)
    readings = group.readings.get(case.name, case.left_out.unknowns)
    residuals = {key: Residuals(fit) for key, fit in case.fits.items()}
    for key, own in residuals.items():
        found.fits[key] = fit_findings(own, points, readings, dataset.settings.level)
        measures = found.fits[key].measures
        measures.primary = key == primary
        measures.n_missing = len(case.left_out.missing)
        measures.n_flagged = len(outliers)
    if "refit" in case.fits:
        found.changes = list(_changes(found))
    found.key_estimates = key_estimates(found, labels)
    found.answer = answer(found, case.fits[primary])
    if dataset.settings.formats:
        found.series = _series(found, case, residuals[primary], dataset)
    return found


def model_findings(case: Case, group: Group, dataset: Dataset, labels: Labels) -> ModelFindings:
    if not case.failure:
        with case.guarded():
            return _fitted(case, group, dataset, labels)
    assert case.failure
    status = Status.failed(case.failure, group.name, case.name)
    return ModelFindings(
        case.name, case.spec, case.family, status, account(group, case.name, case.left_out, [], False, None)
    )
