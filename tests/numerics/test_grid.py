import numpy as np
import pytest
from pytest import approx

from fitbook.numerics.grid import all_cells, solve_cells, thinned
from fitbook.numerics.pooling import pool


@pytest.mark.parametrize("width", [1, 2, 3])
def test_each_cell_is_weighted_least_squares(width):
    random = np.random.default_rng(0)
    columns = random.normal(size=(width, 2, 9, 4))
    y = random.normal(size=(2, 9))
    roots = random.uniform(1, 2, (2, 9))
    coefficients, rss = solve_cells(list(columns), y[..., None], roots**2)
    for curve, cell in np.ndindex(2, 4):
        expected, squares, *_ = np.linalg.lstsq((columns[:, curve, :, cell] * roots[curve]).T, (y * roots)[curve])
        assert [*np.array(coefficients)[:, curve, cell], rss[curve, cell]] == approx([*expected, *squares])


def test_a_cell_without_a_value_is_the_worst():
    column = np.array([[[np.nan, 1], [1, 1]]])
    assert solve_cells([column], np.array([[[1.0], [3]]]), np.ones((1, 2)))[1][0] == approx([np.inf, 2])


def test_the_cells_are_every_combination():
    cells = all_cells({"a": np.array([[1.0, 2]]), "b": np.array([[5.0, 6, 7]])})
    assert sorted(zip(cells["a"][0], cells["b"][0])) == [(a, b) for a in (1, 2) for b in (5, 6, 7)]


def test_thinning_keeps_rows_whole_and_evenly_spread():
    x = np.random.default_rng(0).permutation(1200) + 1.0
    ((_, rows),) = pool([x[None]], [2 * x], [3 * x])
    kept = thinned(rows)
    assert np.array_equal([kept.inputs[0, 0], kept.y[0], kept.weights[0]], np.outer([1, 2, 3], np.arange(1, 1201, 3)))
