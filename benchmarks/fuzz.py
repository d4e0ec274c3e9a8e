"""Feed mutated input to the expression parser or the table reader. Only fitbook's own errors may come out.

usage: fuzz.py {expressions,tables} [SECONDS]
"""

import contextlib
import gzip
import io
import random
import sys
import time
import traceback
from pathlib import Path

import pandas as pd

from fitbook.config.schema import DatasetSpec
from fitbook.errors import FitbookError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.formula import check_value, expand
from fitbook.expressions.nodes import deparse, names
from fitbook.expressions.parser import FUNCTIONS, parse
from fitbook.load.columns import type_columns
from fitbook.load.files import read_table
from fitbook.load.source import Source, unpacked
from fitbook.load.table import Request
from fitbook.models.design import Design
from fitbook.pipeline.stages import quiet_numerics
from fitbook.validation.validate import validate

SPEC = DatasetSpec.model_validate({"path": "f", "models": {"m": "y ~ x"}})
TABLE = pd.DataFrame(
    {"x": [1.5, -2, 1234.5, 4], "y": [1, 2, 3, 5], "g": list("abab"), "d": pd.date_range("2024-01-12", periods=4)}
)
WORDS = [
    *"xygd01()+-*/^:,~!<>&|=.`'\" ",
    "==",
    "%in%",
    "1e308",
    '"a"',
    "TRUE",
    "raw=",
    "base=",
    *(f"{name}(" for name in FUNCTIONS),
]
FORMULAS = [
    "x * g + I(x^2) - 1",
    "poly(x, 2, raw=TRUE) / factor(g)",
    'I(g %in% c("a", "b") & !is.na(x))',
    "log(x, base=2) + scale(d)",
]
FORMULAS += ['d > "2024-01-13" | x == y', "(x + g + d)^2 + offset(-y)"]
CELLS = [
    *',;\t|" \n\r.-+:/e0',
    "\ufeff",
    "\0",
    "NA",
    "Total",
    "1,234",
    "1.234",
    "−",
    "²",
    "٣",
    "31/02/24",
    "12:00 PM",
    "Z",
    "(mg)",
    "x",
    "y",
]


def read(data: bytes, wanted: list[str]):
    table = read_table(Source("f", unpacked(data, "f"), ""), SPEC, Request(wanted))
    return type_columns(table, SPEC, table.cells.keys() - {"x"} if wanted else set(table.cells))


FRAME = read(TABLE.to_csv(index=False).encode(), [])


def saved(write) -> bytes:
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def try_table(data: bytes) -> None:
    frame = read(data, [["x", "y", "g", "d"], ["x", "y"], []][len(data) % 3])
    for name, column in frame.columns.items():
        with contextlib.suppress(FitbookError):
            frame.factor(name) if column.kind == "factor" else frame.numbers(name)


def try_expression(data: bytes) -> None:
    text = data.decode(errors="replace")
    tree = parse(text)
    assert parse(deparse(tree)) == tree
    with contextlib.suppress(FitbookError):
        validate({"datasets": [{"path": "f", "models": {"m": {"formula": text if "~" in text else f"y ~ {text}"}}}]})
    if set(names(tree)) <= FRAME.columns.keys():
        with contextlib.suppress(FitbookError):
            Evaluator(FRAME)(check_value(tree))
        Design(expand(f"y ~ {text}"), FRAME).matrix(FRAME)


def main(target: str, seconds: float) -> bool:
    texts = [TABLE.to_csv(index=False), "Title\n\n" + TABLE.to_csv(index=False, sep=";", decimal=",")]
    files = [
        *(text.encode() for text in texts * 5),
        texts[0].encode("utf-16"),
        gzip.compress(texts[0].encode()),
        saved(TABLE.to_parquet),
    ]
    files += [saved(lambda file, engine=engine: TABLE.to_excel(file, engine=engine)) for engine in ("openpyxl", "odf")]
    attempt, seeds, pieces = (
        (try_table, files, CELLS) if target == "tables" else (try_expression, [f.encode() for f in FORMULAS], WORDS)
    )
    chance, deadline, tries, faults = random.Random(), time.monotonic() + seconds, 0, set()
    while time.monotonic() < deadline:
        data, tries = chance.choice(seeds), tries + 1
        for _ in range(chance.choice([1, 1, 2, 3, 6])):
            start = chance.randrange(len(data) + 1)
            piece = chance.choice(
                [chance.choice(pieces).encode()] * 5 + [b"", chance.randbytes(1), data[start // 2 : start][:20]]
            )
            data = data[:start] + piece + data[start + chance.choice([0, 1, len(piece), 5]) :]
        try:
            with quiet_numerics(), contextlib.suppress(FitbookError):
                attempt(data)
        except Exception as error:
            frames = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
            ]
            if (place := f"{Path(frames[-1].filename).name}:{frames[-1].lineno} {type(error).__name__}") not in faults:
                faults.add(place)
                print(place, error, data[:200], flush=True)
    print(f"{tries:,} inputs, {len(faults)} faults")
    return not faults


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 600))
