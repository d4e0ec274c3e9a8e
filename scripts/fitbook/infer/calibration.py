"""Standard curves: unknowns, back-calculated standards, detection limits, and a binomial model's lethal doses."""

from typing import Any

import numpy as np

from fitbook.errors import FitError
from fitbook.expressions.nodes import Name, names, unwrap
from fitbook.infer.inverse import Inverse
from fitbook.infer.predict import marginal
from fitbook.load.dilutions import read_dilutions
from fitbook.load.frame import Frame
from fitbook.load.needs import dilution_column, sample_column
from fitbook.models.fit import Fit
from fitbook.models.sample import finite_values
from fitbook.numerics.cells import cell_moments
from fitbook.results.estimates import Quantity, Role, Standard, Unknown

_DETECTION_FACTORS = {"LOD": 3.3, "LOQ": 10}  # residual SDs over the slope, as in ICH Q2


def _samples(fit: Fit[Any], readings: Frame) -> list[Unknown]:
    """Rows of one name and one dilution are replicates, averaged on the model's scale."""
    spec = fit.spec.unknowns
    assert spec
    predictor = fit.spec.predictors[0]
    if predictor in readings.columns and readings.missing(predictor).any():
        readings = readings.take(readings.missing(predictor))  # the other rows are standards
    present = ~readings.missing(names(fit.spec.response)[0])
    values = np.full(len(readings), np.nan)
    values[present] = finite_values(fit.sample.response, readings.take(present))
    sample = sample_column(spec)
    dilution = dilution_column(spec)
    labels = readings.labels(sample) if sample in readings.columns else [""] * len(readings)
    factors = read_dilutions(readings, dilution) if dilution in readings.columns else np.ones(len(readings))
    members: dict[tuple[str, float, int], list[int]] = {}
    for index, (label, factor) in enumerate(zip(labels, factors.tolist())):
        members.setdefault((label, factor, 0 if label else index), []).append(index)
    found = []
    for point, ((label, factor, _), indices) in enumerate(members.items(), 1):
        used = [index for index in indices if present[index]]
        response = float(values[used].mean()) if used else np.nan
        rows = " ".join(map(str, readings.rows[indices])) if spec.values is None else ""
        found.append(Unknown(point, label, len(used), response, factor, rows, unit_of=Name(predictor)))
    return found


def unknowns(inverse: Inverse, readings: Frame) -> list[Unknown]:
    samples = _samples(inverse.fit, readings)
    responses = np.array([sample.response for sample in samples], float)
    replicates = np.array([sample.replicates for sample in samples], float)
    for sample, values in zip(samples, inverse.solve(responses, replicates).T):
        sample.estimate, sample.conf_low, sample.conf_high = (values * sample.dilution).tolist()
    return samples


def standards(inverse: Inverse) -> list[Standard]:
    nominals, which = np.unique(inverse.x, return_inverse=True)
    back = inverse.solve(inverse.fit.sample.y, np.ones(len(which)))[0]
    moments = (part.tolist() for part in cell_moments(back, which, len(nominals)))
    found = []
    for nominal, size, mean, variance in zip(nominals.tolist(), *moments):
        standard = Standard(nominal, size, estimate=mean)
        if nominal and mean:
            standard.recovery = 100 * mean / nominal
            standard.cv = 100 * variance**0.5 / abs(mean) if size > 1 else np.nan
        found.append(standard)
    return found


def is_straight_line(fit: Fit[Any]) -> bool:
    parts = [part for part in fit.model.term_parts.values() if part]
    one_slope = len(parts) == 1 and parts[0] == (Name(fit.spec.predictors[0]),)
    return one_slope and not fit.distribution.discrete and not fit.aliased


def detection_limits(fit: Fit[Any]) -> list[Quantity]:
    if not is_straight_line(fit) or not isinstance(unwrap(fit.spec.response), Name):
        raise FitError("detection_limits needs a straight line of an untransformed response, such as y ~ x.")
    predictor = Name(fit.spec.predictors[0])
    return [
        Quantity(Role.DETECTION_LIMIT, name, estimate=float(k * fit.scale / abs(fit.estimates[-1])), unit_of=predictor)
        for name, k in _DETECTION_FACTORS.items()
    ]


def lethal_doses(inverse: Inverse) -> list[Quantity]:
    """Fieller's intervals, which invert the confidence band, and the delta method's standard errors."""
    fit = inverse.fit
    sizes = np.array(fit.spec.ed, float)
    found = inverse.solve(fit.link.apply(sizes / 100), np.full(len(sizes), np.inf))
    step = 1e-6 * np.minimum(np.abs(found[0]) + 1e-300, np.ptp(inverse.x))
    below, at, above = (marginal(fit, {inverse.name: found[0] + k * step}) for k in (-1, 0, 1))
    errors = at.uncertainty.error * 2 * step / np.abs(above.value - below.value)
    doses = []
    for size, values, error in zip(sizes.tolist(), found.T.tolist(), errors.tolist()):
        dose = Quantity(Role.LETHAL_DOSE, f"LD{size:g}", size=size, method="fieller", unit_of=Name(inverse.name))
        dose.estimate, dose.conf_low, dose.conf_high = values
        dose.std_error = error
        doses.append(dose)
    return doses
