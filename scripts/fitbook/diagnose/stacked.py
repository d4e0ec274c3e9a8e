"""What is found for many fits at once: measures, coefficients, influence, checks, and what is special to curves."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fitbook.diagnose import flags
from fitbook.diagnose.checks import run_checks
from fitbook.diagnose.curve_checks import with_comparisons
from fitbook.diagnose.residuals import Residuals, ResidualStack
from fitbook.infer.doses import curve_estimates, dose_evidence, hill_slopes
from fitbook.infer.equation import equations
from fitbook.infer.linear_functions import Estimator, coefficients
from fitbook.infer.measures import measures
from fitbook.models.curve_fit import CurveFit
from fitbook.models.family import AnalysisName
from fitbook.models.fit import Fit
from fitbook.results.findings import FitFindings, Observations
from fitbook.results.judgements import Check
from fitbook.stacks import each_on_its_own, in_stacks


class Analysed(NamedTuple):
    """A fit, with what was found for its whole stack."""

    found: FitFindings
    estimator: Estimator
    residuals: Residuals
    checks: list[Check]  # of its assumptions. They come last in the table


def _wells(fit: Fit[Any], nowhere: NDArray[np.object_]) -> NDArray[np.object_]:
    if not fit.frame.wells:
        return nowhere
    return np.array([fit.frame.well(row) or None for row in fit.frame.rows.tolist()], object)


def _of_stack(stack: ResidualStack, level: float) -> Iterator[Analysed]:
    nowhere = np.broadcast_to(np.array(None), stack.first.n)  # takes no memory
    estimators = [Estimator(fit, level) for fit in stack.fits]
    observations = [
        Observations(
            fit.frame.rows,
            fit.fitted,
            fit.residuals,
            fit.leverage,
            standardized,
            studentized,
            cooks,
            _wells(fit, nowhere),
        )
        for fit, standardized, studentized, cooks in zip(stack.fits, *stack.influence)
    ]
    found = list(map(FitFindings, measures(stack), coefficients(estimators), observations, equations(stack)))
    for own, largest in zip(found, np.fmax.reduce(stack.influence.cooks, axis=1).tolist()):
        own.measures.max_cooks_d = largest
    checks = run_checks(stack)
    stack.release()
    return map(Analysed, found, estimators, stack.each(), checks)


def _add_curves(alike: list[Analysed]) -> list[Analysed]:
    """Profile limits and doses, for curves of one layout."""
    fits = [cast(CurveFit, each.estimator.fit) for each in alike]
    of_doses = AnalysisName.EFFECTIVE_DOSES in fits[0].family.analyses
    evidence = [dose_evidence(fit, each.found.measures) if of_doses else {} for fit, each in zip(fits, alike)]
    with_limits = [not of_doses or not all(map(flags.is_flat, own.values())) for own in evidence]
    doses = curve_estimates(fits, [each.found.coefficients for each in alike], alike[0].estimator.level, with_limits)
    for (found, *_), fit, own_evidence, own_doses in zip(alike, fits, evidence, doses):
        flags.flag_parameters(fit, found.coefficients)
        if of_doses:
            flags.flag_doses(fit, found.coefficients, own_doses, own_evidence)
            own_doses += hill_slopes(fit, found.coefficients)
        found.quantities = own_doses
    return alike


def _add_comparisons(alike: list[Analysed]) -> list[Analysed]:
    fits = [each.estimator.fit for each in alike]
    compared = with_comparisons(fits, [each.found for each in alike], alike[0].estimator.level)
    return [each._replace(found=found) for each, found in zip(alike, compared)]


def _by_layout(
    add: Callable[[list[Analysed]], list[Analysed]], analysed: list[Analysed | Exception]
) -> list[Analysed | Exception]:
    return each_on_its_own(lambda some: in_stacks(add, some, lambda each: each.estimator.fit.model.layout), analysed)


def analyse_all(fits: list[Fit[Any]], level: float) -> list[Analysed | Exception]:
    """What can be found for many fits of one model at once."""
    analysed = ResidualStack.apply(partial(_of_stack, level=level), fits)
    if not fits or AnalysisName.CURVE not in fits[0].family.analyses:
        return analysed
    analysed = _by_layout(_add_curves, analysed)
    return _by_layout(_add_comparisons, analysed) if fits[0].spec.compare_by else analysed
