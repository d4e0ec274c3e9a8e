"""The methods paragraph, and the sections that account for the input."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import yaml

from fitbook import __version__
from fitbook.config.datasets import Dataset
from fitbook.config.families import COUNTS, CURVES, SIGMOIDS
from fitbook.config.model import ModelSpec
from fitbook.diagnose.correlations import RESAMPLES
from fitbook.findings import ModelFindings
from fitbook.load.dataset import Origin
from fitbook.render import numbers
from fitbook.render.document import Block, Listing, Paragraph
from fitbook.render.model_tables import CHECKS, CONTRASTS
from fitbook.render.tabulate import tabulate, whole, words
from fitbook.tables import Row
from fitbook.versions import versions
from fitbook.words import count, listing, name_rows, sentence

_RULES = {
    "studentized": "externally studentized residuals (Bonferroni-corrected 5% level)",
    "chauvenet": "Chauvenet's criterion",
    "rout": "the ROUT method (Q = 1%; Motulsky and Brown 2006)",
}
_SHAPES = {"LL": "log-logistic", "W1": "type 1 Weibull", "W2": "type 2 Weibull"}
_KINDS = {
    "linear": "a linear model",
    "robust": "a robust linear model",
    "binomial": "a binomial model with logit link",
    "poisson": "a Poisson model with log link",
    "nonlinear": "a nonlinear model",
    "michaelis_menten": "a Michaelis-Menten curve",
    "exponential": "an exponential curve with a plateau",
    "logistic": "a logistic curve",
    "gompertz": "a Gompertz curve",
    "power": "a power curve",
}


def _model(spec: ModelSpec) -> str:
    kind = _KINDS.get(spec.family, "")
    if spec.family in SIGMOIDS:
        kind = f"a {spec.family[-1]}-parameter {_SHAPES[spec.family[:2]]} curve"
    elif spec.family == "polynomial":
        kind = (
            f"polynomials of degree 1 to {spec.max_degree}"
            if spec.max_degree
            else f"a polynomial of degree {spec.degree}"
        )
    details = [spec.formula]
    details += (
        [f"weights {spec.weights}" + (", iterated with the fit" if spec.weighs_by_fit else "")] if spec.weights else []
    )
    details += [f"{name} fixed at {numbers.plain(value)}" for name, value in spec.fixed.items()]
    details += [f"{name} kept between {' and '.join(map(numbers.plain, spec.limits(name)))}" for name in spec.bounds]
    details += [f"jointly for the levels of {spec.compare_by}"] if spec.compare_by else []
    details += {"HC3": ["HC3 standard errors"], "quasi": ["dispersion estimated from Pearson residuals"]}.get(
        spec.errors, []
    )
    return f"{kind} ({'; '.join(details)})"


def _rows(dataset: Dataset, origin: Origin, models: list[ModelFindings]) -> Iterator[str]:
    spec = dataset.spec
    yield (
        f"The data were {count(origin.rows, 'row')} of {dataset.file_name}"
        + (f", of which those with {spec.filter} were analysed" if spec.filter else "")
        + "."
    )
    if spec.exclude:
        yield f"We excluded {listing((f'row {item.row} ({item.reason})' for item in spec.exclude), 50)}."
    if missing := {row["row"] for model in models for row in model.rows("dropped") if row["reason"] == "missing"}:
        yield f"Rows with a missing value were left out of the models that needed it ({count(len(missing), 'row')})."


def _fits(dataset: Dataset, models: list[ModelFindings]) -> Iterator[str]:
    ways: dict[str, list[str]] = {}
    for spec in dataset.spec.models.values():
        way = (
            "maximum likelihood"
            if spec.family in COUNTS
            else "Huber M-estimation"
            if spec.family == "robust"
            else "least squares"
        )
        ways.setdefault(way, []).append(_model(spec))
    each = f", separately for each {' and '.join(dataset.spec.by)}" if dataset.spec.by else ""
    for way, fitted in ways.items():
        yield f"We fitted {listing(fitted, 30)} by {way}{each}."
    if types := {"I" * model.spec.anova for model in models if len(model.rows("anova")) > 2}:
        yield f"Terms were tested with type {listing(sorted(types))} tests."
    if methods := {CONTRASTS[row["method"]] for model in models for row in model.rows("contrasts")}:
        yield f"Estimated marginal means were compared by the {listing(sorted(methods))} method."
    if any(model.rows("comparisons", "all") for model in models):
        yield "Models of one response were ranked by AICc on their common rows."


def _screening(dataset: Dataset, models: list[ModelFindings]) -> Iterator[str]:
    outliers = dataset.spec.outliers
    if outliers.method == "none":
        yield "Outliers were not screened."
        return
    flagged: dict[str, list[int]] = {}
    for model in models:
        flagged.setdefault(model.name, []).extend(row["row"] for row in model.rows("outliers"))
    found = [
        name_rows(sorted(rows), 20) + (f" in model {name}" if len(flagged) > 1 else "")
        for name, rows in flagged.items()
        if rows
    ]
    yield (
        f"Outliers were screened in one pass by {_RULES[outliers.method]}, "
        f"which flagged {'; '.join(found) or 'no row'}."
    )
    if any(model.primary == "refit" for model in models):
        yield "Results are from the refit without flagged rows; the fit to all rows is reported beside it."
    elif found:
        yield "Flagged rows were kept; a refit without them is reported as a sensitivity analysis."


def methods_paragraph(dataset: Dataset, origin: Origin, models: list[ModelFindings]) -> str:
    fitted = [model for model in models if not model.failed]
    parts = [
        *_rows(dataset, origin, models),
        *_fits(dataset, fitted),
        *(_screening(dataset, fitted) if fitted else ()),
    ]
    if checks := {
        row["check"] for model in fitted for row in model.rows("checks") if row["result"] in ("pass", "warn")
    }:
        parts.append(
            "We checked the fits with these diagnostics: "
            f"{listing((name for key, name in CHECKS.items() if key in checks), 20)}."
        )
    if correlations := dataset.spec.correlations:
        parts.append(f"{listing(map(sentence, correlations.methods))} correlations used pairwise complete rows.")
        parts += (
            [f"Intervals of rank correlations are percentile intervals of {RESAMPLES:,} bootstrap resamples."]
            if correlations.methods != ["pearson"]
            else []
        )
    families = {model.spec.family for model in fitted}
    parts.append(f"Intervals are at the {numbers.percent(dataset.settings.level)} level.")
    if families & set(CURVES):
        parts.append(
            "For curves they are profile-likelihood intervals or, where no profile applies, "
            "Wald intervals (on the log scale for doses)."
        )
    if families & set(COUNTS):
        parts.append(
            "For counts they are Wald intervals on the link scale"
            + (
                ", and Fieller intervals for lethal doses"
                if any(r["quantity"][:2] == "LD" for m in fitted for r in m.rows("quantities"))
                else ""
            )
            + "."
        )
    if any(model.rows("unknowns") for model in fitted):
        parts.append("Unknowns were estimated by inverting the prediction band for the mean of their replicates.")
    return " ".join([*parts, f"The analysis used fitbook {__version__}."])


def data_blocks(origin: Origin, ledger: list[Row], dropped: list[Row]) -> list[Block | None]:
    names = [words("Group", "group"), words("Model", "model")]
    counts = [
        whole(sentence(key.replace("_", " ")), key)
        for key in (
            "read",
            "filtered",
            "excluded",
            "missing",
            "unknowns",
            "zero_weight",
            "flagged",
            "removed",
            "used",
        )
    ]
    reasons = {
        "excluded": "Excluded: {}",
        "missing": "No value for {}",
        "zero_weight": "Weight zero",
        "removed": "Flagged as an outlier",
    }
    merged: dict[tuple[int, str], list[str]] = {}
    for row in dropped:
        if row["reason"] in reasons:
            merged.setdefault((row["row"], reasons[row["reason"]].format(row["detail"])), []).append(
                row.get("model", "")
            )
    rows = [
        {"row": row, "reason": reason, "models": listing(filter(None, models), 5)}
        for (row, reason), models in sorted(merged.items())
    ]
    always = ("Read", "Missing", "Flagged", "Used")
    counts = [column for column in counts if column.header in always or any(column.cell(row) != "0" for row in ledger)]
    return [
        Paragraph("How the file was read: " + " ".join(origin.notes)) if origin.notes else None,
        tabulate(
            "Every row accounted for",
            ledger,
            [*names, *counts],
            "Flagged rows count as used unless they were removed.",
            "ledger",
        ),
        tabulate(
            "Rows left out",
            rows,
            [whole("Row", "row"), words("Reason", "reason"), words("Models", "models")],
            "Rows count the file's data rows from 1.",
            "dropped",
        ),
    ]


def _without_folders(value: Any) -> Any:
    """A report must be the same wherever its files lie."""
    if not isinstance(value, dict):
        return value
    return {
        key: PurePath(part).name
        if key in ("path", "predict", "templates") and isinstance(part, str)
        else _without_folders(part)
        for key, part in value.items()
    }


@lru_cache(maxsize=8)
def _as_yaml(settings: str) -> str:
    return yaml.dump(
        json.loads(settings),
        Dumper=yaml.CSafeDumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=96,
    ).strip()


def provenance_blocks(dataset: Dataset, origin: Origin) -> list[Block | None]:
    spec = dataset.spec.model_dump(mode="json", exclude_defaults=True, exclude={"path", "name"})
    spec["outliers"] = dataset.spec.outliers.model_dump()
    for name, model in dataset.spec.models.items():
        spec["models"][name] = {"family": model.family} | spec["models"][name]
    settings = _without_folders(dataset.settings.model_dump(exclude_none=True) | spec)
    return [
        Listing("\n".join(f"SHA-256 of {PurePath(path).name}\n  {digest}" for path, digest in origin.digests.items())),
        Listing(_as_yaml(json.dumps(settings))),
        Paragraph(
            "Settings not shown have their defaults. Versions: "
            f"{', '.join(f'{name} {version}' for name, version in versions().items())}.",
            "note",
        ),
    ]
