import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from fitbook.numerics.stepwise import stepwise


def by_refitting(matrix, y):
    """The rule as the manual states it, with a true fit for every row at every step."""
    size, rank = matrix.shape
    steps = max(1, min(10, (size - rank) // 4))
    left, scores, flagged = list(range(size)), {}, 0
    for step in range(steps):
        level = 0.05 if steps == 1 else 0.015 / (steps - 1) if step else 0.035
        cutoff = stats.t.isf(level / 2 / len(left), len(left) - rank - 1)
        own = {}
        for row in left:
            others = [other for other in left if other != row]
            coefficients, (rss,), *_ = np.linalg.lstsq(matrix[others], y[others])
            spread = 1 + matrix[row] @ np.linalg.solve(matrix[others].T @ matrix[others], matrix[row])
            own[row] = abs(y[row] - matrix[row] @ coefficients) / np.sqrt(spread * rss / (len(others) - rank))
        taken = [row for row in left if own[row] >= min(max(own.values()), cutoff)]
        scores |= {row: own[row] for row in taken}
        left = [row for row in left if row not in taken]
        flagged = len(scores) if max(own.values()) >= cutoff else flagged
    return dict(sorted(list(scores.items())[:flagged]))


def run(matrix, y, least_variance=0):
    basis = np.linalg.qr(matrix)[0]
    return stepwise(basis[None], (y - basis @ (y @ basis))[None], np.array([least_variance]))[0]


@given(st.integers(0, 10**6), st.integers(7, 30), st.integers(0, 3))
def test_the_updates_equal_true_refits(seed, size, spikes):
    random = np.random.default_rng(seed)
    matrix = np.column_stack([np.ones(size), random.normal(size=(size, 2))])
    y = random.normal(size=size) + 9 * (np.arange(size) < spikes)
    found = run(matrix, y)
    assert dict(zip(found.positions, found.statistics)) == approx(by_refitting(matrix, y))


def test_the_two_rows_of_a_pair_go_together():
    y = np.random.default_rng(0).normal(size=20) + 30 * (np.arange(20) == 6)
    assert run(np.eye(10).repeat(2, axis=0), y).positions.tolist() == [6, 7]


def test_a_large_table_can_hold_more_than_ten():
    y = np.random.default_rng(0).normal(size=2000) + 15 * (np.arange(2000) < 30)
    assert run(np.ones((2000, 1)), y).positions.tolist() == list(range(30))


def test_scores_that_agree_by_chance_make_no_outliers():
    assert not len(run(np.ones((12, 1)), np.array([5.0] * 10 + [4, 6]), least_variance=1 / 12).positions)
