"""Newton's method by central differences, for several small problems at once.

On a few dozen rows, numpy takes as long over one point as over fifty. So every point that a step needs, for every
problem, goes to the objective in one call. The variables must be scaled so that a change of 1 is a large one.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers, Mask

# From points (problems, points, variables), and the numbers of those problems, to values (problems, points).
Objective = Callable[[Floats, Integers], Floats]

STEP = 1e-3  # leaves an error of about 1e-7 in the optimum, and of 1e-6 in the curvature
_FLAT = 1e-7  # a smaller curvature is rounding error
_SADDLE = -1e-5  # a more negative curvature is followed downhill, even where the slope is zero
_LONGEST_STEP = 1.5
_LENGTHS = np.array([1, 2, 1 / 2, 1 / 5, 1 / 25, 1 / 500])  # of the Newton step, all tried at once
_QUADRATIC = 1.0  # a step that promises less, at positive curvature, is tried at full length first
_MOST_STEPS = 200


class Minima(NamedTuple):
    points: Floats
    values: Floats
    converged: Mask


class Derivatives(NamedTuple):
    value: Floats
    gradient: Floats
    hessian: Floats


@cache
def stencil(size: int) -> Floats:
    """The centre, a step up each axis, a step down each, then a step up and a step down each pair of axes."""
    axes = np.eye(size)
    pairs = np.array([axes[i] + axes[j] for i, j in combinations(range(size), 2)]).reshape(-1, size)
    return STEP * np.vstack([np.zeros(size), axes, -axes, pairs, -pairs])


def differences(values: Floats, size: int) -> Derivatives:
    """From the values on the stencil, along the last axis (Abramowitz and Stegun, 25.3.21, 25.3.23 and 25.3.27)."""
    rises = values[..., 1:] - values[..., :1]
    up = rises[..., :size]
    down = rises[..., size : 2 * size]
    along_axes = up + down
    hessian = along_axes[..., None] * np.eye(size)
    pairs = size * (size - 1) // 2
    for index, (i, j) in enumerate(combinations(range(size), 2), 2 * size):
        along_pair = rises[..., index] + rises[..., index + pairs]
        hessian[..., i, j] = hessian[..., j, i] = (along_pair - along_axes[..., i] - along_axes[..., j]) / 2
    return Derivatives(values[..., 0], (up - down) / (2 * STEP), hessian / STEP**2)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0)


def _steps(found: Derivatives) -> tuple[Floats, Floats]:
    """Downhill steps, and the fall that each promises, which is infinite at a saddle."""
    curvatures, directions = np.linalg.eigh(_finite(found.hessian))
    slopes = (_finite(found.gradient)[:, None] @ directions)[:, 0]
    moves = (-slopes / np.maximum(np.abs(curvatures), _FLAT)).clip(-_LONGEST_STEP, _LONGEST_STEP)
    promised = (slopes * moves).sum(axis=1) / -2
    saddle = curvatures < _SADDLE
    if saddle.any():
        moves = np.where(saddle, np.copysign(np.maximum(np.abs(moves), _LONGEST_STEP / 5), moves), moves)
        promised[saddle.any(axis=1)] = np.inf
    return (directions @ moves[..., None])[..., 0], promised


def minimise(objective: Objective, starts: Floats, tolerance: float) -> Minima:
    """From each start, until a step promises less than `tolerance`, or no length of it goes downhill."""
    points = np.array(starts, float)
    values = np.full(len(points), np.inf)
    size = points.shape[1]
    active: Integers = np.arange(len(points))
    around: Floats | None = None  # the values on the active points' stencils, if they are known
    for _ in range(_MOST_STEPS):
        here = points[active, None]
        found = differences(objective(here + stencil(size), active) if around is None else around, size)
        steps, promised = _steps(found)
        unfinished = promised > tolerance
        around = None
        if promised.max() < _QUADRATIC:
            # The full step will most likely do, and then the next one needs the stencil about its end.
            ahead = objective(here + steps[:, None] + (stencil(size) if unfinished.any() else 0), active)
            around = ahead if (ahead[:, 0] < found.value)[unfinished].all() else None
        tried = here + _LENGTHS[:, None] * steps[:, None]
        reached = objective(tried, active) if around is None else around[:, :1]
        reached = np.where(np.isnan(reached), np.inf, reached)
        lowest = reached.min(axis=1)
        fall = found.value - lowest
        points[active] += ((fall > 0) * _LENGTHS[reached.argmin(axis=1)])[:, None] * steps
        values[active] = np.fmin(found.value, lowest)
        unfinished &= fall > tolerance / 1000
        active = active[unfinished]
        if not len(active):
            break
        around = None if around is None else around[unfinished]
    converged = np.isfinite(values)
    converged[active] = False
    return Minima(points, values, converged)
