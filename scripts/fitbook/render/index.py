"""The index page: every dataset, worst first, and each model's key estimates across them."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from fitbook.config.schema import Settings
from fitbook.render.document import Figure, Figures, name_files
from fitbook.render.export.workbook import ByColumns, workbook
from fitbook.render.figures.groups import forest_figure
from fitbook.render.stage import typesetter_for
from fitbook.results.estimates import Estimate
from fitbook.tables import COMBINED
from fitbook.wording import numbers
from fitbook.wording.labels import model_title
from fitbook.words import count, listing

_LABELS = {"failed": "failed", "rejected": "rejected", "warnings": "with warnings", "ok": "ok"}
_MOST_FIGURES = 12


def _stored_estimate(row: dict[str, Any]) -> Estimate:
    estimate, low, high = (math.nan if row[key] is None else row[key] for key in ("estimate", "conf_low", "conf_high"))
    return Estimate(estimate=estimate, conf_low=low, conf_high=high)


def _estimate_figures(entries: list[dict[str, Any]], level: float) -> list[Figure]:
    found: dict[tuple[str, str, str], list[dict[str, Any]]] = {}
    for entry in entries:
        for row in entry["estimates"]:
            name = " / ".join(filter(None, [entry["name"], row["group"]]))
            found.setdefault((row["model"], row["label"], row["of"]), []).append(
                row | {"name": name, "dataset": entry["name"]}
            )
    shared = [(key, rows) for key, rows in found.items() if len({row["dataset"] for row in rows}) > 1]
    return [
        forest_figure(
            f"{model}-{label}",
            [row["name"] for row in rows],
            [_stored_estimate(row) for row in rows],
            label,
            f"{model_title(model)}: {label} in each dataset, for {subject}, with {numbers.percent(level)} intervals.",
            logarithmic=all(row["is_dose"] and (row["conf_low"] or 0) > 0 for row in rows),
        )
        for (model, label, subject), rows in sorted(shared, key=lambda pair: -len(pair[1]))[:_MOST_FIGURES]
    ]


def index_page(entries: list[dict[str, Any]], settings: Settings) -> str:
    labelled: list[dict[str, Any]] = []
    for entry in entries:
        label = "warnings" if entry["status"] == "ok" and entry["warnings"] else entry["status"]
        labelled.append(
            {"concerns": [], "names": []} | entry | {"label": label, "severity": list(_LABELS).index(label)}
        )
    tally = Counter(entry["label"] for entry in labelled)
    charts = [chart | {"entry": entry} for entry in entries for chart in entry.get("charts", [])]
    figures = Figures(_estimate_figures(entries, settings.level), 2)
    name_files(figures, {})
    return typesetter_for(settings.templates).html(
        "index.html.j2",
        entries=sorted(labelled, key=lambda entry: (entry["severity"], -entry["warnings"])),
        total=count(len(entries), "dataset"),
        counts=[(status, label, f"{tally[status]:,}" if tally[status] else "") for status, label in _LABELS.items()],
        figures=figures,
        charts=sorted(charts, key=lambda chart: not chart["signals"])[:_MOST_FIGURES],
        more_charts=len(charts) > _MOST_FIGURES,
        tables=COMBINED,
        formats=settings.formats,
    )


def run_workbook(tables: Path, entries: list[dict[str, Any]], settings: Settings) -> bytes:
    tally = Counter(entry["status"] for entry in entries)
    note = f"{listing(f'{number:,} {status}' for status, number in sorted(tally.items()))}."
    return workbook(
        tables, COMBINED, count(len(entries), "dataset"), note, numbers.percent(settings.level), ByColumns()
    )
