"""The compact letter display of pairwise comparisons."""

import string
from collections.abc import Iterable

from fitbook.arrays import Integers

_MOST_GROUPS = 500  # on the way: their number can double with each pair


def letter_groups(order: Integers, different: Iterable[tuple[int, int]]) -> dict[int, str]:
    """Letters for each level, such that two levels share one unless they differ. Empty if the alphabet runs out.

    By Piepho's (2004) insert and absorb: split each group that holds a differing pair, and drop a half that lies within
    another group. The first level in `order` gets the first letter.
    """
    groups = [frozenset(order.tolist())]
    for pair in different:
        whole = [group for group in groups if not group.issuperset(pair)]
        halves = dict.fromkeys(group - {level} for group in groups if group.issuperset(pair) for level in pair)
        groups = whole + [half for half in halves if not any(half <= other for other in whole)]
        if len(groups) > _MOST_GROUPS:
            return {}
    if len(groups) > len(string.ascii_letters):
        return {}
    position = {level: index for index, level in enumerate(order.tolist())}
    groups.sort(key=lambda group: sorted(position[level] for level in group))
    return {
        level: "".join(letter for letter, group in zip(string.ascii_letters, groups) if level in group)
        for level in position
    }
