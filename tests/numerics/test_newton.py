import numpy as np
from pytest import approx

from fitbook.numerics.newton import differences, minimise, stencil


def test_differences_give_the_derivatives():
    x, y, z = (np.array([1, 2, 3]) + stencil(3)).T
    found = differences(x * y**2 + np.exp(z), 3)
    assert found.gradient == approx([4, 4, np.exp(3)], rel=1e-6)
    assert found.hessian == approx(np.array([[0, 4, 0], [4, 2, 0], [0, 0, np.exp(3)]]), abs=1e-5)


def test_each_problem_reaches_its_own_minimum_even_from_a_saddle():
    wells = np.array([1.0, 4, 9])

    def objective(points, which):
        return (points[..., 0] ** 2 - wells[which, None]) ** 2 + points[..., 1] ** 2

    found = minimise(objective, np.array([[0.0, 0], [5, -3], [-1, 1]]), 1e-12)
    assert found.converged.all()
    assert np.abs(found.points) == approx(np.array([[1, 0], [2, 0], [3, 0]]), abs=1e-5)
