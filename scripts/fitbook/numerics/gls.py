"""Generalized least squares: what is left to do once the rows have been whitened.

With errors of covariance sigma^2 H, let R be the triangle of the QR decomposition of H^(-1/2) [X y]. Its last diagonal
entry is the root of the residual sum of squares, and with nu = n for ML and n - p for REML (Bates et al. 2015, 34, 41)

    -2 log L = log|H| + nu log(2 pi sigma^2) + RSS / sigma^2, plus log|X' inverse(H) X| for REML.
"""

from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats


class Whitened(NamedTuple):
    """Of one covariance, or of a stack of them along the leading axes."""

    log_determinant: Floats  # of H
    triangle: Floats
    rows: int
    restricted: bool  # REML

    @property
    def df(self) -> int:
        return self.rows - self.restricted * (self.triangle.shape[-1] - 1)

    @property
    def rss(self) -> Floats:
        return self.triangle[..., -1, -1] ** 2

    @property
    def variance(self) -> Floats:
        return self.rss / self.df

    @property
    def inverse_root(self) -> Floats:
        """Times its transpose: the inverse of X' inverse(H) X."""
        return np.linalg.inv(self.triangle[..., :-1, :-1])

    @property
    def covariance(self) -> Floats:
        """Of the coefficients."""
        root = self.inverse_root
        return self.variance[..., None, None] * root @ root.mT

    @property
    def coefficients(self) -> Floats:
        return (self.inverse_root @ self.triangle[..., :-1, -1:])[..., 0]

    def criterion(self, variance: Floats | None = None) -> Floats:
        """-2 log L at this sigma^2, by default at its best."""
        df = self.df
        rss = self.rss
        if variance is None:
            total = self.log_determinant + df * np.log(2 * np.pi / df * rss) + df
        else:
            total = self.log_determinant + df * np.log(2 * np.pi * variance) + rss / variance
        if self.restricted:
            total = total + log_determinant(self.triangle[..., :-1, :-1])
        return total


class Unexplained(NamedTuple):
    """Leaving out one row lowers the RSS by residual^2 / (1 - leverage), as in ordinary least squares."""

    residuals: Floats
    leverage: Floats
    rss: Any  # a number or, for a stack of fits, an array


def log_determinant(triangle: Floats) -> Floats:
    """Of the triangle's cross-product."""
    return 2 * np.log(np.abs(triangle.diagonal(axis1=-2, axis2=-1))).sum(axis=-1)
