"""Linear least squares: the rank by QR, then refinement with extra precision."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitbook.arrays import Floats, Integers

_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class Decomposition:
    kept: Integers
    inverse_root: Floats  # columns by rank; zero in the rows of aliased columns
    null: Floats  # one dependence among the columns for each aliased one


def triangle(matrix: Floats) -> Floats:
    """R of the QR decomposition. A tall matrix goes block by block, which stays in the cache."""
    step = max(_BLOCK_ROWS, 10 * matrix.shape[1])
    blocks: list[Any] = [np.linalg.qr(matrix[start : start + step], mode="r") for start in range(0, len(matrix), step)]
    return blocks[0] if len(blocks) == 1 else triangle(np.vstack(blocks))


def independent_columns(matrix: Floats, floors: Floats) -> tuple[Integers, Floats]:
    """From the left, as in R: the columns that add more than their floor to those before, and a basis of them."""
    basis, kept = np.zeros(matrix.shape[::-1]), list[int]()
    for index, column in enumerate(matrix.T):
        for _ in range(2):
            column = column - (basis[: len(kept)] @ column) @ basis[: len(kept)]
        if (size := np.linalg.norm(column)) > floors[index]:
            basis[len(kept)] = column / size
            kept.append(index)
    return np.array(kept, int), basis[: len(kept)].T


def decompose(matrix: Floats, tolerance: float) -> Decomposition:
    factor, width = triangle(matrix), matrix.shape[1]
    floors, kept = tolerance * np.linalg.norm(factor, axis=0), np.arange(width)
    if len(factor) < width or (np.abs(factor.diagonal()) <= floors).any():
        kept, basis = independent_columns(factor, floors)
        factor = basis.T @ factor
    inverse_root = np.zeros((width, len(kept)))
    inverse_root[kept] = np.linalg.inv(np.triu(factor[:, kept]))
    aliased = np.flatnonzero(~inverse_root.any(axis=1))
    null = -inverse_root @ factor[:, aliased]
    null[aliased, np.arange(len(aliased))] = 1
    null[np.abs(null) < 1e-9] = 0
    return Decomposition(kept, inverse_root, null)


def _split(values: Floats, bits: int) -> tuple[Floats, Floats]:
    """A leading part on a coarse grid, and the rest. Sums of products of leading parts have no rounding error."""
    shift = math.ldexp(1.5, math.frexp(max(values.max(), -values.min()))[1] + 52 - bits)
    leading = values + shift
    leading -= shift
    return leading, values - leading


def solve(matrix: Floats, y: Floats, inverse_root: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficients, a correction below their last digit, and the residuals."""
    bits = (52 - max(matrix.shape).bit_length()) // 2
    leading, trailing = _split(matrix, bits)
    # Rounding in X'y, magnified twice by the condition number, is what the later steps remove.
    coefficients, step = np.zeros(matrix.shape[1]), inverse_root @ (y @ (matrix @ inverse_root))
    for _ in range(8):
        coefficients = coefficients + step
        coarse, fine = _split(coefficients, bits)
        product = leading @ coarse
        high = y - product
        kept_of_product = y - high
        low = (y - (high + kept_of_product)) + (kept_of_product - product) - (leading @ fine + trailing @ coefficients)
        coarse, fine = _split(high, bits)
        gradient = coarse @ leading + ((fine + low) @ leading + (high + low) @ trailing)
        step = inverse_root @ (gradient @ inverse_root)
        if np.abs(step).max() <= 1e-13 * np.abs(coefficients).max():
            break
    return coefficients, step, high + (low - matrix @ step)
