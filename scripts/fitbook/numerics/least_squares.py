"""Linear least squares: the rank by QR, then refinement with extra precision."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.numerics.blocks import row_blocks

_TALL = 8  # rows for each column, from which it pays to reduce the rows gathered so far
_MANTISSA_BITS = 52
_ROUNDING_IN_DEPENDENCE = 1e-9  # a column with a smaller multiplier takes no part in a dependence
_ESTIMABLE = 1e-7  # the largest cosine between an estimable function's gradient and the null space
_MOST_REFINEMENTS = 8  # each gains several digits
_REFINED = 1e-13  # of the largest coefficient: a smaller step is returned as the correction


@dataclass(frozen=True)
class Decomposition:
    kept: Integers  # the columns that are not aliased
    inverse_root: Floats  # columns by rank, zero in the rows of aliased columns; times its transpose it inverts X'X
    null: Floats  # one dependence among the columns for each aliased one: X @ null = 0


class Solution(NamedTuple):
    coefficients: Floats
    correction: Floats  # to the coefficients, around their last digits
    residuals: Floats


@lru_cache(maxsize=64)
def _upper_part(rows: int, columns: int) -> Mask:
    return np.triu(np.ones((rows, columns), bool))


def triangles(matrices: Floats) -> Floats:
    """R of the QR decomposition of each matrix of a stack. numpy's own mode "r" takes twice as long on small ones."""
    packed = np.linalg.qr(matrices, mode="raw")[0].mT[..., : matrices.shape[-1], :]
    return np.where(_upper_part(*packed.shape[-2:]), packed, 0)


def _condensed(block: Floats) -> Floats:
    """Fewer rows with the same X'X. Columns of zeros, such as those of a factor's other levels, cost nothing."""
    used = block.any(axis=0)
    factor = triangles(block[:, used])
    condensed = np.zeros((len(factor), block.shape[1]))
    condensed[:, used] = factor
    return condensed


def triangle_of_blocks(blocks: Iterable[Floats]) -> Floats:
    """R of the QR decomposition of these rows. A block can give way to its own R, and the whole keeps the same R."""
    gathered: list[Floats] = []
    for block in blocks:
        if gathered:
            gathered[-1] = _condensed(gathered[-1])
        if sum(map(len, gathered)) > _TALL * block.shape[1]:
            gathered = [_condensed(np.vstack(gathered))]
        gathered.append(block)
    rows = np.concatenate(gathered)
    if len(gathered) > 1 and len(rows) < rows.shape[1]:  # columns of zeros have left it without a full diagonal
        rows = np.pad(rows, [(0, rows.shape[1] - len(rows)), (0, 0)])
    return triangles(rows)


def triangle(matrix: Floats) -> Floats:
    """R of the QR decomposition."""
    return triangle_of_blocks(matrix[rows] for rows in row_blocks(*matrix.shape))


def weighted_solution(matrix: Floats, y: Floats, weights: Floats) -> Floats:
    """Weighted least squares for columns of full rank, with no refinement: for a step that later ones will correct."""
    width = matrix.shape[1]
    roots = np.sqrt(weights)[:, None]
    blocks = row_blocks(*matrix.shape)
    factor = triangle_of_blocks(np.column_stack([matrix[rows], y[rows]]) * roots[rows] for rows in blocks)
    return np.linalg.solve(factor[:width, :width], factor[:width, width])


def independent_columns(matrix: Floats, floors: Floats) -> tuple[Integers, Floats]:
    """From the left, as in R: the columns that add more than their floor to those before, and an orthonormal basis.

    By Gram-Schmidt, whose second pass removes what rounding left of the earlier columns.
    """
    basis = np.zeros(matrix.shape[::-1])
    kept: list[int] = []
    for index, column in enumerate(matrix.T):
        earlier = basis[: len(kept)]
        for _ in range(2):
            column = column - (earlier @ column) @ earlier
        size = np.linalg.norm(column)
        if size > floors[index]:
            basis[len(kept)] = column / size
            kept.append(index)
    return np.array(kept, int), basis[: len(kept)].T


def decompose(matrix: Floats, tolerance: float, order: Integers | None = None) -> Decomposition:
    """A column is aliased if at most `tolerance` of its length lies outside the columns before it.

    An `order` of the rows that brings those with the same zeros together saves time.
    """
    blocks = row_blocks(*matrix.shape)
    factor = triangle_of_blocks(matrix[rows if order is None else order[rows]] for rows in blocks)
    width = matrix.shape[1]
    floors = tolerance * np.linalg.norm(factor, axis=0)
    kept: Integers = np.arange(width)
    if len(factor) < width or (np.abs(factor.diagonal()) <= floors).any():
        kept, basis = independent_columns(factor, floors)
        factor = basis.T @ factor
    inverse_root = np.zeros((width, len(kept)))
    inverse_root[kept] = np.linalg.inv(np.triu(factor[:, kept]))
    aliased = np.flatnonzero(~inverse_root.any(axis=1))
    null = -inverse_root @ factor[:, aliased]
    null[aliased, np.arange(len(aliased))] = 1
    null[np.abs(null) < _ROUNDING_IN_DEPENDENCE] = 0
    return Decomposition(kept, inverse_root, null)


def is_inestimable(gradient: Floats, null_space: Floats) -> Mask:
    """For each row of `gradient`: whether its function changes along any unit column of `null_space`."""
    floor = _ESTIMABLE * np.linalg.norm(gradient, axis=-1, keepdims=True)
    return (np.abs(gradient @ null_space) > floor).any(axis=-1)


def _split(values: Floats, bits: int) -> tuple[Floats, Floats]:
    """A leading part of about `bits` bits, on one grid for all the values, and the rest.

    Adding a large number rounds away the trailing bits. Sums of products of leading parts then have no rounding error.
    """
    exponent = math.frexp(max(values.max(), -values.min()))[1]
    shift = math.ldexp(1.5, exponent + _MANTISSA_BITS - bits)
    leading = values + shift
    leading -= shift
    return leading, values - leading


def _exact_difference(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """first - second as it rounds, and what the rounding lost (Knuth's two-sum)."""
    rounded = first - second
    subtracted = first - rounded
    return rounded, (first - (rounded + subtracted)) + (subtracted - second)


class _Misfit(NamedTuple):
    """The residuals r of some rows, as high + low, and their X'r, as exact + rest."""

    high: Floats
    low: Floats
    exact: Floats
    rest: Floats


def _misfit(matrix: Floats, y: Floats, coefficients: Floats) -> _Misfit:
    # Room in one float for a product of two leading parts, summed over a row or a column.
    bits = (_MANTISSA_BITS - max(matrix.shape).bit_length()) // 2
    leading, trailing = _split(matrix, bits)
    coarse, fine = _split(coefficients, bits)
    high, lost = _exact_difference(y, leading @ coarse)
    low = lost - (leading @ fine + trailing @ coefficients)
    coarse, fine = _split(high, bits)
    return _Misfit(high, low, coarse @ leading, (fine + low) @ leading + (high + low) @ trailing)


def solve(matrix: Floats, y: Floats, inverse_root: Floats) -> Solution:
    """Minimise |y - X b| by iterative refinement: b += inverse(X'X) X'(y - X b).

    Rounding in X'y is magnified twice by the condition number. The later steps remove it, because they hold the
    residuals as high + low and form X'r from exact products.
    """
    high = np.empty(len(y))
    low = np.empty(len(y))
    coefficients: Floats = np.zeros(matrix.shape[1])
    step = inverse_root @ (y @ matrix @ inverse_root)
    for _ in range(_MOST_REFINEMENTS):
        coefficients = coefficients + step
        parts = []
        for rows in row_blocks(*matrix.shape):
            misfit = _misfit(matrix[rows], y[rows], coefficients)
            high[rows] = misfit.high
            low[rows] = misfit.low
            parts += [misfit.exact, misfit.rest]
        gradient = np.array([math.fsum(column) for column in np.transpose(parts).tolist()])
        step = inverse_root @ (gradient @ inverse_root)
        if np.abs(step).max() <= _REFINED * np.abs(coefficients).max():
            break
    low -= matrix @ step
    return Solution(coefficients, step, high + low)
