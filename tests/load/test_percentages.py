"""99.1% is 0.991."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from fitbook.errors import DataError
from helpers import DATA, estimates, model_row, on_file, visible_text
from load.saving import read, saved

LINE = "x,y\n5%,1.1\n10%,1.2\n20%,1.4\n50%,2\n99.1%,2.982\n"  # y = 1 + 2 x


def test_a_curve_of_percentages():
    analysis = on_file(DATA / "cells/percent-column.csv", {"family": "LL.4", "formula": "viability ~ dose"})
    assert estimates(analysis).tolist() == approx([1.0770, 0.03356, 1.0044, 6.8753], rel=2e-4)  # R's nls
    assert '"viability": read as percentages' in visible_text(analysis.html())


@pytest.mark.parametrize(
    ("content", "keys", "expected"),
    [
        ("x;y\n99,1 %;1\n−0,5\u00a0%;2\n+3%;3\n", {}, [0.991, -0.005, 0.03]),
        ("x;y\n1,234%;1\n0,5%;2\n", {}, [0.01234, 0.005]),
        ('x,y\n"1,234.5%",1\n0,2\n', {}, [12.345, 0]),
        ("x,y\n5%,1\n-999,2\n-999%,3\nn.d.,4\n", {"missing": ["-999", "n.d."]}, [0.05, np.nan, np.nan, np.nan]),
        ("x,y\n5,1\n999%,2\n", {"missing": ["999%"]}, [5, np.nan]),
        (saved(lambda file: pd.DataFrame({"x": [0.9, "80%"], "y": 1}).to_excel(file)), {}, [0.9, 0.8]),
    ],
    ids=range(6),
)
def test_forms(content, keys, expected):
    assert read(content, "x", "y", **keys).numbers("x").tolist() == approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n99%,1\n97.4,2\n90%,3\n", "line 3 .*mixes percentages with bare numbers"),
        ("x,y\n0.99,1\n0.97,2\n90%,3\n", "line 4 .*mixes percentages with bare numbers"),
        (saved(lambda file: pd.DataFrame({"x": [90, "80%"], "y": 1}).to_excel(file)), "row 3 .*mixes percentages"),
        ('x,y\n"1,234%",1\n', "could have a decimal mark"),
    ],
    ids=range(4),
)
def test_an_unclear_scale_is_refused(content, message):
    with pytest.raises(DataError, match=message):
        read(content, "x", "y").numbers("x")


@pytest.mark.parametrize("condition", ["x >= 0.1", 'x >= "10%"', 'x != "5 %"'])
def test_filters_compare_values(condition, project):
    assert model_row(on_file(project.write("f.csv", LINE), "y ~ x", filter=condition)).n == 4


@pytest.mark.parametrize("point", ["25%", "0.25"])
def test_points_to_predict_at(point, project):
    analysis = on_file(project.write("f.csv", LINE), {"formula": "y ~ x", "predict": [{"x": point}]})
    assert analysis.predictions.estimate[0] == approx(1.5)


def test_as_levels_they_stay_text():
    assert read(LINE, "x", "y", factors={"x": []}).factor("x")[1] == ("10%", "20%", "5%", "50%", "99.1%")


@given(st.lists(st.decimals(-999, 999, places=2), min_size=1), st.sampled_from(".,"), st.sampled_from(["%", " %"]))
def test_a_percentage_is_exactly_its_fraction(numbers, mark, sign):
    content = "x;y\n" + "".join(f"{number}{sign};1\n".replace(".", mark) for number in numbers)
    assert read(content, "x", "y").numbers("x").tolist() == [float(number / Decimal(100)) for number in numbers]
