import numpy as np
from pytest import approx

from fitbook.numerics.ranks import mean_ranks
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
