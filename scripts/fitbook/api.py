"""fitbook.analyze: the workflow's stages on a DataFrame, in this process."""

import html
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fitbook.config.datasets import Dataset
from fitbook.config.model import UNNAMED, ModelSpec
from fitbook.config.schema import Settings
from fitbook.diagnose.dataset import diagnose_dataset
from fitbook.errors import ConfigError, FitbookError, FitError
from fitbook.load.in_memory import MemoryInput, as_arrow
from fitbook.pipeline.stages import all_findings, quiet_numerics
from fitbook.prepare.dataset import Loader, Origin
from fitbook.render.document import Document
from fitbook.render.export.prepared_tables import data_columns
from fitbook.render.export.table_parts import add_own_rows, group_tables
from fitbook.render.overview import Summary, overview
from fitbook.render.report import Report
from fitbook.render.stage import typesetter_for
from fitbook.results.findings import GroupFindings
from fitbook.results.tidy import Tables, observation_batches
from fitbook.tables import COLUMNS, is_text
from fitbook.validation.validate import validate


def _plain(table: str, column: str, cells: Sequence[Any]) -> list[Any]:
    """Plain text in place of the package's own enumerations."""
    return [cell if cell is None else str(cell) for cell in cells] if is_text(table, column) else list(cells)


class Analysis:
    """Each table of docs/outputs.md is an attribute, such as `coefficients`. In a notebook it shows the report."""

    def __init__(self, dataset: Dataset, origin: Origin, groups: list[GroupFindings]) -> None:
        self._dataset = dataset
        self._origin = origin
        self._findings = diagnose_dataset(dataset, origin, groups)
        self._frames: dict[str, pd.DataFrame] = {}

    @cached_property
    def _tables(self) -> Tables:
        tables = group_tables(self._dataset, self._findings.groups)
        add_own_rows(tables, self._dataset, self._origin)
        return tables

    def _frame(self, table: str) -> pd.DataFrame:
        if table == "observations":
            parts = [pd.DataFrame(batch).astype({"row": int}) for batch in observation_batches(self._findings.groups)]
        else:
            columns = self._tables.columns(table)
            parts = (
                [pd.DataFrame({name: _plain(table, name, cells) for name, cells in columns.items()})] if columns else []
            )
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=COLUMNS[table][1:])

    def __getitem__(self, table: str) -> pd.DataFrame:
        if table not in self._frames:
            self._frames[table] = self._frame(table)
            self._frames[table].insert(0, "dataset", self._dataset.name)
        return self._frames[table]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in COLUMNS:
            raise AttributeError(f"An Analysis has no {name!r}. Its tables are {', '.join(COLUMNS)}.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *COLUMNS]

    @property
    def data(self) -> pd.DataFrame | None:
        """The prepared rows, if the options reshape the frame or add columns to it."""
        prepared = self._origin.prepared
        return None if prepared is None else pd.DataFrame({"dataset": self._dataset.name} | data_columns(prepared))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {table: self[table] for table in COLUMNS}

    @cached_property
    def _document(self) -> Document:
        with quiet_numerics():
            return Report(self._dataset).main(self._origin, [self._findings.groups], self._findings)

    def html(self) -> str:
        """The report as one self-contained page."""
        typesetter = typesetter_for(self._dataset.settings.templates)
        return typesetter.html("report.html.j2", document=self._document, name="", formats=[], tables=[])

    def pdf(self) -> bytes:
        return typesetter_for(self._dataset.settings.templates).pdf(
            document=self._document, paper=self._dataset.settings.paper
        )

    def _repr_html_(self) -> str:
        # A frame keeps the report's style and the notebook's apart.
        return (
            '<iframe title="Report" style="width:100%;height:80vh;border:0" '
            f'srcdoc="{html.escape(self.html())}"></iframe>'
        )

    def __repr__(self) -> str:
        groups = self._findings.groups
        brief = overview(self._dataset, self._origin.rows, Summary.of(self._dataset, groups, len(groups)))
        return "\n".join([f"<Analysis> {brief['result']}", *brief["problems"]])


def _as_typed(value: Any) -> Any:
    """Python values as the config's text."""
    if isinstance(value, pd.DataFrame):
        return _as_typed(value.to_dict("records"))
    if (table := as_arrow(value)) is not None:
        return _as_typed(table.to_pandas())
    if isinstance(value, dict):
        return {str(key): _as_typed(part) for key, part in value.items()}
    if isinstance(value, str | bool) or value is None:
        return value
    return [_as_typed(part) for part in value] if pd.api.types.is_list_like(value) else str(value)


def analyze(frame: Any, formula: str | None = None, **options: Any) -> Analysis:
    """Fit, screen and check a model.

    `frame` is a pandas or polars DataFrame, a polars LazyFrame or an Arrow table.
    `options` are the config's model keys and dataset keys, and level, paper and templates.
    Raises a FitbookError if the options are wrong or nothing could be fitted. If only some groups or models fail,
    they are rows of `status`.
    """
    try:
        return _analyze(frame, formula, _as_typed(options))
    except FitbookError as error:
        # This is the user's own terminal, where nothing need be held back.
        raise type(error)(error.with_hint) from None


def _analyze(frame: Any, formula: str | None, options: dict[str, Any]) -> Analysis:
    settings = {key: options.pop(key) for key in Settings.model_fields if key in options}
    if formula is not None:
        if "models" in options:
            raise ConfigError("Give a formula or models, not both.")
        options["models"] = {
            UNNAMED: {"formula": formula} | {key: options.pop(key) for key in ModelSpec.model_fields if key in options}
        }
    if "from" in options:
        raise ConfigError("from needs a config and a run. Here, pass another result's table as the frame.")
    config = validate(settings | {"datasets": [{"path": "the data frame", "name": "data"} | options]})
    spec = config.datasets[0]
    dataset = Dataset(spec.name or "", Path(spec.path), spec, config.settings)
    with quiet_numerics():
        loader = Loader(dataset)
        findings = all_findings(dataset, loader.from_input(MemoryInput(frame, spec.path)))
    analysis = Analysis(dataset, loader.origin, findings)
    failures = [status.failure for status in analysis._findings.statuses]
    if failures[0] and all(failures):
        raise FitError(failures[0].with_hint)
    return analysis
