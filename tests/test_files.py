"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import io
import struct
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from odf import opendocument, table, text
from pytest import approx

from fitbook import limits
from fitbook.config.schema import DatasetSpec
from fitbook.errors import DataError, FitbookError
from fitbook.load.columns import type_columns
from fitbook.load.files import read_table
from fitbook.load.source import Source
from fitbook.load.table import Request
from helpers import DATA, estimates, failure, line_data, model_row, on_file, visible_text


def read(data, *wanted, **keys):
    spec = DatasetSpec.model_validate({"path": "f", "models": {"m": "y ~ x"}, **keys})
    source = Source("f.csv", data.encode() if isinstance(data, str) else data, "")
    return type_columns(read_table(source, spec, Request(wanted)), spec, ())


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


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


@pytest.mark.parametrize(
    ("content", "keys", "expected"),
    [
        ("x,y\n−1.5,1\n２,2\n", {}, [-1.5, 2]),
        ('x,y\n"1,234",1\n"1,234,567",2\n', {}, [1234, 1234567]),
        ("x;y\n1,234;1\n0,5;2\n", {}, [1.234, 0.5]),
        ("x;y\n1,234;1,5\n2,345;2\n", {}, [1.234, 2.345]),
        ("x;y\n1.234;1\n2.345;2\n", {}, [1.234, 2.345]),
        ("x;y\n1,234;1\n2,345;2\n", {"decimal": ","}, [1.234, 2.345]),
        ("x;y\n1,234;1\n2,345;2\n", {"decimal": "."}, [1234, 2345]),
        ("x,y,,\n1,1,,slope\n2,2,,0.5\n", {}, [1, 2]),
        ("x,y\n-999.0,1\n2,2\n", {"missing": ["-999"]}, [np.nan, 2]),
        ("x,y\nmg/L,-\n1,1\n2,2\n", {}, [1, 2]),
        ("id,x,y\na,1,3\nb,2,4\nTotal,3,7\n\nChecked on Monday\n", {}, [1, 2]),
        ('x,y,note\n1,1,"two\nlines"\n2,2,\n', {}, [1, 2]),
        ("x,y\n9,9\nx,y\n1,1\n2,2\n9,9\n", {"header": 3, "last_line": 5}, [1, 2]),
        ("x,y\n1970-01-11,1\n12 Jan 1970,2\n", {}, [10, 11]),
        ("x,y\n13/01/1970,1\n01/02/1970,2\n", {}, [12, 31]),
        ("x,y\n01/02/1970,1\n01/03/1970,2\n", {"dates": "month_first"}, [1, 2]),
        ("x,y\n1970-01-01T01:00:00+01:00,1\n1970-01-01 00:01:30.5Z,2\n", {}, [0, 90.5]),
        ("x,y\n12:30 AM,1\n1:00 PM,2\n", {}, [1800, 46800]),
    ],
)
def test_cells_that_leave_no_doubt(content, keys, expected):
    assert read(content, "x", "y", **keys).numbers("x").tolist() == approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('x,y\n"1,234",1\n"2,345",2\n', r'f.csv, line 2 .*column "x": "1,234" could have a decimal mark'),
        ("x;y\n950;1\n1.200;2\n", r'line 3 .*"1.200" could have a decimal mark'),
        ("x,y\n01/02/2024,1\n03/04/2024,2\n", "line 2 .*day/month or month/day"),
        ("x,y\n1,1\nn.d.,2\nn.d.,3\nn.d.,3\n2,1\n", r'line 3 .*missing: \["n.d."\].*3 cells'),
        ("x,y\n<1.5,1\n<1.5,2\n<0.1,2\n", "line 2 .*not a number"),
        ("x,y\n10²,1\n3,2\n", "line 2 "),
        ("x,y\n1700000000000000100,1\n1700000000000000200,2\n", "more digits"),
        ("x,y\n5 mg,1\n7 mg,2\n", "has a unit"),
        ("x,y\n1,1\n1e999,2\n", "line 3 "),
        ("x,y,x\n1,2,3\n", "repeated, in columns 1 and 3"),
        ("x,y\n1,1\nx,y\n2,2\n", "line 3 .*repeated among the data"),
        ("xx,y\n1,1\n", 'no column "x". Did you mean "xx"'),
        ("x,y,\n1,5,2,\n", "line 2: it has 4 cells"),
        ("x,y\n1,5,2\n", "line 2: it has 3 cells"),
        ('x,y,note\n1,1,"open\n2,2,b\n3,3,c\n', "line 2: a quote is opened"),
        ('x,y,note\n1,1,"open\n2,2,b\n3,3,c"\n4,4,d\n', "line 2: a quote is opened"),
        ("id,x,y\na,1,3\nb,2,4\nTotal,30,70\n", "line 4.*last_line"),
        ("x,y\n", "no data rows"),
        ("\n\n", "is empty"),
        (b"PK\x03\x04 not a workbook", "workbook"),
    ],
)
def test_ambiguous_files_name_the_cause(content, message):
    with pytest.raises(DataError, match=message):
        read(content, "x", "y").numbers("x")


def test_levels(project):
    path = project.write("f.csv", "g,y\nCtrl,1\nctrl,2\nb,3\nb,4\nCtrl,5\n")
    assert 'line 3 (data row 2), column "g": the levels "Ctrl" and "ctrl" differ only in case' in failure(
        on_file(path, "y ~ g")
    )
    assert list(estimates(on_file(path, "y ~ g", factors={"g": ["ctrl", "Ctrl", "b"]})).index[1:]) == [
        "gCtrl",
        "gb",
    ]
    assert 'level "b" is not listed' in failure(on_file(path, "y ~ g", factors={"g": ["ctrl", "Ctrl"]}))


def test_a_digit_can_be_one_level_among_words():
    assert read("x,y\n4,1\n4,2\n4,3\nf,4\nr,5\n", "x", "y").factor("x")[1] == ("4", "f", "r")


def test_either_micro_sign_and_the_notes(project):
    path = project.write(
        "f.csv",
        "Title\n" + line_data().rename(columns={"x": "Dose (\u03bcg)"}).to_csv(sep=";", decimal=",", index=False),
    )
    page = visible_text(on_file(path, "y ~ `dose (\u00b5g)`").html())
    assert all(note in page for note in ("separated by a semicolon", "The header is line 2", "decimal commas"))


def test_a_bad_cell_matters_only_where_it_is_used(project):
    path = project.write("f.csv", "g,x,y\n" + "a,1,1\na,2,3\na,3,4\nb,1,1\nb,oops,3\nb,3,4\nb,4,4\n")
    assert on_file(path, "y ~ x", by="g").status.status.tolist() == ["ok", "failed"]
    assert model_row(on_file(path, "y ~ x", filter='g == "a"')).n == 3
    assert model_row(on_file(path, "y ~ x", exclude=[{"row": 5, "reason": "typo"}])).n == 6


def test_sheets():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for name, value in (("Plate 1", 1), ("Plate 2", 2)):
        for row in (["x", "y"], [value, 0]):
            (book[name] if name in book else book.create_sheet(name)).append(row)
    data = saved(book.save)
    assert read(data, "x", "y", sheet="plate 2").numbers("x").tolist() == [2]
    with pytest.raises(DataError, match="Set sheet"):
        read(data, "x", "y")
    with pytest.raises(DataError, match='Did you mean "Plate'):
        read(data, "x", "y", sheet="Plate 3")


def test_merged_cells_in_ods():
    def cell(value, **span):
        node = table.TableCell(valuetype="string", **span)
        node.addElement(text.P(text=value))
        return node

    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="S")
    for cells in (
        [cell("g"), cell("y")],
        [cell("a", numberrowsspanned=2), cell("1")],
        [table.CoveredTableCell(), cell("2")],
    ):
        sheet.addElement(row := table.TableRow())
        for node in cells:
            row.addElement(node)
    book.spreadsheet.addElement(sheet)
    assert read(saved(book.write), "g", "y").labels("g") == ["a", "a"]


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


def test_size_limits_under_a_memory_cap(project):
    with project.write("data/sparse.csv", "x,y\n").open("ab") as file:
        file.truncate(limits.FILE_BYTES + 1)
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b"1,2\n" * 2**22) + packer.flush(zlib.Z_FULL_FLUSH)
    project.write(
        "data/packed.csv.gz", b"\x1f\x8b\x08" + bytes(7) + block * 125 + packer.flush() + struct.pack("<II", 0, 0)
    )
    project.write("data/ids.csv", pd.DataFrame({"x": [f"id{n}" for n in range(50_000)], "y": range(50_000)}))
    project.configure({"path": "data/*", "models": {"m": "y ~ x"}}, formats=[])
    project.command("-c", "ulimit -d 1500000; exec fitbook run", program="bash", status=1)
    messages = project.table("status").set_index("dataset").message
    assert "over 2 GB," in messages["sparse"] and "over 2 GB unpacked" in messages["packed"]
    assert "the limit is 2,000" in messages["ids"] and "id column" in messages["ids"]
