"""Columns as the lines of a CSV file."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from pydantic_core import to_json

from fitbook.tables import COLUMNS

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_JSON_WORDS = {"NaN": "", "null": "", "Infinity": "inf", "true": "True", "false": "False"}


def _guarded(text: str) -> str:
    """A spreadsheet would run text that starts like a formula; the apostrophe keeps it text."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def as_typed(text: str) -> str:
    """A cell of these tables, without the apostrophe that was put before it."""
    return text[1:] if text[:1] == "'" and _guarded(text[1:]) == text else text


def text_cell(text: str | None) -> str:
    text = _guarded(text or "")
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _text_cells(column: Sequence[str | None]) -> list[str]:
    """Most columns repeat a few texts, so each is looked at once."""
    cells = {text: text_cell(text) for text in set(column)}
    return list(map(cells.__getitem__, column))


def number_cells(columns: Sequence[Sequence[Any]]) -> list[str]:
    """For each row, its cells in these columns with commas between them.

    pydantic's JSON writer prints the shortest digits that read back exactly, as repr does, in a third of the time.
    """
    text = to_json(list(zip(*columns)), fallback=np.generic.item).decode()
    for word, cell in _JSON_WORDS.items():
        if word[0] in text:  # one letter is found far sooner than a word
            text = text.replace(word, cell)
    return text.removeprefix("[[").removesuffix("]]").split("],[")


def _holds_text(column: Sequence[Any]) -> bool:
    """A column's name does not tell: `response` is a number in one table, and text in another."""
    return isinstance(next((cell for cell in column if cell is not None), None), str)


def lines(columns: Mapping[str, Sequence[Any]]) -> list[str]:
    """Without their line ends. There must be at least one row."""
    cells: list[list[str]] = []
    for is_text, alike in groupby(columns.values(), _holds_text):
        neighbours = list(alike)
        cells += map(_text_cells, neighbours) if is_text else [number_cells(neighbours)]
    return list(map(",".join, zip(*cells, strict=True)))


def encode_lines(dataset: str, lines: Sequence[str]) -> bytes:
    """With the column `dataset` in front."""
    start = f"{text_cell(dataset)},"
    return (start + f"\n{start}".join(lines) + "\n").encode(errors="replace")


def header(table: str) -> bytes:
    return f"{','.join(COLUMNS[table])}\n".encode()
