"""Parquet files, and the data frames of pandas, polars and Arrow."""

import struct
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

import fitbook
from fitbook.errors import DataError
from helpers import estimates, on_file, visible_text
from load.saving import read, saved

Y = [1.0, 3.0, 7.0, 2.0, 4.0, 8.0]  # the three groups' means are 1.5, 3.5 and 7.5
DOSES = ["lo", "mid", "hi"] * 2
ORDER = ["mid", "unused", "lo", "hi"]
FROM_MID = {"(Intercept)": 3.5, "xlo": -2, "xhi": 4}


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Categorical(DOSES, ORDER), FROM_MID),
        (pd.Categorical(list("123123"), list("321")), {"(Intercept)": 7.5, "x2": -4, "x1": -6}),
        (pd.Categorical([1, 2, 10] * 2), {"(Intercept)": 1.5, "x2": 2, "x10": 6}),
        (pd.Categorical([0.5, 1.0, 2.0] * 2), {"(Intercept)": 1.5, "x1.0": 2, "x2.0": 6}),
    ],
)
def test_a_categorical_is_a_factor_in_its_own_order(column, expected, project):
    frame = pd.DataFrame({"X": column, "y": Y})
    path = project.write("f.parquet", saved(lambda file: frame.to_parquet(file, row_group_size=2)))
    for analysis in (on_file(path, "y ~ x"), fitbook.analyze(frame, "y ~ x")):
        assert list(estimates(analysis).index) == list(expected)
        assert estimates(analysis).to_dict() == approx(expected)


def test_the_config_overrides_stored_levels():
    data = saved(pd.DataFrame({"x": pd.Categorical(DOSES, ORDER)}).to_parquet)
    assert read(data, "x", factors={"x": []}).factor("x")[1] == ("hi", "lo", "mid")
    assert read(data, "x", missing=["lo"]).factor("x")[1] == ("mid", "hi")


ENUM = pl.DataFrame({"X": pl.Series(DOSES, dtype=pl.Enum(ORDER)), "y": Y})
ARROW = pa.table({"X": pa.DictionaryArray.from_arrays([2, 0, 3] * 2, ORDER), "y": Y})


@pytest.mark.parametrize("frame", [ENUM, ENUM.lazy(), ARROW, ARROW.to_batches()[0]], ids=type)
def test_polars_and_arrow(frame):
    analysis = fitbook.analyze(frame, "y ~ x", predict=pl.DataFrame({"x": ["hi"]}))
    assert estimates(analysis).to_dict() == approx(FROM_MID)
    assert analysis.predictions.estimate[0] == approx(7.5)


def test_polars_sorts_a_plain_categorical_as_text():
    frame = pl.DataFrame({"x": pl.Series(DOSES, dtype=pl.Categorical), "y": Y})
    assert estimates(fitbook.analyze(frame, "y ~ x")).to_dict() == approx({"(Intercept)": 7.5, "xlo": -6, "xmid": -4})


@pytest.mark.parametrize(
    ("periods", "expected"),
    [
        (pd.PeriodIndex(["1970-02", None, "1971-01"], freq="M"), [31, np.nan, 365]),
        (pd.PeriodIndex(["1970Q2", "1970Q3"], freq="Q"), [90, 181]),
        (pd.PeriodIndex(["1970-01-01 01:00", "1970-01-02 00:00"], freq="h"), [3600, 86400]),
    ],
)
def test_a_period_is_the_date_of_its_start(periods, expected):
    data = saved(pd.DataFrame({"x": periods}).to_parquet)
    assert read(data, "x").numbers("x").tolist() == approx(expected, nan_ok=True)


def test_periods_in_memory_and_before_pandas_is_imported(project):
    frame = pd.DataFrame({"x": pd.period_range("1970-01", periods=3, freq="M"), "y": [0, 31, 59.0]})
    analysis = fitbook.analyze(frame, "y ~ x")
    assert estimates(analysis).x == approx(1)
    assert "days since 1970" in visible_text(analysis.html())
    project.write("f", saved(frame.to_parquet))
    script = (
        "from pathlib import Path; from fitbook.load import columnar, source, table;"
        "print(columnar.read_parquet(source.read_source(Path('f')), table.Request(['x'])).cells['x'][2])"
    )
    assert project.command("-c", script, program=sys.executable).strip() == "1970-03-01"


def test_a_page_that_fails_its_checksum():
    options = {"write_page_checksum": True, "compression": "none", "use_dictionary": False}
    data = saved(lambda file: pq.write_table(pa.table({"y": Y}), file, **options))
    assert read(data, "y").numbers("y").tolist() == Y
    with pytest.raises(DataError, match=r"damaged.*checksum"):
        read(data.replace(struct.pack("<d", 7), struct.pack("<d", 9), 1), "y")


def test_a_column_stored_twice():
    def twice(second):
        return saved(lambda file: pq.write_table(pa.table([Y, second], names=["y", "y"]), file))

    assert read(twice(Y), "y").numbers("y").tolist() == Y
    with pytest.raises(DataError, match="repeated, in columns 1 and 2"):
        read(twice(Y[::-1]), "y")
