"""Family linear with `censored: true`: a response such as <0.5 is a bound, as in survival's survreg."""

from dataclasses import replace

from fitbook.config.model import ModelSpec
from fitbook.models.censored import CensoredFit, fit_with_bounds, likelihood_ratio
from fitbook.models.family import CheckName, Variant
from fitbook.models.kinds import generalized_family


def _applies(spec: ModelSpec) -> bool:
    return spec.censored


_BASE = generalized_family(
    "linear with censored values",
    "a linear model with censored values",
    fit_with_bounds,
    CensoredFit.without,
    method="maximum likelihood, with values beyond a limit taken as bounds",
    intervals="With censored values they are from the profile likelihood; bands and predictions are Wald's.",
)
VARIANT = Variant(
    "linear",
    _applies,
    replace(
        _BASE,
        options=_BASE.options | {"censored"},
        skipped_checks=dict.fromkeys(
            (CheckName.RUNS, CheckName.LACK_OF_FIT, CheckName.DURBIN_WATSON), "a bound has no exact residual"
        ),
        likelihood_ratio=likelihood_ratio,
    ),
)
