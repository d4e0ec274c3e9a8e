"""Profile-likelihood intervals for the SDs of random effects.

A limit is the SD at which the criterion, at its least over all the other variances, has risen by z^2. Unlike a Wald
interval, it can reach 0, and has an upper limit where the estimate is 0. All the limits are sought together.
"""

import numpy as np
import scipy

from fitbook.arrays import Floats, Integers
from fitbook.numerics import newton
from fitbook.numerics.mixed import MixedSolution, lower_factor

_INNER = 1e-3  # the fall in the criterion that the last Newton step, which is taken, may promise
_OUTER = 2e-3  # in log z; the last secant step is taken too
_MOST_STEPS = 30
_FARTHEST = 40.0  # in log variance: a limit beyond this is infinite
_POWERS = (0.3, 3.0)  # the rise in z is taken to be a power of the distance, between these


class _Profiles:
    """The lower limit of each effect, then the upper limit of each.

    Each has a frame of its own, turned so that its effect's SD is sigma times `unit` times one diagonal entry. Holding
    the SD fixes that entry, whose place among the variables goes to log sigma.
    """

    def __init__(self, solution: MixedSolution) -> None:
        problem = solution.problem
        frame = problem.frame(solution.factor)
        effects = np.tile(np.arange(len(frame)), 2)
        self.solution = solution
        self.held = np.searchsorted(problem.term_of, problem.term_of[effects])
        self.frames = np.repeat(frame[None], len(effects), axis=0)
        self.units = np.zeros(len(effects))
        for index, effect in enumerate(effects):
            own = problem.term_of == problem.term_of[effect]
            turn, length = np.linalg.qr((problem.to_effects @ frame)[effect, own, None], mode="complete")
            self.frames[index][:, own] = frame[:, own] @ turn
            self.units[index] = abs(length[0, 0])
        lower = lower_factor(np.linalg.solve(self.frames, solution.factor))
        lower *= np.where(np.diagonal(lower, axis1=1, axis2=2) < 0, -1, 1)[:, None]
        self.is_sigma = (problem.free[0] == self.held[:, None]) & (problem.free[1] == self.held[:, None])
        self.points = np.where(self.is_sigma, 0, problem.pack(lower))

    def rise(self, sds: Floats, which: Integers) -> Floats:
        """Of these profiles' criteria, at these SDs. Each search starts where its last one ended."""
        problem = self.solution.problem

        def criterion(points: Floats, active: Integers) -> Floats:
            own = which[active]
            sigma = np.sqrt(self.solution.variance) * np.exp(np.sum(points * self.is_sigma[own, None], axis=-1))
            lower = problem.unpack(points)
            lower[np.arange(len(own)), :, self.held[own], self.held[own]] = (sds[active] / self.units[own])[
                :, None
            ] / sigma
            return problem.whitened(self.frames[own, None] @ lower).criterion(sigma**2)

        found = newton.minimise(criterion, self.points[which], _INNER)
        self.points[which] = found.points
        return found.values - self.solution.criterion


def sd_limits(solution: MixedSolution, level: float) -> tuple[Floats, Floats]:
    """The lower and upper limit of each effect's SD, by the secant method.

    The distance from the estimate is in log(variance + floor), where the floor is what the rows' own errors add to a
    level's effect. In a balanced design that sum is a mean square, on whose logarithm z is nearly straight.
    """
    problem = solution.problem
    profiles = _Profiles(solution)
    z = scipy.special.ndtri((1 + level) / 2)
    sides = np.repeat([-1, 1], len(problem.term_of))
    floors = np.tile(solution.variance * np.sum(problem.to_effects**2, axis=1), 2)
    centres = np.tile(solution.effects_covariance.diagonal(), 2) + floors
    reach = np.where(sides < 0, np.log(centres / floors), _FARTHEST)

    def sds(distances: Floats) -> Floats:
        return np.sqrt(np.maximum(centres * np.exp(sides * distances) - floors, 0))

    levels = np.tile([term.levels for term in problem.terms for _ in range(term.width)], 2)
    distances = np.minimum(z * np.sqrt(2 / levels), reach)
    earlier = np.full((2, len(sides)), np.nan)
    active = np.flatnonzero(reach > 0)
    for _ in range(_MOST_STEPS):
        rise = np.maximum(profiles.rise(sds(distances)[active], active), _INNER**2)
        now = np.array([np.log(distances[active]), np.log(np.sqrt(rise) / z)])
        run, climb = now - earlier[:, active]
        power = np.clip(np.nan_to_num(climb / np.where(run == 0, np.nan, run), nan=1), *_POWERS)
        out_of_reach = (distances[active] == reach[active]) & (now[1] < 0)
        earlier[:, active] = now
        distances[active] = np.minimum(distances[active] * np.exp(np.clip(-now[1] / power, -1, 1)), reach[active])
        active = active[(np.abs(now[1]) > _OUTER) & ~out_of_reach]
        if not len(active):
            break
    limits = np.where(distances == reach, np.where(sides < 0, 0, np.inf), sds(distances))
    return limits[sides < 0], limits[sides > 0]


def profile_work(solution: MixedSolution) -> int:
    """How many numbers one step of all the profiles works on."""
    problem = solution.problem
    size = problem.layout.summary.size + problem.layout.remainder.size
    return size * len(newton.stencil(len(problem.free[0]))) * len(problem.term_of)
