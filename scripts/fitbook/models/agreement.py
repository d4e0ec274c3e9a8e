"""What the families that compare two methods have in common: a straight line, with error in x as well as in y."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fitbook.arrays import Floats
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.expressions.formula import check_value
from fitbook.expressions.nodes import Name, deparse, names, substitute, unwrap
from fitbook.models.design import Design
from fitbook.models.distributions import Normal
from fitbook.models.family import AnalysisName, CheckName, Family, Words, one_by_one
from fitbook.models.fit import Fit, require_rows, with_errors
from fitbook.models.kinds import check_one_predictor, check_terms
from fitbook.models.sample import Sample, fittable_values, read_measurements
from fitbook.models.terms import build_design, terms_fit, weighted_design

_UNRELATED = 1e-12  # a correlation


class BothInError(Normal):
    """The true values are unknown parameters, one for each row, so there is no likelihood to compare."""

    def log_likelihood(self, sample: Sample, mean: Floats, deviance: float) -> float:
        return np.nan


@dataclass(kw_only=True)
class MethodFit(Fit[Design]):
    x: Floats


def _check(spec: ModelSpec) -> None:
    check_terms(spec)
    check_value(spec.right)
    check_one_predictor(spec)
    if spec.weights:
        raise ValueError(f"family {spec.family} takes no weights. For a constant CV, write log(y) ~ log(x).")
    alike = substitute(unwrap(spec.response), {names(spec.response)[0]: Name(spec.predictors[0])})
    if len(names(spec.response)) > 1 or alike != unwrap(spec.right):
        raise ValueError(
            f"family {spec.family} compares two columns on one scale, as in new ~ old or log(new) ~ log(old), "
            f"but has {deparse(spec.response)} and {deparse(spec.right)}."
        )


def read_method(sample: Sample) -> Floats:
    """The other method's values, which must rise with the response."""
    x = fittable_values(sample.spec.right, sample.frame)
    require_rows(len(x), 2)
    for values, node in ((x, sample.spec.right), (sample.y, sample.spec.response)):
        if not np.ptp(values):
            raise FitError(f"{deparse(node)} has the same value in every row, so the methods cannot be compared.")
    if not np.corrcoef(x, sample.y)[0, 1] > _UNRELATED:
        raise FitError(
            f"{deparse(sample.spec.response)} does not rise with {deparse(sample.spec.right)}, so they are not two "
            "measurements of one thing. Check the columns, or use samples that span a wider range."
        )
    return x


def line_fit(sample: Sample, x: Floats, line: Floats, root: Floats) -> MethodFit:
    """From the intercept and slope, and a root of their covariance. The residuals are vertical."""
    design = build_design(sample)
    if design.levels:
        raise FitError(f"family {sample.spec.family} compares numbers, and {deparse(sample.spec.right)} is a factor.")
    to_params = np.linalg.inv(design.conditioning.to_raw)
    residuals = sample.y - line[0] - line[1] * x
    fit = terms_fit(sample, design, weighted_design(sample, design)[1], residuals, to_params @ line)
    found = MethodFit(**fit.fields(), x=x)
    found.distribution = BothInError()
    with_errors(found)
    found.root = to_params @ root
    return found


def agreement_family(
    name: str, model: str, method: str, solve: Callable[[Sample], MethodFit], checks: tuple[CheckName, ...]
) -> Family:
    return Family(
        name=name,
        words=Words(
            model,
            method,
            "Compare the methods over a narrower range, with a filter.",
            "If a few samples stand out in the Bland-Altman plot, measure them again.",
            other_scatter=(
                "Where the differences grow with the level, compare logarithms, as in log(new) ~ log(old). "
                "Otherwise compare the methods over a narrower range, with a filter."
            ),
            names={
                "bias": "Bias (mean difference)",
                "agreement_low": "Lower limit of agreement",
                "agreement_high": "Upper limit of agreement",
            },
        ),
        options=frozenset(),
        check_model=_check,
        read_response=read_measurements,
        build_model=build_design,
        solve_all=partial(one_by_one, solve),
        analyses=frozenset({AnalysisName.AGREEMENT}),
        checks=(*checks, CheckName.SHAPIRO_WILK, CheckName.BREUSCH_PAGAN),
        tests_parameters=False,
        sums_of_squares=False,
    )
