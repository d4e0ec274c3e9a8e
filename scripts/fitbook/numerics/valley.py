"""Follow a curved valley of the RSS to its end, which can lie at infinity.

Where data cover one limb of a curve, its location and its far plateau run off together, and an ordinary solver crawls.
Solving for the linear parameters at every step (Golub and Pereyra's variable projection) makes the valley straight.
"""

from collections.abc import Callable

import numpy as np

from fitbook.arrays import Floats, Mask
from fitbook.numerics.optimise import Optimum, Problem, scaled_solution

_MOST_STEPS = 100
_SETTLED = 1e-10  # of the RSS
_LONGEST = 0.9  # of a parameter's reach
_SHORTEST = 1e-4


def with_linear_solved(problem: Problem, params: Floats, linear: Mask) -> Optimum:
    """The best fit with the other parameters as they are."""
    params = np.where(linear, 0, params)
    columns = problem.jacobian(params)[:, linear]
    if linear.any() and np.isfinite(columns).all():
        params[linear] = scaled_solution(columns, -problem.residuals(params))
    return problem.optimum(params)


def _step(problem: Problem, params: Floats, linear: Mask, reach: Floats) -> Floats:
    """Gauss-Newton, with any parameter that would go too far held at its reach, and the others solved again."""
    jacobian = problem.jacobian(params)
    residuals = problem.residuals(params)
    lowest = np.where(linear, -np.inf, np.maximum(-reach, problem.lower - params))
    highest = np.where(linear, np.inf, np.minimum(reach, problem.upper - params))
    step = np.zeros(len(params))
    # What the linear parameters can make up for is no gain.
    if linear.any():
        jacobian = jacobian - jacobian[:, linear] @ scaled_solution(jacobian[:, linear], jacobian)
    free = ~linear
    while free.any():
        step[free] = scaled_solution(jacobian[:, free], -residuals - jacobian[:, ~free] @ step[~free])
        excess = np.where(free, np.maximum(step - highest, lowest - step) / reach, 0)
        worst = np.argmax(excess)
        if not excess[worst] > 0:
            break
        step[worst] = np.clip(step[worst], lowest[worst], highest[worst])
        free[worst] = False
    return step


def follow_valley(problem: Problem, start: Optimum, linear: Mask, reach: Callable[[Floats], Floats]) -> Optimum:
    """`reach` says how far each parameter may move in one step, from given parameters."""
    best = min(start, with_linear_solved(problem, start.params, linear), key=lambda optimum: optimum.rss)
    length = _LONGEST
    for _ in range(_MOST_STEPS):
        if length < _SHORTEST or not np.isfinite(problem.jacobian(best.params)).all():
            break
        step = _step(problem, best.params, linear, length * reach(best.params))
        trial = with_linear_solved(problem, best.params + step, linear)
        gain = best.rss - trial.rss
        if gain > 0:
            best = trial
        if abs(gain) <= _SETTLED * best.rss:
            break
        taken = np.abs(step / reach(best.params)).max()
        length = min(2 * length, _LONGEST) if gain > 0 else min(length, taken) / 4
    return best
