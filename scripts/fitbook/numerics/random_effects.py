"""The covariance that random effects give to the rows, H = I + Z L L' Z', without ever forming it.

L is the relative covariance factor of lme4 (Bates et al. 2015), with one row and column for each effect. Take the
columns z of Z L in turn. Within one level, (I + z z')^(-1/2) = I - z z' / (r (r + 1)) with r^2 = 1 + z'z (Potter's
square root), which whitens all later columns by sums over the levels. Where each grouping lies within the next, as
plots in blocks, a later column stays within its own level, so the work grows only with the number of levels. Groupings
that cross this chain get a column for each level, and go with X and y into one dense QR decomposition.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats, Integers
from fitbook.numerics.blocks import spans
from fitbook.numerics.gls import Whitened, log_determinant
from fitbook.numerics.least_squares import triangle, triangles

_DEPENDENT = 1e-13  # of a column's length within a level: less than this is left of one that repeats earlier ones
_SHORT_RUN = 3
_STACK_NUMBERS = 10**5  # the most that a stack of covariances works on at once


class RandomTerm(NamedTuple):
    """Effects that may be correlated with each other, drawn afresh for each level of a grouping."""

    codes: Integers  # each row's level, from 0 and with none unused
    columns: Floats  # rows by effects

    @property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def width(self) -> int:
        return self.columns.shape[1]


class Runs:
    """Sums over the levels of a grouping, for rows that are sorted by it and lie along the last axis."""

    def __init__(self, codes: Integers) -> None:
        counts = np.bincount(codes)
        is_first = np.ones(len(codes), bool)
        is_first[1:] = codes[1:] != codes[:-1]
        self.starts = is_first.nonzero()[0]
        self.lengths = counts[codes[self.starts]]
        # In a compressed layout the runs are often short and all alike, and then slices are faster than reduceat.
        longest = int(self.lengths.max(initial=0))
        self.stride = longest if longest <= _SHORT_RUN and longest * len(self.starts) == len(codes) else 0

    def sums(self, values: Floats) -> Floats:
        if not self.stride:
            return np.add.reduceat(values, self.starts, axis=-1)
        total = values[..., :: self.stride]
        for offset in range(1, self.stride):
            total = total + values[..., offset :: self.stride]
        return total

    def spread(self, values: Floats) -> Floats:
        return values if self.stride == 1 else values.repeat(self.lengths, axis=-1)


class _Whitening(NamedTuple):
    """(I + z z')^(-1/2) for each level. It is symmetric."""

    runs: Runs
    z: Floats
    root: Floats  # of 1 + z'z
    shrunk: Floats  # z / (root (root + 1))

    @classmethod
    def of(cls, runs: Runs, z: Floats) -> "_Whitening":
        root = np.sqrt(1 + runs.sums(z * z))
        return cls(runs, z, root, z / runs.spread(root * (root + 1)))

    def apply(self, columns: Floats) -> None:
        columns -= self.shrunk * self.runs.spread(self.runs.sums(self.z * columns))


def is_nested(inner: Integers, outer: Integers) -> bool:
    """Whether each level of `inner` lies within one level of `outer`."""
    parent = np.zeros(inner.max() + 1, int)
    parent[inner] = outer
    return bool((parent[inner] == outer).all())


def same_levels(one: Integers, other: Integers) -> bool:
    return bool(one.max() == other.max()) and is_nested(one, other)


def split_terms(terms: Sequence[RandomTerm]) -> tuple[list[int], list[int]]:
    """The positions of a chain of nested terms, from the one with most levels outwards, and of those that cross it."""
    chain: list[int] = []
    crossed: list[int] = []
    for index in sorted(range(len(terms)), key=lambda index: -terms[index].levels):
        nested = not chain or is_nested(terms[chain[-1]].codes, terms[index].codes)
        (chain if nested else crossed).append(index)
    return chain, crossed


def crossed_effects(terms: Sequence[RandomTerm]) -> int:
    """How many columns of the dense decomposition are random effects."""
    return sum(terms[index].levels * terms[index].width for index in split_terms(terms)[1])


class Hat:
    """The symmetric matrix that takes a response to its fitted values, the random effects included.

    It is the sum of g g' within each level for each vector g of `within`, and over all rows for each row of `dense`.
    """

    def __init__(self, order: Integers, within: list[tuple[Runs, Floats]], dense: Floats, rss: float) -> None:
        self.order = order
        self.back = np.empty_like(order)
        self.back[order] = np.arange(len(order))
        self.rss = rss  # of the layout's own response, with the effects' penalty
        self.within = within
        self.dense = dense

    @cached_property
    def diagonal(self) -> Floats:
        return (np.einsum("ij,ij->j", self.dense, self.dense) + sum(g * g for _, g in self.within))[self.back]

    def last_columns(self, count: int) -> Floats:
        """The part of the diagonal that is due to the last columns of X, given all else."""
        return np.sum(self.dense[-count:] ** 2, axis=0)[self.back]

    def times(self, values: Floats) -> Floats:
        """`values` is a vector, or a matrix of rows by columns."""
        columns = values[self.order].T
        fitted = columns @ self.dense.T @ self.dense
        for runs, g in self.within:
            fitted += g * runs.spread(runs.sums(g * columns))
        return fitted.T[self.back]


class EffectColumns:
    """The columns [nested effects, crossed effects by level, X, y], with the rows sorted by the chain's levels."""

    def __init__(self, terms: Sequence[RandomTerm], fixed: Floats, y: Floats) -> None:
        chain, crossed = split_terms(terms)
        ends = np.cumsum([term.width for term in terms])
        effects = [np.arange(end - term.width, end) for term, end in zip(terms, ends)]
        self.order = np.lexsort([terms[index].codes for index in chain])
        self.nested = np.concatenate([effects[index] for index in chain])
        self.crossed = [(effects[index], terms[index].levels) for index in crossed]
        self.penalised = sum(len(own) * levels for own, levels in self.crossed)
        self.codes = [terms[index].codes[self.order] for index in chain for _ in effects[index]]
        self.runs = [Runs(codes) for codes in self.codes]
        blocks = [terms[index].columns.T for index in chain] + [_by_level(terms[index]) for index in crossed]
        self.columns = np.vstack([*blocks, fixed.T, y]).take(self.order, axis=1)
        self.penalty = np.eye(len(self.columns) - len(self.nested), self.penalised)
        self._compress()

    def _compress(self) -> None:
        """Rotate the rows, once, into one for each level and nested effect, and a triangle that those do not touch.

        By modified Gram-Schmidt within each level. The likelihood is the same, and no longer needs every row.
        """
        columns = self.columns.copy()
        summaries = []
        first_rows = []
        for index, runs in enumerate(self.runs):
            lengths = np.sqrt(runs.sums(columns[index] ** 2))
            independent = lengths > _DEPENDENT * np.sqrt(runs.sums(self.columns[index] ** 2))
            unit = columns[index] / runs.spread(np.where(independent, lengths, np.inf))
            summary = runs.sums(unit * columns)
            columns -= unit * runs.spread(summary)
            columns[index] = 0
            summaries.append(summary[:, independent])
            first_rows.append(runs.starts[independent])
        rows = np.concatenate(first_rows)
        order = np.argsort(rows, kind="stable")
        self.summary = np.hstack(summaries).take(order, axis=1)
        self.summary_runs = [Runs(codes[rows[order]]) for codes in self.codes]
        self.remainder = triangle(columns[len(self.codes) :].T).T

    def _scaled_dense(self, dense: Floats, factors: Floats) -> Floats:
        """A copy for each factor L, with the crossed effects' columns times L."""
        scaled = dense[None].repeat(len(factors), axis=0)
        start = 0
        for own, levels in self.crossed:
            block = slice(start, start + len(own) * levels)
            transposed = factors[:, own[None, :], own[:, None]]
            scaled[:, block] = (transposed @ dense[block].reshape(len(own), -1)).reshape(scaled[:, block].shape)
            start = block.stop
        return scaled

    def _whiten(self, columns: Floats, runs: list[Runs], factors: Floats) -> tuple[Floats, list[_Whitening]]:
        """The dense columns, whitened of the nested effects, and the steps that did it."""
        size = len(self.nested)
        transposed = factors[:, self.nested, self.nested[:, None]]
        stack = np.concatenate([transposed @ columns[:size], self._scaled_dense(columns[size:], factors)], axis=1)
        steps = []
        for index in range(size):
            steps.append(_Whitening.of(runs[index], stack[:, index : index + 1]))
            steps[-1].apply(stack[:, index + 1 :])
        return stack[:, size:], steps

    def _decompose(self, factors: Floats) -> tuple[Floats, Floats]:
        """log|H|, and the triangle of X and y."""
        dense, steps = self._whiten(self.summary, self.summary_runs, factors)
        parts = [dense, self._scaled_dense(self.remainder, factors)]
        determinant = 2 * np.log(np.concatenate([step.root[:, 0] for step in steps], axis=1)).sum(axis=1)
        if not self.crossed:
            return determinant, triangles(np.concatenate(parts, axis=2).mT)
        parts.append(self.penalty[None].repeat(len(factors), axis=0))
        upper = triangles(np.concatenate(parts, axis=2).mT)
        crossed = self.penalised
        return determinant + log_determinant(upper[:, :crossed, :crossed]), upper[:, crossed:, crossed:].copy()

    def whitened(self, factors: Floats, restricted: bool) -> Whitened:
        """For each factor L along the leading axes."""
        flat = factors.reshape(-1, *factors.shape[-2:])
        count = _STACK_NUMBERS // (self.summary.size + 2 * self.remainder.size)
        found = [self._decompose(flat[some]) for some in spans(len(flat), count)]
        determinants, upper = found[0] if len(found) == 1 else map(np.concatenate, zip(*found))
        shape = factors.shape[:-2]
        return Whitened(
            determinants.reshape(shape), upper.reshape(shape + upper.shape[1:]), len(self.order), restricted
        )

    def hat(self, factor: Floats, roots: Floats | None = None) -> Hat:
        """With W the product of the whitening steps, and Q a basis of the dense columns, I - hat = W'(I - Q Q')W.

        With `roots`, it is that of the rows times these roots of further weights.
        """
        columns = self.columns if roots is None else self.columns * roots[self.order]
        dense, steps = self._whiten(columns, self.runs, factor[None])
        upper = triangle(np.hstack([dense[0], self.penalty]).T)
        basis = np.linalg.inv(upper[:-1, :-1]).T @ dense[:, :-1]
        within: list[tuple[Runs, Floats]] = []
        for step in reversed(steps):
            step.apply(basis)
            for _, g in within:
                step.apply(g)
            within.append((step.runs, step.z / step.runs.spread(step.root)))
        return Hat(self.order, [(runs, g[0, 0]) for runs, g in within], basis[0], float(upper[-1, -1] ** 2))


def _by_level(term: RandomTerm) -> Floats:
    """Z', with the levels of the first effect first."""
    rows = len(term.codes)
    expanded = np.zeros((term.width, term.levels, rows))
    expanded[:, term.codes, np.arange(rows)] = term.columns.T
    return expanded.reshape(-1, rows)
