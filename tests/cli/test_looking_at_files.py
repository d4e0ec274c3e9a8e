"""`fitbook show`, and `fitbook init --from` on what is not a plain table."""

from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from fitbook.cli.main import main
from fitbook.prepare.dataset import Loader
from fitbook.validation.validate import read_config
from helpers import find_datasets
from plate_files import column, grid, readings, save, text, value, workbook

DOSES = grid(corner="Dose", cell=lambda row, column, base: row)
NAMES = grid(corner="Sample", cell=lambda row, column, base: "S")
OVERFLOWING = grid(corner="Abs", cell=lambda row, column, base: "OVRFLW" if row == 7 else value(row, column))
PLATE = text(DOSES, "", NAMES, "", "450 nm", OVERFLOWING)
PRISM = (
    "<GraphPadPrismFile><Table><Title>Curve</Title><XColumn><Subcolumn><d>1</d><d>2</d><d>3</d></Subcolumn></XColumn>"
    "<YColumn><Title>A</Title><Subcolumn><d>3</d><d>5</d><d>8</d></Subcolumn></YColumn></Table></GraphPadPrismFile>"
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*args):
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_show_lists_sets_with_their_numbers():
    output = command("show", save("plate.txt", PLATE))
    assert "  2  Abs, 450 nm\n     grid of 96 wells; lines 23 to 30\n     A1 101.5  A2 102.5" in output
    assert "  -  Sample\n" in output


def test_show_lists_tables():
    output = command("show", save("book.xlsx", workbook(Raw=grid(), Notes=[["x", "y"], [1, 2], [3, 4]])))
    assert 'grid of 96 wells; sheet "Raw", rows 2 to 9' in output
    assert 'sheet "Notes", rows 2 to 3: 2 rows, 2 columns' in output
    assert "     y: 2  4\n" in command("show", save("table.csv", "x,y\n1,2\n3,4\n"))
    assert '  1  Curve\n     3 values, under "A"\n     3  5  8' in command("show", save("a.pzfx", PRISM))


STARTS = {
    "plate": (PLATE, {"plate": {"signal": 2}, "above": ["OVRFLW"]}, "signal ~ 1"),
    "course": ("Time,A1,A2\n0,1,2\n1,3,4\n2,5,7\n", {"plate": "signal", "time_unit": "seconds"}, "signal ~ time"),
    "list": ("Well,OD\nA1,1\nA2,2\nA3,4\n", {"plate": "signal"}, "signal ~ 1"),
    "wide": (
        "dose,A,,B,\n1,2,3,4,5\n2,3,5,n.d.,7\n3,4,4,8,9\n",
        {"wide": {"keep": ["dose"], "names": "group", "values": "response"}, "missing": ["n.d."]},
        "response ~ dose + group",
    ),
    "prism": (PRISM, {"sheet": "Curve"}, "y ~ x"),
    "table with wells": ("well,conc,od\nA1,1,2\nA2,2,4\nA3,3,5\nA4,4,9\n", {}, "od ~ conc"),
    "table like a grid": ("g,x,y\nctrl,1,2\nA,3,4\nB,5,9\nA,6,9.5\n", {}, "y ~ x"),
}


@pytest.mark.parametrize(("data", "keys", "formula"), STARTS.values(), ids=STARTS)
def test_init_writes_the_keys_that_the_file_needs(project, data, keys, formula):
    command("init", "--from", save("data.txt", data))
    (dataset,) = yaml.safe_load(Path("config/config.yaml").read_text("utf-8"))["datasets"]
    assert dataset.pop("models") == {"first": {"formula": formula}}
    assert {key: dataset[key] for key in dataset.keys() - {"path", "outliers"}} == keys
    assert Path("config/layout.csv").exists() == ("plate" in keys)
    assert project.quickly() == ""
    assert project.table("status").status.tolist() == ["ok"]


def test_the_blank_layout_works_once_it_is_filled_in():
    command("init", "--from", save("data.txt", PLATE))
    config = Path("config/config.yaml")
    config.write_text(config.read_text().replace("# layout:", "layout:").replace("# controls:", "controls:"))
    layout = Path("config/layout.csv")
    layout.write_text(layout.read_text().replace("A,,", "A,blank,sample", 1))
    (dataset,) = find_datasets(read_config(config))
    loader = Loader(dataset)
    loader.from_file()
    assert column(loader.origin, "net") == {"A1": 0, "A2": readings()["A2"] - readings()["A1"]}
