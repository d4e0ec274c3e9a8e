"""Degrees of freedom for variances that are themselves estimated, as in lmerTest (Kuznetsova et al. 2017).

`changes` holds, along its first axis, how an estimate moves with one standard error of each of several independent
sources of error. The sum of their squares is the estimate's variance, by the delta method.
"""

import numpy as np
import scipy

from fitbook.arrays import Floats

_SAME_DF = 1e-4  # relative


def variance_df(variance: Floats, changes: Floats) -> Floats:
    """2 v^2 / var(v): those of the scaled chi-squared that has the same mean and variance."""
    return 2 / np.sum((changes / variance) ** 2, axis=0)


def quadratic_forms(rows: Floats, matrices: Floats) -> Floats:
    """r' M r for each row r, and for each matrix of a stack."""
    return np.array([np.sum(rows @ matrix * rows, axis=-1) for matrix in matrices])


def contrast_df(contrasts: Floats, covariance: Floats, changes: Floats) -> Floats:
    """Of each row of `contrasts`, for coefficients of this covariance."""
    variance = np.sum(contrasts @ covariance * contrasts, axis=-1)
    return variance_df(variance, quadratic_forms(contrasts, changes))


def joint_df(contrasts: Floats, covariance: Floats, changes: Floats) -> float:
    """Of the F test of all the rows: Fai and Cornelius (1996) match its mean to that of independent t^2."""
    directions = np.linalg.eigh(contrasts @ covariance @ contrasts.T)[1]
    each = contrast_df(directions.T @ contrasts, covariance, changes)
    if np.ptp(each) <= _SAME_DF * each.min():
        return float(each.mean())
    if each.min() <= 2:  # such an F has no mean
        return 2.0
    mean = np.sum(each / (each - 2))
    return float(2 * mean / (mean - len(each)))


def sd_interval(variance: float, df: float, level: float) -> tuple[float, float]:
    """From df v / (true variance) being chi-squared."""
    low, high = np.sqrt(df * variance / scipy.special.chdtri(df, [(1 - level) / 2, (1 + level) / 2]))
    return float(low), float(high)
