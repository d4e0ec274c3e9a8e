"""Does the model have the right shape? Runs, lack of fit, RESET, and equal slopes."""

from collections.abc import Iterator
from itertools import product, repeat
from typing import Any, NamedTuple, cast

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats
from fitbook.diagnose import advice
from fitbook.diagnose.residuals import Residuals, ResidualStack
from fitbook.diagnose.verdicts import Outcome, Trial, Verdicts, noted, skipped
from fitbook.expressions.formula import term_label
from fitbook.expressions.nodes import Node
from fitbook.infer.hypotheses import loss_without, significance, term_test
from fitbook.models.agreement import MethodFit
from fitbook.models.design import Design, level_codes
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.numerics.least_squares import independent_columns
from fitbook.numerics.method_lines import cusum_test
from fitbook.numerics.tails import f_test, runs_p_value
from fitbook.results.judgements import Check
from fitbook.results.measures import Significance

# The smallest departures that matter.
_FEW_RUNS = 0.9  # of those expected
_EXCESS_VARIANCE = 1.02  # the residual variance over that of the replicates
_SHARE_EXPLAINED = 0.01  # of the residual sum of squares, by further columns

_MOST_SLOPE_TESTS = 12
_MOST_SETTINGS = 25
_IDENTICAL = 1e-20  # of the RSS: a smaller pure error is none
_RUNS = Verdicts(
    "No long stretch of points on one side of the fit was detected.",
    "The points stay on one side of the fit for long stretches, so its shape is probably wrong.",
)
_LACK_OF_FIT = Verdicts(
    "No miss of the replicates' means beyond their scatter was detected.",
    "The fit misses the replicates' means by more than their scatter explains.",
)
_RESET = Verdicts(
    "No curvature was detected in the residuals.", "The residuals curve, so the model misses part of the trend."
)
_SLOPES_ALIKE = "The slopes do not differ detectably between the levels."


def runs(stack: ResidualStack) -> Iterator[Outcome]:
    first = stack.first
    if len(first.spec.predictors) != 1 or first.model.levels:
        yield from repeat(skipped(CheckName.RUNS, "it needs one numeric predictor"), len(stack.fits))
        return
    n = first.n
    signs = np.zeros(stack.y.shape, bool)
    np.put_along_axis(signs, stack.settings, stack.residuals > 0, axis=1)
    counts = zip(signs.sum(axis=1).tolist(), (1 + np.diff(signs).sum(axis=1)).tolist())
    replicated = skipped(CheckName.RUNS, "the predictor has replicates, so the lack-of-fit test applies")
    for fit, last_setting, (above, found) in zip(stack.fits, stack.settings.max(axis=1).tolist(), counts):
        if last_setting < n - 1:
            yield replicated
            continue
        expected = 1 + 2 * above * (n - above) / n
        test = Significance(found, runs_p_value(found, above, n - above))
        yield Trial(CheckName.RUNS, test, found < _FEW_RUNS * expected or found == 1, _advised(_RUNS, fit, test))


def _advised(words: Verdicts, fit: Fit[Any], test: Significance) -> Verdicts:
    return words._replace(advice=advice.for_shape(fit)) if test.suspicious else words


def _pure_errors(stack: ResidualStack) -> Floats:
    """Each fit's RSS about its replicates' means."""
    count, n = stack.y.shape
    cells = (stack.settings + n * np.arange(count)[:, None]).ravel()
    means = np.bincount(cells, (stack.weights * stack.residuals).ravel()) / np.bincount(cells, stack.weights.ravel())
    return np.vecdot(stack.weights, (stack.residuals - means[cells].reshape(count, n)) ** 2)


def _lack_of_fit(residuals: Residuals, settings: int, pure: float) -> Outcome:
    fit = residuals.fit
    df_pure = fit.n - settings
    df = fit.df_residual - df_pure
    if not df_pure:
        return skipped(CheckName.LACK_OF_FIT, "there are no replicates")
    if df < 1:
        return skipped(CheckName.LACK_OF_FIT, "the model has a parameter for every distinct setting")
    if fit.family.extension:  # correlated replicates give no pure error, so each setting gets a mean of its own
        addition = _added(residuals, np.eye(settings)[residuals.settings]) if settings <= _MOST_SETTINGS else None
        if not addition:
            return skipped(CheckName.LACK_OF_FIT, "there are too many distinct settings")
        return Trial(CheckName.LACK_OF_FIT, *addition, _advised(_LACK_OF_FIT, fit, addition.test))
    if pure <= _IDENTICAL * fit.deviance:
        return skipped(CheckName.LACK_OF_FIT, "the replicates are identical")
    statistic = (fit.deviance - pure) / df / (pure / df_pure)
    test = Significance(statistic, f_test(statistic, df, df_pure))
    sizeable = fit.scale**2 > _EXCESS_VARIANCE * pure / df_pure or fit.distribution.resistant
    return Trial(CheckName.LACK_OF_FIT, test, sizeable, _advised(_LACK_OF_FIT, fit, test))


def lack_of_fit(stack: ResidualStack) -> Iterator[Outcome]:
    return map(_lack_of_fit, stack.each(), (stack.settings.max(axis=1) + 1).tolist(), _pure_errors(stack).tolist())


class Addition(NamedTuple):
    test: Significance
    sizeable: bool


def _censored_test(fit: Fit[Any], df: int, likelihood_ratio: float) -> Significance:
    """As F on the measured rows, which is exact with no bounds. Chi-squared would reject too often."""
    df_left = fit.df_screening - df
    if df_left < 1:
        return Significance()
    statistic = float(np.expm1(max(likelihood_ratio, 0) / (fit.df_screening + fit.rank)) * df_left / df)
    return Significance(statistic, f_test(statistic, df, df_left))


def _added(residuals: Residuals, further: Floats) -> Addition | None:
    """The test of further columns, or None if they add nothing or leave no residual."""
    fit = residuals.fit
    weights = fit.root_weights[:, None]
    factor, lengths = residuals.outside_basis(
        lambda rows: np.column_stack([further[rows] * weights[rows], fit.pearson[rows]])
    )
    kept, directions = independent_columns(factor[:, :-1], 1e-7 * lengths)
    df = len(kept)
    df_left = fit.df_residual - df
    if not df or df_left < (not fit.distribution.known_scale):
        return None
    if fit.family.extension:
        ratio = fit.family.extension(fit, further[:, kept] * weights)
        return Addition(Significance(ratio.statistic, ratio.p_value), ratio.statistic * df > _SHARE_EXPLAINED * df_left)
    if fit.family.likelihood_ratio:
        larger = np.column_stack([fit.model.matrix(fit.frame) @ fit.inverse_root, further[:, kept]])
        gain = -fit.family.likelihood_ratio(fit, np.linalg.qr(larger)[0])
        ratio_test = _censored_test if fit.distribution.censored else significance
        return Addition(ratio_test(fit, df, gain / fit.scale**2), gain > _SHARE_EXPLAINED * fit.deviance)
    share = min(float(np.sum((factor[:, -1] @ directions) ** 2) / np.sum(factor[:, -1] ** 2)), 1 - 1e-16)
    statistic = share / df / ((1 - share) / df_left)
    return Addition(Significance(statistic, f_test(statistic, df, df_left)), share > _SHARE_EXPLAINED)


def reset(residuals: Residuals) -> Check | Trial:
    """Ramsey's test: the square and the cube of the linear predictor as further columns."""
    fit: Fit[Design] = residuals.fit
    if fit.runaway.size:
        return skipped(CheckName.RESET, "some fitted values lie at infinity")
    linear = fit.link.apply(fit.population) - fit.model.offset(fit.frame)
    linear = linear - linear.mean() * fit.model.formula.intercept
    size = np.abs(linear).max()
    if not 1e-9 * np.abs(fit.residuals).max() < size < np.inf:
        return skipped(CheckName.RESET, "the fitted values do not vary")
    linear /= size
    powers = np.empty((fit.n, 2), order="F")
    np.multiply(linear, linear, out=powers[:, 0])
    np.multiply(powers[:, 0], linear, out=powers[:, 1])
    del linear
    addition = _added(residuals, powers)
    if not addition:
        return skipped(CheckName.RESET, "there are too few distinct fitted values or rows")
    return Trial(CheckName.RESET, *addition, _advised(_RESET, fit, addition.test))


def cusum(residuals: Residuals) -> Check | Trial:
    fit = cast(MethodFit, residuals.fit)
    words = Verdicts(
        "No bend in the relation between the methods was detected.",
        "The points stay on one side of the line for long stretches, so the methods' relation is not straight.",
        fit.family.words.other_shape,
    )
    test = Significance(*cusum_test(fit.x, fit.sample.y, fit.estimates))
    return Trial(CheckName.CUSUM, test, True, words)


def _slope_pairs(design: Design) -> Iterator[tuple[Node, Node]]:
    """Each factor with each covariate, if they are few."""
    mains = [term[0] for term in design.formula.terms if len(term) == 1]
    factors = [variable for variable in mains if variable in design.factors]
    covariates = [variable for variable in mains if variable not in design.factors]
    if len(factors) * len(covariates) > _MOST_SLOPE_TESTS:
        return
    for factor, covariate in product(factors, covariates):
        if len(design.levels[design.factors[factor]]) <= limits.COMPARED_LEVELS:
            yield factor, covariate


def _fitted_interaction(fit: Fit[Design], terms: list[int]) -> Check:
    loss = loss_without(fit, terms)
    if not loss.df:
        return skipped(CheckName.EQUAL_SLOPES, "the interaction is aliased")
    words = Verdicts(_SLOPES_ALIKE, "The slopes differ between the levels, as the model allows.")
    test = term_test(fit, "", loss)
    return noted(CheckName.EQUAL_SLOPES, Significance(test.statistic, test.p_value), words)


def _omitted_interaction(residuals: Residuals, factor: Node, covariate: Node) -> Trial | None:
    fit: Fit[Design] = residuals.fit
    design = fit.model
    name = design.factors[factor]
    codes = level_codes(fit.frame, name, design.levels[name])
    slopes = design.matrix(fit.frame)[:, design.columns_of([design.formula.terms.index((covariate,))])]
    columns = [slopes * (codes == code)[:, None] for code in range(1, len(design.levels[name]))]
    addition = _added(residuals, np.hstack(columns))
    words = Verdicts(
        _SLOPES_ALIKE,
        "The slopes differ between the levels, so one adjusted difference does not hold along the covariate.",
        f"Add the interaction to the formula: + {term_label((covariate, factor))}.",
    )
    return Trial(CheckName.EQUAL_SLOPES, *addition, words) if addition else None


def equal_slopes(residuals: Residuals) -> list[Check | Trial]:
    """For each factor and covariate: the test of their interaction, whether or not the model has it."""
    fit: Fit[Design] = residuals.fit
    checks: list[Check | Trial] = []
    for factor, covariate in _slope_pairs(fit.model):
        fitted = [index for index, term in enumerate(fit.model.formula.terms) if {factor, covariate} <= set(term)]
        check = _fitted_interaction(fit, fitted) if fitted else _omitted_interaction(residuals, factor, covariate)
        if check:
            check.term = term_label((covariate, factor))
            checks.append(check)
    return checks
