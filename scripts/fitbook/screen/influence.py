"""Standardized and studentized residuals, and Cook's distance, by R's definitions."""

from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats
from fitbook.models.stack import Stack

_LEAST_RSS = 1e-16  # of the whole: where the other rows fit exactly, rounding can take theirs below zero


class Influence(NamedTuple):
    """Of a fit's rows, or of those of a stack of fits."""

    standardized: Floats
    studentized: Floats
    cooks: Floats


def influence(stack: Stack) -> Influence:
    """NaN for a row of leverage 1 and for an exact fit, where the residual is only rounding error."""
    fit = stack.first
    scale = stack.scale[:, None]
    room = np.where((stack.leverage == 1) | fit.untestable, np.nan, 1 - stack.leverage)
    standardized = stack.whitened / (scale * np.sqrt(room))
    deleted = np.sign(stack.whitened) * np.sqrt(stack.whitened**2 + stack.leverage * stack.pearson**2 / room)
    scale_without: Floats | float
    if fit.distribution.resistant or fit.distribution.known_scale:
        scale_without = scale
    elif fit.df_residual < 2:
        scale_without = np.nan
    else:
        deviance = stack.deviance[:, None]
        rss_without = np.maximum(deviance - stack.whitened**2 / room, _LEAST_RSS * deviance)
        scale_without = np.sqrt(rss_without / (fit.df_residual - 1))
    deleted /= scale_without
    pull = stack.fixed_leverage / (1 - stack.fixed_leverage)
    cooks = (stack.pearson / scale) ** 2 / room * pull / fit.rank
    return Influence(standardized, deleted, cooks)
