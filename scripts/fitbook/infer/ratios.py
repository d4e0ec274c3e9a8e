"""Quantities that are positive by nature, and so have their intervals on the log scale."""

from typing import Any

import numpy as np

from fitbook.models.fit import Fit
from fitbook.results.estimates import INTERCEPT, Coefficient, Quantity, Role


def ratios(fit: Fit[Any], coefficients: list[Coefficient]) -> list[Quantity]:
    """Odds ratios or rate ratios, if the link makes exp(coefficient) one."""
    found = []
    for each in coefficients if fit.link.ratio else ():
        if each.term != INTERCEPT and not each.flag:
            ratio = Quantity(Role.RATIO, fit.link.ratio, term=each.term, method="log_wald")
            ratio.estimate, ratio.conf_low, ratio.conf_high = np.exp(
                [each.estimate, each.conf_low, each.conf_high]
            ).tolist()
            ratio.std_error = ratio.estimate * each.std_error
            found.append(ratio)
    return found


def with_log_interval(quantity: Quantity, estimate: float, relative_error: float, critical: float) -> Quantity:
    factor = float(np.exp(critical * relative_error))
    quantity.estimate = estimate
    quantity.std_error = estimate * relative_error
    quantity.conf_low = estimate / factor
    quantity.conf_high = estimate * factor
    quantity.method = "log_wald"
    return quantity


def auxiliaries(fit: Fit[Any], level: float) -> list[Quantity]:
    return [
        with_log_interval(Quantity(Role.AUXILIARY, name), estimate, error / estimate, fit.critical(level))
        for name, estimate, error in fit.auxiliary
    ]
