"""The render stage: write a dataset's reports, their figures and its workbook into a folder."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from fitbook.config.datasets import Dataset
from fitbook.prepare.dataset import Origin
from fitbook.render.document import Document
from fitbook.render.export.workbook import ByColumns, workbook
from fitbook.render.gallery import GalleryPage, gallery_name
from fitbook.render.overview import Summary, index_charts
from fitbook.render.report import Report, page_name
from fitbook.render.typesetter import Typesetter
from fitbook.results.findings import GroupFindings
from fitbook.results.tidy import DatasetFindings
from fitbook.tables import PREPARED
from fitbook.wording.numbers import percent

typesetter_for = lru_cache(maxsize=4)(Typesetter)


def _write_figures(folder: Path, document: Document, dataset: Dataset) -> None:
    settings = dataset.settings
    (folder / "figures").mkdir(exist_ok=True)
    for file_name, svg in document.figures.items():
        (folder / "figures" / file_name).write_bytes(svg.encode())
        if "png" in settings.formats:
            (folder / "figures" / file_name).with_suffix(".png").write_bytes(
                typesetter_for(settings.templates).png(svg)
            )


def _write_document(folder: Path, name: str, document: Document, dataset: Dataset, tables: list[str]) -> None:
    settings = dataset.settings
    typesetter = typesetter_for(settings.templates)
    if "html" in settings.formats:
        page = typesetter.html("report.html.j2", document=document, name=name, formats=settings.formats, tables=tables)
        (folder / f"{name}.html").write_bytes(page.encode())
    if "pdf" in settings.formats:
        (folder / f"{name}.pdf").write_bytes(typesetter.pdf(document=document, paper=settings.paper))


def write_page(
    folder: Path, dataset: Dataset, number: int, groups: list[GroupFindings], total_groups: int, total_pages: int
) -> None:
    document = Report(dataset).page(number, groups, total_groups, total_pages)
    _write_figures(folder, document, dataset)
    _write_document(folder, page_name(number), document, dataset, [])


def write_gallery_page(folder: Path, dataset: Dataset, page: GalleryPage) -> None:
    """Its plots get no files: each group has one of the same plot at full size."""
    _write_document(folder, gallery_name(page.number), page.document(dataset), dataset, [])


class Drawn(NamedTuple):
    charts: list[dict[str, Any]]  # for the index
    further: list[GalleryPage]  # still to be drawn


def write_report(
    folder: Path,
    dataset: Dataset,
    origin: Origin,
    pages: list[list[GroupFindings]],
    findings: DatasetFindings,
    filled: list[str],
) -> Drawn:
    """`filled` names the tables that have rows."""
    report = Report(dataset)
    document = report.main(origin, pages, findings)
    _write_figures(folder, document, dataset)
    _write_document(folder, "report", document, dataset, filled + (["observations"] if "models" in filled else []))
    return Drawn(index_charts(dataset, findings), report.further)


def write_workbook(folder: Path, dataset: Dataset, origin: Origin, entry: dict[str, Any], summary: Summary) -> None:
    """From the CSV files in the folder. `entry` is the dataset's for the index."""
    sheets = [*entry["tables"], "observations", *([PREPARED] if origin.prepared else [])]
    grouping = ByColumns(dataset.spec.by, summary.levels)
    note = " ".join([entry["result"], *entry["problems"][:3], *entry["concerns"]])
    book = workbook(folder / "tables", sheets, dataset.name, note, percent(dataset.settings.level), grouping)
    (folder / "report.xlsx").write_bytes(book)
