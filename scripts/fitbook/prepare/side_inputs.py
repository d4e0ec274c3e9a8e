"""A model's points to predict at and its unknown readings, from the config or from a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fitbook.config.model import ModelSpec
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError
from fitbook.expressions.nodes import names
from fitbook.load.cells import as_cells
from fitbook.load.columns import type_columns
from fitbook.load.files import read_table
from fitbook.load.frame import Column, Frame, factor_column, incomplete
from fitbook.load.needs import dilution_column, labelled_columns, named_columns
from fitbook.load.source import Source
from fitbook.load.table import Request, Table, one_copy
from fitbook.prepare.splitting import split
from fitbook.words import fold, quote, suggest

Opener = Callable[[Path], Source]


@dataclass(frozen=True)
class Points:
    """Rows for every group, or for each group its own."""

    frame: Frame
    groups: dict[str, np.ndarray] | None = None

    def of_group(self, group: str) -> Frame:
        return self.frame if self.groups is None else self.frame.take(self.groups.get(group, np.zeros(0, int)))


def _typed(table: Table, spec: DatasetSpec, required: Sequence[str], labelled: Sequence[str]) -> Points:
    frame = type_columns(table, spec, {*labelled_columns(spec), *labelled})
    for doubt in table.doubts:
        # The keys that leave rows out are for the dataset's own file.
        if not incomplete(frame, required)[doubt.positions].all():
            raise DataError(f"{doubt.problem} Delete what is not data.")
    present = [name for name in spec.by if name in frame.columns]
    if not present:
        return Points(frame)
    if len(present) < len(spec.by):
        raise DataError(f"{frame.source} has some of the by columns. Give it all of them, or none.")
    if (lost := incomplete(frame, spec.by)).any():
        raise frame.error(int(np.argmax(lost)), " / ".join(spec.by), "it is empty, so the row belongs to no group.")
    return Points(frame, split(frame, spec.by))


def side_spec(spec: DatasetSpec, sheet: str | None = None) -> DatasetSpec:
    return spec.model_copy(update={"sheet": sheet, **dict.fromkeys(("header", "last_line", "delimiter", "encoding"))})


def prediction_points(model: ModelSpec, spec: DatasetSpec, opener: Opener) -> Points | None:
    if not model.predict:
        return None
    request = Request(model.predictors, [*model.weight_columns, *spec.by])
    if isinstance(model.predict, str):
        table = read_table(opener(Path(model.predict)), side_spec(spec), request)
    else:
        known = [*request.wanted, *request.optional]
        for key in {key for point in model.predict for key in point if fold(key) not in map(fold, known)}:
            raise DataError(f"predict: {quote(key)} is not a predictor of this model.{suggest(key, known)}")
        header = list(dict.fromkeys(key for point in model.predict for key in point))
        columns = [as_cells([point.get(key, "") for point in model.predict]) for key in header]
        cells = {
            name: one_copy(name, {position: columns[position] for position in positions}, "predict")
            for name, positions in request.positions(header, "predict").items()
        }
        table = Table("predict", cells, len(model.predict))
    return _typed(table, spec, model.predictors, list(table.cells))


def unknown_readings(model: ModelSpec, spec: DatasetSpec, opener: Opener) -> Points | None:
    """Readings from outside the dataset's own file."""
    unknowns = model.unknowns
    if unknowns is None or unknowns.in_same_file:
        return None
    response, (predictor,) = names(model.response)[0], model.predictors
    if unknowns.path:
        wanted = [response, *named_columns(unknowns)]
        optional = [unknowns.sample_column, dilution_column(unknowns), predictor, *model.weight_columns, *spec.by]
        table = read_table(
            opener(Path(unknowns.path)), side_spec(spec, unknowns.sheet), Request(wanted, optional, [response])
        )
        return _typed(table, spec, [response], [predictor])
    readings = [
        (number, item, value) for number, item in enumerate(unknowns.values or [], 1) for value in item.response
    ]
    samples = [item.sample or str(number) for number, item, _ in readings]
    codes = {sample: code for code, sample in enumerate(dict.fromkeys(samples))}
    columns = {
        response: Column("number", np.array([value for *_, value in readings], float)),
        unknowns.sample_column: factor_column(np.array([codes[sample] for sample in samples], int), tuple(codes)),
        dilution_column(unknowns): Column("number", np.array([item.dilution for _, item, _ in readings], float)),
        "nominal": Column("number", np.array([item.nominal for _, item, _ in readings], float)),
    }
    return Points(Frame(columns, np.arange(1, len(readings) + 1), source="unknowns"))
