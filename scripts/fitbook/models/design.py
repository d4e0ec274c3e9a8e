"""The design matrix of a formula, with R's coding and R's names."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from fitbook import limits
from fitbook.arrays import Floats, Integers, Response
from fitbook.errors import FitError
from fitbook.expressions.equation import Equation, Template
from fitbook.expressions.evaluate import Evaluator, learnt
from fitbook.expressions.formula import BASES, Terms, basis_size
from fitbook.expressions.nodes import Call, Chain, Name, Node, Number, deparse, is_call, is_logical, names, unwrap
from fitbook.load.frame import Frame
from fitbook.models.fit import Fit
from fitbook.models.rounding import rounded
from fitbook.models.sample import fittable_values
from fitbook.numerics.conditioning import condition
from fitbook.numerics.splines import natural_spline, spline_knots
from fitbook.words import listing, quote

_CONTAINED = 1e-6  # the share of a column that may lie outside a larger model
_LARGEST_POWER = 1e150  # its square is still a float
_OUT_OF_RANGE = "The predictors' powers are too large or too small to represent. Rescale them."

Indicator = tuple[str, int, int]  # a factor, the level coded 1, and the level coded -1 (or -1 for none)


@dataclass(frozen=True)
class DesignColumn:
    """A product of number columns' powers and of factor indicators: one column of the matrix, or a piece of one."""

    name: str
    powers: tuple[tuple[int, int], ...] = ()
    indicators: tuple[Indicator, ...] = ()
    shown: tuple[Node, ...] = ()  # its factors, for the equation


@dataclass(frozen=True)
class _Number:
    node: Node
    recurrence: tuple[tuple[float, float], ...] = ()  # of an orthogonal polynomial in the node
    norm: float = 1.0
    knots: tuple[float, ...] = ()  # of a natural spline in the node
    spline_column: int = 0

    def of(self, values: Floats) -> Floats:
        if self.knots:
            return natural_spline(values, self.knots)[..., self.spline_column]
        if not self.recurrence:
            return values
        before: Any = 0.0
        current: Any = self.norm
        for alpha, ratio in self.recurrence:
            before, current = current, (values - alpha) * current - ratio * before
        return current


def _orthogonal(node: Node, x: Floats, degree: int) -> list[_Number]:
    """R's poly(), by the same three-term recurrence."""
    if len(np.unique(x)) <= degree:
        raise FitError(f"poly({deparse(node)}, {degree}) needs more than {degree} distinct values.")
    steps: tuple[tuple[float, float], ...] = ()
    columns = []
    current: Floats = np.ones(len(x))
    before = math.inf
    for _ in range(degree):
        size = float(np.sum(current**2))
        steps += ((float(np.sum(x * current**2)) / size, size / before),)
        current, before = _Number(node, steps).of(x), size
        length = float(np.sum(current**2)) ** 0.5
        if not 1 / _LARGEST_POWER < length < _LARGEST_POWER:
            raise FitError(_OUT_OF_RANGE)
        columns.append(_Number(node, steps, 1 / length))
    return columns


def _spline(node: Node, x: Floats, df: int) -> list[_Number]:
    """R's ns()."""
    if len(np.unique(x)) <= df:
        raise FitError(f"ns({deparse(node)}, {df}) needs more than {df} distinct values.")
    knots = spline_knots(x, df)
    if len(set(knots)) < len(knots):
        raise FitError(f"ns({deparse(node)}, {df}) has two knots at one value, which many rows share. Lower its df.")
    return [_Number(node, knots=knots, spline_column=column) for column in range(df)]


def factor_name(variable: Node, frame: Frame) -> str | None:
    if isinstance(variable, Call) and variable.function == "factor" and isinstance(variable.args[0], Name):
        return variable.args[0].name
    return variable.name if isinstance(variable, Name) and frame.is_factor(variable.name) else None


def level_codes(frame: Frame, name: str, levels: tuple[str, ...]) -> Integers:
    """The rows' levels as positions among a fitted model's levels."""
    column = frame.columns[name]
    position = {level: code for code, level in enumerate(levels)}
    codes = np.array([*(position.get(level, -1) for level in column.levels), -1])[column.codes]
    if (codes < 0).any():
        row = int(np.argmax(codes < 0))
        problem = f"{quote(frame.labels(name)[row])} is not among the fitted levels, {listing(map(quote, levels))}."
        raise frame.error(row, name, problem)
    return codes


class Design:
    """Remembers the levels, centres and polynomials of the fitted rows, so that new rows are coded alike."""

    form: Hashable = "terms"
    bounds = (-math.inf, math.inf)

    def __init__(self, terms: Terms, frame: Frame, sum_coding: bool = False) -> None:
        self.formula = terms
        self.levels: dict[str, tuple[str, ...]] = {}
        self.factors: dict[Node, str] = {}
        self.numbers: list[_Number] = []
        self.columns = [DesignColumn("(Intercept)")] if terms.intercept else []
        self.term_of = [-1] if terms.intercept else []
        self._add_terms(frame, sum_coding)
        values = [number.of(fittable_values(number.node, frame)) for number in self.numbers]
        for offset in terms.offsets:
            fittable_values(offset, frame)
        self.numbers = [replace(number, node=learnt(number.node, frame)) for number in self.numbers]
        self.offsets = [learnt(offset, frame) for offset in terms.offsets]
        self.conditioning = condition([(column.powers, column.indicators) for column in self.columns], values)
        to_raw = np.abs(self.conditioning.to_raw)
        if not (to_raw.max() < _LARGEST_POWER and to_raw.diagonal().min() > 1 / _LARGEST_POWER):
            raise FitError(_OUT_OF_RANGE)

    def _add_terms(self, frame: Frame, sum_coding: bool) -> None:
        earlier: list[set[Node]] = [set()]
        needs_constant = not self.formula.intercept
        for index, term in enumerate(self.formula.terms):
            pieces = []
            for variable in term:
                if name := factor_name(variable, frame):
                    full = needs_constant or not any(set(term) - {variable} <= other for other in earlier)
                    pieces.append(self._factor_parts(variable, name, frame, full, sum_coding))
                    needs_constant = False
                else:
                    pieces.append(self._number_parts(variable, frame))
            self._check_width(len(self.columns) + math.prod(map(len, pieces)))
            for reverse in product(*pieces[::-1]):  # as in R, the first variable varies fastest
                parts = reverse[::-1]
                powers: dict[int, int] = {}
                for base, power in (pair for part in parts for pair in part.powers):
                    powers[base] = powers.get(base, 0) + power
                indicators = tuple(sorted(indicator for part in parts for indicator in part.indicators))
                shown = tuple(node for part in parts for node in part.shown)
                self.columns.append(
                    DesignColumn(":".join(p.name for p in parts), tuple(sorted(powers.items())), indicators, shown)
                )
                self.term_of.append(index)
            earlier.append(set(term))

    def _check_width(self, width: int) -> None:
        if width > limits.MODEL_COLUMNS:
            widest = self._widest_factor
            hint = f" {quote(widest)} has {len(self.levels[widest]):,} levels: is it an id column?" if widest else ""
            raise FitError(f"The model needs {width:,} columns or more; the limit is {limits.MODEL_COLUMNS:,}.{hint}")

    def _factor_parts(
        self, variable: Node, name: str, frame: Frame, full: bool, sum_coding: bool
    ) -> list[DesignColumn]:
        if name not in self.levels:
            self.levels[name] = frame.factor(name)[1]
        self.factors[variable] = name
        levels = self.levels[name]
        self._check_width(len(levels))
        if len(levels) < 2:
            raise FitError(f"The factor {quote(name)} has only the level {quote(levels[0])} in these rows.")
        minus = 0 if sum_coding and not full else -1
        return [
            DesignColumn(deparse(variable) + level, (), ((name, code, minus),), (Call("[", (Name(name), Name(level))),))
            for code, level in enumerate(levels)
            if full or code
        ]

    def _number(self, number: _Number, power: int, name: str, shown: Node) -> DesignColumn:
        if number not in self.numbers:
            self.numbers.append(number)
        return DesignColumn(name, ((self.numbers.index(number), power),), (), (shown,))

    def _number_parts(self, variable: Node, frame: Frame) -> list[DesignColumn]:
        name, inner = deparse(variable), unwrap(variable)
        if isinstance(variable, Call) and variable.function in BASES:
            degree, x = basis_size(variable), unwrap(variable.args[0])
            raw = any(key == "raw" and isinstance(value, Number) and value.value for key, value in variable.options)
            labels = {k: name + str(k) * (degree > 1) for k in range(1, degree + 1)}
            if raw:
                return [
                    self._number(_Number(x), k, labels[k], Call("^", (variable.args[0], Number(k, str(k)))))
                    for k in labels
                ]
            numbers = {"poly": _orthogonal, "ns": _spline}[variable.function](x, fittable_values(x, frame), degree)
            return [
                self._number(number, 1, labels[k], Call(f"{variable.function}{k}", (x,)))
                for k, number in enumerate(numbers, 1)
            ]
        if isinstance(inner, Call) and is_call(inner, "^"):
            base, exponent = inner.args
            if isinstance(exponent, Number) and exponent.value in range(1, 31):
                return [self._number(_Number(unwrap(base)), int(exponent.value), name, inner)]
        return [self._number(_Number(inner), 1, name + ("TRUE" if is_logical(inner) else ""), inner)]

    def matrix(self, frame: Frame, averaged: Collection[str] = ()) -> Floats:
        """The conditioned columns. The levels of the `averaged` factors count equally in every row."""
        evaluate = Evaluator(frame)
        numbers = [number.of(evaluate(number.node)) for number in self.numbers]
        codes = {name: level_codes(frame, name, levels) for name, levels in self.levels.items() if name not in averaged}
        matrix = np.ones((len(frame), len(self.columns)), order="F")
        for values, column, scaled_powers in zip(matrix.T, self.columns, self.conditioning.columns):
            for base, power, centre, scale in scaled_powers:
                values *= ((numbers[base] - centre) / scale) ** power
            for name, plus, minus in column.indicators:
                if name in averaged:
                    values *= (minus < 0) / len(self.levels[name])
                elif minus < 0:
                    values *= codes[name] == plus
                else:
                    values *= (codes[name] == plus) * 1.0 - (codes[name] == minus)
        return matrix

    def rows_by_level(self, frame: Frame) -> Integers | None:
        """An order in which neighbours have most of their zeros in the same columns, if there is a factor."""
        if not self.levels:
            return None
        return np.argsort(np.asarray(frame.columns[self._widest_factor].codes), kind="stable")

    @property
    def _widest_factor(self) -> str:
        return max(self.levels, key=lambda name: len(self.levels[name]), default="")

    def offset(self, frame: Frame) -> Any:
        return sum(map(Evaluator(frame), self.offsets))

    def bind(self, frame: Frame, averaged: Collection[str] = ()) -> Response:
        matrix = self.matrix(frame, averaged)
        offset = self.offset(frame)
        return lambda params: (params @ matrix.T + offset, matrix)

    def columns_of(self, terms: Collection[int]) -> Integers:
        return np.array([column for column, term in enumerate(self.term_of) if term in terms], int)

    @property
    def term_parts(self) -> Mapping[str, tuple[Node, ...]]:
        return {column.name: column.shown for column in self.columns}

    def has_effect_of(self, name: str) -> bool:
        return any(name in names(variable) for term in self.formula.terms for variable in term)

    @property
    def cells(self) -> Collection[Collection[str]]:
        found = (tuple(self.factors[part] for part in term if part in self.factors) for term in self.formula.terms)
        return set(filter(None, found))

    def contains(self, fit: Fit[Design], smaller: Fit[Design]) -> bool:
        basis = fit.basis()
        inner = smaller.model.matrix(smaller.frame) @ smaller.inverse_root * fit.root_weights[:, None]
        outside = inner - basis @ (basis.T @ inner)
        same_offsets = smaller.model.formula.offsets == self.formula.offsets
        return same_offsets and bool(np.abs(outside).max() < _CONTAINED * np.abs(inner).max())

    def to_estimates(self, params: Floats) -> Floats:
        return self.conditioning.to_raw

    def equation(self, estimates: Sequence[float], resolutions: Sequence[float], exact: bool) -> Equation:
        signs: list[str] = []
        terms: list[Node] = []
        for column, estimate, resolution in zip(self.columns, estimates, resolutions):
            if math.isnan(estimate) or (exact and abs(estimate) < resolution):
                continue
            size = rounded(abs(estimate) if terms else estimate, resolution)
            factors = tuple(map(_bracketed, column.shown))
            signs.append("-" if estimate < 0 else "+")
            terms.append(Chain(("*",) * len(factors), (size, *factors)) if factors else size)
        terms += [unwrap(offset.args[0]) for offset in self.formula.offsets if isinstance(offset, Call)]
        signs += ["+"] * len(self.formula.offsets)
        if len(terms) > 1:
            return Equation(Template(Chain(tuple(signs[1:]), tuple(terms))))
        return Equation(Template(terms[0] if terms else rounded(0)))


def _bracketed(node: Node) -> Node:
    return Call("(", (node,)) if isinstance(node, Chain) and node.operators[0] != "*" else node
