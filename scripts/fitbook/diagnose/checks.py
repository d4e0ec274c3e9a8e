"""The registry of checks. A family lists those that are valid for it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

from fitbook.diagnose import design_checks, error_checks, random_checks, shape_checks, variance_checks
from fitbook.diagnose.residuals import Residuals, ResidualStack
from fitbook.diagnose.verdicts import Outcome, Trial, decide, skipped
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.results.judgements import Check

# For each fit of a stack: one outcome, or a list of any number.
StackCheck = Callable[[ResidualStack], Iterable[Outcome | Sequence[Outcome]]]


def _one_by_one(check: Callable[[Residuals], Outcome | Sequence[Outcome]]) -> StackCheck:
    return lambda stack: map(check, stack.each())


CHECKS: dict[CheckName, StackCheck] = {
    CheckName.RUNS: shape_checks.runs,
    CheckName.LACK_OF_FIT: shape_checks.lack_of_fit,
    CheckName.RESET: _one_by_one(shape_checks.reset),
    CheckName.EQUAL_SLOPES: _one_by_one(shape_checks.equal_slopes),
    CheckName.CUSUM: _one_by_one(shape_checks.cusum),
    CheckName.RANDOM_SLOPES: _one_by_one(random_checks.omitted_effects),
    CheckName.SHAPIRO_WILK: error_checks.normality,
    CheckName.DURBIN_WATSON: error_checks.durbin_watson,
    CheckName.DISPERSION: _one_by_one(error_checks.dispersion),
    CheckName.BREUSCH_PAGAN: variance_checks.breusch_pagan,
    CheckName.LEVENE: _one_by_one(variance_checks.equal_variances),
    CheckName.HC3_ROWS: _one_by_one(variance_checks.sandwich_rows),
    CheckName.VIF: _one_by_one(design_checks.inflation),
    CheckName.LEVERAGE: design_checks.leverage,
    CheckName.COOKS_DISTANCE: design_checks.cooks_distance,
}
_NEED_NO_RESIDUALS = (CheckName.VIF, CheckName.LEVERAGE)
_OF_SINGLE_ROWS = (CheckName.SHAPIRO_WILK, CheckName.LEVERAGE, CheckName.COOKS_DISTANCE)
# These have no row where they do not apply.
_NEED_FACTORS = (CheckName.HC3_ROWS, CheckName.LEVENE, CheckName.EQUAL_SLOPES)


def _why_not(name: CheckName, fit: Fit[Any]) -> str:
    if fit.untestable and name not in _NEED_NO_RESIDUALS:
        return "the fit is exact, so the residuals are rounding error"
    if not fit.df_residual and name is not CheckName.VIF:
        return "the model has a parameter for every row"
    if fit.sample.is_tallied and name in _OF_SINGLE_ROWS:
        return "each row stands for several individuals"
    return fit.family.skipped_checks.get(name, "")


def run_checks(stack: ResidualStack) -> list[list[Check]]:
    family = stack.first.family
    outcomes: list[list[Outcome]] = [[] for _ in stack.fits]
    for name in family.checks:
        why_not = _why_not(name, stack.first)
        if why_not and name in _NEED_FACTORS and why_not != family.skipped_checks.get(name):
            continue
        for own, found in zip(outcomes, repeat(skipped(name, why_not)) if why_not else CHECKS[name](stack)):
            own += [found] if isinstance(found, (Check, Trial)) else found
    return list(map(decide, outcomes))
