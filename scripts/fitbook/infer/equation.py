"""The fitted equation, with just enough digits to reproduce the fit."""

from typing import Any

import numpy as np

from fitbook.expressions.nodes import Node, deparse
from fitbook.models.fit import Fit

_SHARE_OF_SCATTER = 1 / 500
_LINK_SCATTER = 0.5  # stands for the scatter of counts, on their link scale


def _resolutions(fit: Fit[Any]) -> list[float]:
    """For each estimate: a change that moves no fitted value by more than a small part of the scatter."""
    scatter = _LINK_SCATTER if fit.distribution.discrete else np.sqrt(np.mean(fit.residuals**2))
    rounding = max(1e-9 * np.ptp(fit.fitted), 1e-13 * np.abs(fit.fitted).max())
    return (max(scatter, rounding) * _SHARE_OF_SCATTER / fit.largest_derivatives()).tolist()


def equation(fit: Fit[Any]) -> Node:
    """The right-hand side."""
    return fit.model.equation(fit.estimates.tolist(), _resolutions(fit), fit.exact)


def equation_text(fit: Fit[Any], right: Node) -> str:
    return f"{fit.link.notation.format(deparse(fit.spec.response))} = {deparse(right)}"
