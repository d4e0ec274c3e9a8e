import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdf
import pytest
from PIL import Image

from fitbook import analyze
from fitbook.render.document import Document, TableBlock
from fitbook.render.figures.canvas import text_width
from fitbook.render.typesetter import Typesetter
from fitbook.wording import numbers
from helpers import LINE, PITFALLS, line_data, on_file, summary, visible_text
from svg_reading import figure_texts

HOSTILE = [
    "<script>alert(1)</script>",
    '#panic("x") \\ "q"',
    "=SUM(A1)",
    "$5-$10",
    "_blank",
    "{{ 7 * 7 }}",
    "日本語",
    "@x",
]


def pdf_text(data):
    return "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages).replace("\u200b", "")


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (47.1939, 0.209, "47.19"),
        (-3.5306, 0.1945, "−3.53"),
        (5076.02, 41.7, "5076"),
        (3.058e-9, 1.9e-10, "3.06 × 10⁻⁹"),
        (-1e-4, 0.5, "−0.00010"),
        (11.93, 4e5, "12"),
        (np.nan, 1, "–"),
    ],
)
def test_digits_suit_the_uncertainty(value, error, text):
    assert numbers.by_error(value, error) == text


def test_users_text_stays_text(project):
    table = line_data(size=32).assign(g=HOSTILE * 4)
    project.write("data/=a.csv", table)
    dataset = {"path": "data/=a.csv", "labels": {"y": HOSTILE[0], "x": HOSTILE[1]}, "models": {"@m": "y ~ x + g"}}
    project.configure(dataset, dataset | {"name": "../by", "by": "g", "models": LINE})
    project.run()
    folder = project.results / "datasets/=a"
    page, paper = project.page("datasets/=a/report.html"), pdf_text((folder / "report.pdf").read_bytes())
    legend = [text.text for text in figure_texts((folder / "figures/m-fit.svg").read_text("utf-8"))]
    assert "<script>alert" not in page + project.page("index.html")
    assert all(text in visible_text(page) and text in legend for text in HOSTILE)
    assert all(text in paper for text in HOSTILE if text.isascii())
    assert "日本語" in paper or "no font" in paper
    for path in project.results.rglob("*.csv"):
        cells = pd.read_csv(path, dtype=str).stack().dropna()
        assert not cells[cells.str.match(r"[=+@]|-[^\d]")].tolist(), path
    assert {path.name for path in project.folder.iterdir()} == {"config", "data", "results", ".snakemake"}


def test_labels_that_matplotlib_would_misread():
    document = on_file(PITFALLS / "plot-labels.csv", "y ~ x + group")._document
    assert set(pd.read_csv(PITFALLS / "plot-labels.csv").group) <= {
        text.text for text in figure_texts(document.figures["m-fit.svg"])
    }


def test_page_and_pdf_have_the_same_content(project):
    table = line_data(size=100).assign(y=lambda t: t.y + 30 * (t.x == 50))
    project.write("data/a.csv", table)
    project.configure(
        {"path": "data/a.csv", "models": {"a": "y ~ x", "b": "y ~ x + I(x^2)", "c": "y ~ log(x)"}}, paper="letter"
    )
    project.run()
    folder, page = project.results / "datasets/a", project.page("datasets/a/report.html")
    reader = pypdf.PdfReader(folder / "report.pdf")
    paper = re.sub(r"\s", "", pdf_text((folder / "report.pdf").read_bytes()))
    assert len(page.encode()) < 600_000 and len(list(folder.glob("figures/*.svg"))) == 18 == len(
        re.findall(r'<img [^>]*alt="[^"]', page)
    )
    for text in re.findall(r"<(?:td|h2|h3|caption)[^>]*>([^<]+)<", page):
        assert re.sub(r"\s", "", visible_text(text)) in paper
    assert list(map(float, reader.pages[0].mediabox)) == [0, 0, 612, 792] and reader.outline[0].title == "Summary"
    assert not any(page.images for page in reader.pages) and f"1/{len(reader.pages)}" in paper
    assert all((folder / link).exists() for link in re.findall(r'<a href="([^#"]+)"', page))


def test_sentences_respond_to_the_checks():
    x = np.arange(1.0, 31)
    page = visible_text(analyze(pd.DataFrame({"x": x, "y": x**2 + np.sin(7 * x)}), "y ~ x").html())
    assert "a concern" in page and "no concern" not in page and "Try a squared term" in page


def test_the_refit_sentence():
    table = line_data(size=12, slope=0.4)
    table.loc[11, "y"] = -25
    assert "Row 12 was flagged as outlying. Refitting without it changes the conclusion" in visible_text(
        analyze(table, "y ~ x").html()
    )


@pytest.mark.parametrize("levels", [2, 30])
def test_no_text_leaves_its_figure(levels):
    long = "A very long name of something that was measured with great care " * 2
    table = line_data(size=3 * levels).assign(
        g=[f"{long}{n % levels}" for n in range(3 * levels)], x=lambda t: 1.7e9 + t.x
    )
    document = analyze(
        table, models={"a": "y ~ g + x", "b": "y ~ x"}, labels={"x": long, "y": long, "g": long}, explain=True
    )._document
    for name, svg in document.figures.items():
        width, height = (float(ElementTree.fromstring(svg).get(key).removesuffix("pt")) for key in ("width", "height"))
        for text in figure_texts(svg):
            upright = "rotate(-90" in text.style.get("transform", "")
            length = text_width(text.text, text.size)
            before = length * {"start": 0, "middle": 0.5, "end": 1}[text.style["text-anchor"]]
            start = (text.y if upright else text.x) - before
            assert start >= -0.2 and start + length <= (height if upright else width) + 0.2, (name, text.text)


def test_many_groups_get_pages(project):
    project.write("data/a.csv", pd.concat(line_data(seed, 6).assign(g=seed) for seed in range(30)))
    project.configure({"path": "data/a.csv", "by": "g", "models": LINE}, formats=["html"])
    project.run()
    assert 'href="groups-002.html#' in project.page("datasets/a/report.html")
    assert "g: 29" in project.page("datasets/a/groups-002.html") and "g: 29" not in project.page(
        "datasets/a/report.html"
    )
    assert project.table("status").group.tolist() == list(range(30))


def test_branding_from_one_file(project):
    project.batch(1, templates="mine")
    project.write("mine/branding.yaml", "organisation: Assay Core\nlogo: logo.png\nfooter: For research use only")
    Image.new("RGB", (40, 20), "navy").save(project.folder / "mine/logo.png")
    project.run()
    paper = (project.results / "datasets/d0/report.pdf").read_bytes()
    for text in (project.page("index.html"), project.page("datasets/d0/report.html"), pdf_text(paper)):
        assert "Assay Core" in text and "For research use only" in text
    assert (
        "data:image/png" in project.page("datasets/d0/report.html")
        and pypdf.PdfReader(io.BytesIO(paper)).pages[0].images
    )


def test_a_broken_template_is_a_config_error(project):
    project.batch(1, templates="mine").write("mine/report.html.j2", "<p>\n{% if %}")
    assert "report.html.j2, line 2" in project.run(status=2)


def test_a_compound_too_potent_for_its_doses_heads_the_ranking():
    dose, rng = np.repeat(np.geomspace(0.001, 100, 8), 2), np.random.default_rng(1)
    potencies = {"idle": 1e9, "weak": 150, "middling": 1, "potent": 0.0005}
    data = pd.concat(
        pd.DataFrame({"compound": name, "dose": dose, "y": 100 / (1 + dose / e) + rng.normal(0, 3, dose.size)})
        for name, e in potencies.items()
    )
    analysis = analyze(data, models={"m": {"family": "LL.4", "formula": "y ~ dose"}}, by="compound")
    assert re.findall(r'data-label="compound"><a[^>]*>(\w+)', analysis.html()) == list(reversed(potencies))
    assert "For potent the data show only that ED50 is below" in summary(analysis)


@pytest.mark.parametrize("cell", ["short", "two\nlines", "Many Wide Words " * 12, "W W " * 16])
def test_no_row_of_a_table_on_paper_runs_into_the_next(cell):
    document = Document("", "")
    rows = [["first", cell + " end"], ["second", ""]]
    document.add("", 1, [TableBlock("", ["Name", "Text"], rows, [False, False])])
    heights = {}

    def note(text, matrix, text_matrix, *_):
        heights.update(dict.fromkeys(text.split(), matrix[5] + matrix[3] * text_matrix[5]))

    pypdf.PdfReader(io.BytesIO(Typesetter(None).pdf(document, paper="a4"))).pages[0].extract_text(visitor_text=note)
    assert heights["end"] - heights["second"] == pytest.approx(12.65, abs=0.2)


def test_a_long_gallery_goes_on_in_further_pages_with_each_plot_once(project):
    tables = [line_data(seed, size=5).assign(g=seed) for seed in range(610)]
    project.write("data/a.csv", pd.concat(tables))
    dataset = {"path": "data/a.csv", "by": "g", "models": LINE, "outliers": {"method": "none"}}
    project.configure(dataset, formats=["html"])
    project.quickly()
    first, second = (project.page(f"datasets/a/{name}.html") for name in ("report", "gallery-002"))
    assert 'href="gallery-002.html"' in first
    assert 'href="groups-026.html#' in second and 'href="groups-025.html#' not in second
    plots = re.findall(r'data-name="([^"]*-small)"', first + second)
    assert sorted(plots) == sorted(f"{'gallery-002-' * (g >= 600)}{g}-line-small" for g in range(610))


@pytest.mark.parametrize(("units", "axes"), [([1, 1, 2], "on one response axis"), ([1, 1e3, 1e6], "on its own axes")])
def test_curves_share_an_axis_only_if_they_are_on_one_scale(units, axes):
    x = np.repeat(np.logspace(-2, 2, 8), 2)
    y = 1 / (1 + x) + np.random.default_rng(0).normal(0, 0.02, len(x))
    data = pd.concat([pd.DataFrame({"g": g, "x": x, "y": unit * y}) for g, unit in enumerate(units)])
    assert axes in analyze(data, "y ~ x", family="LL.4", by="g").html()
