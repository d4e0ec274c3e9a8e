"""Columns from a file's name."""

import re

import numpy as np

from fitbook.config.datasets import Dataset, file_stem
from fitbook.config.preparing import NAME_PART
from fitbook.errors import DataError
from fitbook.load.cells import as_cells
from fitbook.load.frame import Column
from fitbook.prepare.made import made_columns
from fitbook.words import quote


def _splits(stem: str, separators: list[str]) -> list[str] | None:
    """The parts between the separators, each as short as it can be."""
    first, *inner, last = separators
    if not stem.startswith(first) or not stem.endswith(last):
        return None
    rest = stem[len(first) : len(stem) - len(last)]
    parts = []
    for separator in inner:
        end = rest.find(separator, 1)
        if end < 0:
            return None
        parts.append(rest[:end])
        rest = rest[end + len(separator) :]
    return [*parts, rest] if rest else None


def name_cells(dataset: Dataset) -> dict[str, str]:
    pattern = dataset.spec.name_parts
    if pattern is None:
        return {}
    stem = file_stem(dataset.path)
    separators = re.split(NAME_PART, pattern)[::2]
    parts = _splits(stem, separators)
    if parts is None:
        raise DataError(f"name_parts: the name {quote(stem)} does not fit the pattern {quote(pattern)}.")
    from_the_end = _splits(stem[::-1], [separator[::-1] for separator in reversed(separators)]) or []
    if parts != [part[::-1] for part in reversed(from_the_end)]:
        raise DataError(
            f"name_parts: the name {quote(stem)} fits the pattern {quote(pattern)} in more than one way. "
            "Give the pattern a part for each piece of the name."
        )
    return dict(zip(NAME_PART.findall(pattern), parts))


def name_columns(dataset: Dataset, size: int) -> dict[str, Column]:
    cells = {name: as_cells([part]) for name, part in name_cells(dataset).items()}
    if not cells:
        return {}
    return {name: column.take(np.zeros(size, int)) for name, column in made_columns(cells, dataset.spec).items()}
