"""The null distribution of Durbin and Watson's d, which depends on the design.

With D the matrix of first differences, d = |D r|² / |r|². The residuals r lie in the n - p dimensions outside the
design. There D'D has eigenvalues l, and d is distributed as sum(l z²) / sum(z²) for independent normal z.
"""

import numpy as np
from scipy import special

from fitbook.arrays import Floats

_EXACT_BELOW = 100  # rows, as in lmtest
_LOG_STEP = 0.1
_NODES = np.exp(np.linspace(-16, 16, 321))  # _LOG_STEP apart in log u
# Near u = 0 the integrand is proportional to u, so the nodes that would come before the first form a geometric series.
_NODES_BEFORE = 1 / np.expm1(_LOG_STEP)
_LEAST_P = 1e-10  # p is a difference from 1/2, so the integral's error swamps anything smaller


def _exact(statistic: float, differences: Floats) -> float:
    """P(sum(c z²) < 0) for c = l - d, by Imhof's (1961) integral, summed evenly over log u:

    1/2 - 1/pi * integral of sin(sum(arctan(c u)) / 2) / prod(1 + c² u²)^(1/4) d(log u).
    """
    size, rank = differences.shape
    # D (I - H) D' has the non-zero eigenvalues of (I - H) D'D (I - H), and one zero fewer.
    form = 2 * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1) - differences @ differences.T
    eigenvalues = np.concatenate([[0], np.linalg.eigvalsh(form)])[rank:]
    terms = np.outer(_NODES, eigenvalues - statistic)
    integrand = np.sin(np.arctan(terms).sum(axis=1) / 2) * np.exp(-np.log1p(terms**2).sum(axis=1) / 4)
    integral = (integrand.sum() + integrand[0] * _NODES_BEFORE) * _LOG_STEP
    return float(np.clip(0.5 - integral / np.pi, _LEAST_P, 1))


def _normal(statistic: float, differences: Floats) -> float:
    """With d's exact mean and variance. They need only sum(l) and sum(l²), which are traces."""
    n = len(differences) + 1
    df = n - differences.shape[1]
    inner = differences.T @ differences
    twice_differenced = np.sum(np.diff(differences, axis=0) ** 2) + np.sum(differences[[0, -1]] ** 2)
    mean = (2 * (n - 1) - inner.trace()) / df
    sum_of_squares = 2 * (3 * n - 4) - 2 * twice_differenced + np.sum(inner**2)
    variance = 2 * (sum_of_squares - df * mean**2) / (df * (df + 2))
    return float(special.ndtr((statistic - mean) / np.sqrt(variance)))


def durbin_watson_p_value(statistic: float, basis: Floats) -> float:
    """As lmtest::dwtest, against positive autocorrelation. `basis` has orthonormal columns that span the design."""
    tail = _exact if len(basis) < _EXACT_BELOW else _normal
    return tail(statistic, np.diff(basis, axis=0))
