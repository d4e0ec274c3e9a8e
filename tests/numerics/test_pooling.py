import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from fitbook.numerics.pooling import pool


@given(st.integers(0, 10**6), st.lists(st.integers(1, 20), min_size=1, max_size=6))
def test_any_function_has_the_same_rss_on_the_pooled_rows(seed, sizes):
    random = np.random.default_rng(seed)
    inputs = [random.integers(0, 3, (2, size)) * 1.0 for size in sizes]
    responses = [random.normal(size=size) for size in sizes]
    weights = [random.uniform(0.1, 5, size) for size in sizes]
    seen = []
    for members, rows in pool(inputs, responses, weights):
        for place, sample in enumerate(members):
            x, y = inputs[sample], responses[sample]
            settings = rows.inputs[:, place]
            misses = rows.y[place] - np.sin(settings[0] + 3 * settings[1])
            expected = weights[sample] @ (y - np.sin(x[0] + 3 * x[1])) ** 2
            assert rows.pure_error[place] + rows.weights[place] @ misses**2 == approx(expected)
            assert np.array_equal(settings, np.unique(x, axis=1))
            assert [rows.centre[place], rows.spread[place]] == approx([y.mean(), np.ptp(y)])
            seen.append(sample)
    assert sorted(seen) == list(range(len(sizes)))


def test_neighbouring_samples_do_not_share_a_setting():
    ((_, rows),) = pool([np.ones((1, 2))] * 2, [np.array([1.0, 3]), np.array([5.0, 9])], [np.ones(2)] * 2)
    assert rows.y.tolist() == [[2], [7]]
