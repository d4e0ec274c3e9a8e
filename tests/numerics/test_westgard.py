import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fitbook.numerics.westgard import RULES, breaks

STRETCHES = st.lists(
    st.tuples(st.sampled_from([-3.5, -3, -2.5, -1.5, -1, -0.5, 0, 0.5, 1.5, 2, 2.5, 3.5]), st.integers(1, 7))
)


@given(STRETCHES)
def test_a_rule_signals_at_the_end_of_each_window_that_lies_beyond_on_one_side(stretches):
    z = np.array([value for value, length in stretches for _ in range(length)], float)
    for name, (length, limit) in {"1_3s": (1, 3), "2_2s": (2, 2), "4_1s": (4, 1), "10_x": (10, 0)}.items():
        windows = {end: z[end + 1 - length : end + 1] for end in range(length - 1, len(z))}
        expected = [end for end, window in windows.items() if window.min() > limit or window.max() < -limit]
        assert np.flatnonzero(breaks(z, RULES[name])).tolist() == expected
