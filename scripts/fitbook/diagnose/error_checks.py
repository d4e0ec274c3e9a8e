"""Do the errors behave as assumed? Normality, independence and dispersion."""

import numpy as np
from scipy import special, stats

from fitbook.diagnose import advice
from fitbook.diagnose.residuals import Residuals
from fitbook.diagnose.verdicts import Trial, Verdicts, skipped
from fitbook.models.family import CheckName
from fitbook.numerics.durbin_watson import durbin_watson_p_value
from fitbook.results.judgements import Check
from fitbook.results.measures import Significance

# The smallest departures that matter.
_SHAPIRO_W = 0.99
_DURBIN_WATSON = 1.8
_DISPERSION = 1.1


def shapiro_wilk(residuals: Residuals) -> Check | Trial:
    fit = residuals.fit
    if fit.distribution.discrete and fit.spec.errors != "classical":
        return skipped(CheckName.SHAPIRO_WILK, "the dispersion is estimated")
    values = residuals.normal[np.isfinite(residuals.normal)]
    if len(values) < 3 or fit.df_residual < 3:
        return skipped(CheckName.SHAPIRO_WILK, "there are too few rows")
    test = Significance(*stats.shapiro(values))
    words = Verdicts(
        "No departure from a normal distribution was detected.",
        "The residuals are not normally distributed, so intervals and p-values are approximate.",
        advice.for_normality(fit) if test.suspicious else "",
    )
    allowed = "The residuals are not normal; the robust fit allows for that." if fit.distribution.resistant else ""
    return Trial(CheckName.SHAPIRO_WILK, test, test.statistic < _SHAPIRO_W, words, allowed)


def durbin_watson(residuals: Residuals) -> Check | Trial:
    fit = residuals.fit
    if fit.df_residual < 3:
        return skipped(CheckName.DURBIN_WATSON, "there are too few rows")
    statistic = float(np.sum(np.diff(fit.pearson) ** 2) / fit.deviance)
    words = Verdicts(
        "No likeness between neighbouring rows' residuals was detected.",
        "Neighbouring rows have similar residuals, so the intervals may be too narrow.",
        fit.family.words.other_order,
    )
    test = Significance(statistic, durbin_watson_p_value(statistic, residuals.basis))
    return Trial(CheckName.DURBIN_WATSON, test, statistic < _DURBIN_WATSON, words)


def dispersion(residuals: Residuals) -> Check | Trial:
    fit = residuals.fit
    if fit.sample.trials is not None and fit.sample.trials.max() <= 1:
        return skipped(CheckName.DISPERSION, "single yes-or-no outcomes cannot show overdispersion")
    squares = float(np.sum(fit.pearson**2))
    ratio = squares / fit.df_residual
    words = Verdicts(
        "No overdispersion was detected.",
        f"The counts vary {ratio:.1f} times as much as the model expects, so the intervals are too narrow.",
        fit.family.words.overdispersed,
    )
    test = Significance(ratio, special.chdtrc(fit.df_residual, squares))
    allowed = (
        "" if fit.spec.errors == "classical" else "The counts are overdispersed; the standard errors allow for that."
    )
    return Trial(CheckName.DISPERSION, test, ratio > _DISPERSION, words, allowed)
