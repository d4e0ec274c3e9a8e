"""Do the errors behave as assumed? Normality, independence and dispersion."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.diagnose import advice
from fitbook.diagnose.residuals import Residuals, ResidualStack
from fitbook.diagnose.verdicts import Outcome, Trial, Verdicts, skipped
from fitbook.models.family import CheckName
from fitbook.numerics.durbin_watson import durbin_watson_p_values
from fitbook.numerics.rows import some
from fitbook.numerics.shapiro_wilk import shapiro_wilk
from fitbook.results.judgements import Check
from fitbook.results.measures import Significance

# The smallest departures that matter.
_SHAPIRO_W = 0.99
_DURBIN_WATSON = 1.8
_DISPERSION = 1.1

_NORMALITY = Verdicts(
    "No departure from a normal distribution was detected.",
    "The residuals are not normally distributed, so intervals and p-values are approximate.",
)


def _shapiro_wilk_tests(values: Floats) -> list[Significance | None]:
    """Of each row's finite values, if it has three."""
    ordered = np.sort(np.where(np.isfinite(values), values, np.nan))
    sizes = np.isfinite(ordered).sum(axis=1)
    tests: list[Significance | None] = [None] * len(values)
    for size in np.unique(sizes[sizes >= 3]).tolist():
        fits = np.flatnonzero(sizes == size)
        statistics, p_values = shapiro_wilk(some(ordered, fits)[:, :size])
        for place, *test in zip(fits.tolist(), statistics.tolist(), p_values.tolist()):
            tests[place] = Significance(*test)
    return tests


def normality(stack: ResidualStack) -> Iterator[Outcome]:
    first = stack.first
    if first.distribution.discrete and first.spec.errors != "classical":
        yield from repeat(skipped(CheckName.SHAPIRO_WILK, "the dispersion is estimated"), len(stack.fits))
        return
    allowed = "The residuals are not normal; the robust fit allows for that." if first.distribution.resistant else ""
    for fit, test in zip(stack.fits, _shapiro_wilk_tests(stack.normal)):
        if not test or first.df_residual < 3:
            yield skipped(CheckName.SHAPIRO_WILK, "there are too few rows")
        else:
            words = _NORMALITY._replace(advice=advice.for_normality(fit)) if test.suspicious else _NORMALITY
            yield Trial(CheckName.SHAPIRO_WILK, test, test.statistic < _SHAPIRO_W, words, allowed)


def durbin_watson(stack: ResidualStack) -> list[Outcome]:
    if stack.first.df_residual < 3:
        return [skipped(CheckName.DURBIN_WATSON, "there are too few rows")] * len(stack.fits)
    statistics = np.sum(np.diff(stack.pearson) ** 2, axis=1) / stack.deviance
    words = Verdicts(
        "No likeness between neighbouring rows' residuals was detected.",
        "Neighbouring rows have similar residuals, so the intervals may be too narrow.",
        stack.first.family.words.other_order,
    )
    tests = map(Significance, statistics.tolist(), durbin_watson_p_values(statistics, stack.basis).tolist())
    return [Trial(CheckName.DURBIN_WATSON, test, test.statistic < _DURBIN_WATSON, words) for test in tests]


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
