"""The one way to fit a sample, whatever its family."""

from collections.abc import Callable

import numpy as np

from fitbook.config.families import CURVES
from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.parser import parse
from fitbook.fit.counts import fit_counts
from fitbook.fit.linear import fit_linear
from fitbook.fit.nonlinear import fit_curve
from fitbook.fit.result import Fit
from fitbook.fit.robust import fit_robust
from fitbook.fit.sample import Sample
from fitbook.words import name_rows

FITTERS: dict[str, Callable[..., Fit]] = {
    "linear": fit_linear,
    "polynomial": fit_linear,
    "robust": fit_robust,
    "binomial": fit_counts,
    "poisson": fit_counts,
}
FITTERS |= dict.fromkeys(CURVES, fit_curve)


def _reweighted(sample: Sample, fitter: Callable[[Sample], Fit]) -> Fit:
    """Refit until the weights are those of the fit that they give."""
    tree = parse(sample.spec.weights or "1")
    # The observed values are a better first guess than an unweighted fit, which can go negative at the low end.
    guess = np.maximum(np.abs(sample.y), np.median(np.abs(sample.y)) / 20) * np.where(sample.y < 0, -1, 1)
    for round_ in range(200):
        weights = Evaluator(sample.frame, {"fitted": guess})(tree)
        if (bad := ~(np.isfinite(weights) & (weights > 0))).any():
            raise FitError(
                f"The weight {sample.spec.weights} is not a positive number for {name_rows(sample.frame.rows[bad])}, "
                f"where the fitted value is {guess[bad][0]:.4g}. Add a floor, as in 1 / (fitted^2 + 0.01)."
            )
        fit = fitter(sample.weighted(weights))
        if fit.exact or np.abs((fit.fitted - guess) * np.sqrt(weights)).max() <= 1e-6 * fit.scale:
            return fit
        guess = fit.fitted if round_ < 10 else (guess + fit.fitted) / 2
    raise FitError(f"The weights {sample.spec.weights} did not settle. Add a floor, as in 1 / (fitted^2 + 0.01).")


def fit_sample(sample: Sample) -> Fit:
    fitter = FITTERS[sample.spec.family]
    return _reweighted(sample, fitter) if sample.spec.weighs_by_fit else fitter(sample)
