"""Outliers that hide each other: take the worst rows out of a linear fit one step at a time.

This is Rosner's (1983) generalized extreme studentized deviate, on a regression's residuals.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from fitbook.arrays import Floats, Integers
from fitbook.numerics.blocks import row_blocks
from fitbook.numerics.gls import Unexplained

_LEVEL = 0.05
_FIRST_LEVEL = 0.035  # where there are later steps, which share the rest
_MOST_STEPS = 10
_ROWS_FOR_A_STEP = 4  # residual degrees of freedom
_NO_ROOM = 1e-9  # a row whose leverage is this near 1 has no residual
_TIED = 1e-8
_LEAST_RSS = 1e-16  # of the first one: less is rounding error


class Flagged(NamedTuple):
    positions: Integers
    statistics: Floats
    thresholds: Floats


def most_steps(df_residual: int) -> int:
    return max(1, min(_MOST_STEPS, df_residual // _ROWS_FOR_A_STEP))


def _without(basis: Floats, residuals: Floats, leverage: Floats, out: list[int]) -> tuple[Floats, Floats]:
    """The residuals and leverages of the fit without these rows, by Woodbury's identity.

    With U S V' the SVD of those rows of the basis, the inverse of X'X becomes I + V S² / (1 - S²) V'.
    """
    left, sizes, right = np.linalg.svd(basis[out], full_matrices=False)
    room = 1 - sizes**2
    gain = np.where(room > _NO_ROOM, sizes / np.maximum(room, _NO_ROOM), 0)  # a direction can go with its rows
    shift = gain * (residuals[out] @ left)
    residuals = residuals.copy()
    leverage = leverage.copy()
    for rows in row_blocks(*basis.shape):
        moved = basis[rows] @ right.T
        residuals[rows] += moved @ shift
        leverage[rows] += moved**2 @ (gain * sizes)
    return residuals, leverage


def stepwise(basis: Floats, residuals: Floats, least_variance: float = 0, known_scale: bool = False) -> Flagged:
    """For least squares on the orthonormal columns of `basis`."""
    first_leverage = np.einsum("ij,ij->i", basis, basis)

    def without(out: list[int]) -> Unexplained:
        current, leverage = _without(basis, residuals, first_leverage, out) if out else (residuals, first_leverage)
        if out:
            current[out] = 0
        return Unexplained(current, leverage, float(current @ current))

    return stepwise_by(without, len(basis) - basis.shape[1], least_variance, known_scale)


def _scores(fit: Unexplained, out: list[int], df: int, least_variance: float) -> Floats:
    """The size of each studentized residual, and 0 for a row that is out or has no residual."""
    scores = np.empty(len(fit.residuals))
    for rows in row_blocks(len(scores), 1):
        room = 1 - fit.leverage[rows]
        squares = np.where(room > _NO_ROOM, fit.residuals[rows] ** 2 / np.maximum(room, _NO_ROOM), 0)
        scores[rows] = np.sqrt(squares / np.maximum((fit.rss - squares) / df, least_variance))
    scores[out] = 0
    return scores


def stepwise_by(
    without: Callable[[list[int]], Unexplained], df_residual: int, least_variance: float, known_scale: bool = False
) -> Flagged:
    """The rows of every step up to the last one whose largest studentized residual passes Bonferroni's cut-off.

    `without` gives the fit without some rows. With `known_scale` the cut-off is normal, and otherwise Student's.
    """
    first = without([])
    size = len(first.residuals)
    steps = most_steps(df_residual)
    levels = [_FIRST_LEVEL, *[(_LEVEL - _FIRST_LEVEL) / (steps - 1)] * (steps - 1)] if steps > 1 else [_LEVEL]
    least_variance = max(least_variance, _LEAST_RSS * first.rss)
    statistics: list[float] = []
    thresholds: list[float] = []
    out: list[int] = []
    flagged = 0
    for level in levels:
        df = df_residual - len(out) - 1
        if df < 1:
            break
        scores = _scores(without(out) if out else first, out, df, least_variance)
        cutoff = -scipy.special.stdtrit(np.inf if known_scale else df, level / 2 / (size - len(out)))
        top = scores.max()
        if not top > 0:
            break
        # The two rows of a pair tie, and go together.
        taken = np.flatnonzero(scores >= min(top * (1 - _TIED), cutoff))
        statistics += scores[taken].tolist()
        thresholds += [cutoff] * len(taken)
        out += taken.tolist()
        if top >= cutoff:
            flagged = len(out)
    order = np.argsort(out[:flagged])
    return Flagged(np.array(out, int)[order], np.array(statistics)[order], np.array(thresholds)[order])
