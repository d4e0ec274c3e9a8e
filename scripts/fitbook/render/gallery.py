"""The gallery of all groups' plots. A large one goes on in further pages, each of which can be drawn by itself."""

from dataclasses import dataclass
from itertools import groupby

from fitbook.config.datasets import Dataset
from fitbook.numerics.blocks import spans
from fitbook.render.by_group import AcrossGroups
from fitbook.render.document import Block, Document, Figures, Paragraph
from fitbook.render.ranking import SmallPlot
from fitbook.wording.labels import Labels

_PLOTS_ON_A_PAGE = 600


def gallery_name(number: int) -> str:
    """Its first page is in the main report."""
    return f"gallery-{number:03}" if number > 1 else "report"


@dataclass
class GalleryPage:
    number: int
    is_last: bool
    plots: list[tuple[Paragraph, SmallPlot]]  # each with the note on its model's plots

    def add_to(self, document: Document, dataset: Dataset) -> None:
        labels = Labels(dataset.spec.labels)
        blocks: list[Block] = []
        for note, own in groupby(self.plots, key=lambda pair: pair[0]):
            blocks += [note, Figures([plot.draw(labels, dataset.settings.level) for _, plot in own], 3)]
        if not self.is_last:
            document.following = gallery_name(self.number + 1)
            blocks.append(Paragraph(f"The gallery goes on in the file {document.following}.", "note"))
        document.add("Gallery", 1, blocks, "gallery")

    def document(self, dataset: Dataset) -> Document:
        page = Document(dataset.name, f"Gallery, page {self.number}", prefix=f"{gallery_name(self.number)}-")
        page.previous = gallery_name(self.number - 1)
        self.add_to(page, dataset)
        return page


def gallery_pages(models: list[AcrossGroups], links: dict[str, str]) -> list[GalleryPage]:
    plots = []
    for model in models:
        note = model.gallery_note()
        plots += [(note, plot) for plot in model.gallery(links)]
    pages = spans(len(plots), _PLOTS_ON_A_PAGE)
    return [GalleryPage(number, number == len(pages), plots[own]) for number, own in enumerate(pages, 1)]
