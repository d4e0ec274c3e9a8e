"""Does the model have the right shape? Runs, lack of fit, RESET, and equal slopes."""

from typing import NamedTuple

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Integers
from fitbook.config.families import SIGMOIDS
from fitbook.diagnose.hypotheses import loss_without
from fitbook.diagnose.predict import factor_levels, numeric_predictors
from fitbook.diagnose.verdicts import ALPHA, skipped, tested
from fitbook.expressions.formula import term_label
from fitbook.fit.design import Design, level_codes
from fitbook.fit.result import Fit
from fitbook.numerics.least_squares import independent_columns, triangle
from fitbook.numerics.tails import f_test, runs_p_value
from fitbook.tables import Row


def _advice(fit: Fit) -> str:
    if fit.spec.family in SIGMOIDS:
        return f"Compare other shapes, such as family: {'LL.5' if fit.spec.family != 'LL.5' else 'W1.4'} or W2.4."
    if isinstance(fit.model, Design):
        return "Try a squared term, a logarithm, an interaction or a nonlinear family."
    return "Try another family or formula."


def settings(fit: Fit) -> Integers:
    """For each row, which distinct combination of the predictors' values it has."""
    codes = np.zeros(fit.n, int)
    for name in fit.spec.predictors:
        column = fit.frame.columns[name]
        own = np.unique(np.asarray(column.codes) if name in factor_levels(fit) else column.values, return_inverse=True)[
            1
        ]
        codes = np.unique(codes * fit.n + own, return_inverse=True)[1] if codes.any() else own
        if codes.max() == fit.n - 1:
            break
    return codes


def runs(fit: Fit, setting: Integers) -> Row:
    if len(fit.spec.predictors) != 1 or factor_levels(fit):
        return skipped("runs", "it needs one numeric predictor")
    if setting.max() < fit.n - 1:
        return skipped("runs", "the predictor has replicates, so the lack-of-fit test applies")
    signs = fit.residuals[np.argsort(setting)] > 0
    above = int(signs.sum())
    below = fit.n - above
    found = 1 + int(np.count_nonzero(np.diff(signs)))
    expected = 1 + 2 * above * below / fit.n
    return tested(
        "runs",
        found,
        runs_p_value(found, above, below),
        found < 0.9 * expected or found == 1,
        "The points fall above and below the fit at random.",
        "The points stay on one side of the fit for long stretches, so its shape is probably wrong.",
        _advice(fit),
    )


def lack_of_fit(fit: Fit, setting: Integers) -> Row:
    df_pure, weights = fit.n - int(setting.max()) - 1, fit.sample.weights
    if not df_pure:
        return skipped("lack_of_fit", "there are no replicates")
    if (df := fit.df_residual - df_pure) < 1:
        return skipped("lack_of_fit", "the model has a parameter for every distinct setting")
    means = np.bincount(setting, weights * fit.residuals) / np.bincount(setting, weights)
    pure = float(weights @ (fit.residuals - means[setting]) ** 2)
    if pure <= 1e-20 * fit.deviance:
        return skipped("lack_of_fit", "the replicates are identical")
    statistic = (fit.deviance - pure) / df / (pure / df_pure)
    return tested(
        "lack_of_fit",
        statistic,
        f_test(statistic, df, df_pure),
        fit.scale**2 > 1.02 * pure / df_pure or fit.spec.family == "robust",
        "The fit passes as close to the replicates' means as their scatter allows.",
        "The fit misses the replicates' means by more than their scatter explains.",
        _advice(fit),
    )


class Addition(NamedTuple):
    df: int
    statistic: float
    p_value: float
    share: float  # of the residual sum of squares


def added(fit: Fit, basis: Floats, columns: Floats) -> Addition | None:
    """The F test of further columns, or None if they add nothing or leave no residual."""
    columns = np.column_stack([columns * np.sqrt(fit.sample.weights * fit.variance)[:, None], fit.pearson])
    floors = 1e-7 * np.linalg.norm(columns, axis=0)
    factor = triangle(columns - basis @ (basis.T @ columns))
    kept, directions = independent_columns(factor[:, :-1], floors)
    if not 0 < len(kept) < fit.df_residual:
        return None
    share = min(float(np.sum((factor[:, -1] @ directions) ** 2) / np.sum(factor[:, -1] ** 2)), 1 - 1e-16)
    df, df_left = len(kept), fit.df_residual - len(kept)
    statistic = share / df / ((1 - share) / df_left)
    return Addition(df, statistic, f_test(statistic, df, df_left), share)


def reset(fit: Fit, basis: Floats) -> Row:
    if not isinstance(fit.model, Design):
        return skipped("reset", "it applies to models made of terms")
    linear = {"identity": np.positive, "logit": special.logit, "log": np.log}[fit.link](fit.fitted)
    linear = linear - linear.mean() * fit.model.terms.intercept
    if not (size := np.abs(linear).max()) > 1e-9 * np.abs(fit.residuals).max() or not np.isfinite(size):
        return skipped("reset", "the fitted values do not vary")
    scaled = linear / size
    if not (test := added(fit, basis, np.column_stack([scaled * scaled, scaled * scaled * scaled]))):
        return skipped("reset", "there are too few distinct fitted values or rows")
    return tested(
        "reset",
        test.statistic,
        test.p_value,
        test.share > 0.01,
        "No curvature is left in the residuals.",
        "The residuals curve, so the model misses part of the trend.",
        _advice(fit),
    )


def equal_slopes(fit: Fit, basis: Floats) -> list[Row]:
    """For each factor and covariate: the test of their interaction, whether or not the model has it."""
    if not isinstance(design := fit.model, Design) or not numeric_predictors(fit):
        return []
    rows, terms = [], design.terms.terms
    mains = [(index, term[0]) for index, term in enumerate(terms) if len(term) == 1]
    covariates = [(index, variable) for index, variable in mains if variable not in design.factors]
    factors = [variable for _, variable in mains if variable in design.factors]
    matrix = design.matrix(fit.frame) if factors and len(covariates) * len(factors) <= 12 else None
    for factor in factors if matrix is not None else []:
        levels = design.levels[design.factors[factor]]
        codes = level_codes(fit.frame, design.factors[factor], levels)
        for index, covariate in covariates if len(levels) <= 100 else []:
            label, good = term_label((covariate, factor)), "The slopes do not differ detectably between the levels."
            if containing := [i for i, term in enumerate(terms) if {factor, covariate} <= set(term)]:
                loss = loss_without(fit, design, containing)
                statistic = loss.chi_squared / loss.df if loss.df else np.nan
                p_value = f_test(statistic, loss.df, fit.df_tests)
                verdict = "The slopes differ between the levels, as the model allows." if p_value < ALPHA else good
                row = {
                    "check": "equal_slopes",
                    "statistic": statistic,
                    "p_value": p_value,
                    "result": "info",
                    "verdict": verdict,
                }
                rows.append(
                    (row if loss.df else skipped("equal_slopes", "the interaction is aliased")) | {"term": label}
                )
                continue
            slopes = np.asarray(matrix)[:, design.columns_of([index])]
            if test := added(
                fit, basis, np.hstack([slopes * (codes == code)[:, None] for code in range(1, len(levels))])
            ):
                row = tested(
                    "equal_slopes",
                    test.statistic,
                    test.p_value,
                    test.share > 0.01,
                    good,
                    "The slopes differ between the levels, "
                    "so one adjusted difference does not hold along the covariate.",
                    f"Add the interaction to the formula: + {label}.",
                )
                rows.append(row | {"term": label})
    return rows
