"""The registry of checks. A family lists those that are valid for it."""

from collections.abc import Callable, Sequence

from fitbook.diagnose import design_checks, error_checks, random_checks, shape_checks, variance_checks
from fitbook.diagnose.residuals import Residuals
from fitbook.diagnose.verdicts import Trial, decide, skipped
from fitbook.models.family import CheckName
from fitbook.results.judgements import Check

CHECKS: dict[CheckName, Callable[[Residuals], Check | Trial | Sequence[Check | Trial]]] = {
    CheckName.RUNS: shape_checks.runs,
    CheckName.LACK_OF_FIT: shape_checks.lack_of_fit,
    CheckName.RESET: shape_checks.reset,
    CheckName.EQUAL_SLOPES: shape_checks.equal_slopes,
    CheckName.CUSUM: shape_checks.cusum,
    CheckName.RANDOM_SLOPES: random_checks.omitted_effects,
    CheckName.SHAPIRO_WILK: error_checks.shapiro_wilk,
    CheckName.DURBIN_WATSON: error_checks.durbin_watson,
    CheckName.DISPERSION: error_checks.dispersion,
    CheckName.BREUSCH_PAGAN: variance_checks.breusch_pagan,
    CheckName.LEVENE: variance_checks.equal_variances,
    CheckName.HC3_ROWS: variance_checks.sandwich_rows,
    CheckName.VIF: design_checks.inflation,
    CheckName.LEVERAGE: design_checks.leverage,
    CheckName.COOKS_DISTANCE: design_checks.cooks_distance,
}
_NEED_NO_RESIDUALS = (CheckName.VIF, CheckName.LEVERAGE)
_OF_SINGLE_ROWS = (CheckName.SHAPIRO_WILK, CheckName.LEVERAGE, CheckName.COOKS_DISTANCE)
_NEED_FACTORS = (
    CheckName.HC3_ROWS,
    CheckName.LEVENE,
    CheckName.EQUAL_SLOPES,
)  # these have no row where they do not apply


def run_checks(residuals: Residuals) -> list[Check]:
    fit = residuals.fit
    checks: list[Check | Trial] = []
    for name in fit.family.checks:
        if fit.untestable and name not in _NEED_NO_RESIDUALS:
            if name not in _NEED_FACTORS:
                checks.append(skipped(name, "the fit is exact, so the residuals are rounding error"))
        elif not fit.df_residual and name is not CheckName.VIF:
            if name not in _NEED_FACTORS:
                checks.append(skipped(name, "the model has a parameter for every row"))
        elif fit.sample.is_tallied and name in _OF_SINGLE_ROWS:
            checks.append(skipped(name, "each row stands for several individuals"))
        elif name in fit.family.skipped_checks:
            checks.append(skipped(name, fit.family.skipped_checks[name]))
        else:
            found = CHECKS[name](residuals)
            checks += [found] if isinstance(found, Check | Trial) else found
    return decide(checks)
