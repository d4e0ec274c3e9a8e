"""The results that a dataset read with `from`: how many were used, what they were, and the way to their reports."""

from collections.abc import Mapping
from urllib.parse import quote

from fitbook.load.frame import Frame
from fitbook.prepare.source_rows import SourceRow
from fitbook.prepare.sources import DATASET
from fitbook.render.document import Document, Figure, Figures, PointLink, TableBlock
from fitbook.render.export.prepared_tables import data_columns
from fitbook.render.phrases import Phrases
from fitbook.render.tabulate import TableColumn, tabulate, whole, words
from fitbook.results.sources import Repeats, SourcesUsed
from fitbook.wording import numbers
from fitbook.wording.labels import Labels
from fitbook.words import count, listing

_MOST_REASONS = 4


def left_out(sources: SourcesUsed) -> str:
    reasons = [f"{listing(names, 3)} ({reason})" for reason, names in sources.left_out.items()]
    more = [f"{len(reasons) - _MOST_REASONS:,} more reasons"] if len(reasons) > _MOST_REASONS else []
    return "; ".join(reasons[:_MOST_REASONS] + more)


def used_of_total(sources: SourcesUsed, noun: str) -> str:
    total = count(sources.total, noun)
    return total if sources.used == sources.total else f"{sources.used:,} of {total}"


def sources_sentence(sources: SourcesUsed) -> str:
    return f"This rests on {used_of_total(sources, 'result')}. Left out: {left_out(sources)}."


def span_of(found: Repeats) -> str:
    ends = [found.lowest, found.highest] if found.mean else [found.lowest]
    return " to ".join(map(numbers.significant, ends))


def repeats_sentence(found: Repeats, say: Phrases) -> str:
    subject = say.labels.of(found.subject)
    unit = say.labels.unit(found.subject)
    share = used_of_total(found.sources, "repeat")
    others = f" Left out: {left_out(found.sources)}." if found.sources.left_out else ""
    if not found.mean:
        if not found.sources.used:
            return f"No repeat gives a usable {subject}: {left_out(found.sources)}."
        return f"{subject} is {numbers.significant(found.lowest)}{unit} in {share}, too few for a mean.{others}"
    kind = ("weighted " if say.model.spec.weights else "") + ("geometric mean" if found.is_geometric else "mean")
    fold = f", a {numbers.significant(found.fold_spread)}-fold spread" if found.is_geometric else ""
    mean = f"The {kind} of {subject} is {say.interval(found.mean, unit)}, from {share}."
    return f"{mean} They run from {span_of(found)}{unit}{fold}.{others}"


def _cell(value: object) -> str:
    return numbers.short(value) if isinstance(value, float) else numbers.NONE if value is None else str(value)


def sources_table(frame: Frame, sources: Mapping[int, SourceRow], labels: Labels) -> TableBlock:
    """The rows as they were analysed."""
    rows = frame.rows.tolist()
    cells = data_columns(frame)
    used = [name for name in frame.columns if name != DATASET and name != "row"]

    def column(name: str) -> TableColumn:
        return TableColumn(labels.full(name), lambda index: _cell(cells[name][index]), not frame.is_factor(name))

    def remark(index: int) -> str:
        gap = sources[rows[index]].gap(used)
        return "" if gap is None else f"{gap.column}: {gap.words}".removeprefix(": ")

    columns = [words("Source", lambda index: sources[rows[index]].name), whole("Row", rows.__getitem__)]
    columns += [*map(column, used), words("Remark", remark)]
    caption = "The results that were read"
    return tabulate(caption, range(len(rows)), columns, file="data", marked=remark, data_row=rows.__getitem__)


def _address(source: SourceRow) -> str:
    return f"../{quote(source.dataset)}/{source.page}"


def _link_points(figure: Figure, sources: Mapping[int, SourceRow]) -> None:
    figure.links = [
        PointLink(round(100 * left, 2), round(100 * top, 2), _address(sources[row]), sources[row].name)
        for spots in figure.spots
        for row, left, top in zip(*(part.tolist() for part in spots))
        if numbers.known(left + top)
    ]


def link_to_sources(document: Document, sources: Mapping[int, SourceRow]) -> None:
    """Make each point of a figure, and each row of a table of them, lead to the report that it came from."""
    for block in (block for section in document.sections for block in section.blocks) if sources else ():
        if isinstance(block, TableBlock) and block.data_rows:
            block.links = [_address(sources[row]) for row in block.data_rows]
        for figure in block.items if isinstance(block, Figures) else ():
            if not figure.link:  # one that leads somewhere as a whole
                _link_points(figure, sources)
