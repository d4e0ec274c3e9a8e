"""`fitbook init`: a commented config that runs, on example data or on the user's file."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import jinja2

from fitbook.errors import ConfigError, DataError
from fitbook.expressions.nodes import backtick
from fitbook.resources import DEFAULT_CONFIG, TEMPLATES

_LAYOUT = "config/layout.csv"


def _columns_of(source: Path) -> dict[str, object]:
    """A first model for the file: its last column of numbers against its first."""
    import numpy as np

    from fitbook.config.schema import DatasetSpec
    from fitbook.load.cell_problems import NEVER_CALCULATED
    from fitbook.load.columns import type_columns
    from fitbook.load.files import read_table
    from fitbook.load.source import read_source
    from fitbook.load.table import Request

    spec = DatasetSpec.model_validate({"path": str(source), "models": {"first": "y ~ 1"}})
    table = read_table(read_source(source), spec, Request())
    # Subtotals and a second table are for the run to name, when there is a config in which to leave them out.
    frame = type_columns(table, spec, ()).take(~table.doubted())
    words = {
        name: sorted({column.levels[code] for code in column.codes[np.isnan(column.values) & (column.codes >= 0)]})
        for name, column in frame.columns.items()
        if column.codes is not None and column.kind != "factor"
    }
    # Words can be declared missing; a cell with digits in it is for the user to settle.
    unclear = [
        name
        for name, texts in words.items()
        if len(texts) > 5 or NEVER_CALCULATED in texts or any(c.isdigit() for text in texts for c in text)
    ]
    varying = [
        name for name, column in frame.columns.items() if len(np.unique(column.values[np.isfinite(column.values)])) > 1
    ]
    numeric = [name for name in varying if name not in unclear and not frame.is_factor(name)]
    factors = [
        name
        for name, column in frame.columns.items()
        if frame.is_factor(name) and 1 < len(column.levels) <= min(len(frame) // 2, 30)
    ]
    responses = [name for name in numeric if frame.columns[name].kind == "number"]
    if len(numeric) + len(factors) < 2 and unclear:
        frame.numbers(unclear[0])
    if not responses:
        raise DataError(f"{source.name} has no column of numbers to use as a response.")
    response = max(
        reversed(responses), key=lambda name: (name.lower() == "y", len(np.unique(frame.columns[name].values)) > 3)
    )
    predictor = [name for name in (*numeric, *factors) if name != response][:1]
    return {
        "sheet": table.sheet,
        "formula": f"{backtick(response)} ~ {backtick(predictor[0]) if predictor else 1}",
        "response": response,
        "missing": sorted({text for name in (response, *predictor) for text in words.get(name, [])}),
        "columns": [
            f"{json.dumps(name, ensure_ascii=False)} ({column.kind})"
            for name, column in list(frame.columns.items())[:40]
        ],
    }


def _first_settings(source: Path) -> dict[str, Any]:
    from fitbook.cli.starter_shapes import shaped_start

    return shaped_start(source) or _columns_of(source)


def _refuse_existing(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise ConfigError(f"{path} exists already, and init never overwrites.")


def write_starter(directory: Path, source: Path | None) -> list[Path]:
    """The config and, for a plate, its blank layout."""
    config = directory / DEFAULT_CONFIG
    example = directory / "data/example.csv"
    _refuse_existing(config, *([] if source else [example]))
    context = _first_settings(source) if source else {"formula": "dist ~ speed", "response": "dist"}
    layouts = [directory / _LAYOUT] if "layout" in context else []
    _refuse_existing(*layouts)
    config.parent.mkdir(parents=True, exist_ok=True)
    for layout in layouts:
        layout.write_text(context["layout"], "utf-8")
    if not source:
        example.parent.mkdir(exist_ok=True)
        shutil.copyfile(TEMPLATES / "starter.csv", example)
    pattern = os.path.relpath(source.resolve(), directory.resolve()) if source else "data/*.csv"
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)
    config.write_text(
        environment.get_template("starter.yaml.j2").render(context, path=pattern, layout_path=_LAYOUT), "utf-8"
    )
    return [config, *layouts]
