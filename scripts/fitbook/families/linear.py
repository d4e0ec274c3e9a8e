"""Linear models: regression, ANOVA and ANCOVA."""

from dataclasses import replace

from fitbook.models.kinds import terms_family
from fitbook.models.terms import fit_least_squares

_BASE = terms_family("linear", "a linear model", fit_least_squares)
FAMILY = replace(
    _BASE,
    options=_BASE.options | {"detection_limits", "censored"},
    words=replace(
        _BASE.words,
        other_errors="If a few rows stand out in the Q-Q plot, check their records or set family: robust.",
        other_order=(
            "If rows share a subject, plot or batch, add it as a random effect, as in + (1 | subject). If they are a "
            "series in time, set errors: AR1. If the file is only sorted by a predictor, check the shape."
        ),
    ),
)
