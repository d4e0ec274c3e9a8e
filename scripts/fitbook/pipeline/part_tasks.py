"""The tasks that load a dataset, and take each of its parts as far as the lines of its tables.

Those of the later three stages return the failures that are no fault of the data.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fitbook.diagnose.multiplicity import Tests, tests_in
from fitbook.errors import DataError, Failure
from fitbook.fit.stage import Case
from fitbook.numerics.blocks import spans
from fitbook.pipeline import stages
from fitbook.pipeline.fingerprint import Item
from fitbook.pipeline.parts import Extent, page_count, page_size
from fitbook.pipeline.sources import load_sources
from fitbook.pipeline.stages import Part
from fitbook.pipeline.work_files import WorkFiles
from fitbook.prepare.dataset import Loader, Origin
from fitbook.prepare.source_rows import Carried
from fitbook.publish.output import Output
from fitbook.render.export.carried import carried_rows
from fitbook.render.export.table_parts import group_tables, printed, write_observations
from fitbook.render.overview import Summary
from fitbook.render.report import group_link
from fitbook.results.findings import GroupFindings, Observations


class Loaded(NamedTuple):
    origin: Origin
    failure: Failure | None = None  # why the file could not be read


class Diagnosed(NamedTuple):
    """What publishing needs of all parts at once."""

    summary: Summary
    tests: dict[str, Tests]  # by table, with `by`
    carried: Carried


def load(item: Item, files: WorkFiles, output: Output, unpublished: Collection[str]) -> Extent:
    dataset = item.dataset
    loader = Loader(dataset)
    failure = None
    extent = Extent()
    try:
        groups = load_sources(loader, item, output, unpublished) if dataset.spec.sources else loader.from_file()
    except DataError as error:
        failure = Failure.of(error)
    else:
        parts = list(stages.into_parts(dataset, groups, loader.origin.descriptions))
        for number, part in enumerate(parts):
            files.save("load", f"part-{number}", part)
        extent = Extent(len(parts), page_count(len(groups), dataset.spec), len(groups))
    if loader.origin.wells:
        files.save_wells(loader.origin.wells)
    files.save("load", "origin", Loaded(loader.origin, failure))
    return extent


def _transient(failures: Iterable[Failure]) -> list[Failure]:
    return [failure for failure in failures if failure.transient]


def fit(files: WorkFiles, number: int) -> list[Failure]:
    part, groups = files.restore("load", f"part-{number}")
    stages.fit(part, groups)
    files.save("fit", f"part-{number}", part)
    return _transient(part.failures())


def screen(files: WorkFiles, number: int) -> list[Failure]:
    """Its file has the cases without their fits to all rows, which are most of the bytes and do not change."""
    part: Part = files.restore("fit", f"part-{number}")
    before = part.failures()
    stages.screen(part)
    cases = part.all_cases()
    for case in cases:
        case.fits.pop("all", None)
    files.save("screen", f"part-{number}", cases)
    return _transient(part.failures() - before)


def _screened(files: WorkFiles, number: int) -> Part:
    """Put together from the files of both stages."""
    part: Part = files.restore("fit", f"part-{number}")
    screened: Iterator[Case] = iter(files.restore("screen", f"part-{number}"))
    for cases in part.cases:
        for index, fitted in enumerate(cases):
            case = next(screened)
            if not case.failure:
                case.fits = fitted.fits | case.fits
            cases[index] = case
    return part


def _save_tables(files: WorkFiles, number: int, part: Part, findings: list[GroupFindings]) -> None:
    dataset = part.dataset
    tables = group_tables(dataset, findings)
    files.save("diagnose", f"tables-{number}", printed(dataset.name, tables, waits=bool(dataset.spec.by)))
    with files.path("diagnose", f"observations-{number}").open("wb") as file:
        write_observations(file, dataset.name, findings)
    total_groups = part.groups[0].among
    size = page_size(dataset.spec)
    pages = page_count(total_groups, dataset.spec)
    links = [
        group_link(group, position // size + 1, pages, "report.html")
        for position, group in enumerate(findings, part.start)
    ]
    diagnosed = Diagnosed(
        Summary.of(dataset, findings, total_groups),
        tests_in(tables) if dataset.spec.by else {},
        carried_rows(dataset, part.groups, findings, part.descriptions, links),
    )
    files.save("diagnose", f"summary-{number}", diagnosed)


def _save_pages(files: WorkFiles, part: Part, findings: list[GroupFindings]) -> None:
    """Without the observations, which no report shows."""
    nothing = Observations._make([np.zeros(0)] * len(Observations._fields))
    for model in (model for group in findings for model in group.models):
        for fit in model.fits.values():
            fit.observations = nothing
    size = page_size(part.dataset.spec)
    for page, own in enumerate(spans(len(findings), size), part.start // size + 1):
        files.save("diagnose", f"page-{page}", findings[own])


def diagnose(files: WorkFiles, number: int) -> list[Failure]:
    """The findings themselves are handed on only if there is a report to draw."""
    part = _screened(files, number)
    before = part.failures()
    findings = stages.diagnose(part)
    _save_tables(files, number, part, findings)
    if part.dataset.settings.draws:
        _save_pages(files, part, findings)
    after = {status.failure for group in findings for status in group.statuses() if status.failure}
    return _transient(after - before)
