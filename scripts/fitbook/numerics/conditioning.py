"""Centre and scale a design's columns without changing the model, and keep the map back to the user's terms.

A column is a monomial: a product of powers of variables, perhaps times factor indicators. Far from zero, as timestamps
are, 1, x and x^2 are all but collinear. So each x is replaced by u = (x - centre) / scale. By the binomial theorem

    u^p = sum over k of C(p, k) (-centre / scale)^(p - k) x^k / scale^k,

so centring x brings in each lower power of x. It leaves the model unchanged only if the model has those columns
already; otherwise x is only scaled. The terms of that sum are the entries of `to_raw`.
"""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from fitbook.arrays import Floats

Powers = tuple[tuple[int, int], ...]  # (which variable, its power)
Monomial = tuple[Powers, Hashable]  # with the factor indicators that it is multiplied by

_CENTRE_STEPS = 32  # a centre is rounded to about this part of the range
_INPUT_ROUNDING = 2e-14  # relative: about a hundred units in the last place, as a computed column may carry
_LEAST_RANK_TOLERANCE = 1e-10  # keeps every term of NIST's Filip problem
_GREATEST_RANK_TOLERANCE = 1e-7  # that of R's lm


class ScaledPower(NamedTuple):
    """((x - centre) / scale) ^ power. The scale is a power of two, so dividing by it is exact."""

    variable: int
    power: int
    centre: float
    scale: float

    def coefficient(self, k: int) -> float:
        """Of x^k, once expanded. In numpy's floats, which overflow to infinity where Python's raise."""
        shift = np.float64(-self.centre / self.scale)
        return math.comb(self.power, k) * shift ** (self.power - k) / np.float64(self.scale) ** k


@dataclass(frozen=True)
class Conditioning:
    columns: list[list[ScaledPower]]  # each conditioned column is the product of its list, and of its indicators
    to_raw: Floats  # raw coefficients = to_raw @ conditioned coefficients
    rank_tolerance: float


def _power_of_two(size: float) -> float:
    """The first one above `size`, and 1 for zero."""
    return math.ldexp(1, math.frexp(size)[1]) if size else 1.0


def short_centre(values: Floats) -> float:
    """Near the mean, with so few binary digits that subtracting it is exact for most data."""
    spread = float(np.ptp(values))
    if not spread:
        return float(values[0])
    step = _power_of_two(spread) / _CENTRE_STEPS
    return round(float(np.mean(values)) / step) * step


def _expansion(monomial: Monomial, centred: Collection[int], position: dict[Monomial, int]) -> list[tuple[int, Powers]]:
    """The position and powers of each column that centring these variables brings in; nothing if one is absent."""
    powers, indicators = monomial
    choices = [
        [(variable, k) for k in (range(power + 1) if variable in centred else [power])] for variable, power in powers
    ]
    found = []
    for lowered in product(*choices):
        present = tuple((variable, k) for variable, k in lowered if k)
        if (present, indicators) not in position:
            return []
        found.append((position[present, indicators], lowered))
    return found


def _centrable(monomial: Monomial, position: dict[Monomial, int]) -> list[int]:
    """The variables that can each be centred in this column, if they also can be together."""
    variables = [variable for variable, _ in monomial[0] if _expansion(monomial, [variable], position)]
    return variables if _expansion(monomial, variables, position) else []


def condition(monomials: Sequence[Monomial], variables: Sequence[Floats]) -> Conditioning:
    """Choose a centre and a scale for each variable in each column."""
    centres = [short_centre(values) for values in variables]
    sizes = [float(np.abs(values).max()) for values in variables]
    spreads = [float(np.abs(values - centre).max()) for values, centre in zip(variables, centres)]
    position = {monomial: index for index, monomial in reversed(list(enumerate(monomials)))}  # the first of repeats
    to_raw = np.zeros((len(monomials), len(monomials)))
    columns = []
    magnification = 0.0
    for column, monomial in enumerate(monomials):
        powers = monomial[0]
        centred = _centrable(monomial, position)
        scaled = [
            ScaledPower(variable, power, centres[variable], _power_of_two(spreads[variable]))
            if variable in centred
            else ScaledPower(variable, power, 0.0, _power_of_two(sizes[variable]))
            for variable, power in powers
        ]
        for index, lowered in _expansion(monomial, centred, position):
            row = column if lowered == powers else index  # a repeated column keeps its own row
            to_raw[row, column] = math.prod(part.coefficient(k) for part, (_, k) in zip(scaled, lowered))
        columns.append(scaled)
        ratios = [sizes[variable] / spreads[variable] for variable in centred if spreads[variable]]
        magnification = max([magnification, *ratios])
    # Centring magnifies the inputs' rounding, which then hides an exact dependence between columns.
    tolerance = min(max(_LEAST_RANK_TOLERANCE, _INPUT_ROUNDING * magnification), _GREATEST_RANK_TOLERANCE)
    return Conditioning(columns, to_raw, tolerance)


def exact_product(matrix: Floats, *parts: Floats) -> Floats:
    """matrix @ sum(parts), rounded once: raw coefficients are small differences of large terms."""
    exact = [sum(map(Fraction, values)) for values in zip(*parts)]
    return np.array([float(sum(Fraction(row[j]) * exact[j] for j in np.flatnonzero(row))) for row in matrix])
