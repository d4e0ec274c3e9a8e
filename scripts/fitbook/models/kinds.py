"""What the families of one kind have in common: sums of terms, counts, and curves."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from fitbook.config.model import ModelSpec
from fitbook.expressions.formula import BASES, check_value, expand
from fitbook.expressions.nodes import Call, Chain, is_call, names, unwrap, walk
from fitbook.models.curve_fitting import ShapeMaker, build_curve, fit_curves
from fitbook.models.family import AnalysisName, CheckName, Family, Words, one_by_one
from fitbook.models.fit import Fit
from fitbook.models.glm import deviance_rise
from fitbook.models.sample import Sample, read_measurements
from fitbook.models.terms import build_design
from fitbook.numerics.gls import Unexplained
from fitbook.stacks import each_on_its_own
from fitbook.words import quote

ALL_OUTLIER_RULES = ("stepwise", "studentized", "chauvenet", "rout")
_TRY_TERMS = "Try a squared term, an interaction, or a curve family that suits the plot."
_LOOK_FOR_OUTLIERS = "If a few rows stand out in the Q-Q plot, check their records."
_OF_SHAPE = (CheckName.RUNS, CheckName.LACK_OF_FIT, CheckName.RESET)
_OF_DESIGN = (CheckName.HC3_ROWS, CheckName.VIF, CheckName.LEVERAGE, CheckName.COOKS_DISTANCE)


def check_single_response(spec: ModelSpec) -> None:
    if is_call(spec.response, "cbind"):
        raise ValueError("cbind(successes, failures) needs family: binomial.")


def check_terms(spec: ModelSpec) -> None:
    check_single_response(spec)
    expand(spec.formula)


def check_one_predictor(spec: ModelSpec) -> None:
    right = spec.right
    if len(names(right)) != 1 or isinstance(right, Chain) or is_call(right, "factor", *BASES):
        raise ValueError(f"family {spec.family} takes one predictor, as in y ~ x, not {quote(spec.formula)}.")


def check_parameters(spec: ModelSpec, parameters: Collection[str], positive: Collection[str] = ()) -> None:
    for key, given in (("fixed", spec.fixed), ("bounds", spec.bounds), ("equivalence", spec.equivalence)):
        for name in given.keys() - set(parameters):
            raise ValueError(f"{key}: {quote(name)} is not a parameter. Choose from {', '.join(parameters)}.")
    if set(parameters) <= spec.fixed.keys():
        raise ValueError("fixed leaves no parameter to estimate.")
    for name in parameters:
        lower, upper = spec.limits(name)
        if not lower < upper:
            raise ValueError(f"bounds: the lower bound of {name} must be below its upper bound.")
        if name in positive and min(upper, spec.fixed.get(name, 1)) <= 0:
            raise ValueError(f"The parameter {name} must be above zero.")
    for node in walk(spec.right):
        if isinstance(node, Call) and node.function == "scale" and set(names(node)) & set(spec.named_parameters):
            raise ValueError("scale() takes columns, not parameters.")


def check_named_curve(parameters: Collection[str], spec: ModelSpec, positive: Collection[str] = ()) -> None:
    check_single_response(spec)
    check_value(spec.right)
    check_one_predictor(spec)
    check_parameters(spec, parameters, positive)


def _check_dose_response(parameters: Collection[str], positive: Collection[str], spec: ModelSpec) -> None:
    check_named_curve(parameters, spec, positive)
    if is_call(unwrap(spec.right), "log", "log2", "log10"):
        raise ValueError(f"family {spec.family} takes the dose itself; it applies the logarithm for you.")


def terms_family(name: str, model: str | Callable[[ModelSpec], str], solve: Callable[[Sample], Fit]) -> Family:
    """A sum of terms, fitted by least squares."""
    of_errors = (CheckName.SHAPIRO_WILK, CheckName.BREUSCH_PAGAN, CheckName.LEVENE, CheckName.DURBIN_WATSON)
    return Family(
        name=name,
        words=Words(model, "least squares", _TRY_TERMS, _LOOK_FOR_OUTLIERS),
        options=frozenset({"anova", "contrasts", "unknowns", "tolerance"}),
        check_model=check_terms,
        read_response=read_measurements,
        build_model=build_design,
        solve_all=partial(one_by_one, solve),
        analyses=frozenset({AnalysisName.TERMS, AnalysisName.RANKING}),
        checks=(*_OF_SHAPE, *of_errors, CheckName.EQUAL_SLOPES, *_OF_DESIGN),
        errors=("classical", "HC3"),
        outlier_rules=ALL_OUTLIER_RULES,
        fitted_weights=True,
    )


def generalized_family(
    name: str,
    model: str,
    solve: Callable[[Sample], Fit],
    without: Callable[[Any, list[int]], Unexplained],
    method: str,
    intervals: str = "",
    names: Mapping[str, str] | None = None,
) -> Family:
    """A sum of terms with normal errors that are correlated, or are not all observed. The last three are its words."""
    base = terms_family(name, model, solve)
    return replace(
        base,
        words=replace(base.words, method=method, intervals=intervals, names=names or {}),
        options=frozenset({"anova", "contrasts"}),
        errors=("classical",),
        contrasts=("tukey", "dunnett", "none"),
        outlier_rules=tuple(rule for rule in ALL_OUTLIER_RULES if rule != "rout"),
        fitted_weights=False,
        sums_of_squares=False,
        without=without,
    )


def counts_family(
    name: str, model: str | Callable[[ModelSpec], str], solve: Callable[[Sample], Fit], read_response: Callable
) -> Family:
    """A sum of terms behind a link, fitted by maximum likelihood."""
    return Family(
        name=name,
        words=Words(
            model,
            "maximum likelihood",
            _TRY_TERMS,
            "Look for a missing predictor, or for overdispersion.",
            intervals="For counts they are from the profile likelihood, but Wald's for bands and predictions.",
        ),
        options=frozenset({"anova", "contrasts"}),
        check_model=check_terms,
        read_response=read_response,
        build_model=build_design,
        solve_all=partial(one_by_one, solve),
        analyses=frozenset({AnalysisName.TERMS, AnalysisName.RANKING}),
        checks=(CheckName.RESET, CheckName.DISPERSION, CheckName.SHAPIRO_WILK, CheckName.EQUAL_SLOPES, *_OF_DESIGN),
        errors=("classical", "HC3", "quasi"),
        likelihood_ratio=deviance_rise,
    )


def curve_family(
    name: str,
    model: str,
    shape: ShapeMaker,
    check_model: Callable[[ModelSpec], None],
    parameter_names: Mapping[str, str],
) -> Family:
    """A curve, fitted by least squares."""
    return Family(
        name=name,
        words=Words(
            model,
            "least squares",
            "Try another family or formula.",
            _LOOK_FOR_OUTLIERS,
            intervals="For curves they are from the profile likelihood or, failing that, Wald's (of log doses).",
            term="Parameter",
            names=parameter_names,
        ),
        options=frozenset({"fixed", "bounds", "compare_by", "equivalence", "unknowns", "tolerance"}),
        check_model=check_model,
        read_response=read_measurements,
        build_model=partial(build_curve, shape),
        solve_all=partial(each_on_its_own, partial(fit_curves, shape)),
        analyses=frozenset({AnalysisName.CURVE, AnalysisName.RANKING}),
        checks=(*_OF_SHAPE, CheckName.SHAPIRO_WILK, CheckName.BREUSCH_PAGAN, CheckName.DURBIN_WATSON, *_OF_DESIGN),
        skipped_checks={
            CheckName.RESET: "it applies to models made of terms",
            CheckName.VIF: "it needs a model of two or more terms",
        },
        errors=("classical", "HC3"),
        outlier_rules=ALL_OUTLIER_RULES,
        fitted_weights=True,
    )


def dose_family(
    name: str,
    model: str,
    shape: ShapeMaker,
    parameters: Collection[str],
    positive: Collection[str],
    parameter_names: Mapping[str, str],
) -> Family:
    """A curve of a DoseShape."""
    curve = curve_family(name, model, shape, partial(_check_dose_response, parameters, positive), parameter_names)
    return replace(
        curve,
        options=curve.options | {"ed", "effect"},
        analyses=curve.analyses | {AnalysisName.EFFECTIVE_DOSES},
        tests_parameters=False,
    )
