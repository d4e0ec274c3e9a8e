"""Feed mutated input to the expression parser or a reader. Only fitbook's own errors may come out.

usage: fuzz.py {expressions,tables,plates} [SECONDS]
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

from fitbook.config.datasets import Dataset
from fitbook.config.schema import DatasetSpec, Settings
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
from fitbook.prepare.dataset import Loader
from fitbook.render.export.prepared_tables import data_text
from fitbook.validation.validate import validate

SPEC = DatasetSpec.model_validate({"path": "f", "models": {"m": "y ~ x"}})
TABLE = pd.DataFrame(
    {"x": [1.5, -2, 1234.5, 4], "y": [1, 2, 3, 5], "g": list("abab"), "d": pd.date_range("2024-01-12", periods=4)}
)
WORDS = [
    *"xygd01()[]+-*/^:,~!<>&|=.`'\" ",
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
FORMULAS += ["ifelse(x > 0, pmin(x, y), mean(y[x < 2]))", 'd > "2024-01-13" | x == y', "(x + g + d)^2 + offset(-y)"]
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


PLATES = [
    "Read 450\n,1,2,3\nA,1.5,2,OVER,450\n,3,4,5,Net\nB,6,7,*8*,450\n,9,10,11,Net\n",
    "x;1;2;3\nA;1;2;3\nB;4,5;5;\n\nrole;1;2;3\nA;a;a;b\nB;b;c;c\n",
    "P\t1 2\nTime\tT\t1\t2\t3\n0:00:00\t25\t1\t2\t3\n\t\t4\t5\t6\n\n0:01:00\t25\t1\t2\t3\n\t\t4\t5\t7\n",
    "Note\n1,2,3.5\n4,5,6\n",
    "Time [s],T,A1,A2,B1\n0,30,1,2,3\n60,30,4,5,6\n",
    "Well Row,Well Col,Content,Raw,Raw\n,,Time,0 h,1 h 5 min\nA,1,S,1,2\nB,2,S,3,4\n",
    "Plate,Well,Fluor,Time,x,role\n1,A01,FAM,0:00:01,1,a\n1,A01,VIC,0:00:02,2,a\n2,B01,FAM,0:00:03,3,b\n",
    "A1,1,2\nTime [s],0,9\nMean,1,2\n\nA2,1,2\nTime [s],0,9\nMean,3,4\n",
    "well,x,role\nA1,1,a\nA2,2,b\nB1,3,a\n",
    "x,a,,b,b\n1,2,3,4,5\n2,3,,OVER,7\n",
    "<GraphPadPrismFile><Table><Title>T</Title><XColumn><Subcolumn><d>1</d><d>2</d></Subcolumn></XColumn><YColumn>"
    '<Title>a</Title><Subcolumn><d>3</d><d Excluded="1">4</d></Subcolumn></YColumn></Table></GraphPadPrismFile>',
]
WELL_CELLS = [*CELLS, *"AB1Z", "A1", "H12", "Well", "Time [s]", "0:00", "5 min", "OVER", ",1,2,3\n", "\nA,", "\n\n"]
PREPARING = [
    {"plate": {"y": 1}, "columns": {"z": "y - mean(y)"}},
    {"plate": {"y": 1, "z": 2}},
    {"plate": {"y": "a"}, "layout": {"role": "role"}, "filter": 'role != "c"'},
    {"plate": {"y": 1}, "layout": "map", "controls": {"response": "y", "zero": 'role == "a"', "hundred": "x > 1"}},
    {"wide": {"keep": "x", "values": "y"}},
    {},
]
PREPARING_SPECS = validate(
    {"datasets": [{"path": "f", "above": "OVER", "models": {"m": "y ~ 1"}} | keys for keys in PREPARING]}
).datasets


def try_plate(data: bytes) -> None:
    """As readings, as their layout, as a wide table and as a plain table or a Prism file."""
    source = Source("f", unpacked(data, "f"), "")
    for spec in PREPARING_SPECS:
        loader = Loader(Dataset("f", Path("f"), spec, Settings()))
        loader.open = lambda path: source
        with contextlib.suppress(FitbookError):
            loader.from_file()
            if loader.origin.prepared:
                data_text("f", loader.origin.prepared)
            if loader.origin.plates:
                loader.origin.plates.map(0)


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
    attempt, seeds, pieces = {
        "tables": (try_table, files, CELLS),
        "plates": (try_plate, [text.encode() for text in PLATES], WELL_CELLS),
        "expressions": (try_expression, [formula.encode() for formula in FORMULAS], WORDS),
    }[target]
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
