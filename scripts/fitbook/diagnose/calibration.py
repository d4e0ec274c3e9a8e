"""Judge a standard curve: its standards, its quantifiable range, its QC samples and its unknowns."""

import math
from itertools import groupby
from typing import Any

import numpy as np

from fitbook.config.model import Tolerance
from fitbook.diagnose.flags import Range, is_determined
from fitbook.expressions.nodes import Name
from fitbook.infer import calibration
from fitbook.infer.inverse import Inverse
from fitbook.load.frame import Frame
from fitbook.models.fit import Fit
from fitbook.results.estimates import Flag, Quantity, Role, Side, Standard, Unknown
from fitbook.results.findings import FitFindings

_ROUNDING = 1e-9


def _within(recovery: float, cv: float, allowed: float, tolerance: Tolerance) -> bool:
    return abs(recovery - 100) <= allowed + _ROUNDING and not cv > tolerance.cv + _ROUNDING


def _flag_standards(standards: list[Standard], tolerance: Tolerance) -> None:
    for standard in standards:
        at_limit = standard is standards[0] or standard is standards[-1]
        if math.isnan(standard.estimate):
            standard.flag = Flag.OFF_CURVE
        elif not _within(
            standard.recovery, standard.cv, tolerance.at_limits if at_limit else tolerance.recovery, tolerance
        ):
            standard.flag = Flag.OUT_OF_TOLERANCE


def _quantifiable_range(standards: list[Standard], predictor: str) -> list[Quantity]:
    """The ends of the longest unbroken run of standards within tolerance."""
    runs = [list(run) for flagged, run in groupby(standards, lambda standard: bool(standard.flag)) if not flagged]
    longest = max(runs, key=len, default=[])
    limits = [Quantity(Role.QUANTIFIABLE_LIMIT, name, unit_of=Name(predictor)) for name in ("LLOQ", "ULOQ")]
    for limit, end in zip(limits, (0, -1)):
        if len(longest) < 2:
            limit.flag = Flag.POORLY_DETERMINED
        else:
            limit.estimate = longest[end].nominal
    return limits


def _trusted_range(found: FitFindings, tested: Range) -> Range | None:
    """None if the standards support no range at all."""
    limits = {limit.name: limit for limit in found.of_role(Role.QUANTIFIABLE_LIMIT, Role.DETECTION_LIMIT)}
    if "LLOQ" not in limits:
        return tested
    if limits["LLOQ"].flag:
        return None
    lowest = max(limits[name].estimate for name in ("LLOQ", "LOQ") if name in limits)
    return Range(lowest, limits["ULOQ"].estimate)


def _flag_unknown(unknown: Unknown, inverse: Inverse, tested: Range, trusted: Range | None) -> Flag:
    off_curve = math.isnan(unknown.undiluted)
    limits = trusted or tested
    unknown.side = unknown.toward if off_curve or unknown.beyond_range else limits.side(unknown.undiluted)
    if unknown.side:
        unknown.bound = float(inverse.diluted(np.array(limits.end(unknown.side)), unknown.dilution))
    if unknown.beyond_range:
        return Flag.EXTRAPOLATED
    if off_curve:
        return Flag.OFF_CURVE if unknown.side else Flag.MISSING
    if tested.side(unknown.undiluted):
        return Flag.EXTRAPOLATED
    if not trusted or not is_determined(unknown, inverse):
        return Flag.POORLY_DETERMINED
    if unknown.side:
        return Flag.BELOW_LLOQ if unknown.side is Side.BELOW else Flag.ABOVE_ULOQ
    # With no CV, one of the replicates lies off the curve.
    judged = unknown.replicates > 1 and inverse.has_amounts
    return Flag.HIGH_CV if judged and not unknown.cv <= inverse.fit.spec.tolerance.cv else Flag.NONE


def calibrate(found: FitFindings, fit: Fit[Any], readings: Frame | None, effect: bool, level: float) -> None:
    """`effect`: whether the standards show a trend at all."""
    tolerance = fit.spec.tolerance
    for limit in calibration.detection_limits(fit) if fit.spec.detection_limits else ():
        if not effect:
            limit.withhold(Flag.NO_EFFECT)
        found.quantities.append(limit)
    inverse = Inverse(fit, level)
    found.standards = calibration.standards(inverse) if effect else []
    if judged := [standard for standard in found.standards if standard.judged]:
        _flag_standards(judged, tolerance)
        found.quantities += _quantifiable_range(judged, inverse.name)
        found.measures.standards_passed = sum(not standard.flag for standard in judged) / len(judged)
    found.unknowns = calibration.unknowns(inverse, readings) if readings else []
    tested = Range(float(inverse.x.min()), float(inverse.x.max()))
    trusted = _trusted_range(found, tested)
    for unknown in found.unknowns:
        if effect:
            unknown.flag = _flag_unknown(unknown, inverse, tested, trusted)
        else:
            unknown.withhold(Flag.NO_EFFECT if unknown.replicates else Flag.MISSING)
            unknown.cv = unknown.recovery = math.nan
        unknown.own_flag = unknown.flag
        if not math.isnan(unknown.nominal):
            unknown.passed = not unknown.beyond_range and _within(
                unknown.recovery, unknown.cv, tolerance.recovery, tolerance
            )
    if controls := [unknown.passed for unknown in found.unknowns if unknown.passed is not None]:
        found.measures.qc_passed = sum(controls) / len(controls)
