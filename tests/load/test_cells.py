"""A cell is read as meant, or a message names the cause."""

import numpy as np
import pytest
from pytest import approx

from fitbook.errors import DataError
from helpers import estimates, failure, line_data, model_row, on_file, visible_text
from load.saving import read


@pytest.mark.parametrize(
    ("content", "keys", "expected"),
    [
        ("x,y\n−1.5,1\n２,2\n", {}, [-1.5, 2]),
        ('x,y\n"1,234",1\n"1,234,567",2\n', {}, [1234, 1234567]),
        ("x;y\n1,234;1\n0,5;2\n", {}, [1.234, 0.5]),
        ("x;y\n1,234;1,5\n2,345;2\n", {}, [1.234, 2.345]),
        ("x;y\n1.234;1\n2.345;2\n", {}, [1.234, 2.345]),
        ("x;y\n1,234E-02;1\n2,345E+01;2\n", {}, [0.01234, 23.45]),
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
        ("xx,y\n1,1\n", 'no column "x"'),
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


def test_padding_makes_no_level():
    assert read("g,y\na\x00,1\na,2\nb,3\n", "g", "y").factor("g")[1] == ("a", "b")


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
