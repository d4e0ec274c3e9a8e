"""Standard curves: unknowns, back-calculated standards, detection limits, and a binomial model's lethal doses."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.config.model import ModelSpec
from fitbook.errors import DataError, FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import Name, names, unwrap
from fitbook.infer.inverse import Inverse
from fitbook.load.dilutions import read_dilutions
from fitbook.load.frame import Frame
from fitbook.load.needs import dilution_column, nominal_column
from fitbook.models.fit import Fit
from fitbook.numerics.cells import cell_moments
from fitbook.results.estimates import Quantity, Role, Side, Standard, Unknown

_DETECTION_FACTORS = {"LOD": 3.3, "LOQ": 10}  # residual SDs over the slope, as in ICH Q2


class Samples(NamedTuple):
    unknowns: list[Unknown]
    readings: Frame
    of_row: Integers


def _dilutions(spec: ModelSpec, readings: Frame) -> Floats:
    assert spec.unknowns
    name = dilution_column(spec.unknowns)
    return read_dilutions(readings, name) if name in readings.columns else np.ones(len(readings))


def _only_unknowns(spec: ModelSpec, readings: Frame) -> Frame:
    predictor = spec.predictors[0]
    if predictor in readings.columns and readings.missing(predictor).any():
        return readings.take(readings.missing(predictor))  # the other rows are standards
    return readings


def _samples(spec: ModelSpec, readings: Frame, dilutions: Floats, nominals: Floats) -> Samples:
    """Rows of one name, one dilution and one nominal value are replicates."""
    assert spec.unknowns
    column = spec.unknowns.sample_column
    labels = readings.labels(column) if column in readings.columns else [""] * len(readings)
    members: dict[tuple[str, str, str, int], list[int]] = {}
    for index, label in enumerate(labels):
        members.setdefault((label, str(dilutions[index]), str(nominals[index]), 0 if label else index), []).append(
            index
        )
    present = ~readings.missing(names(spec.response)[0])
    unknowns = []
    of_row = np.zeros(len(readings), int)
    for code, ((label, *_), indices) in enumerate(members.items()):
        of_row[indices] = code
        unknown = Unknown(code + 1, label, int(present[indices].sum()), unit_of=Name(spec.predictors[0]))
        unknown.dilution = float(dilutions[indices[0]])
        unknown.nominal = float(nominals[indices[0]])
        unknown.row_numbers = readings.rows[indices].tolist() if spec.unknowns.values is None else []
        unknown.wells = ", ".join(filter(None, map(readings.well, unknown.row_numbers)))
        unknowns.append(unknown)
    return Samples(unknowns, readings, of_row)


def unread_samples(spec: ModelSpec, readings: Frame) -> list[Unknown]:
    """The samples of a plate that has no fit. A bad dilution may be why it has none."""
    readings = _only_unknowns(spec, readings)
    dilutions = nominals = np.full(len(readings), np.nan)
    with suppress(DataError):
        dilutions = _dilutions(spec, readings)
    return _samples(spec, readings, dilutions, nominals).unknowns


def _sides(inverse: Inverse, readings: Floats) -> list[Side]:
    """For readings as the file has them: toward which end of the standards each lies."""
    standards = inverse.fit.frame.numbers(names(inverse.fit.spec.response)[0])
    lowest, highest = (standards[inverse.x == end].mean() for end in (inverse.x.min(), inverse.x.max()))
    return [Side.ABOVE if share > 0.5 else Side.BELOW for share in (readings - lowest) / (highest - lowest)]


def _out_of_range(readings: Frame, column: str, of_row: Integers, size: int) -> Floats:
    """For each sample: infinity, with its sign, if replicates are beyond the instrument's range on one side. Else 0."""
    if not (beyond := readings.columns[column].beyond):
        return np.zeros(size)
    above, below = (np.bincount(of_row, side, size) > 0 for side in (beyond.above, beyond.below))
    return np.select([above & ~below, below & ~above], [np.inf, -np.inf])


def unknowns(inverse: Inverse, readings: Frame) -> list[Unknown]:
    """Each is read from the mean of its replicates, on the model's scale. Its CV is that of their separate values."""
    spec = inverse.fit.spec
    assert spec.unknowns
    readings = _only_unknowns(spec, readings)
    nominal = nominal_column(spec.unknowns)
    nominals = readings.numbers(nominal) if nominal else np.full(len(readings), np.nan)
    found, _, of_row = _samples(spec, readings, _dilutions(spec, readings), nominals)
    column = names(spec.response)[0]
    present = ~readings.missing(column)
    out_of_range = _out_of_range(readings, column, of_row, len(found))
    readings = readings.take(present)
    of_row = of_row[present]
    values = Evaluator(readings)(inverse.fit.sample.response)
    values = np.where(np.isfinite(values), values, np.nan)  # the logarithm of a blank is off the curve
    counts, responses, _ = cell_moments(values, of_row, len(found))
    sides = _sides(
        inverse, out_of_range + np.nan_to_num(cell_moments(readings.numbers(column), of_row, len(found)).means)
    )
    _, means, variances = cell_moments(inverse.amounts(inverse.estimates(values)), of_row, len(found))
    cvs = 100 * np.sqrt(variances) / np.abs(means)
    for index, (unknown, values) in enumerate(zip(found, inverse.solve(responses, counts * 1.0).T)):
        unknown.response = float(responses[index])
        unknown.undiluted = float(values[0])
        unknown.estimate, unknown.conf_low, unknown.conf_high = inverse.diluted(values, unknown.dilution).tolist()
        unknown.cv = float(cvs[index])
        unknown.beyond_range = bool(np.isinf(out_of_range[index]))
        unknown.toward = sides[index] if unknown.replicates or unknown.beyond_range else Side.NONE
        estimate, known = inverse.amounts(np.array([unknown.estimate, unknown.nominal]))
        unknown.recovery = float(100 * estimate / known) if known else np.nan
    return found


def standards(inverse: Inverse) -> list[Standard]:
    nominals, which = np.unique(inverse.x, return_inverse=True)
    back = inverse.estimates(inverse.fit.sample.y)
    sizes, estimates, _ = cell_moments(back, which)
    _, means, variances = cell_moments(inverse.amounts(back), which)
    found = []
    for index, amount in enumerate(inverse.amounts(nominals)):
        standard = Standard(
            float(nominals[index]), int(sizes[index]), estimate=float(estimates[index]), unit_of=Name(inverse.name)
        )
        standard.judged = bool(amount > 0)
        if standard.judged:
            standard.recovery = float(100 * means[index] / amount)
            standard.cv = float(100 * variances[index] ** 0.5 / abs(means[index]))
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
    """Fieller's intervals, which invert the confidence band, and the delta method's standard errors.

    They count from the zero-dose end, so that LD10 is the lower dose whether deaths or survivors are modelled.
    """
    fit = inverse.fit
    sizes = np.array(fit.spec.ed, float)
    shares = sizes / 100 if inverse.direction > 0 else 1 - sizes / 100
    found = inverse.solve(fit.link.apply(shares), np.full(len(sizes), np.inf))
    step = 1e-6 * np.minimum(np.abs(found[0]) + 1e-300, np.ptp(inverse.x))
    below, at, above = (inverse.at(found[0] + k * step) for k in (-1, 0, 1))
    gradients = -at.gradient * (2 * step / (above.value - below.value))[:, None]
    errors = fit.uncertainty(gradients).error
    doses = []
    for size, values, error, gradient in zip(sizes.tolist(), found.T.tolist(), errors.tolist(), gradients):
        dose = Quantity(Role.LETHAL_DOSE, f"LD{size:g}", size=size, method="fieller", unit_of=Name(inverse.name))
        dose.estimate, dose.conf_low, dose.conf_high = values
        dose.std_error = error
        dose.gradient = gradient
        doses.append(dose)
    return doses
