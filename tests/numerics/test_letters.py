from itertools import combinations

import numpy as np
import pytest

from fitbook.numerics.letters import letter_groups


def test_letters_follow_the_given_order():
    assert letter_groups(np.array([2, 0, 1]), [(1, 2)]) == {2: "a", 0: "ab", 1: "b"}


@pytest.mark.parametrize("seed", range(5))
def test_two_levels_share_a_letter_unless_they_differ(seed):
    pairs = list(combinations(range(7), 2))
    different = [pair for pair, draw in zip(pairs, np.random.default_rng(seed).random(21)) if draw < 0.4]
    letters = letter_groups(np.arange(7), different)
    assert [(i, j) for i, j in pairs if not set(letters[i]) & set(letters[j])] == different


def test_there_are_no_letters_beyond_the_alphabet():
    assert letter_groups(np.arange(53), combinations(range(53), 2)) == {}
