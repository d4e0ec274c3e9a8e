"""The tables of a standard curve."""

from fitbook.config.model import Tolerance
from fitbook.render.document import TableBlock
from fitbook.render.tabulate import ESTIMATE, confidence, decimals, number, tabulate, whole, words
from fitbook.results.estimates import Flag, Standard, Unknown
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.wording.remarks import unknown_remark

_REMARKS = {Flag.NONE: "", Flag.OFF_CURVE: "a replicate is off the curve", Flag.OUT_OF_TOLERANCE: "out of tolerance"}
_REPLICATES = whole("n", lambda row: row.replicates)


def unknowns_table(by_group: dict[str, list[Unknown]], labels: Labels, level: float, by: str = "") -> TableBlock | None:
    rows = [(group, unknown) for group, unknowns in by_group.items() for unknown in unknowns]
    if not rows:
        return None
    predictor = rows[0][1].unit_of
    assert predictor
    columns = [words("Sample", lambda row: row.name), _REPLICATES, number("Reading", lambda row: row.response)]
    note = "Intervals include the noise of the readings as well as the fit's uncertainty."
    if any(unknown.dilution > 1 or unknown.dilution < 1 for _, unknown in rows):
        columns.append(number("Dilution", lambda row: row.dilution, numbers.plain))
        note += " Results allow for the dilution."
    remark = words("Remark", lambda row: unknown_remark(row, labels))
    columns += [
        ESTIMATE.titled(labels.of(predictor, with_unit=True)),
        confidence(level),
        decimals("CV (%)", lambda row: row.cv, 1),
    ]
    columns += [
        number("Nominal", lambda row: row.nominal, numbers.plain),
        decimals("Recovery (%)", lambda row: row.recovery, 1),
        remark,
    ]
    columns = [words(by, lambda row: row[0]), *(column.of(lambda row: row[1]) for column in columns)]
    return tabulate("Unknowns", rows, columns, note, "unknowns", columns[-1].cell)


def standards_table(standards: list[Standard], tolerance: Tolerance) -> TableBlock:
    columns = [
        number("Nominal", lambda row: row.nominal, numbers.plain),
        _REPLICATES,
        number("Back-calculated", lambda row: row.estimate),
        decimals("Recovery (%)", lambda row: row.recovery, 1),
        decimals("CV (%)", lambda row: row.cv, 1),
        words("Remark", lambda row: _REMARKS[row.flag]),
    ]
    ends = f" ({tolerance.at_limits:g}% at the two ends)" if tolerance.at_limits != tolerance.recovery else ""
    recovery = f"a recovery within {tolerance.recovery:g}% of nominal{ends}"
    note = f"The tolerance is {recovery}, and a CV of at most {tolerance.cv:g}%."
    return tabulate("Standards", standards, columns, note, "standards", lambda row: row.flag)
