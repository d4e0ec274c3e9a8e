"""Standardized and studentized residuals, and Cook's distance, by R's definitions."""

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.models.fit import Fit


class Influence(NamedTuple):
    standardized: Floats
    studentized: Floats
    cooks: Floats


def influence(fit: Fit) -> Influence:
    """NaN for a row of leverage 1 and for an exact fit, where the residual is only rounding error."""
    room = np.where((fit.leverage == 1) | fit.untestable, np.nan, 1 - fit.leverage)
    standardized = fit.whitened / (fit.scale * np.sqrt(room))
    deleted = np.sign(fit.whitened) * np.sqrt(fit.whitened**2 + fit.leverage * fit.pearson**2 / room)
    scale_without: Floats | float
    if fit.distribution.resistant or fit.distribution.known_scale:
        scale_without = fit.scale
    elif fit.df_residual < 2:
        scale_without = np.nan
    else:
        # Where the other rows fit exactly, rounding can take this below zero.
        scale_without = np.sqrt(
            np.maximum(fit.deviance - fit.whitened**2 / room, 1e-16 * fit.deviance) / (fit.df_residual - 1)
        )
    pull = fit.fixed_leverage / (1 - fit.fixed_leverage)
    cooks = (fit.pearson / fit.scale) ** 2 / room * pull / fit.rank
    return Influence(standardized, deleted / scale_without, cooks)
