"""Dilutions as people write them: 25, 1:25, 1/25 and 25x are all 25-fold."""

import re

import numpy as np

from fitbook.arrays import Floats
from fitbook.load.frame import Frame
from fitbook.words import fold, quote

_NUMBER = r"(\d{1,3}(?:[, ']\d{3})+(?![\d.,])|\d+(?:[.,]\d+)?)"
_RATIO = re.compile(rf"{_NUMBER} ?(?::|/|in) ?{_NUMBER}")
_FOLD = re.compile(rf"[x×] ?{_NUMBER}|{_NUMBER}[ -]?(?:[x×]|fold)")
_STORED_TIME = re.compile(r"(\d+):(\d\d):00")  # what a spreadsheet makes of a typed 1:25
_UNDILUTED = ("neat", "undiluted", "none")
_AS_TEXT = "A spreadsheet turns a typed 1:100 or 1/25 into a time or a date: write the factor alone, as 100."


def _number(text: str) -> float:
    grouped = re.fullmatch(r"[1-9]\d{0,2}(?:[, ']\d{3})+", text)
    return float(re.sub(r"[, ']", "", text) if grouped else text.replace(",", "."))


def _factor(text: str) -> float:
    """NaN if the text is no dilution. Ratios count parts of sample to parts in all."""
    text = fold(text)
    if text in _UNDILUTED:
        return 1.0
    if match := _STORED_TIME.fullmatch(text):
        return float(match[2]) if int(match[1]) == 1 else np.nan
    if match := _RATIO.fullmatch(text):
        sample, total = map(_number, match.groups())
        return total / sample if 0 < sample <= total else np.nan
    if match := _FOLD.fullmatch(text):
        return _number(match[1] or match[2])
    return np.nan


def read_dilutions(frame: Frame, name: str) -> Floats:
    """The factor by which each row's result is multiplied. An empty cell is 1."""
    column = frame.columns[name]
    written = np.isnan(column.values) & ~frame.missing(name)
    factors = np.nan_to_num(column.values, nan=1)
    texts = frame.labels(name)
    factors[written] = [_factor(texts[index]) for index in np.flatnonzero(written)]
    bad = ~(factors > 0)
    if any(_STORED_TIME.fullmatch(text) for text in texts):
        bad |= factors != np.round(factors)  # 1:100 is stored as a ninth of a day
    if bad.any():
        index = int(np.argmax(bad))
        problem = f"{quote(texts[index])} is not a dilution, which must be above zero, as in 25, 1:25, 1/25 or 25x."
        raise frame.error(index, name, problem if factors[index] <= 0 else f"{problem} {_AS_TEXT}")
    return factors
