"""Write plates as instruments do, and load them."""

import io
from pathlib import Path
from string import ascii_uppercase

import openpyxl
import pytest

from fitbook.config.datasets import Dataset
from fitbook.config.schema import Settings
from fitbook.errors import DataError
from fitbook.prepare.dataset import Loader
from fitbook.validation.validate import validate

LETTERS = [*ascii_uppercase, "AA", "AB", "AC", "AD", "AE", "AF"]


def value(row, column, base=0):
    """A reading that shows where it stands: B7 holds 207.5."""
    return base + 100 * (row + 1) + column + 1.5


def readings(rows=range(8), columns=range(12), base=0):
    return {f"{LETTERS[row]}{column + 1}": value(row, column, base) for row in rows for column in columns}


def grid(rows=range(8), columns=range(12), base=0, corner="", cell=value):
    header = [corner, *(column + 1 for column in columns)]
    return [header, *([LETTERS[row], *(cell(row, column, base) for column in columns)] for row in rows)]


def text(*blocks, delimiter="\t"):
    """A block is a list of lines, or one line with | between its cells."""
    lines = [line for block in blocks for line in ([block.split("|")] if isinstance(block, str) else block)]
    return "".join(delimiter.join(map(str, line)) + "\n" for line in lines)


def workbook(merges=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append([None if cell == "" else cell for cell in line])
    for cells in merges:
        book.worksheets[0].merge_cells(cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def save(name, data):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def load(data, formula="od ~ 1", path="plate.txt", **keys):
    """The origin and the groups. The file goes into the working directory."""
    (spec,) = validate({"datasets": [{"path": save(path, data), "models": {"m": formula}, **keys}]}).datasets
    loader = Loader(Dataset("plate", Path(path), spec, Settings()))
    groups = loader.from_file()
    return loader.origin, groups


def column(origin, name, *keys):
    """A prepared column's numbers by well, or by these columns."""
    frame = origin.prepared
    labels = [frame.labels(key) for key in keys or ["well"]]
    found = list(zip(zip(*labels) if len(labels) > 1 else labels[0], frame.numbers(name).tolist()))
    assert len(dict(found)) == len(found)
    return dict(found)


def read(data, pick=None, *by, **keys):
    origin, _ = load(data, plate={"od": pick}, **keys)
    return column(origin, "od", *by)


def refusal(action, *args, **keys):
    with pytest.raises(DataError) as caught:
        action(*args, **keys)
    return caught.value
