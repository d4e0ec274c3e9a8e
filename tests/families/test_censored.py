import numpy as np
import pandas as pd
import pytest
from pytest import approx

from fitbook import analyze
from fitbook.errors import FitError
from helpers import estimates, model_row, on_file, rows, summary
from r_numbers import R, table

RESIDUES = table("families", "residues")


def test_tests_and_ranking_are_by_survreg_s_likelihood():
    models = {
        "log": {"formula": "log(residue) ~ day", "censored": True},
        "plain": {"formula": "residue ~ day", "censored": True},
        "dropped": "log(residue) ~ day",
    }
    result = analyze(RESIDUES, models=models)
    found = result.comparisons.set_index("model")
    assert rows(result, "anova").query("model == 'log'").statistic.item() == approx(R["censored"]["ratio"])
    assert found.aicc["log"] == approx(-2 * R["censored"]["lognormal"] + 6 + 24 / 28)
    assert found.reason["dropped"] == "it leaves out the rows that are only bounds"
    assert result.ledger.set_index("model").used.to_dict() == {"log": 32, "plain": 32, "dropped": 19}


def test_a_bound_turns_round_with_its_transformation():
    direct, turned = (analyze(RESIDUES, f"{y} ~ day", censored=True) for y in ("log(residue)", "log(1 / residue)"))
    assert estimates(turned).tolist() == approx((-estimates(direct)).tolist())


def test_bounds_as_people_write_them(tmp_path):
    written = RESIDUES.assign(residue=RESIDUES.residue.replace({"<1": "≤ 1,0", ">22": ">=2,2E1"}).str.replace(".", ","))
    written.loc[len(written)] = [4, "n.d."]
    written.to_csv(tmp_path / "a.csv", sep=";", index=False)
    result = on_file(tmp_path / "a.csv", {"formula": "log(residue) ~ day", "censored": True}, below=["n.d."])
    assert estimates(result).tolist() == approx(R["censored"]["estimate"])
    assert result.dropped[["row", "reason"]].to_numpy().tolist() == [[33, "beyond_range"]]


def test_without_the_option_the_advice_is_to_set_it():
    with pytest.raises(FitError, match=r"is a bound, not a number.*set censored: true"):
        analyze(RESIDUES, "residue ~ day")


def test_a_group_below_the_limit_has_an_upper_limit_and_a_test():
    data = pd.DataFrame({"site": list("aaaabbbb"), "y": ["3", "4", "5", "6", *["<1"] * 4]})
    result = analyze(data, "y ~ site", censored=True)
    means = rows(result, "means", "level")
    assert (means.estimate["a"], model_row(result).sigma) == approx((4.5, np.std([3, 4, 5, 6])))
    assert (means.flag["b"], means.conf_low["b"]) == ("unbounded", -np.inf) and 0 < means.conf_high["b"] < 1
    assert rows(result, "contrasts").p_value.item() == approx(rows(result, "anova").p_value.item())
    assert "lower for site b" in summary(result) and "4 are only bounds" in summary(result)


def test_a_wrong_reading_is_flagged_among_bounds():
    x = np.linspace(0, 10, 40)
    y = x + np.random.default_rng(0).normal(0, 0.5, 40) + 4 * (np.arange(40) == 30)
    data = pd.DataFrame({"x": x, "y": np.where(y < 3, "<3", y.round(3).astype(str))})
    assert analyze(data, "y ~ x", censored=True).outliers.row.tolist() == [31]


@pytest.mark.parametrize(("y", "problem"), [(["<1"] * 4, "Every value"), (["<1", "<1", "2", "5"], "2 measured values")])
def test_too_few_measurements(y, problem):
    with pytest.raises(FitError, match=problem):
        analyze(pd.DataFrame({"x": range(4), "y": y}), "y ~ x", censored=True)
