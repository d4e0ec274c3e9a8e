"""The fitted equation, with just enough digits to reproduce the fit."""

from typing import Any

import numpy as np

from fitbook.expressions.equation import Equation
from fitbook.expressions.nodes import deparse
from fitbook.models.fit import Fit
from fitbook.models.stack import Stack

_SHARE_OF_SCATTER = 1 / 500
_LINK_SCATTER = 0.5  # stands for the scatter of counts, on their link scale


def equations(stack: Stack) -> list[Equation]:
    """The right-hand sides. An estimate's resolution is a change that moves no fitted value by much of the scatter."""
    scatter = _LINK_SCATTER if stack.first.distribution.discrete else np.sqrt(np.mean(stack.residuals**2, axis=1))
    rounding = np.maximum(1e-9 * np.ptp(stack.fitted, axis=1), 1e-13 * np.abs(stack.fitted).max(axis=1))
    negligible = np.maximum(scatter, rounding) * _SHARE_OF_SCATTER
    resolutions = negligible[:, None] / [fit.largest_derivatives() for fit in stack.fits]
    return [
        fit.model.equation(fit.estimates.tolist(), own, fit.exact) for fit, own in zip(stack.fits, resolutions.tolist())
    ]


def equation_text(fit: Fit[Any], right: Equation) -> str:
    return f"{fit.link.notation.format(deparse(fit.spec.response))} = {right.text}"
