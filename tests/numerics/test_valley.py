import numpy as np
from pytest import approx

from fitbook.numerics.optimise import Problem
from fitbook.numerics.valley import follow_valley


def test_a_saturation_curve_through_convex_data_ends_as_a_line():
    x = np.arange(1.0, 9)
    y = x + 0.02 * x**2

    def response(params):
        top, half = params
        return top * x / (half + x), np.column_stack([x / (half + x), -top * x / (half + x) ** 2])

    problem = Problem(response, y, np.ones(8), np.full(2, -np.inf), np.full(2, np.inf))
    found = follow_valley(problem, problem.optimum(np.array([10.0, 5])), np.array([True, False]), np.abs)
    assert found.rss == approx(y @ y - (x @ y) ** 2 / (x @ x), rel=1e-8)
