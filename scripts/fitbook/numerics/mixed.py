"""The linear mixed model, by REML or ML: y = X b + Z u + e. Weights are folded into the rows beforehand.

The criterion is lme4's, minimised over the relative covariance factor L. Its signs are left free: the criterion is
even in each column of L, so a variance of zero is an ordinary smooth minimum, and no bounds are needed.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.numerics import newton
from fitbook.numerics.gls import Unexplained, Whitened
from fitbook.numerics.least_squares import triangle, triangles
from fitbook.numerics.random_effects import EffectColumns, Hat, RandomTerm

_START_SIZES = np.array([0.4, 2, 10, 100, 1e4])  # of L's diagonal
_GRID = (0.1, 0.8, 2, 5, 15, 60)
_MOST_GRID_POINTS = 216
_MANY_LEVELS = 200  # with more in every grouping, the criterion has one minimum and one start will do
_ROUGH = 1e-4  # these three are in units of the criterion
_CONVERGED = 1e-8  # the step that promises less is still taken, and leaves about its square
_NO_LOSS = 1e-8
_NO_CURVATURE = 1e-5  # a direction with less changes no variance


def _standardising(term: RandomTerm) -> Floats:
    """A for which the columns times A are orthogonal, and of length 1 in an average level."""
    return np.linalg.inv(triangle(term.columns)) * np.sqrt(term.levels)


def block_diagonal(blocks: Sequence[Floats]) -> Floats:
    """Of square blocks. scipy's takes as long as a small model's whole layout."""
    size = sum(map(len, blocks))
    matrix = np.zeros((size, size))
    start = 0
    for block in blocks:
        own = slice(start, start + len(block))
        matrix[own, own] = block
        start = own.stop
    return matrix


def lower_factor(factor: Floats) -> Floats:
    """The lower triangle that has the same product with its own transpose, for each matrix of a stack."""
    return triangles(factor.mT).mT


class _Descent(NamedTuple):
    factor: Floats
    criterion: float
    converged: bool


class MixedProblem:
    """The effects are standardised, so that an entry of 1 in L moves a level's mean as far as its rows' errors do.

    The solver's variables are the lower triangles of asinh(inverse(frame) L): like L near 0, and like its logarithm
    far from it.
    """

    def __init__(self, terms: Sequence[RandomTerm], fixed: Floats, y: Floats, restricted: bool = True) -> None:
        maps = [_standardising(term) for term in terms]
        self.fixed = fixed
        self.terms = terms
        self.y = y
        self.restricted = restricted
        self.to_effects = block_diagonal(maps)
        self.layout = EffectColumns([RandomTerm(t.codes, t.columns @ own) for t, own in zip(terms, maps)], fixed, y)
        self.term_of = np.repeat(np.arange(len(terms)), [term.width for term in terms])
        self.free = np.nonzero(np.tril(self.term_of[:, None] == self.term_of))
        self.identity = np.eye(len(self.term_of))

    def whitened(self, factors: Floats) -> Whitened:
        return self.layout.whitened(factors, self.restricted)

    def unpack(self, points: Floats) -> Floats:
        lower = np.zeros((*points.shape[:-1], *self.identity.shape))
        lower[..., self.free[0], self.free[1]] = np.sinh(points)
        return lower

    def pack(self, lower: Floats) -> Floats:
        return np.arcsinh(lower[..., self.free[0], self.free[1]])

    def frame(self, factor: Floats) -> Floats:
        """The root of I + L L', in whose units the criterion is about equally curved in every direction."""
        return lower_factor(np.hstack([self.identity, factor]))

    def _descend(self, frame: Floats, factors: Floats, tolerance: float) -> _Descent:
        def criterion(points: Floats, _: Integers) -> Floats:
            return self.whitened(frame @ self.unpack(points)).criterion()

        found = newton.minimise(criterion, self.pack(np.linalg.solve(frame, factors)), tolerance)
        best = np.argmin(found.values)
        return _Descent(frame @ self.unpack(found.points[best]), float(found.values[best]), bool(found.converged[best]))

    def _starts(self) -> Floats:
        """With few levels there can be a minimum on the boundary and another inside, so each effect in turn
        starts as the largest, and as the smallest.
        """
        even = _START_SIZES[:, None, None] * self.identity
        best = even[np.argmin(self.whitened(even).criterion())]
        if min(term.levels for term in self.terms) > _MANY_LEVELS or self.layout.penalised > _MANY_LEVELS / 4:
            return best[None]
        small = _START_SIZES[0] / 4
        leading = [np.diag(np.where(own, 5 * best[0, 0], small)) for own in self.identity]
        absent = [np.diag(np.where(own, small / 10, best[0, 0])) for own in self.identity if len(own) > 2]
        return np.array([best, small * self.identity, 10 * best, *leading, *absent, *self._best_of_grid()])

    def _best_of_grid(self) -> Floats:
        """Among uncorrelated effects of every combination of sizes, if they are few."""
        size = len(self.identity)
        if len(_GRID) ** size > _MOST_GRID_POINTS:
            return np.zeros((0, size, size))
        grid = np.array(list(product(_GRID, repeat=size)))[:, None] * self.identity
        return grid[np.argsort(self.whitened(grid).criterion())[:2]]

    def _on_boundary(self, factor: Floats) -> Floats:
        """Make exactly zero what the solver has only brought near it: a whole term, or else one direction of it."""
        whole = [np.outer(self.term_of == index, self.term_of == index) for index in range(len(self.terms))]
        parts = np.array([*whole, *(np.diag(own == 1) for own in self.identity if len(whole) < len(own))])
        while len(parts):
            values = self.whitened(np.concatenate([factor[None], np.where(parts, 0, factor)])).criterion()
            costs_nothing = values[1:] <= values[0] + _NO_LOSS
            if not costs_nothing.any():
                break
            first = int(np.argmax(costs_nothing))
            factor = np.where(parts[first], 0, factor)
            parts = parts[first + 1 :]
        return factor

    def absorbed(self) -> list[int]:
        """The terms whose effects the fixed ones already hold, so that the data say nothing of their variances."""
        alone = [np.diag(10.0 * (self.term_of == index)) for index in range(len(self.terms))]
        none, *each = self.layout.whitened(np.array([0 * self.identity, *alone]), restricted=True).criterion()
        return [index for index, value in enumerate(each) if abs(value - none) < _NO_LOSS]

    def least_criterion(self, near: Floats) -> float:
        """Closely enough for a likelihood ratio."""
        return self._descend(self.frame(near), near[None], _ROUGH).criterion

    def solve(self, near: Floats | None = None) -> "MixedSolution":
        """`near` is the factor of a like problem, from which to start."""
        rough = self._descend(self.identity, self._starts(), _ROUGH).factor if near is None else near
        factor, _, converged = self._descend(self.frame(rough), rough[None], _CONVERGED)
        return MixedSolution(self, self._on_boundary(factor), converged)


class MixedSolution:
    def __init__(self, problem: MixedProblem, factor: Floats, converged: bool) -> None:
        self.problem = problem
        self.factor = factor
        self.converged = converged
        self.whitened = problem.whitened(factor)
        self.criterion = float(self.whitened.criterion())
        self.variance = float(self.whitened.variance)  # of the residuals

    def _covariance_of_effects(self, factors: Floats, variance: Floats) -> Floats:
        root = self.problem.to_effects @ factors
        return variance[..., None, None] * root @ root.mT

    @cached_property
    def effects_covariance(self) -> Floats:
        """Of one level's effects, for all terms in order."""
        return self._covariance_of_effects(self.factor, self.whitened.variance)

    @cached_property
    def hat(self) -> Hat:
        return self.problem.layout.hat(self.factor)

    @cached_property
    def residuals(self) -> Floats:
        """Conditional: from the fixed effects and the predicted random ones."""
        return self.problem.y - self.hat.times(self.problem.y)

    def reweighted(self, roots: Floats) -> Unexplained:
        """At the same L, with each row multiplied by the root of a further weight."""
        hat = self.problem.layout.hat(self.factor, roots)
        y = self.problem.y * roots
        return Unexplained(y - hat.times(y), hat.diagonal, hat.rss)

    @cached_property
    def modes(self) -> list[Floats]:
        """For each term, the predicted effects, levels by effects: u = G Z' inverse(V) (y - X b)."""
        found = []
        for index, term in enumerate(self.problem.terms):
            own = self.problem.term_of == index
            sums = np.column_stack([np.bincount(term.codes, column * self.residuals) for column in term.columns.T])
            found.append(sums @ self.effects_covariance[np.ix_(own, own)] / self.variance)
        return found

    @cached_property
    def _nearby(self) -> tuple[Floats, Whitened, Floats]:
        """The factors on a stencil about the optimum, their fits, and a root of the variables' covariance."""
        problem = self.problem
        size = len(problem.free[0])
        factors = self.factor + problem.frame(self.factor) @ problem.unpack(newton.stencil(size))
        whitened = problem.whitened(factors)
        curvatures, directions = np.linalg.eigh(newton.differences(whitened.criterion(), size).hessian)
        curved = curvatures > _NO_CURVATURE
        return factors, whitened, directions[:, curved] * np.sqrt(2 / curvatures[curved])

    def _changes(self, variances: Floats) -> Floats:
        """As `satterthwaite` takes them, of variances that are given on the stencil and are proportional to sigma^2.

        Given L, log sigma^2 has variance 2 / df about its profiled value, and that error is independent of L's.
        """
        root = self._nearby[2]
        size = len(root)
        slopes = (variances[1 : size + 1] - variances[size + 1 : 2 * size + 1]) / (2 * newton.STEP)
        return np.concatenate([np.einsum("ij,i...->j...", root, slopes), variances[:1] * np.sqrt(2 / self.whitened.df)])

    @cached_property
    def coefficient_changes(self) -> Floats:
        """Of the fixed effects' covariance."""
        return self._changes(self._nearby[1].covariance)

    @cached_property
    def effects_changes(self) -> Floats:
        factors, whitened, _ = self._nearby
        return self._changes(self._covariance_of_effects(factors, whitened.variance))

    @cached_property
    def variance_changes(self) -> Floats:
        return self._changes(self._nearby[1].variance)
