"""Unknowns and standards."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fitbook import analyze
from helpers import DATA, estimates, failure, line_data, on_file, rows, visible_text

STANDARDS = "plate,sample,dilution,x,y\n" + "".join(
    f"{p},std,,{x},{k * x + e}\n" for p, k in (("A", 2), ("B", 4)) for x in (1, 2, 3, 4) for e in (-0.1, 0.1)
)


UNKNOWNS = "A,s1,10,,4.9\nA,s1,10,,5.1\nA,s2,,,20\nB,s1,1,,10\n"


@pytest.mark.parametrize("same_file", [True, False])
def test_unknowns_keep_their_names_groups_and_dilutions(same_file, project):
    side = project.write(
        "u.csv",
        "plate,sample,dilution,y\n" + UNKNOWNS.replace(",,,", ",,").replace("0,,", "0,").replace("1,,", "1,"),
    )
    path = project.write("f.csv", STANDARDS + (UNKNOWNS if same_file else ""))
    result = on_file(path, {"formula": "y ~ x", "unknowns": same_file or str(side)}, by="plate")
    found = result.unknowns[["group", "sample", "replicates", "estimate", "flag"]].to_numpy().tolist()
    assert found == [
        ["A", "s1", 2, approx(25), ""],
        ["A", "s2", 1, approx(10), "extrapolated"],
        ["B", "s1", 1, approx(2.5), ""],
    ]
    assert "above the limit of 4" in visible_text(result.html())
    assert result.ledger.unknowns.tolist() == ([3, 1] if same_file else [0, 0])
    # At the mean of x, Fieller's interval for the mean of two readings has a closed form.
    spread = stats.t.ppf(0.975, 6) * np.sqrt(0.08 / 6)
    assert result.unknowns.conf_high[0] == approx(10 * (2.5 + spread * np.sqrt((1 / 2 + 1 / 8) / (4 - spread**2 / 10))))


def test_unknowns_of_a_plate_with_no_standards_are_not_lost(project):
    side = project.write("u.csv", "plate,y\nA,5\nC,5\n")
    assert '"C"' in failure(
        on_file(project.write("f.csv", STANDARDS), {"formula": "y ~ x", "unknowns": str(side)}, by="plate")
    )


def test_unknowns_off_a_robust_line():
    result = analyze(line_data(), "y ~ x", family="robust", unknowns=[21])
    intercept, slope = estimates(result)
    assert rows(result, "unknowns").estimate.tolist() == approx([(21 - intercept) / slope])


def test_off_the_curve_and_not_monotone():
    path = DATA / "curves/data/ryegrass.csv"
    found = rows(on_file(path, {"formula": "rootl ~ conc", "family": "LL.4", "unknowns": [9, 4]}), "unknowns")
    assert (found.flag.iloc[0], found.side.iloc[0]) == ("off_curve", "below")
    assert found.estimate.isna().tolist() == [True, False]
    assert "rises and falls" in failure(on_file(path, {"formula": "rootl ~ conc + I(conc^2)", "unknowns": [4]}))


def test_standards_are_back_calculated(project):
    result = on_file(
        project.write("f.csv", STANDARDS), {"formula": "y ~ x", "detection_limits": True}, filter='plate == "A"'
    )
    assert result.standards.recovery.tolist() == approx([100] * 4)
    assert result.standards.cv.tolist() == approx([100 * 0.05 * 2**0.5 / x for x in (1, 2, 3, 4)])
    assert rows(result, "quantities", "quantity").estimate[["LLOQ", "ULOQ"]].tolist() == [1, 4]
