"""Workbooks and pictures, read back with other programs than those that wrote them."""

import io
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook

from fitbook.render.export import workbook
from helpers import LINE, Project, line_data

NAMES = ["=1+1", "007", "1e5", "https://example.invalid/a", "'quoted", "-minus", "Results of a test"]


def sheets(path):
    book = CalamineWorkbook.from_path(str(path))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        for name in book.sheet_names
    }


def frame_of(rows, top=0):
    return pd.DataFrame(rows[top + 1 :], columns=rows[top])


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("books"))
    groups = [line_data(k, slope=k + 1).assign(name=name, day=1 + k % 2) for k, name in enumerate(NAMES)]
    project.write("data/groups.csv", pd.concat(groups))
    standards = "".join(f",{x},{2 * x + error}\n" for x in (1, 2, 4, 8, 16) for error in (-0.01, 0.01))
    project.write("data/assay.csv", f"sample,conc,od\n{standards}inside,,10\nhigh,,90\n")
    curve = {"formula": "od ~ conc", "unknowns": True}
    project.configure(
        {"path": "data/groups.csv", "by": ["name", "day"], "models": LINE},
        {"path": "data/assay.csv", "labels": {"conc": "Protein (mg/L)"}, "models": {"curve": curve}},
        formats=["xlsx", "png"],
    )
    project.run()
    return project


def test_the_first_sheet_has_results_with_units_and_flags_in_words(done):
    name, rows = next(iter(sheets(done.results / "datasets/assay/report.xlsx").items()))
    results = frame_of(rows, 2).set_index("Result")
    assert name == "Results"
    assert results.Estimate["Sample inside"] == pytest.approx(5)
    assert set(results.Unit) == {"mg/L"}
    assert results.Estimate["Sample high"] == ""
    assert results.Remark["Sample high"].startswith("above")


def test_each_by_value_has_a_column_and_text_stays_text(done):
    path = done.results / "datasets/groups/report.xlsx"
    slopes = frame_of(sheets(path)["coefficients"]).query("term == 'x' and fit == 'all'").set_index("name")
    for k, name in enumerate(NAMES):
        data = line_data(k, slope=k + 1)
        assert slopes.estimate[name] == pytest.approx(np.polyfit(data.x, data.y, 1)[0], rel=1e-12)
        assert slopes.day[name] == 1 + k % 2
    with zipfile.ZipFile(path) as members:
        for sheet in (members.read(name) for name in members.namelist() if name.startswith("xl/worksheets/sheet")):
            assert b"<f>" not in sheet
            assert b"<hyperlink" not in sheet
            assert b'state="frozen"' in sheet
            assert b"<autoFilter" in sheet


def test_the_run_has_a_workbook_of_all_datasets(done):
    assert set(frame_of(sheets(done.results / "results.xlsx")["Results"], 2).Dataset) == {"groups", "assay"}


def test_a_second_run_gives_the_same_bytes(done, tmp_path):
    again = Project(tmp_path)
    for folder in ("data", "config"):
        shutil.copytree(done.folder / folder, tmp_path / folder)
    again.run()
    assert again.contents().keys() == done.contents().keys()
    for name in ("results.xlsx", "datasets/groups/report.xlsx", "datasets/assay/figures/curve-fit.png"):
        assert (again.results / name).read_bytes() == (done.results / name).read_bytes()


def test_every_figure_is_a_png_at_300_dpi(done):
    figures = list(done.results.glob("datasets/*/figures/*.svg"))
    assert figures
    for figure in figures:
        assert Image.open(figure.with_suffix(".png")).info["dpi"] == pytest.approx((300, 300), abs=0.01)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_shows_the_names_as_they_were_typed(done, tmp_path):
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}", "--headless", "--convert-to", "csv"]
    subprocess.run([*command, "--outdir", tmp_path, done.results / "datasets/groups/report.xlsx"], check=True)
    shown = pd.read_csv(tmp_path / "report.csv", skiprows=2, dtype=str, encoding_errors="replace")
    assert set(shown.name) == set(NAMES)


def test_a_table_too_long_for_a_sheet_is_named(done, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 100)
    folder = done.results / "datasets/groups/tables"
    content = workbook.workbook(folder, ["models", "observations"], "groups", "", "95%", workbook.ByColumns())
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    assert book.sheet_names == ["Results", "models"]
    assert "observations.csv" in book.get_sheet_by_name("Results", load_merged_cells=False).to_python()[1][0]


def test_the_workbook_of_a_dataset_that_now_fails_is_marked(project):
    project.batch(1, formats=["html", "xlsx"]).quickly()
    project.write("data/d0.csv", "x,y\n1,oops\n")
    project.quickly()
    titles = {sheets(path)["Results"][0][0] for path in project.results.glob("datasets/d0/**/*.xlsx")}
    assert "OUTDATED, as the dataset now fails. Last good results of d0" in titles
    assert frame_of(sheets(project.results / "results.xlsx")["Results"], 2).Status.tolist() == ["failed"]


@pytest.mark.parametrize("formats", [["html"], ["html", "xlsx"]])
def test_without_its_records_fitbook_still_knows_whose_workbook_it_is(project, formats):
    project.batch(1, formats=formats).quickly()
    own = [] if "xlsx" in formats else ["results.xlsx", "datasets/d0/report.xlsx"]
    for name in own:
        project.write(f"results/{name}", "mine")
    shutil.rmtree(project.results / ".fitbook")
    (project.results / "datasets/d0/manifest.json").unlink()
    project.run()
    assert [project.page(name) for name in own] == ["mine"] * len(own)


def test_response_is_a_name_among_comparisons_and_a_number_among_unknowns(project, done):
    project.write("data/a.csv", line_data().rename(columns={"y": "inf"}))
    project.configure({"path": "data/a.csv", "models": {"line": "inf ~ x", "flat": "inf ~ 1"}}, formats=["xlsx"])
    project.quickly()
    assert set(frame_of(sheets(project.results / "datasets/a/report.xlsx")["comparisons"]).response) == {"inf"}
    assert list(frame_of(sheets(done.results / "datasets/assay/report.xlsx")["unknowns"]).response) == [10, 90]
