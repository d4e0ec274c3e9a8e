"""The files in which a job leaves its work for the next ones."""

import copyreg
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitbook.load.well_names import WellNames

_PROTOCOL = 5  # it writes a large array from where it lies, and reads it into place
_SMALL_BYTES = 4096


def _reduce_array(array: NDArray[Any]) -> Any:
    """numpy's own way takes three times as long for a small array, and a part has thousands of them."""
    if array.nbytes > _SMALL_BYTES or array.dtype.hasobject or not array.flags.c_contiguous:
        return array.__reduce_ex__(_PROTOCOL)
    return np.ndarray, (array.shape, array.dtype, bytearray(array.tobytes()))


def save(path: Path, value: object, reducers: Mapping[type, Callable[[Any], Any]] | None = None) -> None:
    with path.open("wb") as file:
        pickler = pickle.Pickler(file, _PROTOCOL)
        pickler.dispatch_table = {**copyreg.dispatch_table, np.ndarray: _reduce_array, **(reducers or {})}
        pickler.dump(value)


def restore(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


@lru_cache(maxsize=2)
def _restore_once(path: Path) -> Any:
    """Paths hold the run's token, so what is remembered cannot be stale."""
    return restore(path)


@dataclass(frozen=True)
class WorkFiles:
    """Those of one dataset. Each lies in the folder of the stage that wrote it."""

    batch: Path
    index: int  # of the dataset in its batch

    def path(self, stage: str, name: str) -> Path:
        return self.batch.joinpath(stage, f"{self.index}-{name}")

    def save_wells(self, wells: WellNames) -> None:
        """They cover the whole table and every group refers to them, so they are stored only here."""
        save(self.path("load", "wells"), wells)

    def save(self, stage: str, name: str, value: object) -> None:
        save(self.path(stage, name), value, {WellNames: lambda _: (_restore_once, (self.path("load", "wells"),))})

    def restore(self, stage: str, name: str) -> Any:
        return restore(self.path(stage, name))
