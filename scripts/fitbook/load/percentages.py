"""Columns with percent signs. 99.1% is 0.991, as it is in a workbook's cell."""

from collections.abc import Sequence

import numpy as np

from fitbook.arrays import Mask
from fitbook.load.numbers import Numbers, read_typed

CONVENTION = "as percentages, so that 50% is 0.5"


def listed_as_missing(numbers: Numbers, missing: Sequence[str]) -> Mask:
    """Both -999 and -999% under `missing` stand for the cell -999%."""
    percentages = read_typed([f"{text.removesuffix('%')}%" for text in missing])
    return numbers.percent & np.isin(numbers.values, percentages.values)


def on_another_scale(numbers: Numbers, counted: Mask, stores_numbers: bool) -> Mask:
    """Where a column mixes 99.1% with a bare 97.4 or 0.974, the cells of the rarer form. Zero fits both."""
    nonzero = counted & (np.abs(numbers.values) > 0)
    percent = nonzero & numbers.percent
    bare = nonzero & ~numbers.percent
    if not (percent.any() and bare.any()):
        return np.zeros(len(counted), bool)
    if stores_numbers:
        # A workbook's own percent cells are bare fractions. The two readings are a factor of 100 apart.
        ratio = np.median(np.abs(numbers.values[bare])) / np.median(np.abs(numbers.values[percent]))
        if ratio < 10:
            return np.zeros(len(counted), bool)
    return bare if bare.sum() < percent.sum() else percent
