"""The null distribution of Durbin and Watson's d, which depends on the design.

With D the matrix of first differences, d = |D r|² / |r|². The residuals r lie in the n - p dimensions outside the
design. There D'D has eigenvalues l, and d is distributed as sum(l z²) / sum(z²) for independent normal z.
"""

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.numerics.blocks import row_blocks, spans

_EXACT_BELOW = 100  # rows, as in lmtest
_LARGEST_EIGENVALUE = 4
_LONGEST_STEP = 0.25
_LAST_LOG_NODE = 16
_LEAST_P = 1e-10  # p is a difference from 1/2, so the integral's error swamps anything smaller
_CELLS_AT_ONCE = 100_000


def _nodes(terms: int) -> tuple[Floats, Floats]:
    """The trapezoid rule in t, for u = sinh(t) / 4: the nodes u after the first, which is 0, and du at each.

    The integrand is even and smooth in t, so the rule is exact to about ten digits. With more terms it wavers faster,
    and dies away sooner.
    """
    step = min(_LONGEST_STEP, terms**-0.5)
    last = np.arcsinh(_LARGEST_EIGENVALUE * np.exp(min(_LAST_LOG_NODE, 1.5 + 70 / terms)))
    t = np.arange(0, last + step, step)
    return np.sinh(t) / _LARGEST_EIGENVALUE, step * np.cosh(t) / _LARGEST_EIGENVALUE


def _exact(statistics: Floats, differences: Floats) -> Floats:
    """P(sum(c z²) < 0) for c = l - d, by Imhof's (1961) integral:

    1/2 - 1/pi * integral of sin(sum(arctan(c u)) / 2) / prod(1 + c² u²)^(1/4) / u du.
    """
    count, size, rank = differences.shape
    # D (I - H) D' has the non-zero eigenvalues of (I - H) D'D (I - H), and one zero fewer.
    form = 2 * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1) - differences @ differences.mT
    shifted = np.hstack([np.zeros((count, 1)), np.linalg.eigvalsh(form)])[:, rank:] - statistics[:, None]
    nodes, widths = _nodes(shifted.shape[1])
    terms = nodes[1:, None] * shifted[:, None]
    integrand = np.sin(np.arctan(terms).sum(axis=2) / 2) * np.exp(-np.log1p(terms**2).sum(axis=2) / 4) / nodes[1:]
    at_zero = shifted.sum(axis=1) / 2
    integral = at_zero * widths[0] / 2 + np.vecdot(integrand, widths[1:])
    return np.clip(0.5 - integral / np.pi, _LEAST_P, 1)


def _normal(statistics: Floats, basis: Floats) -> Floats:
    """With d's exact mean and variance. They need only sum(l) and sum(l²), which are traces."""
    count, n, rank = basis.shape
    df = n - rank
    inner = np.zeros((count, rank, rank))
    twice_differenced = np.sum((basis[:, [1, -1]] - basis[:, [0, -2]]) ** 2, axis=(1, 2))
    for rows in row_blocks(n - 1, rank):
        differences = np.diff(basis[:, rows.start : rows.stop + 2], axis=1)
        own = differences[:, : rows.stop - rows.start]
        inner += own.mT @ own
        twice_differenced += np.sum(np.diff(differences, axis=1) ** 2, axis=(1, 2))
    mean = (2 * (n - 1) - np.trace(inner, axis1=1, axis2=2)) / df
    sum_of_squares = 2 * (3 * n - 4) - 2 * twice_differenced + np.sum(inner**2, axis=(1, 2))
    variance = 2 * (sum_of_squares - df * mean**2) / (df * (df + 2))
    return special.ndtr((statistics - mean) / np.sqrt(variance))


def durbin_watson_p_values(statistics: Floats, basis: Floats) -> Floats:
    """As lmtest::dwtest, against positive autocorrelation, for a stack of fits.

    Each one's `basis` has orthonormal columns that span its design.
    """
    count, n, _ = basis.shape
    if n >= _EXACT_BELOW:
        return _normal(statistics, basis)
    parts = spans(count, _CELLS_AT_ONCE // n**2)
    return np.concatenate([_exact(statistics[part], np.diff(basis[part], axis=1)) for part in parts])
