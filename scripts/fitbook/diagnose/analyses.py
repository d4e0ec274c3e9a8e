"""Run the analyses that a fit's family declares, and flag what they give."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from fitbook import limits
from fitbook.diagnose import flags
from fitbook.diagnose.answer import names_a_dose
from fitbook.diagnose.calibration import calibrate
from fitbook.diagnose.equivalence import add_equivalence
from fitbook.diagnose.requirements import add_derived
from fitbook.diagnose.stacked import Analysed
from fitbook.diagnose.verdicts import Verdicts, noted
from fitbook.errors import FitError
from fitbook.infer import calibration, ranks
from fitbook.infer.agreement import agreement
from fitbook.infer.contrasts import compare_levels, factor_terms
from fitbook.infer.equation import equation_text
from fitbook.infer.hypotheses import anova
from fitbook.infer.inverse import Inverse
from fitbook.infer.linear_functions import Estimator
from fitbook.infer.own_scale import add_own_values, add_ratios, response_scale
from fitbook.infer.predict import predictions
from fitbook.infer.ratios import auxiliaries, ratios
from fitbook.infer.slopes import separate_slopes
from fitbook.infer.variances import precision, variances
from fitbook.load.frame import Frame
from fitbook.models.agreement import MethodFit
from fitbook.models.design import Design
from fitbook.models.family import AnalysisName, CheckName
from fitbook.models.fit import Fit
from fitbook.models.mixed import MixedFit
from fitbook.numerics.ranks import mean_ranks
from fitbook.results.findings import FitFindings
from fitbook.results.measures import ALPHA, Significance


def _has_effect(found: FitFindings, fit: Fit[Any]) -> bool:
    return found.measures.p_value < ALPHA or (fit.exact and bool(np.ptp(fit.sample.y)))


def _terms(found: FitFindings, estimator: Estimator) -> None:
    fit: Fit[Design] = estimator.fit
    found.anova = anova(fit)
    for cells in factor_terms(fit):
        means, contrasts = compare_levels(estimator, cells)
        found.means += means
        found.contrasts += contrasts
    found.slopes = separate_slopes(estimator)
    flags.flag_linear([*found.coefficients, *found.contrasts, *found.slopes])
    flags.flag_means(found.means, fit.distribution.censored)
    found.quantities += ratios(fit, found.coefficients, "profile" if estimator.likelihood else "log_wald")


def _inverses(fit: Fit[Design], level: float) -> dict[str, Inverse]:
    """By the level of the model's factor, if it has just one."""
    if len(fit.model.levels) != 1:
        return {"": Inverse(fit, level)}
    ((name, levels),) = fit.model.levels.items()
    if len(levels) > limits.COMPARED_LEVELS:
        raise FitError(f"ed: {name} has {len(levels):,} levels; the limit is {limits.COMPARED_LEVELS}. Use by.")
    return {label: Inverse(fit, level, {name: code}) for code, label in enumerate(levels)}


def _changes_with_dose(inverse: Inverse) -> bool:
    """In one level. Where its outcomes are separated, Wald's test has no answer, and the intervals decide."""
    rise = np.diff(inverse.at(np.array([inverse.x.min(), inverse.x.max()])).gradient, axis=0)
    if inverse.fit.is_aliased(rise)[0]:
        return False
    return not abs(rise[0] @ inverse.fit.params) <= inverse.fit.uncertainty(rise).margin(1 - ALPHA)[0]


def _lethal_doses(found: FitFindings, estimator: Estimator) -> None:
    fit: Fit[Design] = estimator.fit
    # Beside a factor, they are given only for what is plainly a dose.
    if not fit.spec.ed or (fit.model.levels and not names_a_dose(fit.spec)):
        return
    try:
        inverses = _inverses(fit, estimator.level)
    except FitError:
        if "ed" in fit.spec.model_fields_set:
            raise
        return  # unasked, they are given only for a monotone model of one dose
    for label, inverse in inverses.items():
        effect = _changes_with_dose(inverse) if inverse.held else _has_effect(found, fit)
        for dose in calibration.lethal_doses(inverse):
            dose.level = label
            flags.flag_lethal_dose(dose, inverse, effect)
            found.quantities.append(dose)


def _variances(found: FitFindings, estimator: Estimator) -> None:
    fit = cast(MixedFit, estimator.fit)
    found.variances = variances(fit, estimator.level)
    flags.flag_variances(found.variances)
    found.quantities += precision(fit, response_scale(fit).log_unit, estimator.level)


def _ranks(found: FitFindings, estimator: Estimator) -> None:
    """These take the place of the F test and of Tukey's comparisons."""
    fit: Fit[Design] = estimator.fit
    (cells,) = factor_terms(fit)
    scale = response_scale(fit)
    values = ranks.own_values(fit, scale)
    ranked = mean_ranks(values, cells.of_row)
    test = ranks.kruskal_wallis(ranked, cells)
    found.anova = [test]
    found.measures.statistic = test.statistic
    found.measures.p_value = test.p_value
    found.measures.df_denominator = test.df_denominator
    words = Verdicts("By their ranks, the groups do not differ detectably.", "By their ranks, the groups differ.")
    found.checks.append(noted(CheckName.KRUSKAL_WALLIS, Significance(test.statistic, test.p_value), words))
    found.contrasts, letters = ranks.dunn(ranked, cells, estimator.level)
    for index, own in letters.items():
        found.means[index].letters = own
    found.quantities += ranks.medians(values, cells, scale, estimator.level)


def _agreement(found: FitFindings, estimator: Estimator) -> None:
    flags.flag_open_intervals(found.coefficients)
    found.quantities += agreement(cast(MethodFit, estimator.fit), estimator.level)


_ANALYSES: dict[AnalysisName, Callable[[FitFindings, Estimator], None]] = {
    AnalysisName.TERMS: _terms,
    AnalysisName.LETHAL_DOSES: _lethal_doses,
    AnalysisName.VARIANCES: _variances,
    AnalysisName.RANKS: _ranks,
    AnalysisName.AGREEMENT: _agreement,
}


def fit_findings(analysed: Analysed, points: Frame | None, readings: Frame | None) -> FitFindings:
    """Add what is found for one fit at a time."""
    found, estimator, _, checks = analysed
    fit = estimator.fit
    level = estimator.level
    if fit.auxiliary:
        found.quantities += auxiliaries(fit, level)
        flags.flag_auxiliaries(found.quantities)
    for analysis, add in _ANALYSES.items():
        if analysis in fit.family.analyses:
            add(found, estimator)
    if fit.spec.equivalence:
        add_equivalence(found, fit, level)
    if points:
        found.predictions = predictions(fit, points, level)
        flags.flag_predictions(fit, points, found.predictions)
    if fit.spec.unknowns or fit.spec.detection_limits:
        calibrate(found, fit, readings, _has_effect(found, fit), level)
    add_derived(found, fit, level)
    scale = response_scale(fit)
    add_own_values(fit, scale, [*found.means, *found.predictions])
    if AnalysisName.RANKS not in fit.family.analyses:  # a difference of ranks is no ratio
        add_ratios(scale, [*found.contrasts, *found.slopes])
    found.checks += checks
    if not found.flat_levels:
        found.measures.equation = equation_text(fit, found.equation)
    return found
