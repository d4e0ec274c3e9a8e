"""Weights that depend on the fitted values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.words import name_rows

if TYPE_CHECKING:
    from fitbook.models.fit import Fit
    from fitbook.models.sample import Sample

_MOST_ROUNDS = 200
_UNDAMPED_ROUNDS = 10  # after these, half steps stop a cycle between two fits
_SETTLED = 1e-6  # of the residual SD
_ADVICE = "Add a floor, as in 1 / (fitted^2 + 0.01)."


def reweighted(sample: Sample) -> Fit[Any]:
    """Refit until the weights are those of the fit that they give."""
    # The observed values are a better first guess than an unweighted fit, which can go negative at the low end.
    guess = np.maximum(np.abs(sample.y), np.median(np.abs(sample.y)) / 20) * np.where(sample.y < 0, -1, 1)
    for round_ in range(_MOST_ROUNDS):
        weights = Evaluator(sample.frame, {"fitted": guess})(sample.weighting)
        if (bad := ~(np.isfinite(weights) & (weights > 0))).any():
            raise FitError(
                f"The weight {sample.spec.weights} is not a positive number for {name_rows(sample.frame.rows[bad])}, "
                f"where the fitted value is {guess[bad][0]:.4g}. {_ADVICE}"
            )
        fit = sample.family.solve(sample.weighted(weights))
        if fit.exact or np.abs((fit.fitted - guess) * np.sqrt(weights)).max() <= _SETTLED * fit.scale:
            return fit
        guess = fit.fitted if round_ < _UNDAMPED_ROUNDS else (guess + fit.fitted) / 2
    raise FitError(f"The weights {sample.spec.weights} did not settle. {_ADVICE}")
