"""A curve's parameter intervals and effective doses, and the flags that say when not to believe them."""

import math
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask
from fitbook.diagnose.measures import against_flat
from fitbook.diagnose.profile import can_profile, profile_limits, step_doses
from fitbook.diagnose.verdicts import ALPHA
from fitbook.fit.curve import Curve
from fitbook.fit.design import level_codes
from fitbook.fit.result import Fit
from fitbook.fit.sigmoid import Sigmoid
from fitbook.numerics.profile import Targets
from fitbook.tables import ESTIMATE_COLUMNS, Row

_OPEN_ENDED = math.log(100)  # a limit further than this from a dose is reported as 0 or infinity
_CONVINCING = 0.01  # noise passes the 5% test once in twenty, and then often looks like a neat step


class Evidence(NamedTuple):
    """What one group's rows can support."""

    p_value: float
    lowest: float
    highest: float

    @property
    def no_effect(self) -> bool:
        return not self.p_value < ALPHA

    def flag(self, estimate: float, low: float, high: float) -> str:
        if self.no_effect:
            return "no_effect"
        if math.isnan(estimate):
            return "off_curve"
        if not self.lowest <= estimate <= self.highest:
            return "extrapolated"
        return (
            "" if estimate / 10 <= low and high <= estimate * 10 and self.p_value < _CONVINCING else "poorly_determined"
        )


def evidence(fit: Fit, curve: Curve) -> list[Evidence]:
    assert isinstance(curve.shape, Sigmoid)
    codes = level_codes(fit.frame, curve.by, curve.levels) if curve.by else np.zeros(fit.n, int)
    doses, found = curve.shape.doses(fit.frame), []
    for code in range(len(curve.levels)):
        rows = codes == code
        test = against_flat(fit.sample.take(rows), float(np.sum(fit.pearson[rows] ** 2)), len(curve.slots))
        found.append(Evidence(test["p_value"], float(doses[rows & (doses > 0)].min()), float(doses[rows].max())))
    return found


class Doses:
    """The logarithms of several effective doses, as functions of the parameters."""

    def __init__(self, curve: Curve, estimates: Floats, levels: Integers, sizes: Floats, absolute: Mask) -> None:
        """A size is a percentage of the way between the plateaus or, if `absolute`, a response."""
        self.curve, self.sizes, self.absolute = curve, sizes, absolute
        self.rows, self.any_absolute = np.arange(len(levels)), bool(absolute.any())
        self.slots = {name: slots[levels] for name, slots in curve.slots.items()}
        self.shares = np.where(curve.values(estimates, levels)["b"] > 0, 1 - sizes / 100, sizes / 100)

    def __call__(self, params: Floats) -> tuple[Floats, Floats]:
        """`params` has a row for each dose."""
        shape = self.curve.shape
        assert isinstance(shape, Sigmoid)
        values: dict[str, Any] = {
            **shape.fixed,
            **{name: params[..., self.rows, at] for name, at in self.slots.items()},
        }
        span, shares = values[shape.high] - values[shape.low], self.shares
        if self.any_absolute:
            shares = np.where(self.absolute, (self.sizes - values[shape.low]) / span, shares)
        log_dose, partial = shape.log_dose(values, shares)
        if self.any_absolute:
            by_level = partial["share"] * self.absolute / span
            partial |= {shape.high: -by_level * shares, shape.low: by_level * (shares - 1)}
        gradient = np.zeros(params.shape)
        for name in self.slots.keys() & partial.keys():
            gradient[..., self.rows, self.slots[name]] = partial[name]
        return log_dose + np.zeros(params.shape[:-1]), gradient


def _with_parameters(size: int, doses: Doses | None) -> Targets:
    identity = np.eye(size)

    def targets(params: Floats) -> tuple[Floats, Floats]:
        values, gradients = np.empty(params.shape[:-1]), np.empty(params.shape)
        values[:, :size], gradients[:, :size] = params.diagonal(axis1=1, axis2=2), identity
        if doses:
            values[:, size:], gradients[:, size:] = doses(params[:, size:])
        return values, gradients

    return targets


def _exp(value: float) -> float:
    return math.exp(min(value, 700)) if value < math.inf else value


def _mark_parameters(fit: Fit, curve: Curve, rows: list[Row], limits: Floats, groups: list[Evidence]) -> None:
    for index, (row, name, ends) in enumerate(zip(rows, curve.names, limits.T.tolist())):
        low, high = map(_exp, ends) if name in curve.shape.logged else ends
        lower, upper = fit.spec.limits(name)
        row["conf_low"], row["conf_high"] = max(low, lower), min(high, upper)
        group = groups[index - curve.slots[name][0]] if groups else None
        if group and group.no_effect:
            row |= dict.fromkeys(ESTIMATE_COLUMNS, math.nan) | {"flag": "no_effect"}
        elif group and name == "e" and not row["flag"]:
            row["flag"] = group.flag(row["estimate"], low, high)


def _dose_row(group: Evidence, stuck: bool, log_dose: float, error: float, limits: Floats, profiled: bool) -> Row:
    estimate, low, high = map(_exp, (log_dose, *limits))
    flag = group.flag(estimate, low, high) or ("poorly_determined" if stuck else "")
    if flag in ("no_effect", "off_curve"):
        return {"flag": flag}
    interval = {"conf_low": low, "conf_high": high, "method": "profile" if profiled else "log_wald"}
    return {"flag": flag, "estimate": estimate, "std_error": estimate * float(error), **interval}


def _open_ends(fit: Fit, curve: Curve, doses: int) -> Floats:
    """How far from its estimate each limit is followed before it counts as open."""
    if not isinstance(curve.shape, Sigmoid):
        return np.full(curve.size, np.inf)
    typical = np.abs(fit.params) + np.ptp(fit.sample.y) * np.isin(curve.names, ["c", "d"])
    own = np.where(np.isin(curve.names, curve.shape.logged), _OPEN_ENDED, 4 * typical)
    return np.concatenate([own, np.full(doses, _OPEN_ENDED)])


def curve_intervals(fit: Fit, coefficients: list[Row], level: float) -> list[Row]:
    """Put profile intervals and flags on the coefficients, and return the effective doses."""
    curve, spec = fit.model, fit.spec
    assert isinstance(curve, Curve)
    groups = evidence(fit, curve) if isinstance(curve.shape, Sigmoid) else []
    sizes = [(size, False) for size in spec.ed] + [(size, True) for size in spec.ed_absolute]
    wanted = [(code, *size) for code in range(len(groups)) for size in sizes]
    doses = Doses(curve, fit.params, *map(np.array, zip(*wanted))) if wanted else None
    targets, count = _with_parameters(curve.size, doses), curve.size + len(wanted)
    values, gradients = (part[0] for part in targets(np.broadcast_to(fit.params, (2, count, curve.size))))
    errors, limits, profiled = fit.std_errors(gradients), np.full((2, count), np.nan), np.zeros(count, bool)
    if not groups or not all(group.no_effect for group in groups):
        limits, profiled = profile_limits(fit, targets, _open_ends(fit, curve, len(wanted)), level)
        if can_profile(fit) and len(steps := step_doses(fit, curve, level)):
            at_step = np.array([name == "e" for name in curve.names] + [not absolute for *_, absolute in wanted])
            limits[:, at_step] = np.minimum(limits[0, at_step], steps[0]), np.maximum(limits[1, at_step], steps[-1])
            slope = curve.slots["b"][0]
            limits[int(fit.params[slope] > 0), slope] = np.copysign(np.inf, fit.params[slope])
    _mark_parameters(fit, curve, coefficients, limits, groups)
    rows = []
    for index, (code, size, absolute) in enumerate(wanted, curve.size):
        suffix = f":{curve.levels[code]}" if curve.by else ""
        row = _dose_row(
            groups[code], f"e{suffix}" in fit.flags, values[index], errors[index], limits[:, index], profiled[index]
        )
        rows.append(
            {"quantity": f"{'EDabs' if absolute else 'ED'}{size:g}{suffix}", "level": curve.levels[code], **row}
        )
    return rows
