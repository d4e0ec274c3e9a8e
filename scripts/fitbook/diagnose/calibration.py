"""Standard curves: unknowns, back-calculated standards, detection limits, and a binomial model's lethal doses."""

from itertools import groupby

import numpy as np
from scipy import special

from fitbook.config.families import SIGMOIDS
from fitbook.diagnose.inverse import Inverse
from fitbook.diagnose.predict import predict, typical_rows
from fitbook.errors import FitError
from fitbook.expressions.nodes import Name, names, unwrap
from fitbook.fit.result import Fit
from fitbook.fit.sample import finite_values, refuse
from fitbook.load.frame import Frame
from fitbook.load.needs import dilution_column, sample_column
from fitbook.numerics.cells import cell_moments
from fitbook.tables import Row

RECOVERY_LIMITS = (80, 120)
CV_LIMIT = 20


def _flag(inverse: Inverse, effect: bool, estimate: float, low: float, high: float) -> str:
    if not effect:
        return "no_effect"
    if np.isnan(estimate):
        return "off_curve"
    slack = 1e-9 * np.ptp(inverse.x)
    if not inverse.x.min() - slack <= estimate <= inverse.x.max() + slack:
        return "extrapolated"
    on_log_scale = inverse.fit.spec.family in (*SIGMOIDS, "binomial") and inverse.grid[0] >= 0
    settled = estimate / 10 <= low and high <= estimate * 10 if on_log_scale else np.isfinite([low, high]).all()
    return "" if settled else "poorly_determined"


def _samples(fit: Fit, readings: Frame) -> list[Row]:
    """Rows of one name and one dilution are replicates, averaged on the model's scale."""
    assert fit.spec.unknowns
    response, sample, dilution = (
        names(fit.spec.response)[0],
        sample_column(fit.spec.unknowns),
        dilution_column(fit.spec.unknowns),
    )
    if (predictor := fit.spec.predictors[0]) in readings.columns and readings.missing(predictor).any():
        readings = readings.take(readings.missing(predictor))  # the other rows are standards
    present, values, factors = ~readings.missing(response), np.full(len(readings), np.nan), np.ones(len(readings))
    values[present] = finite_values(fit.spec.response, readings.take(present))
    if dilution in readings.columns:
        factors = np.nan_to_num(readings.numbers(dilution), nan=1)
        refuse(readings, factors <= 0, Name(dilution), "a dilution must be above zero")
    labels = readings.labels(sample) if sample in readings.columns else [""] * len(readings)
    members: dict[tuple[str, float, int], list[int]] = {}
    for index, (label, factor) in enumerate(zip(labels, factors.tolist())):
        members.setdefault((label, factor, 0 if label else index), []).append(index)
    rows = []
    for point, ((label, factor, _), indices) in enumerate(members.items(), 1):
        used = [index for index in indices if present[index]]
        row = {"point": point, "sample": label, "replicates": len(used), "dilution": factor}
        source = " ".join(map(str, readings.rows[indices])) if fit.spec.unknowns.values is None else ""
        rows.append(row | {"response": float(values[used].mean()) if used else np.nan, "rows": source})
    return rows


def unknowns(inverse: Inverse, readings: Frame, effect: bool) -> list[Row]:
    rows = _samples(inverse.fit, readings)
    found = inverse.solve(*(np.array([row[key] for row in rows], float) for key in ("response", "replicates")))
    for row, values in zip(rows, found.T.tolist()):
        row["flag"] = _flag(inverse, effect, *values) if row["replicates"] else "missing"
        if effect:
            row |= {key: value * row["dilution"] for key, value in zip(("estimate", "conf_low", "conf_high"), values)}
    return rows


def standards(inverse: Inverse) -> list[Row]:
    nominal, which = np.unique(inverse.x, return_inverse=True)
    back = inverse.solve(inverse.fit.sample.y, np.ones(len(which)))[0]
    rows = []
    for value, size, mean, variance in zip(
        nominal.tolist(), *(part.tolist() for part in cell_moments(back, which, len(nominal)))
    ):
        row = {
            "nominal": value,
            "replicates": size,
            "estimate": mean,
            "flag": "off_curve" if np.isnan(mean) and value else "",
        }
        if value and mean and not row["flag"]:
            row |= {"recovery": 100 * mean / value, "cv": 100 * variance**0.5 / abs(mean) if size > 1 else np.nan}
            accurate = RECOVERY_LIMITS[0] <= row["recovery"] <= RECOVERY_LIMITS[1] and not row["cv"] > CV_LIMIT
            row["flag"] = "" if accurate else "out_of_tolerance"
        rows.append(row)
    return rows


def quantifiable_range(rows: list[Row]) -> list[Row]:
    """The ends of the longest unbroken run of standards within tolerance."""
    runs = [list(run) for good, run in groupby(rows, lambda row: "recovery" in row and not row["flag"]) if good]
    longest = max(runs, key=len, default=[])
    if len(longest) < 2:
        return [{"quantity": name, "flag": "poorly_determined"} for name in ("LLOQ", "ULOQ")]
    return [
        {"quantity": name, "estimate": longest[end]["nominal"], "flag": ""} for name, end in (("LLOQ", 0), ("ULOQ", -1))
    ]


def is_straight_line(fit: Fit) -> bool:
    parts = [column.shown for column in getattr(fit.model, "columns", []) if column.shown]
    return fit.link == "identity" and len(parts) == 1 and parts[0] == (Name(fit.spec.predictors[0]),) and not fit.flags


def detection_limits(fit: Fit, effect: bool) -> list[Row]:
    if not is_straight_line(fit) or not isinstance(unwrap(fit.spec.response), Name):
        raise FitError("detection_limits needs a straight line of an untransformed response, such as y ~ x.")
    return [
        {
            "quantity": name,
            **(
                {"estimate": float(k * fit.scale / abs(fit.estimates[-1])), "flag": ""}
                if effect
                else {"flag": "no_effect"}
            ),
        }
        for name, k in (("LOD", 3.3), ("LOQ", 10))
    ]


def lethal_doses(inverse: Inverse, effect: bool) -> list[Row]:
    """Fieller's intervals, which invert the confidence band, and the delta method's standard errors."""
    fit, shares = inverse.fit, np.array(inverse.fit.spec.ed)
    found = inverse.solve(special.logit(shares / 100), np.full(len(shares), np.inf))
    step = 1e-6 * np.minimum(np.abs(found[0]) + 1e-300, np.ptp(inverse.x))
    below, at, above = (predict(fit, typical_rows(fit, {inverse.name: found[0] + k * step})) for k in (-1, 0, 1))
    errors = at.error * 2 * step / np.abs(above.value - below.value)
    rows = []
    for share, values, error in zip(shares, found.T.tolist(), errors.tolist()):
        row: Row = {"quantity": f"LD{share:g}", "flag": _flag(inverse, effect, *values)}
        if effect:
            row |= {
                **dict(zip(("estimate", "conf_low", "conf_high"), values)),
                "std_error": error,
                "method": "fieller",
            }
        rows.append(row)
    return rows
