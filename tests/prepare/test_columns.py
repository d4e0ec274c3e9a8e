"""Derived columns, controls, and cells beyond range."""

import math

import pandas as pd
import pytest

from plate_files import load, refusal, text

NAN = math.nan
TABLE = "plate,dose,y\nP1,0,2\nP1,0,4\nP1,1,9\nP2,0,10\nP2,1,\nP2,1,30\n"


def derived(value, data=TABLE, **keys):
    origin, _ = load(data, "new ~ 1", columns={"new": value}, **keys)
    return origin.prepared.columns["new"]


VALUES = [
    ("y - mean(y[dose == 0])", [-1, 1, 6, 0, NAN, 20]),
    ({"value": "mean(y)", "per": []}, [11] * 6),
    ({"value": "sum(y)", "per": "dose"}, [16, 16, 39, 16, 39, 39]),
    ("median(y)", [4, 4, 4, 20, 20, 20]),
    ("sd(y)^2", [13, 13, 13, 200, 200, 200]),
    ("max(y) - min(y)", [7, 7, 7, 20, 20, 20]),
    ("sum(y > mean(y))", [1] * 6),
    ("y / y[y == min(y)]", [1, 2, 4.5, 1, NAN, 3]),
    ("ifelse(dose == 0, y, -1)", [2, 4, -1, 10, -1, -1]),
    ("ifelse(y > 5, 1, 0)", [0, 0, 1, 1, NAN, 1]),
    ("pmin(y, 9.5, 100)", [2, 4, 9, 9.5, NAN, 9.5]),
    ("pmax(y, 5)", [5, 5, 9, 10, NAN, 30]),
]


@pytest.mark.parametrize(("value", "expected"), VALUES, ids=str)
def test_expressions(value, expected):
    assert derived(value).values.tolist() == pytest.approx(expected, nan_ok=True)


def test_an_excluded_row_is_in_no_mean_and_a_filtered_one_is():
    found = derived("y - mean(y[dose == 0])", exclude=[{"row": 1, "reason": "x"}], filter="dose > 0 & y > 0")
    assert found.values.tolist() == [5, 20]


def test_columns_build_on_each_other_and_can_group():
    _, groups = load(TABLE, "y ~ 1", columns={"y": "2 * y", "high": "y > 10"}, by="high")
    assert {group.name: group.frame.numbers("y").tolist() for group in groups} == {"0": [4, 8], "1": [18, 20, 60]}


def test_a_time_course_is_blanked_time_by_time():
    data = text("Time [s]|A1|A2", "0|1|5", "60|2|9")
    assert derived('od - mean(od[well == "A1"])', data, plate="od").values.tolist() == [0, 4, 0, 7]
    assert derived({"value": "od - od[time == 0]", "per": "well"}, data, plate="od").values.tolist() == [0, 0, 1, 4]


@pytest.mark.parametrize(
    ("value", "message"),
    [("mean(y[y > 20])", "plate P1: no row in use has y > 20"), ("y - y[dose == 0]", "chooses several rows")],
)
def test_a_selection_that_has_no_one_value(value, message):
    assert message in str(refusal(derived, value))


def test_a_cell_that_the_filter_may_hide_is_not_quoted():
    error = refusal(derived, "2 * y", TABLE.replace(",4", ",secret"), filter="dose > 0")
    assert "line 3" in str(error)
    assert "secret" not in str(error)
    assert "secret" in error.hint


def test_a_total_never_enters_a_mean():
    data = "name,y\na,1\nb,2\nTotal,3\nc,4\nd,5\nTotal,9\n"
    assert "line 4" in str(refusal(derived, "y / mean(y)", data, filter='name != "Total"'))


SCREEN = (
    "plate,role,y\n"
    "1,dmso,98\n1,dmso,100\n1,dmso,102\n1,kill,19\n1,kill,20\n1,kill,21\n1,a,80\n"
    "2,dmso,45\n2,dmso,50\n2,dmso,55\n2,kill,9\n2,kill,10\n2,kill,11\n2,a,20\n2,b,OVER\n"
)
CONTROLS = {"response": "y", "zero": 'role == "dmso"', "hundred": 'role == "kill"'}


def test_percent_of_control_and_z_prime():
    keys = {"controls": CONTROLS, "above": "OVER", "filter": 'role %in% c("a", "b")', "by": "role"}
    origin, (a, b) = load(SCREEN, "percent ~ 1", **keys)
    assert a.frame.numbers("percent").tolist() == [25, 75]
    first, second = origin.controls
    assert list(vars(first).values()) == ["1", 3, 100, 2, 3, 20, 1, pytest.approx(1 - 9 / 80)]
    assert a.z_prime == b.z_prime == second.z_prime == pytest.approx(1 - 18 / 40)
    assert b.frame.columns["percent"].beyond.words(0) == "below range"


def test_zero_alone_gives_net():
    controls = {"response": "y", "zero": 'role == "kill"'}
    origin, (group,) = load(SCREEN, "net ~ 1", controls=controls, above="OVER", filter='role == "a"')
    assert group.frame.numbers("net").tolist() == [60, 10]
    assert group.z_prime is origin.controls[0].z_prime is None


@pytest.mark.parametrize(
    ("hundred", "message"),
    [
        ('role == "b"', "plate 1: there is no hundred control"),
        ("y < 60", "line 9 (data row 8): it is both a zero and a hundred control"),
    ],
)
def test_controls_that_give_no_percent(hundred, message):
    error = refusal(load, SCREEN, "percent ~ 1", controls=CONTROLS | {"hundred": hundred}, above="OVER")
    assert message in str(error)


RANGE = "a,b\n1,1\n2,3\nOVER,1\n>4,1\nLOW,1\nOVER,OVER\n"
SIDES = [
    ("a", ["above", "above", "below", "above"]),
    ("10 - a", ["below", "below", "above", "below"]),
    ("a - b", ["above", "above", "below", "beyond"]),
    ("ifelse(is.na(b), 0, b)", ["", "", "", "above"]),
]


@pytest.mark.parametrize(("value", "sides"), SIDES)
def test_a_derived_cell_is_beyond_range_on_the_side_that_follows(value, sides):
    found = derived(value, RANGE, above=["OVER", ">4"], below="LOW")
    assert [found.beyond.words(row).removesuffix(" range") for row in range(6)] == ["", "", *sides]
    assert pd.isna(found.values).tolist() == [False, False, *map(bool, sides)]


def test_a_limit_passes_through_the_expression():
    found = derived("10 - a", RANGE, above=["OVER", ">4"], below="LOW")
    assert found.beyond.limits.tolist() == pytest.approx([NAN, NAN, NAN, 6, NAN, NAN], nan_ok=True)


def test_the_filter_does_not_take_a_row_beyond_range():
    _, (group,) = load("y\n1\nOVER\n-1\n", "y ~ 1", above="OVER", filter="y > 0")
    assert group.frame.rows.tolist() == [1, 2]
    assert group.frame.is_beyond("y").tolist() == group.frame.missing("y").tolist() == [False, True]
