"""Decide what each column holds: numbers, dates or the levels of a factor."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitbook.arrays import Floats, Mask
from fitbook.config.schema import DatasetSpec
from fitbook.load import percentages
from fitbook.load.beyond import Beyond
from fitbook.load.cell_problems import ABOVE_BOUND, BELOW_BOUND, LONG_INTEGER, NEVER_CALCULATED, NO_VALUE
from fitbook.load.cells import is_among, matches
from fitbook.load.dates import read_dates, split_date
from fitbook.load.frame import Column, Frame
from fitbook.load.needs import censored_columns, dilution_columns
from fitbook.load.numbers import Numbers, read_numbers
from fitbook.load.table import Table
from fitbook.words import fold, listing, quote

# Censored, bracketed or unit-bearing numbers: no numbers, yet no names of levels either.
_ALMOST_NUMBER = r"^([<>≤≥~$€£]=? ?-?[\d.,]+|\([\d.,]+\)|[\d.,]+-|[-−]?[\d.,]*\d( ?[%*€]| [^\s\d]\S*))$"
_BOUND_SIGN = r"^[<>≤≥]=? ?"
_SPAN = r"^\d[\d.,]* ?(-|–|to) ?\d[\d.,]*$"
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
    texts = [text.rstrip("\x00") for text in texts]  # the padding of fixed-width exports
    values = np.full(len(texts) + 1, np.nan)
    values[codes] = column.values
    texts = [t.replace("−", "-") if np.isfinite(v) else t for t, v in zip(texts, values)]
    texts = [t.replace(",", ".") if "," in t and _float(t.replace(",", ".")) == v else t for t, v in zip(texts, values)]
    listed = [unicodedata.normalize("NFC", level).replace("μ", "µ") for level in listed or ()]
    if listed:
        # A listed level that no cell spells exactly stands for the cells of its value: 1 for 1.0.
        by_value = {_float(level): level for level in set(listed) - set(texts)}
        spelt = set(listed)
        texts = [text if text in spelt else by_value.get(value, text) for text, value in zip(texts, values)]
    # Levels such as 5% and 10% sort as text, as they do in R.
    by_number = np.isfinite(values[:-1]).all() and not any(text.endswith("%") for text in texts)
    order = sorted(zip(values if by_number else np.zeros(len(texts)), map(str.casefold, texts), texts))
    levels = {level: code for code, level in enumerate(dict.fromkeys([*listed, *(text for *_, text in order)]))}
    recode = np.array([*(levels[text] for text in texts), -1], np.int32)
    return replace(column, codes=recode[codes], levels=tuple(levels), listed=len(listed) or None)


def level_named(levels: Sequence[str], typed: str) -> int | None:
    """The level that a config means: spelt alike or, failing that, of the same number or but for case."""
    tests = (typed.__eq__, lambda level: _float(level) == _float(typed), lambda level: fold(level) == fold(typed))
    return next((code for test in tests for code, level in enumerate(levels) if test(level)), None)


def _with_first_level(column: Column, typed: str) -> Column:
    first = level_named(column.levels[: column.listed], typed)
    if not first:
        return column
    order = [first, *range(first), *range(first + 1, len(column.levels))]
    recode = np.append(np.argsort(order), -1).astype(np.int32)
    return replace(column, codes=recode[column.codes], levels=tuple(column.levels[code] for code in order))


def _holds_numbers(present: pa.Array, numeric: Mask) -> bool:
    """A column with stray words stays a number column, so that the words are reported and not fitted as levels."""
    if not numeric.any() and matches(present, _SPAN).any():
        return False  # classes, such as <25, 25-29 and >35
    numeric = numeric | matches(present, _ALMOST_NUMBER)
    distinct, distinct_numbers = len(present.unique()), len(present.filter(pa.array(numeric)).unique())
    if distinct_numbers == 1 and distinct > 2:
        return False  # one level is a digit, as in the drives 4, f and r
    if 2 * numeric.sum() >= len(present) or 2 * distinct_numbers >= max(distinct, 3):
        return True
    return 2 * distinct > len(present) and bool(matches(present, r"^-?[\d.,]+[^\s\d]\D*$").all())


def _as_dates(cells: pa.Array, absent: Mask, counted: Mask, spec: DatasetSpec) -> tuple[Column, list[str]] | None:
    examples = cells.filter(pa.array(counted))[:50].to_pylist()
    if 2 * sum(split_date(text) is not None for text in examples) < max(len(examples), 1):
        return None
    day_first = spec.dates == "day_first" if spec.dates else None
    minutes_first = spec.times == "minutes_seconds" if spec.times else None
    encoded = cells.dictionary_encode()
    dates = read_dates(encoded.dictionary.to_pylist(), day_first, minutes_first)
    values = np.where(absent, np.nan, dates.values[encoded.indices.to_numpy()])
    column = Column(dates.kind, values, day_first=dates.day_first, minutes_first=dates.minutes_first or minutes_first)
    return column, [dates.convention]


def _absent(cells: pa.Array, numbers: Numbers, spec: DatasetSpec, listed: Sequence[str]) -> Mask:
    absent = np.isin(numbers.values, [_float(text) for text in spec.missing]) & ~numbers.percent
    if spec.missing and numbers.percent.any():
        absent |= percentages.listed_as_missing(numbers, [text for text in spec.missing if text not in listed])
    if (unread := np.isnan(numbers.values)).any():
        absent[unread] = is_among(cells.filter(pa.array(unread)), {*NO_VALUE, *spec.missing} - set(listed))
    return absent


def _spelt_as(cells: pa.Array, numbers: Numbers, spellings: Sequence[str]) -> Mask:
    return is_among(cells, spellings) | np.isin(numbers.values, [_float(text) for text in spellings])


def _beyond(name: str, numbers: Numbers, table: Table, spec: DatasetSpec) -> Beyond | None:
    cells = table.cells[name]
    censored = name in censored_columns(spec)
    if not (spec.above or spec.below or censored):
        return None
    above = _spelt_as(cells, numbers, spec.above)
    below = _spelt_as(cells, numbers, spec.below)
    if censored:
        above |= matches(cells, ABOVE_BOUND)
        below |= matches(cells, BELOW_BOUND)
    either = above | below
    if not either.any():
        return None
    signed = cells.filter(pa.array(either))
    bare = pc.replace_substring_regex(signed, _BOUND_SIGN, "")
    limits = np.full(len(cells), np.nan)
    limits[either] = read_numbers(bare, table.delimiter, spec.decimal, table.sample).values
    limits[either] = np.where(matches(signed, _BOUND_SIGN), limits[either], np.nan)
    return Beyond(above, below, limits)


def _too_long(cells: pa.Array, values: Floats) -> Mask:
    """Whole numbers that a float would round by a noticeable part of the column's spread."""
    rounding = np.spacing(np.fmax.reduce(np.abs(values), initial=0))
    if rounding > 1 and rounding > 1e-8 * (np.nanmax(values) - np.nanmin(values)):
        return matches(cells, LONG_INTEGER)
    return np.zeros(len(values), bool)


def _as_numbers(cells: pa.Array, numbers: Numbers, counted: Mask, table: Table) -> tuple[Column, list[str]]:
    values = numbers.values
    values[_too_long(cells, values)] = np.nan
    if not (numbers.percent & counted).any():
        return Column("number", values), numbers.conventions
    unclear = percentages.on_another_scale(numbers, counted, stores_numbers=table.delimiter is None)
    values[unclear] = np.nan
    conventions = list(numbers.conventions)
    if (numbers.percent & np.isfinite(values)).any():
        conventions.append(percentages.CONVENTION)
    return Column("number", values, mixed_percent=bool(unclear.any())), conventions


def _by_content(name: str, numbers: Numbers, absent: Mask, table: Table, spec: DatasetSpec) -> tuple[Column, list[str]]:
    cells = table.cells[name]
    counted = ~absent & ~table.doubted()  # the cells that have a say in the column's kind
    if table.sheet is not None:
        counted &= ~is_among(cells, [NEVER_CALCULATED])
    if name not in table.number_columns and not numbers.numeric[counted].all():
        if dates := _as_dates(cells, absent, counted, spec):
            return dates
        if not _holds_numbers(cells.filter(pa.array(counted)), numbers.numeric[counted]):
            return Column("factor", np.where(numbers.percent, np.nan, numbers.values)), []
    return _as_numbers(cells, numbers, counted, table)


def _column(name: str, table: Table, spec: DatasetSpec, labelled: bool) -> tuple[Column, list[str]]:
    """The column, and the conventions under which it was read."""
    cells = table.cells[name]
    listed = spec.factors.get(name)
    if listed is None and name in table.levels:
        listed = [level for level in table.levels[name] if level and level not in spec.missing]
    if listed is None and name in spec.reference:
        listed = []
    numbers = read_numbers(cells, table.delimiter, spec.decimal, table.sample)
    absent = _absent(cells, numbers, spec, listed or ())
    numbers.values[absent] = np.nan
    if name in dilution_columns(spec):
        return _with_levels(Column("factor", numbers.values), cells, absent, None), []
    beyond = None if listed is not None else _beyond(name, numbers, table, spec)
    column, conventions = _by_content(name, numbers, absent | beyond.either if beyond else absent, table, spec)
    if beyond and column.kind == "number":  # among names, High is a name
        absent |= beyond.either
        column = replace(column, values=np.where(absent, np.nan, column.values), beyond=beyond)
    if listed is not None:
        if column.kind != "number" or numbers.percent.any():
            conventions = []  # levels stay as they were typed
        column = replace(column, kind="factor")
    if labelled or column.kind == "factor" or (np.isnan(column.values) & ~absent).any():
        column = _with_levels(column, cells, absent, listed)
    if name in spec.reference:
        column = _with_first_level(column, spec.reference[name])
    if 0 < len(column.levels) <= 6 and all(fold(level) in _TRUTH for level in column.levels):
        truth = np.array([*(_TRUTH[fold(level)] for level in column.levels), np.nan])
        column = replace(column, values=truth[column.codes])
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
    pa.default_memory_pool().release_unused()  # Arrow would keep the cells' memory, where numpy cannot use it
    table.notes += [f"{listing(names)}: read {convention}." for convention, names in found.items()]
    return Frame(columns, np.arange(1, table.size + 1, dtype=np.int32), table.lines, table.source, table.line_word)
