"""Profile-likelihood limits of a curve's parameters and of functions of them.

A limit is the extreme value of its target among all parameters whose RSS stays below a threshold. Each is reached by
Gauss-Newton steps along that contour (after Venzon and Moolgavkar 1988), and all limits of a fit step together.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fitbook.arrays import Floats
from fitbook.fit.curve import Curve
from fitbook.fit.nonlinear import bounds
from fitbook.fit.result import Fit
from fitbook.fit.sigmoid import Sigmoid

# From parameters (2 sides, targets, parameters) to each target's value at its own parameters, and its gradient.
Targets = Callable[[Floats], tuple[Floats, Floats]]
_SIDES = np.array([[-1.0], [1.0]])
_MOST_STEPS = 40
_MOST_ROWS = 2_000  # beyond this a profile is all but a parabola, and Wald's interval is the same
_MOST_CELLS = 2_000_000


def _reach(fit: Fit, curve: Curve) -> Callable[[Floats], Floats]:
    """How far each parameter may move in one step, from given parameters."""
    if not isinstance(curve.shape, Sigmoid):
        least = 2 * np.nan_to_num(fit.std_errors(np.eye(curve.size)))
        return lambda params: np.maximum(np.abs(params), least) + 1e-300
    names = np.array(curve.names)
    plateau, slope = np.isin(names, ["c", "d"]), names == "b"
    base = np.where(plateau, np.ptp(fit.sample.y), np.where(slope, 1e-9, 1))
    origin = np.where(plateau, fit.sample.y.mean(), 0)
    return lambda params: base + np.abs(params - origin) * (plateau + 0.6 * slope)


def _gentle(fit: Fit, curve: Curve) -> Floats:
    """The estimates, with any step between two doses eased into a slope: on a step the gradient is zero."""
    if not isinstance(curve.shape, Sigmoid):
        return fit.params
    logs = np.unique(curve.shape.inputs(fit.frame))
    steepest = 8 / np.diff(logs)[-3:].min()
    eased = np.where(np.array(curve.names) == "b", np.clip(fit.params, -steepest, steepest), fit.params)
    return np.clip(eased, *bounds(curve, fit.spec))


def _walk(fit: Fit, curve: Curve, targets: Targets, start: Floats, rise: float, open_at: Floats) -> Floats:
    """Each limit; infinite if it lies beyond `open_at` from the estimate, NaN if the walk did not settle."""
    response, (lower, upper) = curve.bind(fit.frame), bounds(curve, fit.spec)
    # In these units the threshold is 1 above the minimum.
    root_weights, threshold = np.sqrt(fit.sample.weights / rise), fit.deviance / rise + 1
    identity, bounded = np.eye(curve.size), bool(fit.spec.bounds)

    def at(params: Floats) -> list[Floats]:
        values, jacobian = response(params)
        residuals, jacobian = (fit.sample.y - values) * root_weights, jacobian * root_weights[:, None]
        transposed = np.swapaxes(jacobian, -1, -2)
        return [
            params,
            np.vecdot(residuals, residuals),
            (transposed @ residuals[..., None])[..., 0],
            transposed @ jacobian,
            *targets(params),
        ]

    own: Any = curve.slots.get("b", []) if isinstance(curve.shape, Sigmoid) else []
    shape, slopes = (2, len(open_at)), slice(min(own, default=0), max(own, default=-1) + 1)
    estimates = targets(np.broadcast_to(fit.params, (*shape, curve.size)))[0]
    state = at(np.broadcast_to(start, (*shape, curve.size)))
    limits, damping, reach = np.full(shape, np.nan), np.full(shape, 1e-10), _reach(fit, curve)
    walking = np.isfinite(estimates) & np.isfinite(state[4])
    for _ in range(_MOST_STEPS):
        params, rss, descent, curvature, value, gradient = state
        allowed = reach(params)
        system = curvature * (1 + 1e-12 * identity) + identity * (damping[..., None] / allowed**2 + 1e-300)[..., None]
        sides = np.stack([descent, gradient * _SIDES[..., None]], axis=-1)
        for _ in range(1 + bounded):
            solved = np.linalg.solve(system, sides)
            room = np.maximum(threshold - rss + np.vecdot(descent, solved[..., 0]), 0)
            pull = np.sqrt(room / np.maximum(np.vecdot(sides[..., 1], solved[..., 1]), 1e-300))
            step = solved[..., 0] + pull[..., None] * solved[..., 1]
            if bounded:
                held = ((params <= lower) & (step < 0)) | ((params >= upper) & (step > 0))
                system, sides = (
                    np.where(held[..., None] | held[..., None, :], identity, system),
                    sides * ~held[..., None],
                )
        step /= np.maximum(np.abs(step / allowed).max(axis=-1, keepdims=True), 1)
        # The contour of a steep curve is straight in 1 / b, and sharply bent in b.
        step[..., slopes] /= 1 - step[..., slopes] / params[..., slopes]
        trial = at(np.clip(params + step, lower, upper) if bounded else params + step)
        distance, gain = _SIDES * (value - estimates), _SIDES * (trial[4] - value)
        # Inside the contour a walk ends at a bound, or at a dose, where the curve steepens into a step.
        steepening = (step[..., slopes] / params[..., slopes] > 1.4).any(axis=-1)
        blocked = (rss < threshold) & (steepening | ~sides[..., 1].any(axis=-1))
        still = (np.abs(gain) <= np.where(steepening, 3e-3, 3e-4) * np.abs(distance)) & (np.abs(trial[1] - rss) < 1e-3)
        settled = walking & still & (blocked | (np.abs(rss - threshold) < 1e-3))
        unbounded = walking & (distance > open_at) & (rss < threshold + 1e-2)
        limits = np.where(unbounded, _SIDES * np.inf, np.where(settled, trial[4], limits))
        walking &= ~(settled | unbounded)
        if not walking.any():
            break
        # A step must improve the Lagrangian of the constrained problem.
        better = walking & (trial[1] - rss < 2 * pull * gain + 1e-9) & np.isfinite(trial[3].sum(axis=(-1, -2)))
        damping = np.where(better, np.maximum(damping / 4, 1e-10), np.maximum(damping * 8, 0.3))
        if (refused := ~better).any():
            for new, old in zip(trial, state):
                new[refused] = old[refused]
        state = trial
    return limits


def step_doses(fit: Fit, curve: Curve, level: float) -> Floats:
    """The log doses at which a sheer step fits acceptably too.

    Such a step has every ED at that dose. A ridge can part it from the estimate, and the walk would stop short of it.
    """
    shape = curve.shape
    if not isinstance(shape, Sigmoid) or curve.by or fit.spec.bounds or not {"b", "e"} <= curve.slots.keys():
        return np.zeros(0)
    logs, which = np.unique(shape.inputs(fit.frame), return_inverse=True)
    weights = np.bincount(which, fit.sample.weights)
    means = np.bincount(which, fit.sample.weights * fit.sample.y) / weights
    side = np.sign(np.arange(len(logs)) - np.arange(1, len(logs) - 1)[:, None])  # of each dose, from each inner one
    names = (shape.high, shape.low) if fit.params[curve.slots["b"][0]] > 0 else (shape.low, shape.high)
    before, after = (
        shape.fixed.get(name, (side == sign) @ (weights * means) / ((side == sign) @ weights)) + np.zeros(len(side))
        for name, sign in zip(names, (-1, 1))
    )
    on_step = np.clip(means[1:-1], np.minimum(before, after), np.maximum(before, after))
    steps = np.choose(side + 1, [before[:, None], on_step[:, None], after[:, None]])
    rss = fit.sample.weights @ (fit.sample.y - means[which]) ** 2 + (means - steps) ** 2 @ weights
    return logs[1:-1][rss <= fit.deviance + (fit.critical(level) * fit.scale) ** 2]


def can_profile(fit: Fit) -> bool:
    return not fit.exact and fit.spec.errors != "HC3" and fit.n <= _MOST_ROWS


def profile_limits(fit: Fit, targets: Targets, open_at: Floats, level: float) -> tuple[Floats, Floats]:
    """Lower and upper limits as two rows, and which of them come from the profile rather than from Wald's formula."""
    curve = fit.model
    assert isinstance(curve, Curve)
    estimates, gradients = targets(np.broadcast_to(fit.params, (2, len(open_at), curve.size)))
    wald = estimates + _SIDES * fit.critical(level) * fit.std_errors(gradients[0])
    if not can_profile(fit) or len(open_at) * fit.n * curve.size > _MOST_CELLS:
        return wald, np.zeros(len(open_at), bool)
    limits = _walk(fit, curve, targets, _gentle(fit, curve), (fit.critical(level) * fit.scale) ** 2, open_at)
    return np.where(np.isnan(limits), wald, limits), np.isnan(limits).sum(axis=0) == 0
