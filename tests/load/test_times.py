"""Times and durations count seconds, whatever their sign or size."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from fitbook.errors import DataError
from helpers import on_file, visible_text
from load.saving import read


@pytest.mark.parametrize(
    ("cells", "keys", "expected"),
    [
        (["-1:30", "−0:30", "+0:30", "36:00:00", "10000:00"], {}, [-5400, -1800, 1800, 129600, 3.6e7]),
        (["-1 days +22:30:00", "0 days 01:00:00", "2 days, 0:00:01"], {}, [-5400, 3600, 172801]),
        (["23:00:00", "1.01:00:00", "-1.01:00:00"], {}, [82800, 90000, -90000]),
        (["1:30", "-0:05", "75:00.5", "1:00:10"], {"times": "minutes_seconds"}, [90, -5, 4500.5, 3610]),
        (["1:30"], {"times": "hours_minutes"}, [5400]),
        (["01:30.5", "02:00.0"], {}, [90.5, 120]),
        (["1970-01-01 01:30"], {"times": "minutes_seconds"}, [5400]),
        (["1970-01-01 00:00-03:30"], {}, [12600]),
    ],
)
def test_times_in_text(cells, keys, expected):
    content = "x;y\n" + "".join(f"{cell};1\n" for cell in cells)
    assert read(content, "x", "y", **keys).numbers("x").tolist() == expected


def test_minutes_among_hours_name_the_key():
    with pytest.raises(DataError, match=r"line 3 .*times: minutes_seconds"):
        read("x,y\n1:30,1\n1:45.5,2\n", "x", "y").numbers("x")


@pytest.mark.parametrize(("decimals", "keys"), [("", {"times": "minutes_seconds"}), (".0", {})])
def test_filters_and_points_follow_the_column(decimals, keys, project):
    path = project.write("f.csv", "x,y\n0:30@,99\n1:00@,6\n1:30@,9\n2:00@,12\n".replace("@", decimals))
    analysis = on_file(path, {"formula": "y ~ x", "predict": [{"x": "1:40"}]}, filter='x > "0:45"', **keys)
    assert analysis.predictions.estimate[0] == approx(10)
    assert "read as minutes:seconds" in visible_text(analysis.html())


@given(st.lists(st.integers(-(10**7), 10**7), min_size=1))
def test_any_duration_in_text(durations):
    cells = [f"{'-' * (s < 0)}{abs(s) // 3600}:{abs(s) // 60 % 60:02}:{abs(s) % 60:02},1" for s in durations]
    assert read("\n".join(["x,y", *cells]), "x", "y").numbers("x").tolist() == durations
