import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from fitbook.numerics.cells import cell_moments, cell_summary, combinations, levene, one_way_f, welch

Y = np.array([4.1, 5.2, 6.3, 5.5, 7.9, 9.4, 6.1, 8.8, 12, 3.3, 3.9, 3.1])
G = np.repeat([0, 1, 2], [4, 5, 3])


def summary(test):
    return [*test, test.p_value]


def test_moments_keep_their_digits_far_from_zero():
    found = cell_moments(1e12 + np.array([1.0, 10, 2, 14, 3]), np.array([0, 1, 0, 1, 0]))
    assert [part.tolist() for part in found] == [[3, 2], [1e12 + 2, 1e12 + 12], [1, 8]]


def test_one_way_f():
    # oneway.test(y ~ g, var.equal = TRUE)
    assert summary(one_way_f(Y, G)) == approx([12.7757186989, 2, 9, 0.00234959903354], rel=1e-9)


def test_levene():
    # car::leveneTest(y, g)
    assert summary(levene(Y, G)) == approx([1.614639821365, 2, 9, 0.251644446577], rel=1e-9)


def test_welch():
    # oneway.test(y ~ g)
    assert summary(welch(cell_moments(Y, G))) == approx([17.1698563231, 2, 5.68742104305, 0.00389160258363], rel=1e-9)


def test_combinations_are_numbered_in_sorted_order_without_gaps():
    columns = [np.array([7, 2, 7, 2, 7]), np.array([0.5, 0.5, -1, 0.5, 0.5])]
    assert combinations(columns).tolist() == [2, 0, 1, 0, 2]


@pytest.mark.parametrize("function", ["mean", "median", "sd", "min", "max", "sum"])
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-1000, 1000)), max_size=20))
def test_summaries_agree_with_pandas_and_are_missing_for_an_empty_cell(function, rows):
    cells, values = np.array(rows, int).reshape(-1, 2).T
    expected = pd.Series(values / 7).groupby(cells).agg(function.replace("sd", "std")).reindex(range(6))
    with np.errstate(all="ignore"):
        found = cell_summary(values / 7, cells, function, 6)
    assert found == approx(expected.to_numpy(float), nan_ok=True, abs=1e-9)
