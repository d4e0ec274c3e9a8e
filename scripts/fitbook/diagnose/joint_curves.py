"""Compare the curves of a joint fit: which parameters can be shared, and how potent each group is."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from fitbook.arrays import Floats
from fitbook.diagnose.doses import Doses
from fitbook.diagnose.verdicts import ALPHA, judged
from fitbook.fit.curve import Curve
from fitbook.fit.nonlinear import best_of, curve_fit
from fitbook.fit.result import Fit
from fitbook.fit.sigmoid import Sigmoid
from fitbook.numerics.tails import f_test
from fitbook.tables import Row, Tables
from fitbook.words import listing


def _sharing(fit: Fit, curve: Curve, shared: Collection[str]) -> Fit:
    smaller = replace(curve, shared=shared)
    own = [curve.values(fit.params, level) for level in range(len(curve.levels))]
    # The median of the groups' values, and each of a few groups' own: one flat group can make the median useless.
    starts = [own, *([values | {name: donor[name] for name in shared} for values in own] for donor in own[:3])]
    return curve_fit(
        smaller, fit.sample, best_of(smaller, fit.sample, [smaller.pack(start) for start in starts]).params
    )


def _test(fit: Fit, smaller: Fit) -> tuple[float, float]:
    df = fit.rank - smaller.rank
    statistic = float(max(smaller.deviance - fit.deviance, 0) / df / np.float64(fit.scale**2))
    return statistic, f_test(statistic, df, fit.df_residual)


def _potencies(fit: Fit, name: str, flags: list[str], level: float) -> Iterator[Row]:
    """The reference's ED50 over each other group's: above 1 means more potent than the reference."""
    curve = fit.model
    assert isinstance(curve, Curve)
    size = len(curve.levels)
    doses = Doses(curve, fit.params, np.arange(size), np.full(size, 50.0), np.zeros(size, bool))
    logs, gradients = doses(np.tile(fit.params, (size, 1)))
    errors: Floats = fit.std_errors(gradients[0] - gradients)
    for code in range(1, size):
        ratio, factor = float(np.exp(logs[0] - logs[code])), float(np.exp(fit.critical(level) * errors[code]))
        flag = "poorly_determined" if flags[0] or flags[code] or not factor <= 10 else ""
        row: Row = {"quantity": f"{name}:{curve.levels[code]}", "level": curve.levels[code], "flag": "no_effect"}
        if "no_effect" not in (flags[0], flags[code]):
            row |= {"estimate": ratio, "std_error": ratio * float(errors[code]), "flag": flag, "method": "log_wald"}
            row |= {"conf_low": ratio / factor, "conf_high": ratio * factor}
        yield row


def compare_curves(fit: Fit, coefficients: list[Row], level: float) -> Tables:
    curve = fit.model
    assert isinstance(curve, Curve)
    checks, quantities = list[Row](), list[Row]()
    for shared in dict.fromkeys([tuple(curve.slots), *((name,) for name in curve.slots)]):
        statistic, p_value = _test(fit, _sharing(fit, curve, shared))
        everything = len(shared) == len(curve.slots)
        subject = "The groups' curves" if everything else f"The groups' values of {shared[0]}"
        verdict = f"{subject} {'differ' if p_value < ALPHA else 'do not differ detectably'}."
        row: Row = {
            "check": "same_curve" if everything else "shared_parameter",
            "term": "" if everything else shared[0],
        }
        checks.append(row | {"statistic": statistic, "p_value": p_value, "result": "info", "verdict": verdict})
    if isinstance(curve.shape, Sigmoid) and "e" in curve.slots:
        flags = [coefficients[slot]["flag"] for slot in curve.slots["e"]]
        quantities += _potencies(fit, "potency", flags, level)
        if others := [name for name in curve.slots if name != "e"]:
            parallel = _sharing(fit, curve, others)
            statistic, p_value = _test(fit, parallel)
            row = judged(
                "parallelism",
                statistic,
                p_value < ALPHA,
                f"The curves are consistent with being parallel (shared {listing(others)}).",
                "The curves are not parallel, so the potency ratio depends on the effect level.",
                "Quote the ratio at the ED50 only, and see which parameter differs.",
            )
            checks.append(row | {"p_value": p_value})
            quantities += _potencies(parallel, "parallel_potency", flags, level)
    return {"checks": checks, "quantities": quantities}
