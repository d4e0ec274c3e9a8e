"""The screen stage: flag rows, and refit without them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.config.outliers import Outliers
from fitbook.errors import FitbookError
from fitbook.fit.stage import Case
from fitbook.models.fit import Fit
from fitbook.numerics.stepwise import Flagged, stepwise, stepwise_by
from fitbook.screen.influence import influence
from fitbook.screen.rout import rout

_MOST_DECIMALS = 4
_ROWS_TO_TELL = 200


def studentized(fit: Fit) -> tuple[Floats, Floats]:
    cutoff = -special.stdtrit(fit.df_tests - 1, 0.05 / (2 * fit.n))
    statistics = np.abs(influence(fit).studentized)
    if fit.distribution.known_scale:
        # Overdispersed counts would be flagged wholesale, so each row is judged by the dispersion of the others.
        others = (np.sum(fit.pearson**2) - fit.pearson**2 / (1 - fit.leverage)) / (fit.df_residual - 1)
        statistics = statistics / np.sqrt(np.maximum(others, 1))
    return statistics, np.full(fit.n, cutoff)


def chauvenet(fit: Fit) -> tuple[Floats, Floats]:
    scores = (fit.whitened - fit.whitened.mean()) / fit.whitened.std(ddof=1)
    return np.abs(scores), np.full(fit.n, -special.ndtri(1 / (4 * fit.n)))


def _in_one_pass(rule: Callable[[Fit], tuple[Floats, Floats]], fit: Fit) -> Flagged:
    statistics, thresholds = rule(fit)
    positions = np.flatnonzero((statistics >= thresholds) & (fit.leverage < 1))
    return Flagged(positions, statistics[positions], thresholds[positions])


def _rounding_variance(fit: Fit) -> float:
    """Among rounded values, such as scores, a few steps could leave rows that agree exactly by chance."""
    units = 10.0 ** -np.arange(_MOST_DECIMALS + 1)
    steps = fit.sample.y[:_ROWS_TO_TELL, None] / units
    whole = (np.abs(steps - np.round(steps)) < 1e-6).all(axis=0) & (np.abs(steps).max(axis=0) >= 1)
    return float(units[whole].max(initial=0)) ** 2 / 12 if not fit.spec.weights else 0.0


def _stepwise(fit: Fit) -> Flagged:
    """On the linearised fit. Counts are judged by the dispersion of the other rows, if that is above 1."""
    if fit.family.without:
        return stepwise_by(partial(fit.family.without, fit), fit.df_screening, _rounding_variance(fit))
    basis = fit.basis()
    if fit.distribution.discrete:
        return stepwise(basis, fit.whitened, float(fit.distribution.known_scale), fit.distribution.known_scale)
    # A robust fit's residuals are not those of least squares.
    return stepwise(basis, fit.whitened - basis @ (fit.whitened @ basis), _rounding_variance(fit))


RULES: dict[str, Callable[[Fit], Flagged]] = {
    "stepwise": _stepwise,
    "studentized": partial(_in_one_pass, studentized),
    "chauvenet": partial(_in_one_pass, chauvenet),
    "rout": partial(_in_one_pass, rout),
}


def screen_case(case: Case, outliers: Outliers) -> None:
    if case.failure or outliers.method == "none" or not case.family.outlier_rules:
        return
    fit = case.fits["all"]
    if fit.sample.is_tallied:
        case.screening_note = "Outliers were not screened, because each row stands for several individuals."
        return
    if fit.untestable or fit.df_screening < 2:
        cause = "the fit is exact" if fit.untestable else "there are too few rows"
        case.screening_note = f"Outliers were not screened, because {cause}."
        return
    with case.guarded():
        flagged = RULES[outliers.method](fit)
        if not len(flagged.positions):
            return
        case.flagged = flagged
        try:
            case.fits["refit"] = case.family.fit(fit.sample.take(np.delete(np.arange(fit.n), flagged.positions)))
        except FitbookError as error:
            case.screening_note = (
                f"The model could not be refitted without the flagged rows, so all rows are kept. {error}"
            )


def screen_cases(cases: list[Case], outliers: Outliers) -> None:
    for case in cases:
        screen_case(case, outliers)
