"""Do the curves of a joint fit differ, and in what?"""

from collections.abc import Sequence
from dataclasses import replace

from fitbook.diagnose.flags import flag_potencies
from fitbook.diagnose.verdicts import Verdicts, judged, noted
from fitbook.infer.joint_curves import JointFits, cost_of_sharing, potencies
from fitbook.models.curve import Curve
from fitbook.models.family import AnalysisName, CheckName
from fitbook.models.fit import Fit
from fitbook.results.estimates import Quantity, Role
from fitbook.results.findings import FitFindings
from fitbook.results.judgements import Check
from fitbook.results.measures import ALPHA
from fitbook.words import listing


def _differ(subject: str) -> Verdicts:
    return Verdicts(f"{subject} do not differ detectably.", f"{subject} differ.")


def _shared_parameters(joint: JointFits) -> list[list[Check]]:
    tests = map(cost_of_sharing, joint.fits, joint.sharing(joint.names))
    checks = [[noted(CheckName.SAME_CURVE, test, _differ("The groups' curves"))] for test in tests]
    for name in joint.names if len(joint.names) > 1 else ():
        for own, test in zip(checks, map(cost_of_sharing, joint.fits, joint.sharing([name]))):
            own.append(noted(CheckName.SHARED_PARAMETER, test, _differ(f"The groups' values of {name}"), name))
    return checks


def _parallelism(fit: Fit[Curve], parallel: Fit[Curve]) -> Check:
    test = cost_of_sharing(fit, parallel)
    words = Verdicts(
        f"The curves are consistent with being parallel (shared {listing(parallel.model.shared)}).",
        "The curves are not parallel, so the potency ratio depends on the effect level.",
        "Quote the ratio at the ED50 only, and see which parameter differs.",
    )
    check = judged(CheckName.PARALLELISM, test.statistic, test.p_value < ALPHA, words)
    check.p_value = test.p_value
    return check


def with_comparisons(fits: Sequence[Fit[Curve]], findings: Sequence[FitFindings], level: float) -> list[FitFindings]:
    """Copies of the findings of joint fits of one layout, with the tests between their curves and the potencies."""
    joint = JointFits(fits)
    checks = _shared_parameters(joint)
    ratios: list[list[Quantity]] = [[] for _ in fits]
    if AnalysisName.EFFECTIVE_DOSES in fits[0].family.analyses and "e" in joint.names:
        ratios = [potencies(fit, Role.POTENCY, level) for fit in fits]
        if len(joint.names) > 1:
            for fit, parallel, own_checks, own_ratios in zip(fits, joint.parallel(), checks, ratios):
                own_checks.append(_parallelism(fit, parallel))
                own_ratios += potencies(parallel, Role.PARALLEL_POTENCY, level)
        for fit, found, own_ratios in zip(fits, findings, ratios):
            flag_potencies(fit, found.coefficients, own_ratios)
    return [
        replace(found, checks=found.checks + own_checks, quantities=found.quantities + own_ratios)
        for found, own_checks, own_ratios in zip(findings, checks, ratios)
    ]
