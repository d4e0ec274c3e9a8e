"""Centre and scale a design's columns without changing the model, and keep the map back to the user's terms."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np

from fitbook.arrays import Floats

Powers = tuple[tuple[int, int], ...]  # (which number column, its power)
Monomial = tuple[Powers, Hashable]  # with the factor levels that it is multiplied by


def short_centre(values: Floats) -> float:
    """Near the mean, with so few binary digits that subtracting it is exact for most data."""
    spread = float(np.ptp(values))
    if not spread:
        return float(values[0])
    step = _power_of_two(spread) / 32
    return round(float(np.mean(values)) / step) * step


def _power_of_two(size: float) -> float:
    return math.ldexp(1, math.frexp(size)[1]) if size else 1.0


@dataclass(frozen=True)
class Conditioning:
    shifts: list[list[tuple[int, int, float, float]]]  # for each column: number column, power, centre, scale
    to_raw: Floats  # raw coefficients = to_raw @ conditioned coefficients
    rank_tolerance: float


def _lower(
    powers: Powers, centred: Sequence[int], rest: Hashable, position: dict[Monomial, int]
) -> list[tuple[int, Powers]]:
    """The columns that centring brings in, or nothing if the model lacks one of them."""
    found = []
    for lowered in product(
        *([(base, k) for k in range(power + 1) if k == power or base in centred] for base, power in powers)
    ):
        index = position.get((tuple(pair for pair in lowered if pair[1]), rest))
        if index is None:
            return []
        found.append((index, lowered))
    return found


def condition(monomials: Sequence[Monomial], numbers: Sequence[Floats]) -> Conditioning:
    centres = [short_centre(values) for values in numbers]
    sizes = [float(np.abs(values).max()) for values in numbers]
    spreads = [float(np.abs(values - centre).max()) for values, centre in zip(numbers, centres)]
    position = {monomial: index for index, monomial in reversed(list(enumerate(monomials)))}
    to_raw, shifts, lost = np.zeros((len(monomials),) * 2), [], 0.0
    for column, (powers, rest) in enumerate(monomials):
        centred = [base for base, _ in powers if _lower(powers, [base], rest, position)]
        if not (lower := _lower(powers, centred, rest, position)):
            centred, lower = [], [(column, powers)]
        shift = [
            (
                base,
                power,
                *(
                    (centres[base], _power_of_two(spreads[base]))
                    if base in centred
                    else (0.0, _power_of_two(sizes[base]))
                ),
            )
            for base, power in powers
        ]
        for index, lowered in lower:
            to_raw[column if lowered == powers else index, column] = math.prod(
                math.comb(power, k) * np.float64(-centre / scale) ** (power - k) / np.float64(scale) ** k
                for (_, power, centre, scale), (_, k) in zip(shift, lowered)
            )
        shifts.append(shift)
        lost = max([lost, *(sizes[base] / spreads[base] for base in centred if spreads[base])])
    # Centring magnifies the inputs' rounding, which then hides an exact dependence between columns.
    return Conditioning(shifts, to_raw, min(max(1e-10, 2e-14 * lost), 1e-7))


def exact_product(matrix: Floats, *parts: Floats) -> Floats:
    """matrix @ sum(parts), rounded once: raw coefficients are small differences of large terms."""
    exact = [sum(map(Fraction, values)) for values in zip(*parts)]
    return np.array([float(sum(Fraction(row[j]) * exact[j] for j in np.flatnonzero(row))) for row in matrix])
