"""Deming's regression, for two methods whose errors have a known ratio of variances."""

from dataclasses import replace

import numpy as np

from fitbook.errors import FitError
from fitbook.models.agreement import MethodFit, agreement_family, line_fit, read_method
from fitbook.models.family import CheckName
from fitbook.models.sample import Sample
from fitbook.numerics.method_lines import deming


def _fit(sample: Sample) -> MethodFit:
    x = read_method(sample)
    line, root = deming(x, sample.y, sample.spec.variance_ratio)
    if not np.isfinite(root).all():
        raise FitError("The line rests on a single row, so it has no jackknife errors. Add samples across the range.")
    return line_fit(sample, x, line, root)


_BASE = agreement_family(
    "deming", "a straight line", "Deming regression", _fit, (CheckName.RESET, CheckName.COOKS_DISTANCE)
)
FAMILY = replace(
    _BASE,
    words=replace(
        _BASE.words,
        intervals=(
            "For Deming regression they use jackknife standard errors, and the two methods' error variances are taken "
            "as equal unless a ratio is given."
        ),
    ),
    options=frozenset({"variance_ratio"}),
)
