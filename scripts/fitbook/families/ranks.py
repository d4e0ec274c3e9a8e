"""Family linear with `contrasts: dunn`: one factor's groups, compared by their ranks."""

from dataclasses import replace

import numpy as np

from fitbook import limits
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.formula import expand
from fitbook.models.design import Design
from fitbook.models.family import AnalysisName, CheckName, Variant
from fitbook.models.fit import Fit
from fitbook.models.kinds import check_terms, terms_family
from fitbook.models.sample import Sample
from fitbook.models.terms import build_design, fit_least_squares

_OF_RESIDUALS = (CheckName.SHAPIRO_WILK, CheckName.LEVENE)
_ONE_FACTOR = "contrasts: dunn needs an unweighted model of one factor, as in y ~ group."


def _applies(spec: ModelSpec) -> bool:
    return spec.contrasts == "dunn"


def _check(spec: ModelSpec) -> None:
    check_terms(spec)
    terms = expand(spec.formula)
    if len(terms.terms) != 1 or len(spec.predictors) != 1 or terms.offsets or spec.weights:
        raise ValueError(_ONE_FACTOR)


def _build(sample: Sample) -> Design:
    design = build_design(sample)
    (name,) = sample.spec.predictors
    if name not in design.levels:
        raise FitError(f"{_ONE_FACTOR} If the numbers in {name} are groups, list it under factors.")
    if len(design.levels[name]) > limits.COMPARED_LEVELS:
        raise FitError(f"contrasts: dunn compares at most {limits.COMPARED_LEVELS} levels, and {name} has more.")
    return design


def _fit(sample: Sample) -> Fit[Design]:
    _build(sample)
    if not np.ptp(sample.y):
        raise FitError("The response has the same value in every row, so there are no ranks to compare.")
    return fit_least_squares(sample)


_BASE = terms_family("linear with Dunn's test", "a model of one factor", _fit)
VARIANT = Variant(
    "linear",
    _applies,
    replace(
        _BASE,
        words=replace(_BASE.words, names={"median": "Median"}),
        options=frozenset({"anova", "contrasts"}),
        check_model=_check,
        build_model=_build,
        analyses=frozenset({AnalysisName.TERMS, AnalysisName.RANKS}),
        checks=_OF_RESIDUALS,
        skipped_checks=dict.fromkeys(_OF_RESIDUALS, "a comparison of ranks assumes no distribution"),
        errors=("classical",),
        contrasts=("dunn",),
        tests_parameters=False,
    ),
)
