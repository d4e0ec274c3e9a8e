"""The screen stage: flag rows in one pass, and refit without them."""

from collections.abc import Callable

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.config.outliers import Outliers
from fitbook.errors import FitbookError
from fitbook.fit.stage import Case, Flagged
from fitbook.models.fit import Fit
from fitbook.screen.influence import influence
from fitbook.screen.rout import rout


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


RULES: dict[str, Callable[[Fit], tuple[Floats, Floats]]] = {
    "studentized": studentized,
    "chauvenet": chauvenet,
    "rout": rout,
}


def screen_case(case: Case, outliers: Outliers) -> None:
    if case.failure or outliers.method == "none":
        return
    fit = case.fits["all"]
    if fit.exact or fit.df_residual < 2:
        cause = "the fit is exact" if fit.exact else "there is only one residual degree of freedom"
        case.screening_note = f"Outliers were not screened, because {cause}."
        return
    with case.guarded():
        statistics, thresholds = RULES[outliers.method](fit)
        flagged = (statistics >= thresholds) & (fit.leverage < 1)
        if not flagged.any():
            return
        case.flagged = Flagged(np.flatnonzero(flagged), statistics[flagged], thresholds[flagged])
        try:
            case.fits["refit"] = case.family.fit(fit.sample.take(~flagged))
        except FitbookError as error:
            case.screening_note = (
                f"The model could not be refitted without the flagged rows, so all rows are kept. {error}"
            )
