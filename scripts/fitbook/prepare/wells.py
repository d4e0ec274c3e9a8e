"""Find a table's rows by plate and well."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fitbook.arrays import Integers, Mask
from fitbook.config.preparing import Exclusion
from fitbook.errors import DataError
from fitbook.load.plates.wells import NAMES, parse_well
from fitbook.load.well_names import WellNames
from fitbook.prepare.layout_files import well_key
from fitbook.words import count


def positions_in(names: Sequence[str], sought: Iterable[str]) -> Integers:
    """-1 for one that is not among the names."""
    positions = {name: position for position, name in enumerate(names)}
    return np.array([positions.get(name, -1) for name in sought], int)


class WellKeys(NamedTuple):
    """Each row's well, as an index into `names`, and its plate."""

    codes: Integers
    names: list[str]
    wells: WellNames

    @classmethod
    def of_plates(cls, wells: WellNames) -> "WellKeys":
        return cls(wells.wells, list(NAMES), wells)

    @classmethod
    def of_columns(cls, wells: pa.Array, plates: pa.Array | None) -> "WellKeys":
        """For a table that has a well column of its own."""
        spelt = wells.dictionary_encode()
        spellings = list(map(well_key, spelt.dictionary.to_pylist()))
        names = list(dict.fromkeys(spellings))
        codes = positions_in(names, spellings)[spelt.indices.to_numpy()]
        numbers = np.array([-1 if (well := parse_well(name)) is None else well for name in names], np.int16)
        if plates is None:
            return cls(codes, names, WellNames(numbers[codes], np.zeros(len(codes), np.int16), ("",)))
        encoded = plates.dictionary_encode()
        named = WellNames(numbers[codes], encoded.indices.to_numpy(), tuple(encoded.dictionary.to_pylist()))
        return cls(codes, names, named)

    def rows_of(self, well: str, plate: str | None) -> Mask:
        found = self.codes == (self.names.index(well) if well in self.names else -1)
        if plate is None:
            return found
        plates = self.wells.plate_names
        return found & (self.wells.plates == (plates.index(plate) if plate in plates else -1))


def excluded_wells(exclusions: list[Exclusion], keys: WellKeys, source: str) -> dict[int, str]:
    """Reasons by row."""
    reasons: dict[int, str] = {}
    for exclusion in exclusions:
        if exclusion.well is None:
            continue
        rows = keys.rows_of(well_key(exclusion.well), exclusion.plate)
        if not rows.any():
            raise DataError(f"{source} has no reading of {exclusion.target}, which exclude names.")
        if (plates := len(np.unique(keys.wells.plates[rows]))) > 1:
            raise DataError(
                f"{source} has {exclusion.target} on {count(plates, 'plate')}. "
                f"Say which to exclude, as in {{well: {exclusion.well}, plate: 1, reason: ...}}."
            )
        reasons |= dict.fromkeys((np.flatnonzero(rows) + 1).tolist(), exclusion.reason)
    return reasons
