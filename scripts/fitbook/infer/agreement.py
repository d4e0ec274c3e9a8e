"""The bias between two methods and their limits of agreement, after Bland and Altman (1999)."""

import numpy as np

from fitbook.models.agreement import MethodFit
from fitbook.numerics.tails import t_quantile
from fitbook.results.estimates import Quantity, Role

_SDS = 1.96  # 95% of single differences lie within this many SDs of the bias


def agreement(fit: MethodFit, level: float) -> list[Quantity]:
    """The mean of y - x, then the two limits. One that lies k SDs out has the variance s² (1/n + k² / (2 (n - 1)))."""
    differences = fit.sample.y - fit.x
    sd = float(differences.std(ddof=1))
    df = fit.n - 1
    found = []
    for name, sds in (("bias", 0), ("agreement_low", -_SDS), ("agreement_high", _SDS)):
        row = Quantity(Role.AGREEMENT, name, method="t", unit_of=fit.spec.response, df=df)
        row.estimate = float(differences.mean()) + sds * sd
        row.std_error = sd * float(np.sqrt(1 / fit.n + sds**2 / (2 * df)))
        margin = t_quantile(df, (1 + level) / 2) * row.std_error
        row.conf_low = row.estimate - margin
        row.conf_high = row.estimate + margin
        found.append(row)
    return found
