import numpy as np
import pytest
from pytest import approx

from fitbook.numerics.grid import solve_cells, thinned


@pytest.mark.parametrize("width", [1, 2])
def test_each_cell_is_weighted_least_squares(width):
    random = np.random.default_rng(0)
    columns = random.normal(size=(width, 4, 9))
    y = random.normal(size=9)
    roots = random.uniform(1, 2, 9)
    coefficients, rss = solve_cells(list(columns), y, roots**2)
    for cell in range(4):
        expected, squares, *_ = np.linalg.lstsq((columns[:, cell] * roots).T, y * roots)
        assert [*np.array(coefficients)[:, cell], rss[cell]] == approx([*expected, *squares])


def test_a_cell_without_a_value_is_the_worst():
    assert solve_cells([np.array([[np.nan, 1], [1, 1]])], np.array([1.0, 3]), np.ones(2))[1].tolist() == [np.inf, 2]


def test_thinning_keeps_rows_whole_and_evenly_spread():
    x = np.random.default_rng(0).permutation(1200) * 1.0
    assert np.array_equal(thinned(x, 2 * x, 3 * x), np.outer([1, 2, 3], np.arange(0, 1200, 3)))
