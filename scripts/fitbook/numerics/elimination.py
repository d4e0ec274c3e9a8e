"""Stacks of small, positive definite linear systems, such as normal equations."""

import numpy as np

from fitbook.arrays import Floats, Mask

_RIDGE = 1e-13  # relative: keeps a solution finite where two columns are proportional
_TINY = 1e-300  # and where a column is zero


def solve_positive(systems: Floats, vectors: Floats) -> Floats:
    """X in A X = B, for each A of `systems` and B of `vectors`, which have the stack's axes first.

    By Gauss-Jordan elimination on the whole stack, which for a few unknowns is several times as fast as LAPACK on
    each system. A positive definite matrix needs no pivoting. A bad system gives NaN, and stops no other.
    """
    size = systems.shape[-1]
    stack = range(systems.ndim - 2)
    table = np.empty((size, size + vectors.shape[-1], *systems.shape[:-2]))
    table[:, :size] = systems.transpose(-2, -1, *stack)
    table[:, size:] = vectors.transpose(-2, -1, *stack)
    diagonal = np.arange(size)
    table[diagonal, diagonal] = table[diagonal, diagonal] * (1 + _RIDGE) + _TINY
    for pivot in range(size):
        rest = table[:, pivot + 1 :]
        row = rest[pivot] / table[pivot, pivot]
        rest -= table[:, pivot, None] * row
        rest[pivot] = row
    return np.ascontiguousarray(table[:, size:].transpose(*(axis + 2 for axis in stack), 0, 1))


def solve_holding(systems: Floats, vectors: Floats, held: Mask, values: Floats | float = 0.0) -> Floats:
    """The same with some unknowns held at given values, in place of their own equations."""
    held = held[..., None]
    solved = solve_positive(np.where(held, np.eye(systems.shape[-1]), systems), np.where(held, values, vectors))
    return np.where(held, values, solved)
