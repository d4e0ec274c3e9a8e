"""Passing and Bablok's regression, which compares two methods by ranks and assumes no distribution."""

from dataclasses import dataclass, replace

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats
from fitbook.errors import FitError
from fitbook.models.agreement import MethodFit, agreement_family, line_fit, read_method
from fitbook.models.family import CheckName
from fitbook.models.sample import Sample
from fitbook.numerics.method_lines import passing_bablok

_ONLY_THE_LIMITS = "That affects the bias and the limits of agreement, and not the line."


@dataclass(kw_only=True)
class RankFit(MethodFit):
    def own_limits(self, level: float) -> Floats:
        return np.array(passing_bablok(self.x, self.sample.y, level)[1:])


def _fit(sample: Sample) -> RankFit:
    x = read_method(sample)
    if len(x) > limits.PASSING_BABLOK_ROWS:
        raise FitError(
            f"Passing-Bablok regression compares every pair of rows, and takes at most {limits.PASSING_BABLOK_ROWS:,} "
            f"rows; there are {len(x):,}. Use family: deming."
        )
    line = passing_bablok(x, sample.y, level=0).line
    if not np.isfinite(line).all():
        raise FitError(
            "Most pairs of rows have the same x, so they have no median slope. Add samples across the range."
        )
    return RankFit(**line_fit(sample, x, line, np.full((2, 2), np.nan)).fields())


_BASE = agreement_family("passing_bablok", "a straight line", "Passing-Bablok regression", _fit, (CheckName.CUSUM,))
FAMILY = replace(
    _BASE,
    words=replace(
        _BASE.words,
        other_errors=f"{_ONLY_THE_LIMITS} {_BASE.words.other_errors}",
        other_scatter=f"{_ONLY_THE_LIMITS} {_BASE.words.other_scatter}",
        intervals="For Passing-Bablok regression they are from the ranks of the pairwise slopes.",
    ),
)
