import numpy as np
from pytest import approx

from fitbook.numerics.least_squares import decompose, is_inestimable, solve, triangle


def test_the_triangle_of_a_tall_matrix_has_its_cross_products():
    matrix = np.random.default_rng(0).normal(size=(45_000, 3))
    factor = triangle(matrix)
    assert factor.T @ factor == approx(matrix.T @ matrix)
    assert not np.tril(factor, -1).any()


def test_the_later_of_dependent_columns_is_aliased():
    x = np.arange(6.0)
    solved = decompose(np.column_stack([x**0, x, 2 + 3 * x, x**2]), 1e-10)
    assert solved.kept.tolist() == [0, 1, 3]
    assert solved.null.ravel() == approx([-2, -3, 1, 0])
    gradients = np.array([[1.0, 4, 14, 16], [0, 0, 0, 1], [0, 1, 0, 0]])
    assert is_inestimable(gradients, solved.null / 14**0.5).tolist() == [False, False, True]


def test_refinement_recovers_every_digit_beside_large_residuals():
    """The seventh difference is orthogonal to any polynomial of lower degree, so the exact coefficients are all 1."""
    matrix = np.vander(np.arange(21.0), 6)
    residuals = 1e6 * np.pad([1, -7, 21, -35, 35, -21, 7, -1], (5, 8))
    found = solve(matrix, matrix.sum(axis=1) + residuals, decompose(matrix, 1e-10).inverse_root)
    assert found.coefficients + found.correction == approx(np.ones(6), rel=1e-12, abs=0)
    assert found.residuals == approx(residuals, abs=1e-7)


def test_refinement_loses_nothing_between_blocks_of_rows():
    """Each copy of the seventh difference is spread over all the blocks, so only their total is orthogonal."""
    copies = 4_000
    matrix = np.repeat(np.vander(np.arange(-10, 11) / 16, 6), copies, axis=0)
    residuals = np.repeat(1e6 * np.pad([1, -7, 21, -35, 35, -21, 7, -1], (5, 8)), copies)
    found = solve(matrix, matrix.sum(axis=1) + residuals, decompose(matrix, 1e-10).inverse_root)
    assert found.coefficients + found.correction == approx(np.ones(6), rel=1e-9, abs=0)
    assert found.residuals == approx(residuals, abs=1e-5)


def test_rows_taken_by_level_give_the_variances_of_the_levels_means():
    levels = np.random.default_rng(0).integers(0, 80, 30_000)
    matrix = np.column_stack([np.eye(80)[levels], np.zeros(len(levels)), levels < 2])
    solved = decompose(matrix, 1e-10, np.argsort(levels))
    assert solved.kept.tolist() == list(range(80))
    assert (solved.inverse_root @ solved.inverse_root.T)[:80, :80] == approx(np.diag(1 / np.bincount(levels)))


def test_a_tall_matrix_that_is_mostly_zeros_still_has_a_square_triangle():
    matrix = np.zeros((20_001, 5))
    matrix[10_000:, 3] = 1
    factor = triangle(matrix)
    assert factor.shape == (5, 5)
    assert factor.T @ factor == approx(matrix.T @ matrix)
