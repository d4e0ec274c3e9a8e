"""A seeded screen of 384-well plates, both as a reader's exports with a layout and as long tables."""

from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

ROWS = ascii_uppercase[:16]
COLUMNS = 24
DOSES = np.logspace(-2.5, 2, 10).round(5)
MODELS = {"m": {"family": "LL.4", "formula": "percent ~ dose"}}
PREAMBLE = """Plate information
Plate,Repeat,Barcode,Measured height,Chamber temperature at start,Label,Measurement date,
1,1,{barcode},14.35,22.00,LUM(1),1/15/2024 10:30:00 AM,

Results for LUM(1) - channel 1 (RLU)
"""


def _layout() -> pd.DataFrame:
    """Each row holds one compound at ten doses in duplicate, between two wells of each control."""
    row, column = np.indices((len(ROWS), COLUMNS)).reshape(2, -1)
    role = np.select([column < 2, column >= COLUMNS - 2], ["dmso", "kill"], "sample")
    wells = pd.DataFrame({"well": [f"{ROWS[r]}{c + 1}" for r, c in zip(row, column)], "role": role})
    wells["compound"] = np.where(role == "sample", np.char.add("c", row.astype(str)), "")
    wells["dose"] = np.where(role == "sample", DOSES[(column - 2) % len(DOSES)], np.nan)
    return wells


def _grid(corner: str, cells: pd.Series) -> str:
    grid = pd.DataFrame(cells.to_numpy().reshape(len(ROWS), COLUMNS), list(ROWS), range(1, COLUMNS + 1))
    return grid.to_csv(index_label=corner)


class Plates(NamedTuple):
    plates: list[pd.DataFrame]  # the layout's columns, and each well's signal

    def write_exports(self, folder: Path, formats: list[str]) -> dict:
        """Writes a file for each plate and one layout, and returns the config."""
        (folder / "data").mkdir(parents=True, exist_ok=True)
        layout = self.plates[0]
        (folder / "layout.csv").write_text(
            "\n".join(_grid(name, layout[name]) for name in ("role", "compound", "dose"))
        )
        for number, wells in enumerate(self.plates):
            export = PREAMBLE.format(barcode=f"P{number:04}") + _grid("", wells.signal)
            (folder / f"data/plate{number:04}.csv").write_text(export)
        dataset = {
            "path": "data/*.csv",
            "plate": "signal",
            "layout": "layout.csv",
            "controls": {"response": "signal", "zero": 'role == "dmso"', "hundred": 'role == "kill"'},
            "filter": 'role == "sample"',
        }
        return {"formats": formats, "datasets": [{**dataset, "by": "compound", "models": MODELS}]}

    def write_tables(self, folder: Path, formats: list[str]) -> dict:
        """Writes a file for each plate, with its samples' percentages ready, and returns the config."""
        (folder / "data").mkdir(parents=True, exist_ok=True)
        for number, wells in enumerate(self.plates):
            means = wells.groupby("role").signal.mean()
            table = wells.assign(percent=100 * (wells.signal - means["dmso"]) / (means["kill"] - means["dmso"]))
            table[table.role == "sample"].to_csv(folder / f"data/plate{number:04}.csv", index=False)
        return {"formats": formats, "datasets": [{"path": "data/*.csv", "by": "compound", "models": MODELS}]}


def plates(random: np.random.Generator, count: int) -> Plates:
    layout = _layout()
    found = []
    for _ in range(count):
        ic50 = np.repeat(10 ** random.uniform(-1.2, 0.7, len(ROWS)), COLUMNS)
        slope = np.repeat(random.uniform(0.7, 2.5, len(ROWS)), COLUMNS)
        alive = special.expit(-slope * np.log(layout.dose / ic50)).fillna((layout.role == "dmso") * 1.0)
        signal = random.uniform(2e4, 6e4) * (0.1 + 0.9 * alive + random.normal(0, 0.025, len(layout)))
        found.append(layout.assign(signal=signal.round().astype(int)))
    return Plates(found)
