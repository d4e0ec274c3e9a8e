"""The outlier rules. Each takes a stack of fits."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from fitbook.arrays import Floats, Integers
from fitbook.models.stack import Stack
from fitbook.numerics.gls import Unexplained
from fitbook.numerics.stepwise import Flagged, flagged_rows, stepwise, stepwise_by
from fitbook.numerics.tails import t_quantile
from fitbook.screen.influence import influence
from fitbook.screen.rout import rout
from fitbook.stacks import stacked

_LEVEL = 0.05
_MOST_DECIMALS = 4
_ROWS_TO_TELL = 200
_WHOLE = 1e-6

Scores = tuple[Floats, Floats | float]  # each row's statistic, and its threshold


def _studentized(stack: Stack) -> Scores:
    fit = stack.first
    statistics = np.abs(influence(stack).studentized)
    if fit.distribution.known_scale:
        # Overdispersed counts would be flagged wholesale, so each row is judged by the dispersion of the others.
        squares = stack.pearson**2
        others = (squares.sum(axis=1, keepdims=True) - squares / (1 - stack.leverage)) / (fit.df_residual - 1)
        statistics = statistics / np.sqrt(np.maximum(others, 1))
    return statistics, -t_quantile(fit.df_tests - 1, _LEVEL / (2 * fit.n))


def _chauvenet(stack: Stack) -> Scores:
    centred = stack.whitened - stack.whitened.mean(axis=1, keepdims=True)
    return np.abs(centred) / centred.std(axis=1, ddof=1, keepdims=True), -special.ndtri(1 / (4 * stack.first.n))


def _in_one_pass(rule: Callable[[Stack], Scores], stack: Stack) -> list[Flagged]:
    statistics, thresholds = np.broadcast_arrays(*rule(stack))
    return flagged_rows((statistics >= thresholds) & (stack.leverage < 1), statistics, thresholds)


def _rounding_variances(stack: Stack) -> Floats:
    """Among rounded values, such as scores, a few steps could leave rows that agree exactly by chance."""
    if stack.first.spec.weights:
        return np.zeros(len(stack.fits))
    units = 10.0 ** -np.arange(_MOST_DECIMALS + 1)
    steps = stack.y[:, None, :_ROWS_TO_TELL] / units[:, None]
    whole = (np.abs(steps - np.round(steps)) < _WHOLE).all(axis=2) & (np.abs(steps).max(axis=2) >= 1)
    return (units * whole).max(axis=1) ** 2 / 12


def _stepwise(stack: Stack) -> list[Flagged]:
    """On the linearised fit. Counts are judged by the dispersion of the other rows, if that is above 1."""
    fit = stack.first
    if without := fit.family.without:

        def each_without(fits: Integers, out: Integers) -> Unexplained:
            found = [without(stack.fits[index], rows) for index, rows in zip(fits, out.tolist())]
            return Unexplained(*map(stacked, zip(*found)))

        return stepwise_by(each_without, fit.df_screening, _rounding_variances(stack))
    basis = stack.basis
    if fit.distribution.discrete:
        known_scale = fit.distribution.known_scale
        return stepwise(basis, stack.whitened, np.full(len(basis), float(known_scale)), known_scale)
    # A robust fit's residuals are not those of least squares.
    explained = (stack.whitened[:, None] @ basis @ basis.mT)[:, 0]
    return stepwise(basis, stack.whitened - explained, _rounding_variances(stack))


RULES: dict[str, Callable[[Stack], list[Flagged]]] = {
    "stepwise": _stepwise,
    "studentized": partial(_in_one_pass, _studentized),
    "chauvenet": partial(_in_one_pass, _chauvenet),
    "rout": partial(_in_one_pass, rout),
}
