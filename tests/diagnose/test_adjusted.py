import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fitbook.diagnose import multiplicity

P_VALUES = st.floats(0, 1) | st.sampled_from([0.01, 0.04, np.nan])


@given(st.lists(st.lists(st.tuples(st.sampled_from("ab-"), P_VALUES)), min_size=1))
def test_each_family_is_adjusted_over_all_parts_as_scipy_does(parts):
    tests = []
    for part in parts:
        families = {name: [row for row, (own, _) in enumerate(part) if own == name] for name in "ab"}
        p_values = np.array([p for _, p in part], float)
        tests.append(multiplicity.Tests(p_values, {name: rows for name, rows in families.items() if rows}))
    names = np.array([name for part in parts for name, _ in part], str)
    p_values = np.concatenate([part.p_values for part in tests])
    expected = np.full(len(p_values), np.nan)
    for name in "ab":
        tested = (names == name) & ~np.isnan(p_values)
        expected[tested] = stats.false_discovery_control(p_values[tested])
    found = multiplicity.adjusted(tests)
    assert list(map(len, found)) == list(map(len, parts))
    np.testing.assert_allclose(np.concatenate(found), expected, rtol=1e-14)
