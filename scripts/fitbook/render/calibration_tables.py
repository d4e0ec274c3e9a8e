"""The tables of a standard curve."""

import re
from dataclasses import replace

from fitbook.config.model import Tolerance
from fitbook.render.document import TableBlock
from fitbook.render.tabulate import ESTIMATE, confidence, decimals, number, tabulate, whole, words
from fitbook.results.estimates import Flag, Standard, Unknown
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import unknown_remark

_REMARKS = {Flag.NONE: "", Flag.OFF_CURVE: "a replicate is off the curve", Flag.OUT_OF_TOLERANCE: "out of tolerance"}
_REPLICATES = whole("n", lambda row: row.replicates)
_RECOVERY = decimals("Recovery (%)", lambda row: row.recovery, 1)
_CV = decimals("CV (%)", lambda row: row.cv, 1)


def _natural_order(unknown: Unknown) -> list[str]:
    """S2 before S10. A plate's own order would run across its rows."""
    return [part.zfill(12) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", unknown.name)]


def in_reading_order(unknowns: list[Unknown]) -> list[Unknown]:
    """The samples, and then the QC samples from low to high."""
    samples = [unknown for unknown in unknowns if unknown.passed is None]
    controls = sorted((each for each in unknowns if each.passed is not None), key=lambda each: each.nominal)
    on_plate = any(unknown.wells for unknown in unknowns)
    return (sorted(samples, key=_natural_order) if on_plate else samples) + controls


def _samples_table(caption: str, rows: list[tuple[str, Unknown]], labels: Labels, level: float, by: str) -> TableBlock:
    predictor = rows[0][1].unit_of
    assert predictor
    columns = [words("Sample", lambda row: row.name)]
    if any(unknown.wells for _, unknown in rows):
        columns.append(words("Wells", lambda row: row.wells.replace(", ", ",\u00a0", 2)))
    else:
        columns.append(_REPLICATES)
    columns.append(number("Reading", lambda row: row.response))
    note = "Intervals include the noise of the readings as well as the fit's uncertainty."
    if any(unknown.dilution != 1 and numbers.known(unknown.dilution) for _, unknown in rows):
        columns.append(number("Dilution", lambda row: row.dilution, numbers.plain))
        note += " Results and limits allow for the dilution."
    columns += [ESTIMATE.titled(labels.of(predictor, with_unit=True)), confidence(level), _CV]
    columns += [number("Nominal", lambda row: row.nominal, numbers.plain), _RECOVERY]
    columns.append(words("Remark", lambda row: unknown_remark(row, labels)))
    columns = [words(by, lambda row: row[0]), *(column.of(lambda row: row[1]) for column in columns)]
    return replace(tabulate(caption, rows, columns, note, "unknowns", columns[-1].cell), is_list=True)


def unknowns_tables(by_group: dict[str, list[Unknown]], labels: Labels, level: float, by: str = "") -> list[TableBlock]:
    tables: dict[str, list[tuple[str, Unknown]]] = {"Unknowns": [], "QC samples": []}
    for group, unknowns in by_group.items():
        for each in in_reading_order(unknowns):
            tables["Unknowns" if each.passed is None else "QC samples"].append((group, each))
    return [_samples_table(caption, rows, labels, level, by) for caption, rows in tables.items() if rows]


def standards_table(standards: list[Standard], tolerance: Tolerance) -> TableBlock:
    columns = [
        number("Nominal", lambda row: row.nominal, numbers.plain),
        _REPLICATES,
        number("Back-calculated", lambda row: row.estimate),
        _RECOVERY,
        _CV,
        words("Remark", lambda row: _REMARKS[row.flag]),
    ]
    ends = f" ({tolerance.at_limits:g}% at the two ends)" if tolerance.at_limits != tolerance.recovery else ""
    recovery = f"a recovery within {tolerance.recovery:g}% of nominal{ends}"
    note = f"The tolerance is {recovery}, and a CV of at most {tolerance.cv:g}%."
    return tabulate("Standards", standards, columns, note, "standards", lambda row: row.flag)
