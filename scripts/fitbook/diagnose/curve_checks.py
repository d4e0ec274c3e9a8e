"""Do the curves of a joint fit differ, and in what?"""

from fitbook.diagnose.verdicts import Verdicts, judged, noted
from fitbook.infer.joint_curves import cost_of_sharing, sharing
from fitbook.models.curve import Curve
from fitbook.models.family import CheckName
from fitbook.models.fit import Fit
from fitbook.results.judgements import Check
from fitbook.results.measures import ALPHA
from fitbook.words import listing


def _differ(subject: str) -> Verdicts:
    return Verdicts(f"{subject} do not differ detectably.", f"{subject} differ.")


def shared_parameters(fit: Fit[Curve]) -> list[Check]:
    names = tuple(fit.model.slots)
    checks = [noted(CheckName.SAME_CURVE, cost_of_sharing(fit, sharing(fit, names)), _differ("The groups' curves"))]
    for name in names if len(names) > 1 else ():
        test = cost_of_sharing(fit, sharing(fit, [name]))
        checks.append(noted(CheckName.SHARED_PARAMETER, test, _differ(f"The groups' values of {name}"), name))
    return checks


def parallelism(fit: Fit[Curve], parallel: Fit[Curve]) -> Check:
    test = cost_of_sharing(fit, parallel)
    words = Verdicts(
        f"The curves are consistent with being parallel (shared {listing(parallel.model.shared)}).",
        "The curves are not parallel, so the potency ratio depends on the effect level.",
        "Quote the ratio at the ED50 only, and see which parameter differs.",
    )
    check = judged(CheckName.PARALLELISM, test.statistic, test.p_value < ALPHA, words)
    check.p_value = test.p_value
    return check
