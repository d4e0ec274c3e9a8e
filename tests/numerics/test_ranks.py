import numpy as np
from pytest import approx

from fitbook.numerics.ranks import holm, mean_ranks, median_interval
from r_numbers import R, table

SPRAYS = table("designs", "sprays")
COUNTS = SPRAYS["count"].to_numpy(float)
CODES = np.unique(SPRAYS.spray, return_inverse=True)[1]


def test_kruskal_wallis_corrects_for_ties_as_r_does():
    assert mean_ranks(COUNTS, CODES).kruskal_wallis() == approx(R["kruskal_wallis"], abs=0, rel=1e-9)


def test_for_two_groups_dunn_s_z_squared_is_h():
    ranks = mean_ranks(COUNTS[CODES < 2], CODES[CODES < 2])
    difference, error = ranks.dunn(np.array([1]), np.array([0]))
    assert (difference / error) ** 2 == approx(ranks.kruskal_wallis()[0])


def test_holm_s_adjustment_never_reverses_an_order():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == approx([0.09, 0.04, 0.09, 0.6])


def test_a_median_s_limits_are_those_of_the_sign_test():
    assert median_interval(np.arange(1.0, 13), 0.95) == (3, 10)  # P(B(12, 1/2) <= 2) = 0.019, and <= 3 is 0.073
    assert np.isnan(median_interval(np.arange(5.0), 0.95)).all()
