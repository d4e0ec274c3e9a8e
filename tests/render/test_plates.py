"""The report of a plate."""

import base64
import re
import shutil

import pytest

from helpers import ROOT, on_file, rows, summary, visible_text

DATA = ROOT / "config/data"
ELISA = {
    "plate": {"od": "Absorbance 450"},
    "layout": str(DATA / "layouts/elisa.csv"),
    "above": ["OVRFLW"],
}
CURVE = {"family": "LL.4", "formula": "od ~ conc", "weights": "1 / fitted^2", "unknowns": {"nominal": "nominal"}}


def plate_map(page):
    (data,) = re.findall(r'base64,([^"]*)" alt="The plate', page)
    return base64.b64decode(data).decode()


@pytest.fixture(scope="module")
def elisa():
    keys = {"filter": 'sample != "blank" & sample != "S12"', "exclude": [{"well": "B2", "reason": "bubble"}]}
    return on_file(DATA / "exports/elisa_2027-01-12.txt", CURVE, **ELISA, **keys)


def test_it_opens_with_the_samples_and_not_with_an_ed50(elisa):
    text = summary(elisa)
    assert text.startswith("There is a usable result for 8 of 11 unknowns") and "ED50" not in text
    assert "Sample S05 is above the range. Dilute" in text and "Sample S11 is in doubt" in text


def test_a_reading_beyond_range_gives_a_bound(elisa):
    sample = rows(elisa, "unknowns", "sample").loc["S05"]
    assert (sample.flag, sample.side, sample.wells) == ("extrapolated", "above", "E5, E6")
    assert "above the limit of 10,000" in visible_text(elisa.html())


def test_the_map_names_the_layout_but_not_what_the_filter_left_out(elisa):
    svg = plate_map(elisa.html())
    assert all(f">{text}<" in svg for text in ("S11", "QC mid", "Excluded", "Flagged", "Left out"))
    assert "S12" not in svg and "blank" not in svg


def test_wells_are_named_and_z_prime_can_reject(project):
    path = shutil.copy(DATA / "exports/screen_plate1.csv", project.folder)
    keys = {
        "plate": "signal",
        "layout": str(DATA / "layouts/screen.csv"),
        "controls": {"response": "signal", "zero": 'role == "vehicle"', "hundred": 'role == "killed"'},
        "filter": 'compound == "FB-102"',
    }
    model = {"family": "LL.4", "formula": "percent ~ dose"}
    result = on_file(path, model, **keys, require="z_prime > 0.5")
    assert result.outliers.well.tolist() == ["C8"] and "C8" in result.observations.well.tolist()
    assert "Well C8 was flagged" in summary(result) and not re.search(r"\b[Rr]ows? \d", visible_text(result.html()))
    assert result.status.status[0] == "ok"
    assert "z_prime is 0." in on_file(path, model, **keys, require="z_prime > 0.99").status.message[0]
