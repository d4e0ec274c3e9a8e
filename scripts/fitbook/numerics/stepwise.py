"""Outliers that hide each other: take the worst rows out of a linear fit one step at a time.

This is Rosner's (1983) generalized extreme studentized deviate, on a regression's residuals.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.numerics.blocks import row_blocks
from fitbook.numerics.gls import Unexplained
from fitbook.numerics.rows import some
from fitbook.numerics.tails import t_quantile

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


def flagged_rows(flagged: Mask, statistics: Floats, thresholds: Floats) -> list[Flagged]:
    """From arrays of fits by rows."""
    found = [Flagged(np.zeros(0, int), np.zeros(0), np.zeros(0))] * len(flagged)
    for fit in np.flatnonzero(flagged.any(axis=1)):
        rows = np.flatnonzero(flagged[fit])
        found[fit] = Flagged(rows, statistics[fit, rows], thresholds[fit, rows])
    return found


def most_steps(df_residual: int) -> int:
    return max(1, min(_MOST_STEPS, df_residual // _ROWS_FOR_A_STEP))


def _without(basis: Floats, first: Unexplained, out: Integers) -> Unexplained:
    """The fits without these rows, by Woodbury's identity.

    With U S V' the SVD of those rows of a basis, the inverse of X'X becomes I + V S² / (1 - S²) V'.
    """
    fits = np.arange(len(out))[:, None]
    left, sizes, right = np.linalg.svd(basis[fits, out], full_matrices=False)
    room = 1 - sizes**2
    gain = np.where(room > _NO_ROOM, sizes / np.maximum(room, _NO_ROOM), 0)  # a direction can go with its rows
    shift = gain[:, None] * (first.residuals[fits, out][:, None] @ left)
    residuals = first.residuals.copy()
    leverage = first.leverage.copy()
    for rows in row_blocks(*basis.shape[1:]):
        moved = right @ basis[:, rows].mT
        residuals[:, rows] += (shift @ moved)[:, 0]
        leverage[:, rows] += ((gain * sizes)[:, None] @ moved**2)[:, 0]
    residuals[fits, out] = 0
    return Unexplained(residuals, leverage, np.vecdot(residuals, residuals))


def stepwise(basis: Floats, residuals: Floats, least_variance: Floats, known_scale: bool = False) -> list[Flagged]:
    """For a stack of least-squares fits, each on the orthonormal columns of its `basis`."""
    first = Unexplained(residuals, np.vecdot(basis, basis), np.vecdot(residuals, residuals))

    def without(fits: Integers, out: Integers) -> Unexplained:
        own = Unexplained._make(some(values, fits) for values in first)
        return _without(some(basis, fits), own, out) if out.size else own

    return stepwise_by(without, basis.shape[-2] - basis.shape[-1], least_variance, known_scale)


def _scores(fits: Unexplained, df: int, least_variance: Floats) -> Floats:
    """The size of each studentized residual, and 0 for a row that has none."""
    scores: Floats = np.empty(fits.residuals.shape)
    for rows in row_blocks(scores.shape[1], 1):
        room = 1 - fits.leverage[:, rows]
        squares = np.where(room > _NO_ROOM, fits.residuals[:, rows] ** 2 / np.maximum(room, _NO_ROOM), 0)
        scores[:, rows] = np.sqrt(squares / np.maximum((fits.rss[:, None] - squares) / df, least_variance[:, None]))
    return scores


def stepwise_by(
    without: Callable[[Integers, Integers], Unexplained],
    df_residual: int,
    least_variance: Floats,
    known_scale: bool = False,
) -> list[Flagged]:
    """The rows of every step up to the last one whose largest studentized residual passes Bonferroni's cut-off.

    `without` gives some of the fits, each without its own row of positions. With `known_scale` the cut-off is normal,
    and otherwise Student's.
    """
    count = len(least_variance)
    first = without(np.arange(count), np.zeros((count, 0), int))
    size = first.residuals.shape[1]
    steps = most_steps(df_residual)
    levels = [_FIRST_LEVEL, *[(_LEVEL - _FIRST_LEVEL) / (steps - 1)] * (steps - 1)] if steps > 1 else [_LEVEL]
    least_variance = np.maximum(least_variance, _LEAST_RSS * first.rss)
    statistics = np.zeros((count, size))
    thresholds = np.zeros((count, size))
    is_out = np.zeros((count, size), bool)
    flagged = is_out.copy()
    going = np.ones(count, bool)
    for level in levels:
        rows_out = is_out.sum(axis=1)
        going &= df_residual - rows_out > 1
        # A step can take several rows, so the fits do not stay in step.
        for gone in np.unique(rows_out[going]).tolist():
            fits = np.flatnonzero(going & (rows_out == gone))
            df = df_residual - gone - 1
            out = np.nonzero(is_out[fits])[1].reshape(len(fits), gone)
            scores = _scores(without(fits, out) if gone else first, df, least_variance[fits])
            scores[is_out[fits]] = 0
            cutoff = -t_quantile(np.inf if known_scale else df, level / 2 / (size - gone))
            top = scores.max(axis=1, keepdims=True)
            going[fits] = top[:, 0] > 0
            # The two rows of a pair tie, and go together.
            own, rows = np.nonzero((scores >= np.minimum(top * (1 - _TIED), cutoff)) & (top > 0))
            statistics[fits[own], rows] = scores[own, rows]
            thresholds[fits[own], rows] = cutoff
            is_out[fits[own], rows] = True
            passing = fits[top[:, 0] >= cutoff]
            flagged[passing] = is_out[passing]
    return flagged_rows(flagged, statistics, thresholds)
