"""Unknowns, weights, exclusions, acceptance rules, groups and scans."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from fitbook import analyze
from fitbook.errors import FitError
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
    assert "above the highest standard, 4" in visible_text(result.html())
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
    assert found.flag.tolist() == ["off_curve", ""] and np.isnan(found.estimate.iloc[0])
    assert "rises and falls" in failure(on_file(path, {"formula": "rootl ~ conc + I(conc^2)", "unknowns": [4]}))


def test_standards_are_back_calculated(project):
    result = on_file(
        project.write("f.csv", STANDARDS), {"formula": "y ~ x", "detection_limits": True}, filter='plate == "A"'
    )
    assert result.standards.recovery.tolist() == approx([100] * 4)
    assert result.standards.cv.tolist() == approx([100 * 0.05 * 2**0.5 / x for x in (1, 2, 3, 4)])
    assert rows(result, "quantities", "quantity").estimate[["LLOQ", "ULOQ"]].tolist() == [1, 4]


def test_weights_of_the_fit_are_its_own_fixed_point():
    table = line_data()
    result = analyze(table, "y ~ x", weights="1 / fitted^2")
    slope, intercept = np.polyfit(table.x, table.y, 1, w=1 / rows(result, "observations").fitted.to_numpy())
    assert estimates(result).tolist() == approx([intercept, slope], rel=1e-6)


def test_a_failed_variance_check_names_the_remedy():
    x = np.linspace(1, 100, 80)
    table = pd.DataFrame({"x": x, "y": (10 + x) * (1 + 0.2 * np.random.default_rng(0).normal(size=80))})
    assert "weights: 1 / fitted^2" in visible_text(analyze(table, "y ~ x").html())
    assert rows(analyze(table, "y ~ x", weights="1 / fitted^2"), "checks", "check").result["breusch_pagan"] == "pass"


@pytest.mark.parametrize(
    ("family", "formula", "y"),
    [
        ("binomial", "y ~ x", [0, 0, 0, 1, 1, 1]),
        ("binomial", "y ~ g", [0, 0, 0, 1, 0, 1]),
        ("poisson", "y ~ g", [0, 0, 0, 4, 2, 5]),
    ],
)
def test_separation(family, formula, y):
    with pytest.raises(FitError, match="Separation"):
        analyze(pd.DataFrame({"x": range(6), "g": list("aaabbb"), "y": y}), formula, family=family)


def test_overdispersion_is_not_taken_for_outliers():
    table = pd.read_csv(DATA / "lab/data/warpbreaks.csv")
    assert analyze(table, "breaks ~ wool + tension", family="poisson").outliers.empty
    table.loc[20, "breaks"] = 150
    assert analyze(table, "breaks ~ wool + tension", family="poisson").outliers.row.tolist() == [21]


def test_the_ledger_accounts_for_every_row():
    table = line_data()
    table.loc[[2, 3], "y"], table.loc[9, "y"] = np.nan, 90
    result = analyze(
        table,
        "y ~ x",
        filter="x < 18",
        exclude=[{"row": 8, "reason": "bubble in well"}],
        outliers={"action": "exclude"},
    )
    assert result.ledger.iloc[0][["read", "filtered", "missing", "excluded", "flagged", "used"]].tolist() == [
        20,
        3,
        2,
        1,
        1,
        13,
    ]
    assert dict(zip(result.dropped.row, result.dropped.reason)) == {
        3: "missing",
        4: "missing",
        8: "excluded",
        10: "removed",
    }
    assert "We excluded row 8 (bubble in well)" in visible_text(result.html())


def test_rows_of_no_group_are_accounted_for():
    result = analyze(line_data().assign(g=["a"] * 8 + ["b"] * 9 + [None] * 2 + ["c"]), "y ~ x", by="g", filter="x < 20")
    assert result.ledger.read.sum() == 20 and result.dropped.row.tolist() == [18, 19]


def test_a_broken_rule_rejects_the_model(project):
    project.batch(2, defaults={"require": ["r_squared >= 0.98"]})
    project.write("data/weak.csv", weak := line_data(slope=0.2))
    project.run(status=1)
    status, shown = project.table("status"), f"r_squared is {weak.x.corr(weak.y) ** 2:.6g}"
    assert status.status.tolist() == ["ok", "ok", "rejected"] and shown in status.message[2]
    index = visible_text(project.page("index.html"))
    assert index.index(shown) < index.index("d0")
    assert set(project.table("coefficients").dataset) == {"d0", "d1", "weak"}


def test_letter_groups_follow_the_tests():
    table = pd.DataFrame({"g": np.repeat(list("pqr"), 4), "y": np.repeat([0, 1.5, 3], 4) + np.tile([-1, 1], 6)})
    result = analyze(table, "y ~ g")
    assert (result.contrasts.p_value < 0.05).tolist() == [False, True, False]
    assert result.means.letters.tolist() == ["b", "ab", "a"]


def test_a_scan_recommends_and_refuses_by_name():
    x = np.arange(-3.0, 4)
    result = analyze(
        pd.DataFrame({"x": x, "y": x**2 + [0.1, -0.2, 0.15, 0.1, -0.1, -0.2, 0.1]}),
        "y ~ x",
        family="polynomial",
        max_degree=6,
    )
    assert result.scans.query("recommended").degree.tolist() == [2]
    assert result.status.status.tolist() == ["ok"] * 5 + ["failed"] and result.status.message[5].startswith("Degree 6")
    leave_one_out = [
        (np.polyval(np.polyfit(np.delete(x, i), np.delete(y, i), 2), x[i]) - y[i]) ** 2
        for y in [x**2 + [0.1, -0.2, 0.15, 0.1, -0.1, -0.2, 0.1]]
        for i in range(7)
    ]
    assert result.scans.press[1] == approx(sum(leave_one_out))


def test_models_are_compared_on_their_common_rows():
    table = line_data().assign(z=[np.nan] * 5 + list(np.sin(np.arange(15))))
    found = rows(analyze(table, models={"small": "y ~ x", "large": "y ~ x + z"}), "comparisons", "model")
    t = rows(analyze(table, "y ~ x + z"), "coefficients", "term").statistic["z"]
    assert found.n.tolist() == [15, 15] and (found.nested["large"], found.statistic["large"]) == (
        "small",
        approx(t**2),
    )
    assert found.weight.sum() == approx(1)


def test_categories_of_a_data_frame_keep_their_order():
    table = line_data().assign(g=pd.Categorical(["low", "high"] * 10, ["low", "high"]))
    assert list(estimates(analyze(table, "y ~ g")).index) == ["(Intercept)", "ghigh"]
