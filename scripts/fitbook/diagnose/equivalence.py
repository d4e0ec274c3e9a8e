"""Similarity of curves by equivalence, as in USP <1032>: a ratio's whole interval must lie within given bounds."""

import math
from collections.abc import Iterator

import numpy as np

from fitbook.diagnose.flags import flag_potencies
from fitbook.infer.joint_curves import JointFits, potencies
from fitbook.infer.ratios import with_log_interval
from fitbook.models.curve import Curve
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.results.answers import KeyEstimate
from fitbook.results.equivalence import EQUIVALENCE_LEVEL, Equivalence, Similarity
from fitbook.results.estimates import Coefficient, Flag, Quantity, Role
from fitbook.results.findings import FitFindings, ModelFindings
from fitbook.results.judgements import Check, Concern, Result
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import remark

_SUPERSEDED = "That is for information: the equivalence bounds decide whether the curves are similar."


def _ratio(fit: Fit[Curve], ratio: Quantity, test: Coefficient, reference: Coefficient) -> None:
    """Wald's interval of log(test / reference). Values of opposite sign have none."""
    flags = {test.flag, reference.flag} - {Flag.NONE}
    if Flag.NO_EFFECT in flags:
        ratio.withhold(Flag.NO_EFFECT)
        return
    if test.estimate * reference.estimate > 0 and test.gradient is not None and reference.gradient is not None:
        gradient = test.gradient / test.estimate - reference.gradient / reference.estimate
        error = float(fit.uncertainty(gradient[None]).error[0])
        with_log_interval(ratio, test.estimate / reference.estimate, error, fit.critical(EQUIVALENCE_LEVEL))
        ratio.method = "log_wald_90"
        ratio.gradient = ratio.estimate * gradient
    if flags or not math.isfinite(ratio.conf_high):
        ratio.flag = Flag.POORLY_DETERMINED


def _similarity(fit: Fit[Curve], found: FitFindings, parameter: str, code: int) -> Similarity:
    slots = fit.model.slots[parameter]
    ratio = Quantity(Role.PARAMETER_RATIO, f"ratio:{parameter}", fit.model.groups[code])
    _ratio(fit, ratio, found.coefficients[slots[code]], found.coefficients[slots[0]])
    low, high = fit.spec.equivalence[parameter]
    passed = not ratio.flag and low <= ratio.conf_low and ratio.conf_high <= high
    differs = not ratio.flag and (ratio.conf_high < low or high < ratio.conf_low)
    return Similarity(parameter, ratio, (low, high), passed, differs)


def _refit_potencies(found: FitFindings, fit: Fit[Curve], level: float) -> None:
    """A curve of another shape would bend the parallel fit of those that are equivalent."""
    passing = [code for code, verdict in enumerate(found.equivalences, 1) if verdict.passed and verdict.potency]
    if not 0 < len(passing) < len(found.equivalences):
        return
    similar = fit.family.fit(fit.sample.take(np.isin(fit.model.group_codes(fit.frame), [0, *passing])))
    (parallel,) = JointFits([similar]).parallel()
    refitted = potencies(parallel, Role.PARALLEL_POTENCY, level)
    flag_potencies(fit, found.coefficients, refitted)
    by_name = {potency.quantity: potency for potency in refitted}
    found.quantities = [by_name.get(each.quantity, each) for each in found.quantities]
    for code, potency in zip(passing, refitted):
        found.equivalences[code - 1].potency = potency


def _set_f_test_aside(checks: list[Check]) -> None:
    for check in checks:
        if check.check is CheckName.PARALLELISM:
            departure = "a" if check.found else "no"
            check.finding = f"The F test detects {departure} departure from parallel curves. {_SUPERSEDED}"
            check.result = Result.INFO
            check.advice = ""


def add_equivalence(found: FitFindings, fit: Fit[Curve], level: float) -> None:
    """The potency of a curve that is not shown to be similar is flagged, so that nothing further is built on it."""
    reference, *others = fit.model.groups
    parallel = {potency.level: potency for potency in found.of_role(Role.PARALLEL_POTENCY)}
    for code, name in enumerate(others, 1):
        tests = [_similarity(fit, found, parameter, code) for parameter in fit.spec.equivalence]
        found.equivalences.append(Equivalence(name, reference, tests, parallel.get(name)))
        found.quantities += [test.ratio for test in tests]
    failing = {verdict.level for verdict in found.equivalences if not verdict.passed}
    for potency in found.of_role(Role.POTENCY, Role.PARALLEL_POTENCY):
        if potency.level in failing and not potency.flag:
            potency.flag = Flag.NOT_EQUIVALENT
    if others:
        found.measures.equivalent = int(not failing)
    _refit_potencies(found, fit, level)
    _set_f_test_aside(found.checks)


def potency_estimates(found: FitFindings) -> list[KeyEstimate]:
    return [KeyEstimate(f"Potency of {each.level}", each.potency, False) for each in found.equivalences if each.potency]


def equivalence_concerns(model: ModelFindings, labels: Labels) -> Iterator[Concern]:
    for verdict in model.headline.equivalences:
        pair = f"{verdict.level} and {verdict.reference}"
        if any(test.differs for test in verdict.tests):
            yield Concern(
                "equivalence", f"The curves of {pair} differ in shape.", "Check the sample and its dilutions."
            )
        elif not verdict.passed:
            evidence = f"The curves of {pair} are not shown to be similar."
            yield Concern(
                "equivalence", evidence, "More replicates, or doses that cover both curves, narrow the interval."
            )
        elif verdict.potency and verdict.potency.flag:
            evidence = f"The potency of {verdict.level} is {remark(verdict.potency, labels)}."
            in_general = f"The potency of {verdict.level} is {remark(verdict.potency, labels, with_limit=False)}."
            advice = "Add doses that reach both plateaus of both curves."
            yield Concern(verdict.potency.flag, evidence, advice, in_general=in_general)
