import numpy as np
from pytest import approx

from fitbook.numerics.splines import natural_spline, spline_knots
from r_numbers import R, table

AT = np.array([-5, 2.4, 15, 32.5, 70])


def test_the_basis_is_that_of_ns_inside_the_data_and_beyond():
    knots = spline_knots(table("families", "mcycle").times.to_numpy(), 4)
    assert natural_spline(AT, knots) == approx(np.array(R["spline"]), abs=1e-10)


def test_a_knot_on_an_end_moves_in_as_in_r():
    knots = spline_knots(np.r_[np.zeros(8), 5 * np.arange(1, 11)], 3)
    assert natural_spline(AT, knots) == approx(np.array(R["spline_tied"]), abs=1e-10)
