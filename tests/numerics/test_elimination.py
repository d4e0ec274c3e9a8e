import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from fitbook.numerics.elimination import solve_holding, solve_positive


def systems(random, size):
    columns = random.normal(size=(2, 3, size, size + 3)) * 10 ** random.uniform(-8, 8, (size, 1))
    return columns @ columns.mT, columns @ random.normal(size=(2, 3, size + 3, 2))


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_the_solutions_are_lapacks_whatever_the_units(seed, size):
    matrices, vectors = systems(np.random.default_rng(seed), size)
    scales = np.sqrt(matrices.diagonal(axis1=-2, axis2=-1))[..., None]
    expected = np.linalg.solve(matrices / scales / scales.mT, vectors / scales)
    assert solve_positive(matrices, vectors) * scales == approx(expected, abs=1e-8)


def test_a_held_unknown_keeps_its_value():
    # 2 x + y = 7, with y held at 3.
    solved = solve_holding(np.array([[[2.0, 1], [1, 5]]]), np.array([[[7.0], [9]]]), np.array([[False, True]]), 3.0)
    assert solved.ravel() == approx([2, 3])


def test_a_column_of_zeros_gets_nothing():
    assert solve_positive(np.array([[[0.0, 0], [0, 2]]]), np.array([[[0.0], [4]]])).ravel() == approx([0, 2])
