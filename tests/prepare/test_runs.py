"""A prepared dataset through the real commands."""

import subprocess
import sys

import pandas as pd
import pytest

from helpers import pdf_pages, visible_text
from plate_files import grid, text

LAYOUT = (
    "well,role,dose,owner\nA1,dmso,,x\nA2,dmso,,x\nH1,kill,,x\nH2,kill,,x\n"
    "B1,drug,1,x\nC1,drug,2,x\nE2,drug,4,x\nF1,hush,5,x\n"
)
DATASET = {
    "path": "**/*_*.csv",
    "plate": "od",
    "layout": "maps/layout.csv",
    "controls": {"response": "od", "zero": 'role == "dmso"', "hundred": 'role == "kill"'},
    "filter": 'role == "drug"',
    "outliers": "none",
    "models": {"line": "percent ~ dose"},
}


@pytest.fixture
def screen(project):
    project.write("data/run_1.csv", text(grid(), delimiter=","))
    project.write("maps/layout.csv", LAYOUT)
    return project


def test_the_prepared_rows_and_the_controls_are_written(screen):
    screen.configure(DATASET | {"layout": str(screen.folder / "maps/layout.csv")})
    screen.run()
    data = pd.read_csv(screen.results / "datasets/run_1/tables/data.csv")
    assert list(data) == ["dataset", "row", "well", "plate", "od", "dose", "role", "percent"]
    assert data[["row", "well", "od"]].values.tolist() == [[13, "B1", 201.5], [25, "C1", 301.5], [50, "E2", 502.5]]
    assert data.percent.tolist() == pytest.approx([100 * (od - 102) / 700 for od in data.od])
    (plate,) = screen.table("plates").itertuples()
    assert (plate.plate, plate.n_zero, plate.mean_zero, plate.mean_hundred) == (1, 2, 102, 802)
    assert plate.z_prime == pytest.approx(1 - 6 * 0.5**0.5 / 700)
    page = visible_text(screen.page("datasets/run_1/report.html"))
    paper = "".join(pdf_pages((screen.results / "datasets/run_1/report.pdf").read_bytes()))
    assert "is read from set 1" in page
    assert [word for word in ("hush", "owner", str(screen.folder)) if word in page + paper] == []


def test_an_edited_layout_redoes_the_dataset(screen):
    screen.configure(DATASET, formats=[])
    screen.quickly()
    assert screen.redone_by(screen.quickly) == set()
    screen.write("maps/layout.csv", LAYOUT.replace("drug,4", "drug,3"))
    assert screen.redone_by(screen.quickly) == {"run_1"}


def test_a_glob_does_not_take_data_csv_for_data(screen):
    screen.configure(DATASET | {"path": "**/[rd]*[1a].csv"}, formats=[])
    screen.quickly()
    screen.quickly()
    assert screen.table("status").dataset.tolist() == ["run_1"]


def test_a_plain_table_needs_no_pandas():
    code = "import sys, fitbook.prepare.dataset; print('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
