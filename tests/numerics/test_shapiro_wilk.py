import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from fitbook.numerics.shapiro_wilk import shapiro_wilk

# shapiro.test(sin((1:n)^2) + (1:n) / n)
FROM_R = [
    (3, 0.865068734896, 0.281631997815),
    (4, 0.841976389733, 0.201226474583),
    (5, 0.81166692327, 0.100524828716),
    (6, 0.933723738452, 0.609149642466),
    (11, 0.935340653813, 0.467363004511),
    (12, 0.941044671694, 0.511723514465),
    (50, 0.948151688685, 0.0286576490931),
    (4000, 0.963640958527, 1.32770850979e-30),
]


@pytest.mark.parametrize(("size", "statistic", "p_value"), FROM_R)
def test_it_is_rs(size, statistic, p_value):
    ranks = np.arange(1.0, size + 1)
    found = shapiro_wilk(np.sort(np.sin(ranks**2) + ranks / size)[None])
    assert np.ravel(found) == approx([statistic, p_value], rel=1e-8, abs=0)


@given(st.integers(0, 10**6), st.integers(3, 200))
def test_each_sample_of_a_stack_agrees_with_scipy(seed, size):
    samples = np.sort(np.random.default_rng(seed).standard_t(3, (4, size)))
    assert np.array(shapiro_wilk(samples)) == approx(np.array(stats.shapiro(samples, axis=1)), rel=1e-4, abs=1e-6)
