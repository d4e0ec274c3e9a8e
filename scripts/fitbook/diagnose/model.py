"""One model's findings: the tables of each of its fits, what the refit changed, and the series to draw."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitbook.arrays import Floats
from fitbook.config.datasets import Dataset
from fitbook.config.families import SIGMOIDS
from fitbook.diagnose import calibration, panels, series
from fitbook.diagnose.checks import run_checks
from fitbook.diagnose.contrasts import compare_levels
from fitbook.diagnose.doses import curve_intervals
from fitbook.diagnose.equation import equation, equation_text
from fitbook.diagnose.error_checks import quantile_residuals
from fitbook.diagnose.hypotheses import anova
from fitbook.diagnose.inverse import Inverse
from fitbook.diagnose.joint_curves import compare_curves
from fitbook.diagnose.measures import coefficients, measures
from fitbook.diagnose.predict import numeric_predictors, predictions
from fitbook.diagnose.verdicts import ALPHA
from fitbook.errors import FitError
from fitbook.findings import ModelFindings, Series
from fitbook.fit.curve import Curve
from fitbook.fit.design import Design
from fitbook.fit.result import Fit
from fitbook.fit.sigmoid import Sigmoid
from fitbook.fit.stage import Case
from fitbook.load.dataset import Group
from fitbook.screen.influence import influence
from fitbook.tables import COLUMNS, Row, Tables


def _ratios(fit: Fit, rows: list[Row]) -> list[Row]:
    name = "odds_ratio" if fit.link == "logit" else "rate_ratio"
    found = []
    for row in rows:
        if row["term"] != "(Intercept)" and not row["flag"]:
            ratio = {key: float(np.exp(row[key])) for key in ("estimate", "conf_low", "conf_high")}
            error = ratio["estimate"] * row["std_error"]
            found.append(
                {"quantity": f"{name}:{row['term']}", **ratio, "std_error": error, "flag": "", "method": "log_wald"}
            )
    return found


def _read_off(fit: Fit, case: Case, group: Group, effect: bool, level: float) -> Tables:
    spec, tables = fit.spec, dict[str, list[Row]](quantities=[])
    if spec.detection_limits:
        tables["quantities"] += calibration.detection_limits(fit, effect)
    if spec.unknowns or spec.detection_limits:
        inverse = Inverse(fit, level)
        if readings := group.readings.get(case.name, case.left_out.unknowns):
            tables["unknowns"] = calibration.unknowns(inverse, readings, effect)
        if effect:
            tables["standards"] = calibration.standards(inverse)
            tables["quantities"] += calibration.quantifiable_range(tables["standards"])
    elif spec.family == "binomial" and spec.ed:
        try:
            tables["quantities"] += calibration.lethal_doses(Inverse(fit, level), effect)
        except FitError:
            if "ed" in spec.model_fields_set:  # unasked, they are given only for a monotone model of one dose
                raise
    return tables


def _fit_tables(fit: Fit, case: Case, group: Group, level: float) -> Iterator[Tables]:
    summary, terms = measures(fit), coefficients(fit, level)
    yield {"models": [summary], "coefficients": terms}
    if isinstance(fit.model, Curve):
        yield {"quantities": curve_intervals(fit, terms, level)}
        yield compare_curves(fit, terms, level) if fit.model.by else {}
    else:
        yield {
            "anova": anova(fit),
            **compare_levels(fit, level),
            "quantities": _ratios(fit, terms) if fit.link != "identity" else [],
        }
    if points := group.points.get(case.name):
        yield {"predictions": predictions(fit, points, level)}
    effect = summary.get("p_value", math.nan) < ALPHA or (fit.exact and bool(np.ptp(fit.sample.y)))
    yield _read_off(fit, case, group, effect, level)


def _changes(found: ModelFindings) -> Iterator[tuple[str, str]]:
    after = {row["term"]: row for row in found.rows("coefficients", "refit")}
    for old in found.rows("coefficients", "all"):
        term, new = old["term"], after.get(old["term"])
        # A plateau's sign and its distance from zero are no conclusion, and neither are an intercept's.
        tested = term != "(Intercept)" and found.spec.family not in SIGMOIDS
        if new is None or old["flag"] != new["flag"]:
            yield term, "support"
        elif tested and (old["p_value"] < ALPHA) != (new["p_value"] < ALPHA) and not math.isnan(new["p_value"]):
            yield term, "gained" if new["p_value"] < ALPHA else "lost"
        elif tested and old["estimate"] * new["estimate"] < 0:
            yield term, "sign"
        elif new["estimate"] < old["conf_low"] or new["estimate"] > old["conf_high"]:
            yield term, "interval"


def _series(found: ModelFindings, case: Case, standardized: Floats, dataset: Dataset) -> Series:
    full, headline, level = case.fits["all"], case.fits[found.primary], dataset.settings.level
    flagged = np.zeros(full.n, bool)
    flagged[case.flagged.positions if case.flagged else []] = True
    rows = series.shown_rows(full.n, flagged, full.pearson, full.fitted)
    drawn = Series(series.trends(case.fits, rows, flagged, level), series.spreads(full, rows, flagged), shown=len(rows))
    if np.isfinite(standardized).any():
        cooks = found.observations[found.primary]["cooks_d"]
        drawn.panels = panels.panels(
            headline, standardized, cooks, flagged if headline is full else flagged[~flagged], level
        )
        if dataset.spec.explain and headline.link == "identity":
            drawn.lesson = panels.lesson(headline, found.measures())
    return drawn


def _add_fit(found: ModelFindings, key: str, case: Case, group: Group, level: float) -> Floats:
    """Returns the residuals that should be standard normal."""
    fit = case.fits[key]
    scores = influence(fit)
    standardized = scores.standardized if fit.link == "identity" else quantile_residuals(fit)
    columns: tuple[NDArray[Any], ...] = (fit.frame.rows, fit.fitted, fit.residuals, fit.leverage, *scores)
    found.observations[key] = dict(zip(COLUMNS["observations"][4:], columns))
    for tables in (*_fit_tables(fit, case, group, level), {"checks": run_checks(fit, standardized, scores.cooks)}):
        for table, rows in tables.items():
            found.tables.setdefault(table, []).extend(row | {"fit": key} for row in rows)
    found.equations[key] = equation(fit)
    flat = any(row["flag"] == "no_effect" for row in found.rows("coefficients", key))
    found.measures(key).update(
        primary=key == found.primary,
        family=case.spec.family,
        equation="" if flat else equation_text(fit, found.equations[key]),
        n_missing=len(case.left_out.missing),
        n_flagged=len(case.flagged.positions) if case.flagged else 0,
        max_leverage=float(fit.leverage.max()),
        max_cooks_d=float(np.fmax.reduce(scores.cooks)),
    )
    return standardized


def _describe_predictors(found: ModelFindings, fit: Fit) -> None:
    if isinstance(fit.model, Design):
        found.term_parts = {column.name: column.shown for column in fit.model.columns}
    for name in numeric_predictors(fit):
        values = fit.frame.numbers(name)
        if isinstance(fit.model, Curve) and isinstance(fit.model.shape, Sigmoid):
            doses = fit.model.shape.doses(fit.frame)
            values = doses[doses > 0]
        found.kinds[name] = fit.frame.columns[name].kind
        found.ranges[name] = (float(values.min()), float(values.max()))


def model_findings(case: Case, group: Group, dataset: Dataset) -> ModelFindings:
    outliers, full = dataset.spec.outliers, case.fits["all"]
    found = ModelFindings(case.name, case.spec, notes=[case.screening_note] if case.screening_note else [])
    found.primary = "refit" if outliers.action == "exclude" and "refit" in case.fits else "all"
    standardized = {key: _add_fit(found, key, case, group, dataset.settings.level) for key in case.fits}
    if flagged := case.flagged:
        columns = (full.frame.rows[flagged.positions], flagged.statistics, flagged.thresholds)
        found.tables["outliers"] = [
            {"row": row, "method": outliers.method, "statistic": statistic, "threshold": threshold}
            for row, statistic, threshold in zip(*(column.tolist() for column in columns))
        ]
    found.changes = list(_changes(found)) if "refit" in case.fits else []
    _describe_predictors(found, full)
    if dataset.settings.formats:
        found.series = _series(found, case, standardized[found.primary], dataset)
    return found
