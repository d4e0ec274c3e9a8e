"""The comparison finds each kind of difference, and no other."""

import pytest

from fitbook.reference.compare import compare


@pytest.fixture
def compared(project):
    def run(expected, written, table="coefficients"):
        project.write(f"expected/{table}.csv", expected)
        if written is not None:
            project.write(f"results/tables/{table}.csv", written)
        return compare(project.folder / "expected", project.results)

    return run


@pytest.mark.parametrize(
    ("column", "expected", "found", "matches"),
    [
        ("estimate", "100", "100.09", True),
        ("estimate", "100", "100.11", False),
        ("estimate", "100", "-100", False),
        ("estimate", "100", "", False),
        ("estimate", "100", "nan", False),
        ("estimate", "100", "inf", False),
        ("rss", "0", "0.0", True),
        ("rss", "0", "1e-300", False),
        ("statistic", "0", "9e-7", True),
        ("p_value", "1e-10", "1.5e-10", True),  # log 1.5 < 20 × 0.001 × log 1e10 < log 1.6
        ("p_value", "1e-10", "1.6e-10", False),
        ("p_value", "1e-10", "0", False),
        ("p_value", "0", "1e-300", True),
        ("p_value", "0", "1e-200", False),
        ("conf_high", "inf", "inf", True),
        ("conf_high", "inf", "1e300", False),
        ("flag", "aliased", "aliased", True),
        ("flag", "aliased", "", False),
        ("flag", "-", "", True),
        ("flag", "-", "aliased", False),
        ("flag", "*", "aliased", True),
        ("flag", "*", "", False),
    ],
)
def test_one_value(compared, column, expected, found, matches):
    (result,) = compared(f"term,{column},tolerance\nx,{expected},0.001\n", f"term,{column}\nx,{found}\n")
    assert (result.expected, result.found, result.matches) == (expected, found, matches)


def test_an_estimate_near_zero_is_judged_by_its_standard_error(compared):
    estimate, _ = compared("term,estimate,std_error,tolerance\nx,0,2,0.001\n", "term,estimate,std_error\nx,0.001,2\n")
    assert estimate.share_used == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("written", "found"),
    [
        (None, "no such rows"),
        ("term,flag\nz,\n", "no such rows"),
        ("term,flag\nx,\nx,\n", "2 such rows"),
        ("term,estimate\nx,1\n", "no such column"),
    ],
)
@pytest.mark.parametrize("expected", ["-", "*", "1"])
def test_what_is_absent_or_ambiguous_never_matches(compared, expected, written, found):
    (result,) = compared(f"term,flag,tolerance\nx,{expected},0.001\n", written)
    assert (result.found, result.matches) == (found, False)


def test_the_flagged_rows_must_be_the_same_ones(compared):
    results = compared("row,tolerance\n3,0\n4,0\n", "row\n3\n7\n", "outliers")
    assert [(each.row, each.found) for each in results if not each.matches] == [
        ("row 4", "absent"),
        ("row 7", "present"),
    ]
