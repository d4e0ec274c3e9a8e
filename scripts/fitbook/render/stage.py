"""The render stage: write a dataset's tables, figures and reports into a folder."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib

from fitbook.config.datasets import Dataset
from fitbook.load.carried import CARRIED
from fitbook.prepare.dataset import Origin
from fitbook.render.carried import carried_text
from fitbook.render.csv_tables import table_text, write_observations
from fitbook.render.document import Document
from fitbook.render.figures.canvas import SETTINGS
from fitbook.render.headlines import headline_rows
from fitbook.render.layout import Layout
from fitbook.render.overview import index_charts, overview
from fitbook.render.prepared_tables import data_text, plate_rows
from fitbook.render.report import Report, group_links, page_name
from fitbook.render.workbook import Grouping, workbook
from fitbook.results.findings import GroupFindings
from fitbook.results.judgements import State, worst
from fitbook.results.tidy import DatasetFindings
from fitbook.tables import HEADLINES, PREPARED
from fitbook.wording.labels import Labels
from fitbook.wording.numbers import percent

layout_for = lru_cache(maxsize=4)(Layout)


def figure_settings() -> Any:
    return matplotlib.rc_context(SETTINGS)  # type: ignore[arg-type]


def _write_document(folder: Path, name: str, document: Document, dataset: Dataset, tables: list[str]) -> None:
    settings, layout = dataset.settings, layout_for(dataset.settings.templates)
    (folder / "figures").mkdir(exist_ok=True)
    for file_name, svg in document.figures.items():
        (folder / "figures" / file_name).write_bytes(svg.encode())
        if "png" in settings.formats:
            (folder / "figures" / file_name).with_suffix(".png").write_bytes(layout.png(svg))
    if "html" in settings.formats:
        page = layout.html("report.html.j2", document=document, name=name, formats=settings.formats, tables=tables)
        (folder / f"{name}.html").write_bytes(page.encode())
    if "pdf" in settings.formats:
        (folder / f"{name}.pdf").write_bytes(layout.pdf(document=document, paper=settings.paper))


def write_page(
    folder: Path, dataset: Dataset, number: int, groups: list[GroupFindings], total_groups: int, total_pages: int
) -> None:
    with figure_settings():
        _write_document(
            folder, page_name(number), Report(dataset).page(number, groups, total_groups, total_pages), dataset, []
        )


def further_tables(dataset: Dataset, origin: Origin, findings: DatasetFindings) -> dict[str, list[tuple[Any, ...]]]:
    """Those that are not plain lists of the findings' records."""
    return {"plates": plate_rows(origin), HEADLINES: headline_rows(findings, Labels(dataset.spec.labels))}


def write_dataset(
    folder: Path, dataset: Dataset, origin: Origin, pages: list[list[GroupFindings]], findings: DatasetFindings
) -> dict[str, Any]:
    """Returns the dataset's entry for the index."""
    tables = findings.tables() | further_tables(dataset, origin, findings)
    (folder / "tables").mkdir()
    for table, rows in tables.items():
        (folder / "tables" / f"{table}.csv").write_bytes(table_text(table, dataset.name, rows))
    with (folder / "tables" / "observations.csv").open("wb") as file:
        write_observations(file, dataset.name, findings.observations())
    if origin.prepared:
        (folder / "tables" / f"{PREPARED}.csv").write_bytes(data_text(dataset.name, origin.prepared))
    if pages and dataset.spec.models:
        links = group_links(pages, "report.html")
        (folder / CARRIED).write_bytes(carried_text(dataset, findings.groups, origin.descriptions, links))
    filled = [table for table, rows in tables.items() if rows]
    has_results = bool(tables["models"] or tables["correlations"]) or worst(findings.statuses) is State.OK
    charts = []
    if dataset.settings.draws:
        report = Report(dataset)
        with figure_settings():
            document = report.main(origin, pages, findings)
            charts = index_charts(dataset, findings)
        _write_document(folder, "report", document, dataset, filled + (["observations"] if tables["models"] else []))
        for name, page in report.further.items():
            _write_document(folder, name, page, dataset, [])
    entry = overview(dataset, origin.rows, findings)
    if "xlsx" in dataset.settings.formats:
        sheets = [*filled, "observations", *([PREPARED] if origin.prepared else [])]
        grouping = Grouping(dataset.spec.by, {group.name: group.levels for group in findings.groups})
        note = " ".join([entry["result"], *entry["problems"][:3], *entry["concerns"]])
        book = workbook(folder / "tables", sheets, dataset.name, note, percent(dataset.settings.level), grouping)
        (folder / "report.xlsx").write_bytes(book)
    return entry | {"charts": charts, "tables": filled, "has_results": has_results}
