"""The fit along one predictor in a few points: its two ends, and where it turns."""

from itertools import pairwise
from typing import Any

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.infer.own_scale import undo
from fitbook.infer.predict import LinkValues, marginal
from fitbook.models.fit import Fit
from fitbook.results.answers import Course, CoursePoint
from fitbook.results.estimates import Estimate, ResponseScale

_GRID = 200
_LEAST_TURN = 1e-3  # of the fit's range
_CLEAR_TURN = 2  # standard errors between a turn and each of its neighbours


def _turns(fit: Fit[Any], found: LinkValues) -> list[int]:
    """Drop the least clear stretch between two turns, or a turn and an end, until all are clear."""
    slopes = np.sign(np.diff(found.value))
    points: Integers = np.concatenate([[0], np.flatnonzero(slopes[1:] * slopes[:-1] < 0) + 1, [len(slopes)]])
    while len(points) > 2:
        errors = fit.uncertainty(np.diff(found.gradient[points], axis=0)).error
        sizes = np.abs(np.diff(found.value[points]))
        clearness = np.where(sizes > _LEAST_TURN * np.ptp(found.value), np.nan_to_num(sizes / errors), 0)
        weakest = int(clearness.argmin())
        if clearness[weakest] >= _CLEAR_TURN:
            break
        points = np.delete(points, [end for end in (weakest, weakest + 1) if 0 < end < len(points) - 1])
    return points[1:-1].tolist()


def course(fit: Fit[Any], scale: ResponseScale, name: str) -> Course | None:
    """With the other predictors as for adjusted means. None if the fit has no value somewhere."""
    x = fit.frame.numbers(name)
    grid: Floats = np.union1d(np.linspace(x.min(), x.max(), _GRID), np.quantile(x, np.linspace(0, 1, _GRID)))
    found = marginal(fit, {name: grid})
    if len(grid) < 2 or not np.isfinite(found.value).all() or fit.runs_off(found.gradient).any():
        return None
    places = [0, *_turns(fit, found), len(grid) - 1]
    centres = found.value[places]
    values, moved = (
        undo(fit, scale, fit.link.inverse(at)) for at in (centres, centres + found.uncertainty.error[places])
    )
    points = [
        CoursePoint(float(at), Estimate(estimate=float(value), std_error=float(error), unit_of=scale.subject))
        for at, value, error in zip(grid[places], values, np.abs(moved - values))
    ]
    if any(first.y.estimate == second.y.estimate for first, second in pairwise(points)):
        return None
    return Course(name, points[0], points[-1], points[1:-1])
