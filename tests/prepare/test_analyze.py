"""Preparing a data frame."""

import io

import pandas as pd
import pytest

import fitbook
from fitbook.errors import ConfigError
from helpers import visible_text
from plate_files import grid, readings

WIDE = {"keep": "dose", "names": "group", "values": "y"}


def test_a_row_beyond_range_is_dropped_with_that_reason_and_not_by_the_filter():
    frame = pd.DataFrame({"x": range(6), "y": ["1", "2.5", "OVER", "4", "5.5", "-1"]})
    found = fitbook.analyze(frame, "y ~ x", above="OVER", filter="y > 0", outliers="none")
    assert found.dropped[["row", "reason", "detail"]].values.tolist() == [[3, "beyond_range", "y is above range"]]
    assert found.models.n[0] == 4


def test_analyze_stacks_a_data_frame():
    frame = pd.read_csv(io.StringIO("dose,Wild,,Mutant,\n1,10,11,20,21\n2,12,,22,23\n"))
    found = fitbook.analyze(frame, "y ~ group", wide=WIDE, outliers="none")
    assert found.coefficients.estimate.tolist() == pytest.approx([11, 21.5 - 11])


def test_analyze_reads_a_grid_with_a_layout(tmp_path):
    header, *lines = grid()
    frame = pd.DataFrame(lines, columns=header).set_index("")
    (tmp_path / "map.csv").write_text("well,x\nA1,1\nB1,2\nC1,3\nD2,4.01\n")
    found = fitbook.analyze(frame, "od ~ x", plate="od", layout="map.csv", outliers="none")
    assert found.coefficients.estimate.tolist() == pytest.approx([1.5, 100])
    assert found.data[["well", "od"]].values.tolist() == [[well, readings()[well]] for well in ("A1", "B1", "C1", "D2")]


def test_analyze_gives_controls_and_names_excluded_wells():
    frame = pd.DataFrame({"well": ["A1", "A2", "A3", "B1", "B2", "B3"], "y": [1, 3, 99, 10, 12, 17]})
    keys = {"controls": {"response": "y", "zero": 'well < "B"'}, "exclude": [{"well": "A3", "reason": "bubble"}]}
    found = fitbook.analyze(frame, "net ~ 1", filter='well > "B"', outliers="none", **keys)
    assert found.plates[["n_zero", "mean_zero"]].values.tolist() == [[2, 2]]
    assert found.coefficients.estimate.tolist() == pytest.approx([11])
    assert "We excluded well A3 (bubble)" in visible_text(found.html())


def test_a_misspelt_key_is_offered_its_own_section_s():
    with pytest.raises(ConfigError, match="Valid keys: keep, columns, names, values"):
        fitbook.analyze(pd.DataFrame({"y": [1]}), "y ~ 1", wide={"kep": "x"})
