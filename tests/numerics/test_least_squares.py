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
