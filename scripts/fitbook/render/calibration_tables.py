"""The tables of a standard curve."""

from fitbook.diagnose.calibration import CV_LIMIT, RECOVERY_LIMITS
from fitbook.render import numbers
from fitbook.render.document import Table
from fitbook.render.model_tables import ModelTables
from fitbook.render.tabulate import (
    ESTIMATE,
    Column,
    confidence,
    decimals,
    number,
    tabulate,
    whole,
    words,
)
from fitbook.tables import Row


def unknown_rows(tables: ModelTables) -> list[Row]:
    limits = {
        row["quantity"]: row["estimate"]
        for row in tables.model.rows("quantities")
        if row["quantity"] in ("LLOQ", "ULOQ") and not row["flag"]
    }
    rows = tables.supported(tables.model.rows("unknowns"), "standard")
    for row in rows:
        if limits and not row["flag"] and not limits["LLOQ"] <= row["estimate"] / row["dilution"] <= limits["ULOQ"]:
            row["remark"] = "outside the quantifiable range"
    return rows


def unknowns_table(tables: ModelTables, rows: list[Row], by: str = "") -> Table:
    diluted = any(row["dilution"] != 1 for row in rows)
    columns = [
        words(by, "group"),
        Column("Sample", lambda row: row["sample"] or str(row["point"]), False),
        whole("n", "replicates"),
        number("Reading", "response"),
    ]
    columns += [number("Dilution", "dilution", numbers.plain)] if diluted else []
    columns += [
        ESTIMATE._replace(header=tables.labels.full([*tables.spec.predictors, ""][0])),
        confidence(tables.level),
        words("Remark", "remark"),
    ]
    note = "Intervals include the noise of the readings as well as the fit's uncertainty." + (
        " Results are multiplied by the dilution." if diluted else ""
    )
    return tabulate("Unknowns", rows, columns, note, "unknowns", lambda row: row["remark"])


def standards_table(tables: ModelTables) -> Table:
    remarks = {"": "", "off_curve": "a replicate is off the curve", "out_of_tolerance": "out of tolerance"}
    columns = [
        number("Nominal", "nominal", numbers.plain),
        whole("n", "replicates"),
        number("Back-calculated", "estimate"),
    ]
    columns += [
        decimals("Recovery (%)", "recovery", 1),
        decimals("CV (%)", "cv", 1),
        Column("Remark", lambda row: remarks[row["flag"]], False),
    ]
    note = (
        f"The tolerance is a recovery of {RECOVERY_LIMITS[0]} to {RECOVERY_LIMITS[1]}% and a CV of at most {CV_LIMIT}%."
    )
    return tabulate("Standards", tables.model.rows("standards"), columns, note, "standards", lambda row: row["flag"])
