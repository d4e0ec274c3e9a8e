"""A file of each kind that fitbook reads, at some multiple of its usual size.

Each writer takes a folder and that multiple, and returns the dataset's keys. Every file gives a column y.
"""

import csv
from collections.abc import Callable
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pandas as pd
import xlwt

Writer = Callable[[Path, int], dict]

WELLS = [f"{row}{column}" for row in ascii_uppercase[:16] for column in range(1, 25)]


def table(rows: int, levels: int = 4) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    x = np.resize([0.1, 0.3, 1, 2, 3, 5, 10, 30], rows)
    share = x / (2 + x)
    columns = {"x": x, "z": random.normal(size=rows), "g": [f"g{row * levels // rows}" for row in range(rows)]}
    return pd.DataFrame(columns | {"y": share + random.normal(0, 0.02, rows), "k": random.binomial(20, share)})


def _saved(name: str, rows: int, save: Callable[[pd.DataFrame, Path], object], **keys) -> Writer:
    def write(folder: Path, times: int) -> dict:
        save(table(rows * times, rows * times // 100).round(5), folder / name)
        return {"path": name, "models": {"m": "y ~ x + g"}, **keys}

    return write


def _as_csv(**options) -> Callable[[pd.DataFrame, Path], object]:
    return lambda data, path: data.to_csv(path, index=False, **options)


def _as_sheet(data: pd.DataFrame, path: Path) -> None:
    data.to_excel(path, index=False)


def _as_xls(data: pd.DataFrame, path: Path) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for (row, column), value in np.ndenumerate(np.vstack([data.columns, data.astype(object)])):
        sheet.write(row, column, value)
    book.save(path)


def _with_dates(data: pd.DataFrame, path: Path) -> None:
    data.assign(x=pd.date_range("2020-01-01", periods=len(data), freq="min")).to_csv(path, index=False)


def _as_prism(data: pd.DataFrame, path: Path) -> None:
    def column(tag: str, title: str, values: pd.Series) -> str:
        cells = "".join(f"<d>{value}</d>" for value in values)
        return f"<{tag}><Title>{title}</Title><Subcolumn>{cells}</Subcolumn></{tag}>"

    columns = [column("XColumn", "x", data.x), column("YColumn", "a", data.y), column("YColumn", "b", data.z)]
    path.write_text(f"<GraphPadPrismFile><Table><Title>Data</Title>{''.join(columns)}</Table></GraphPadPrismFile>")


def _readings(sets: int) -> np.ndarray:
    return np.random.default_rng(sets).uniform(0.1, 2, (sets, len(WELLS))).round(3)


def _grids(sets: int, letters: bool = True, numbers: bool = True) -> str:
    grids = (pd.DataFrame(own.reshape(16, 24), list(ascii_uppercase[:16]), range(1, 25)) for own in _readings(sets))
    return "\n".join("Absorbance\n" + grid.to_csv(index=letters, header=numbers) for grid in grids)


def _course(sets: int) -> pd.DataFrame:
    return pd.DataFrame(_readings(sets), pd.Index(np.arange(sets) * 60, name="Time [s]"), WELLS)


def _listed(sets: int, key: str) -> str:
    long = pd.DataFrame(_readings(sets), pd.RangeIndex(1, sets + 1, name=key), pd.Index(WELLS, name="Well")).stack()
    return long.rename("Absorbance").to_csv()


def _export(text: Callable[[int], str], **keys) -> Writer:
    """Of ten plates, or ten times."""

    def write(folder: Path, times: int) -> dict:
        (folder / "a.csv").write_text(text(10 * times))
        roles = np.resize(["low", "high", "sample", "sample"], len(WELLS))
        pd.DataFrame({"well": WELLS, "role": roles}).to_csv(folder / "layout.csv", index=False)
        return {"path": "a.csv", "plate": {"y": "Absorbance"}, "models": {"m": "y ~ 1"}, **keys}

    return write


_CONTROLS = {"response": "y", "zero": 'role == "low"', "hundred": 'role == "high"'}
_GROUPWISE = {"centred": {"value": "y - median(y)", "per": ["g"]}, "scaled": {"value": "centred / sd(y)", "per": ["g"]}}

FILES: dict[str, Writer] = {
    "CSV, 10,000 rows": _saved("a.csv", 10_000, _as_csv()),
    "CSV with quotes": _saved("a.csv", 10_000, _as_csv(quoting=csv.QUOTE_NONNUMERIC)),
    "CSV with decimal commas": _saved("a.csv", 10_000, _as_csv(sep=";", decimal=",")),
    "CSV with quoted decimal commas": _saved("a.csv", 10_000, _as_csv(decimal=",")),
    "CSV with empty lines between the rows": _saved("a.csv", 10_000, _as_csv(lineterminator="\n\n")),
    "CSV with timestamps": _saved("a.csv", 10_000, _with_dates),
    "TSV in UTF-16": _saved("a.tsv", 10_000, _as_csv(sep="\t", encoding="utf-16")),
    "gzip": _saved("a.csv.gz", 10_000, _as_csv()),
    "Parquet": _saved("a.parquet", 10_000, pd.DataFrame.to_parquet),
    "xlsx, 5,000 rows": _saved("a.xlsx", 5_000, _as_sheet),
    "xls, 5,000 rows": _saved("a.xls", 5_000, _as_xls),
    "ods, 500 rows": _saved("a.ods", 500, _as_sheet),
    "Prism, 2,000 values": _saved("a.pzfx", 1_000, _as_prism, models={"m": "y ~ x + group"}),
    "wide, 30,000 values": _saved("a.csv", 10_000, _as_csv(), wide={"keep": ["x", "g"]}, models={"m": "value ~ x"}),
    "derived columns": _saved("a.csv", 10_000, _as_csv(), columns={"w": "ifelse(x > 1, log(x), z) * k"}),
    "group-wise columns": _saved("a.csv", 10_000, _as_csv(), columns=_GROUPWISE),
    "by, 100 groups": _saved("a.csv", 10_000, _as_csv(), by="g", models={"m": "y ~ x"}),
    "grids, 10 plates of 384": _export(_grids),
    "grids with no letters": _export(lambda sets: _grids(sets, letters=False)),
    "grids with no numbers": _export(lambda sets: _grids(sets, numbers=False)),
    "grids with a layout and controls": _export(_grids, layout="layout.csv", controls=_CONTROLS),
    "a list of wells, 10 plates": _export(lambda sets: _listed(sets, "Plate")),
    "a list of wells, 10 times": _export(lambda sets: _listed(sets, "Time [s]")),
    "a time course, wells across": _export(lambda sets: _course(sets).to_csv(), plate="y"),
    "a time course, wells down": _export(lambda sets: _course(sets).T.add_suffix(" s").to_csv(), plate="y"),
}
