"""Decide what each column holds: numbers, dates or the levels of a factor."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook.arrays import Floats, Mask
from fitbook.config.schema import DatasetSpec
from fitbook.load.cell_problems import LONG_INTEGER
from fitbook.load.dates import UNITS, read_dates, split_date
from fitbook.load.frame import Column, Frame
from fitbook.load.numbers import matches, read_numbers
from fitbook.load.table import Table
from fitbook.words import fold, listing, quote

# Censored, bracketed or unit-bearing numbers: no numbers, yet no names of levels either.
_ALMOST_NUMBER = r"^([<>≤≥~$€£]=? ?-?[\d.,]+|\([\d.,]+\)|[\d.,]+-|[-−]?[\d.,]*\d( ?[%*€]| [^\s\d]\S*))$"
_TRUTH = {"true": 1.0, "false": 0.0}


def _float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _with_levels(column: Column, cells: pa.Array, absent: Mask, listed: Sequence[str] | None) -> Column:
    encoded = pc.if_else(pa.array(absent), None, cells).dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy()
    texts = [unicodedata.normalize("NFC", text).replace("μ", "µ") for text in encoded.dictionary.to_pylist()]
    values = np.full(len(texts) + 1, np.nan)
    values[codes] = column.values
    texts = [t.replace("−", "-") if np.isfinite(v) else t for t, v in zip(texts, values)]
    texts = [t.replace(",", ".") if _float(t.replace(",", ".")) == v else t for t, v in zip(texts, values)]
    listed = [unicodedata.normalize("NFC", level).replace("μ", "µ") for level in listed or ()]
    if listed:
        # A listed level that no cell spells exactly stands for the cells of its value: 1 for 1.0.
        by_value = {_float(level): level for level in set(listed) - set(texts)}
        spelt = set(listed)
        texts = [text if text in spelt else by_value.get(value, text) for text, value in zip(texts, values)]
    by_number = bool(np.isfinite(values[:-1]).all())
    order = sorted(zip(values if by_number else np.zeros(len(texts)), map(str.casefold, texts), texts))
    levels = {level: code for code, level in enumerate(dict.fromkeys([*listed, *(text for *_, text in order)]))}
    recode = np.array([*(levels[text] for text in texts), -1], np.int32)
    return replace(column, codes=recode[codes], levels=tuple(levels), listed=len(listed) or None)


def _holds_numbers(present: pa.Array, numeric: Mask) -> bool:
    """A column with stray words stays a number column, so that the words are reported and not fitted as levels."""
    numeric = numeric | matches(present, _ALMOST_NUMBER)
    distinct, distinct_numbers = len(present.unique()), len(present.filter(pa.array(numeric)).unique())
    if distinct_numbers == 1 and distinct > 2:
        return False  # one level is a digit, as in the drives 4, f and r
    if 2 * numeric.sum() >= len(present) or 2 * distinct_numbers >= max(distinct, 3):
        return True
    return 2 * distinct > len(present) and bool(matches(present, r"^-?[\d.,]+[^\s\d]\D*$").all())


def _as_dates(cells: pa.Array, absent: Mask, setting: str | None) -> Column | None:
    examples = cells.filter(pa.array(~absent))[:50].to_pylist()
    if 2 * sum(split_date(text) is not None for text in examples) < max(len(examples), 1):
        return None
    encoded = cells.dictionary_encode()
    kind, values, day_first = read_dates(encoded.dictionary.to_pylist(), setting)
    return Column(kind, np.where(absent, np.nan, values[encoded.indices.to_numpy()]), day_first=day_first)


def _absent(cells: pa.Array, values: Floats, spec: DatasetSpec, listed: Sequence[str]) -> Mask:
    absent = np.isin(values, [_float(text) for text in spec.missing])
    if (unread := np.isnan(values)).any():
        tokens = pa.array({"", "NA", "NaN", "nan", *spec.missing} - set(listed), pa.large_string())
        absent[unread] = pc.is_in(cells.filter(pa.array(unread)), tokens).to_numpy(zero_copy_only=False)
    return absent


def _too_long(cells: pa.Array, values: Floats) -> Mask:
    """Whole numbers that a float would round by a noticeable part of the column's spread."""
    rounding = np.spacing(np.fmax.reduce(np.abs(values), initial=0))
    if rounding > 1 and rounding > 1e-8 * (np.nanmax(values) - np.nanmin(values)):
        return matches(cells, LONG_INTEGER)
    return np.zeros(len(values), bool)


def _column(name: str, table: Table, spec: DatasetSpec, labelled: bool) -> tuple[Column, list[str]]:
    cells, listed = table.cells[name], spec.factors.get(name)
    values, numeric, conventions = read_numbers(cells, table.delimiter, spec.decimal, table.sample)
    absent = _absent(cells, values, spec, listed or ())
    values[absent] = np.nan
    column = Column("number", values)
    if not (numeric | absent).all():
        if dates := _as_dates(cells, absent, spec.dates):
            column, conventions = dates, []
        elif not _holds_numbers(cells.filter(pa.array(~absent)), numeric[~absent]):
            column, conventions = Column("factor", values), []
    if column.kind == "number":
        values[_too_long(cells, values)] = np.nan
    if listed is not None:
        column = replace(column, kind="factor")
    if labelled or column.kind == "factor" or (np.isnan(column.values) & ~absent).any():
        column = _with_levels(column, cells, absent, listed)
    if 0 < len(column.levels) <= 6 and all(fold(level) in _TRUTH for level in column.levels):
        truth = np.array([*(_TRUTH[fold(level)] for level in column.levels), np.nan])
        column = replace(column, values=truth[column.codes])
    if column.kind in UNITS:
        order = {None: "", True: ", day first", False: ", month first"}[column.day_first]
        conventions = [f"as {UNITS[column.kind]}{order}"]
    return column, conventions


def type_columns(table: Table, spec: DatasetSpec, labelled: Collection[str]) -> Frame:
    """`labelled` names the columns whose text is needed even if they hold numbers. Uses up the table's cells."""
    columns: dict[str, Column] = {}
    found: dict[str, list[str]] = {}
    for name in list(table.cells):
        columns[name], conventions = _column(name, table, spec, name in labelled)
        del table.cells[name]
        for convention in conventions:
            found.setdefault(convention, []).append(quote(name))
    table.notes += [f"{listing(names)}: read {convention}." for convention, names in found.items()]
    return Frame(columns, np.arange(1, table.size + 1), table.lines, table.source, table.line_word)
