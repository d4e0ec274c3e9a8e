"""Files as people save them give the clean file's result."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from fitbook.errors import FitbookError
from helpers import DATA, estimates, on_file
from load.saving import read, saved


def as_xls(frame):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for (row, column), value in np.ndenumerate(np.vstack([frame.columns, frame.astype(object).fillna("")])):
        sheet.write(row, column, value)
    return saved(book.save)


def grouped(frame, separator, mark):
    def form(value):
        return f"{value:,.8f}".translate({44: separator, 46: mark}) if isinstance(value, int | float) else value

    return frame.astype(object).map(form, na_action="ignore").to_csv(index=False, sep="\t").encode()


def plain(frame, **options):
    return frame.to_csv(index=False, **options)


WAYS = {
    "semicolons and decimal commas": lambda f: plain(f, sep=";", decimal=",").encode(),
    "quoted decimal commas": lambda f: plain(f, decimal=",").encode(),
    "tabs in UTF-16": lambda f: plain(f, sep="\t").encode("utf-16"),
    "aligned with spaces": lambda f: f.to_string(index=False, na_rep="NA").encode(),
    "byte-order mark": lambda f: plain(f, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "Windows-1252": lambda f: plain(f.assign(note="5 µg, 20 °C"), lineterminator="\r\n").encode("cp1252"),
    "old Mac line ends": lambda f: plain(f, lineterminator="\r").encode(),
    "titles": lambda f: ("Export of run 7\nOperator,Lab 3\nPlates,2\n\n" + plain(f)).encode(),
    "empty rows and columns": lambda f: ("\n,,\n," + plain(f).replace("\n", ",,\n\n,")).encode(),
    "spaces": lambda f: plain(f).replace(",", " , ").encode(),
    "header case": lambda f: plain(f.rename(columns=str.upper)).encode(),
    "thousands commas": lambda f: grouped(f, ",", "."),
    "thousands points": lambda f: grouped(f, ".", ","),
    "thousands spaces": lambda f: grouped(f, "\u202f", ","),
    "gzip": lambda f: gzip.compress(plain(f).encode()),
    "xlsx": lambda f: saved(lambda file: f.to_excel(file, index=False, startrow=2, startcol=1)),
    "xlsx with numbers as text": lambda f: saved(lambda file: f.astype("string").to_excel(file, index=False)),
    "ods": lambda f: saved(lambda file: f.to_excel(file, index=False, engine="odf")),
    "xls": as_xls,
    "parquet": lambda f: saved(f.to_parquet),
}
EXAMPLES = {
    "cars": "dist ~ speed",
    "mpg": "hwy ~ displ",
    "series": "n ~ m",
    "standards": "Y ~ X",
    "pairs": "y ~ x",
    "penguins": "bill_length_mm ~ body_mass_g",
}


@pytest.mark.parametrize("way", WAYS)
def test_the_examples_saved_another_way(way, project):
    for name, formula in EXAMPLES.items():
        frame = pd.read_csv(DATA / f"lines/data/{name}.csv")
        response, predictor = formula.split(" ~ ")
        complete = frame[[predictor, response]].dropna()
        slope, intercept = np.polyfit(complete[predictor], complete[response], 1)
        assert estimates(on_file(project.write(name, WAYS[way](frame)), formula)).tolist() == approx(
            [intercept, slope]
        ), name


@given(
    st.lists(
        st.tuples(
            st.floats(-1e9, 1e9),
            st.integers(-(10**9), 10**9),
            st.sampled_from(["a b", "é", "None", 'q"t', "c,d", "e;f"]),
        ),
        min_size=2,
    ),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), ("|", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "A title\n", "Run,7\nDate;today\n\n"]),
    st.booleans(),
)
@settings(max_examples=150)
def test_random_tables_in_random_dialects(rows, marks, encoding, line_end, quoting, title, by_name):
    frame = pd.DataFrame([(0.25, 0, "a b"), *rows], columns=["x", "count", "level"])
    content = title + frame.to_csv(index=False, sep=marks[0], decimal=marks[1], quoting=quoting)
    found = read(content.replace("\n", line_end).encode(encoding), *(frame.columns if by_name else ()))
    assert [
        found.numbers("x").tolist(),
        found.numbers("count").tolist(),
        found.labels("level"),
    ] == frame.to_numpy().T.tolist()


@given(
    st.text('xy,;\t "\n\r01.-:/eNA\x00é', max_size=60).map(lambda text: "x,y\n" * (len(text) % 2) + text)
    | st.binary(max_size=40)
)
@settings(max_examples=300)
def test_any_content_is_read_or_refused(content):
    try:
        frame = read(content, "x", "y")
        assert len(frame.numbers("x")) == len(frame) > 0
    except FitbookError as error:
        assert "f.csv" in str(error)
