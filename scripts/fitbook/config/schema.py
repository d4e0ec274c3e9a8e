"""The keys of a config and of one dataset. The JSON schema for editors is generated from these."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from fitbook.config.base import Expression, Names, OneOrMore, Requirements, Spec, no_repeats, shorthand_for
from fitbook.config.chaining import FILE_KEYS, Acknowledgement, Sources
from fitbook.config.model import ModelSpec, family_rules
from fitbook.config.outliers import OutlierRule, Outliers
from fitbook.config.preparing import (
    AnyDerivedColumn,
    AnyLayout,
    Controls,
    Exclusion,
    NamePattern,
    Readings,
    Wide,
)
from fitbook.words import listing, quote

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


class Correlations(Spec):
    columns: Annotated[list[str], Field(min_length=2)]
    methods: Annotated[list[Literal["pearson", "spearman", "kendall"]], OneOrMore, Field(min_length=1)] = Field(
        default=["pearson"]
    )

    @field_validator("columns", "methods")
    @classmethod
    def _distinct(cls, items: list[str]) -> list[str]:
        return no_repeats(items)


class DatasetSpec(Spec):
    path: Annotated[str, Field(min_length=1)] = ""
    """A file or a glob. Each file is one dataset."""
    sources: Sources | None = Field(default=None, alias="from")
    """In place of path: the results of other datasets."""
    name: Annotated[str, Field(min_length=1)] | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    """comma, semicolon, tab, bar, space, or any single character."""
    decimal: Literal[".", ","] | None = None
    header: Annotated[int, Field(ge=1)] | None = None
    """The line of the file, or row of the sheet, that holds the column names."""
    last_line: Annotated[int, Field(ge=1)] | None = None
    """The last line of the file, or row of the sheet, that holds data."""
    dates: Literal["day_first", "month_first"] | None = None
    times: Literal["hours_minutes", "minutes_seconds"] | None = None
    """What a time of two fields, such as 1:30, means. The default is hours_minutes."""
    missing: Names = Field(default=[])
    """Further spellings of "no value"."""
    above: Names = Field(default=[])
    """Spellings of "too high to read", such as OVRFLW."""
    below: Names = Field(default=[])
    """Spellings of "too low to read"."""
    plate: Readings | None = None
    """Reads values by well: a column's name, or names that each pick a set of readings."""
    time_unit: Literal["seconds", "minutes", "hours", "days"] | None = None
    """Of a time course whose file states none."""
    wide: Wide | None = None
    """Stacks columns that stand side by side."""
    name_parts: NamePattern | None = None
    """Columns from the file's name, such as "{date}_{lot}"."""
    layout: AnyLayout | None = None
    """What is in each well."""
    exclude: list[Exclusion] = Field(default=[])
    columns: dict[str, AnyDerivedColumn] = Field(default={})
    """New columns, each from an expression."""
    controls: Controls | None = None
    """Adds the column percent or, with zero alone, net."""
    filter: Expression | None = None
    by: Names = Field(default=[])
    factors: dict[str, list[str]] = Field(default={})
    """Categorical columns with their levels in order; the first is the reference. [] sorts them."""
    reference: dict[str, str] = Field(default={})
    """The first level of a categorical column, such as the control, without listing the others."""
    labels: dict[str, str] = Field(default={})
    correlations: Correlations | None = None
    outliers: Annotated[Outliers, shorthand_for("method", OutlierRule | Outliers)] = Field(default_factory=Outliers)
    require: Requirements = Field(default=[])
    explain: bool = False
    models: dict[str, Annotated[ModelSpec, shorthand_for("formula", str | ModelSpec)]] = Field(default={})

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(codecs.lookup(name or "utf-8").name)
        except LookupError:
            raise ValueError(f"{quote(name)} is not an encoding. Try utf-8, utf-16 or windows-1252.") from None
        return name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, text: str | None) -> str | None:
        if text is not None and text not in DELIMITERS and (len(text) != 1 or text in '"\r\n'):
            raise ValueError(f"{quote(text)} is not valid. Choose from {', '.join(DELIMITERS)}, or one character.")
        return DELIMITERS.get(text or "", text)

    @field_validator("factors")
    @classmethod
    def _distinct_levels(cls, factors: dict[str, list[str]]) -> dict[str, list[str]]:
        return {name: no_repeats(levels) for name, levels in factors.items()}

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if any(bool(exclusion.source) != bool(self.sources) for exclusion in self.exclude):
            raise ValueError("exclude goes by source in a dataset with from, and by row or well in any other.")
        if not self.sources:
            if not self.path:
                raise ValueError("path is required, or else from.")
            return self
        if keys := sorted(self.model_fields_set & FILE_KEYS):
            raise ValueError(f"from reads no file, so it cannot go with {listing(keys)}.")
        if not self.name:
            raise ValueError("a dataset with from needs a name.")
        return self

    @model_validator(mode="after")
    def _consistent(self, info: ValidationInfo) -> Self:
        if not self.models and not self.correlations:
            raise ValueError("there is nothing to do: give models or correlations.")
        no_repeats(self.by)
        no_repeats([exclusion.target for exclusion in self.exclude])
        no_repeats([name for name, _ in self._expand()])
        for name, model in self.models.items():
            if not name.strip():
                raise ValueError("a model needs a name.")
            if rules := family_rules(info):
                rules.check_outlier_rule(self.outliers.method, name, model)
        if rules := family_rules(info):
            rules.check_requirements(self.require, list(self.models.values()))
        return self

    @model_validator(mode="after")
    def _preparable(self) -> Self:
        no_repeats([*dict.fromkeys(self.missing), *self.above, *self.below])
        if self.plate and self.wide:
            raise ValueError("give plate or wide, not both.")
        if self.plate and (self.header or self.last_line):
            raise ValueError("header and last_line do not apply to plate. Pick a set of readings instead.")
        if self.controls and self.controls.column in self.columns:
            raise ValueError(f"controls adds the column {quote(self.controls.column)}, which columns also names.")
        return self

    @property
    def needs_preparing(self) -> bool:
        keys = (self.plate, self.wide, self.name_parts, self.layout, self.columns, self.controls)
        return any(keys) or any(exclusion.well for exclusion in self.exclude)

    def _expand(self) -> list[tuple[str, ModelSpec]]:
        expanded = []
        for name, model in self.models.items():
            if model.max_degree:
                expanded += [(f"{name}.{k}", model.of_degree(k)) for k in range(1, model.max_degree + 1)]
            else:
                expanded.append((name, model.of_degree(model.degree) if model.degree else model))
        return expanded

    @property
    def fitted_models(self) -> dict[str, ModelSpec]:
        """The models to fit: a polynomial scan stands here once for each degree."""
        return dict(self._expand())

    @property
    def side_files(self) -> list[str]:
        paths = [model.predict for model in self.models.values()]
        paths += [model.unknowns.path for model in self.models.values() if model.unknowns]
        paths += [self.layout.path] if self.layout else []
        return list(dict.fromkeys(path for path in paths if isinstance(path, str)))


class Settings(Spec):
    """The top-level keys that shape every dataset's results."""

    formats: Annotated[list[Literal["html", "pdf", "xlsx", "png"]], OneOrMore] = Field(default=["html", "pdf"])
    """[] writes the tables alone."""
    level: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """The level of every interval."""
    paper: Annotated[Literal["a4", "letter"], BeforeValidator(lambda name: str(name).lower())] = "a4"
    templates: str | None = None
    """A folder whose files replace the built-in templates of the same name."""

    @property
    def draws(self) -> bool:
        """Whether any of the formats has figures."""
        return bool(set(self.formats) - {"xlsx"})


def _with_defaults(entry: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    unsuited = FILE_KEYS | {"exclude"} if "from" in entry else {"from"} if "path" in entry else set()
    return {key: value for key, value in defaults.items() if key not in unsuited} | entry


class Config(Settings):
    output: Annotated[str, Field(min_length=1)] = "results"
    timeout: Annotated[float, Field(gt=0, le=1e6)] = 900
    """Seconds that one step of one dataset may take before that dataset fails."""
    batch_size: Annotated[int, Field(ge=1)] = 200
    """About how many datasets one job takes. Lower it to spread a run over more cluster nodes."""
    defaults: dict[str, Any] = Field(default={})
    """Any dataset key, applied wherever a dataset leaves it out."""
    datasets: Annotated[list[DatasetSpec], Field(min_length=1)]
    acknowledged: list[Acknowledgement] = Field(default=[])
    """Known failures and rejections. They stay out of the exit status while the dataset's input stays the same."""

    @field_validator("acknowledged")
    @classmethod
    def _acknowledged_once(cls, entries: list[Acknowledgement]) -> list[Acknowledgement]:
        no_repeats([entry.dataset for entry in entries])
        return entries

    @model_validator(mode="before")
    @classmethod
    def _apply_defaults(cls, raw: Any) -> Any:
        if isinstance(raw, dict) and isinstance(raw.get("defaults"), dict) and isinstance(raw.get("datasets"), list):
            entries = [
                _with_defaults(entry, raw["defaults"]) if isinstance(entry, dict) else entry
                for entry in raw["datasets"]
            ]
            return raw | {"datasets": entries}
        return raw

    @property
    def settings(self) -> Settings:
        return Settings(**{key: getattr(self, key) for key in Settings.model_fields})
