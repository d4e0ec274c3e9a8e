"""Inputs on which a flag or a sentence is easy to get wrong. The numbers are R's."""

import contextlib
import re
from functools import cache

import numpy as np
import pytest
from pytest import approx

from fitbook.validation.validate import read_config
from helpers import (
    DATA,
    analysis_of,
    estimates,
    failure,
    find_datasets,
    model_row,
    on_file,
    rows,
    summary,
    visible_text,
)


@cache
def case(name, index=0):
    with contextlib.chdir(DATA / "verdicts" / name):
        config = read_config(DATA / "verdicts" / name / "config.yaml")
        one = config.model_copy(update={"datasets": [config.datasets[index]]})
        return analysis_of(*find_datasets(one))


def quantities(name):
    return rows(case(name), "quantities", "quantity")


def unknowns(name):
    return rows(case(name), "unknowns")


def warned(result):
    return set(rows(result, "checks").query("result == 'warn'").check)


@pytest.mark.parametrize(
    ("name", "index", "said", "unsaid"),
    [
        ("dilute-a-weak-sample", 0, "Sample 1 is below the range", "Dilute"),
        ("ed-bound-unsupported", 0, "The ED50 is not determined by these data", "above the highest"),
        ("estimate-printed-as-zero", 0, r"The ED50 is 0\.\d\d", r"is 0 \("),
        ("full-inhibitor", 0, r"stays at about 95\.", "higher doses"),
        ("hc3-advice", 0, "no clear overall difference between the levels of variety", "HC3"),
        ("hc3-advice", 1, "HC3 finds effects in pure noise", "y differs"),
        ("means-under-an-offset", 0, r"incidents per unit of service differs.* 0\.00183 for B", "8.80"),
        ("name-picks-headline", 0, "Proportion with passed = 1 rises", "LD50"),
        ("odds-ratio-interaction", 0, r"mean age of 55, drug against control gives an odds ratio of 2\.99", "0.22"),
        ("offset-sentence", 0, "larvae per unit of litres shows no clear trend with depth", "depth and litres"),
        ("outliers-mask-each-other", 1, "rows 15, 16, 17, 18, 19, 20 and 21.*outliers: rout", "No clear"),
        ("quasi-not-ranked", 0, r"quasi models have no likelihood.*p = 0\.500", "too few rows"),
        ("rejected-plate-unmarked", 0, "rejected.*0 of 1 unknown", "1 of 1"),
        ("root-of-zero-wins", 0, "“root” is not ranked", "Model root"),
        ("runaway-parameter", 0, r"\(K\) is not determined by these data, other than that it is above 154", "10¹³"),
        ("saturated-sample-vanishes", 0, "1 of 2 unknowns", "1 of 1"),
        ("standards-need-weights", 0, r"weights: 1 / fitted\^2", "1 of 1"),
        ("success-level-unnamed", 0, r"fate = survived is higher for arm treated.*0\.767 against 0\.400", "died"),
        ("terms-inside-terms", 0, "dist rises from", "no clear"),
        ("terms-inside-terms", 2, "The effect of wt on mpg depends on am", "no clear"),
        ("terms-inside-terms", 3, r"depends on t.* 4\.28.* −3\.07", "no clear"),
        ("two-first-ranks", 1, "“quasi” is not ranked", "about as well"),
        ("unknown-below-lloq", 0, "1 of 2 unknowns", "2 of 2"),
        ("unknowns-none-found", 0, "none was found.*The filter removed 4 rows", "usable"),
        ("unnamed-control", 0, 'compared with "drugA", only because it comes first in the alphabet', "highest"),
        ("unnamed-control", 1, r"control, ctrl.*no clear difference.*0\.323.*0\.153", "differs"),
        ("wording", 0, "am = 1 falls", "LD50"),
        ("wording", 1, r"from 30\.0 for fish to 42\.2 for skim", "fish is higher"),
        ("wording", 2, "below the range", "Dilute"),
        ("wording", 3, "sqrt", r"log\("),
        ("wording", 4, r"1\.34 to 2\.90.*games_howell", "Welch's F"),
    ],
)
def test_what_the_summary_says(name, index, said, unsaid):
    text = summary(case(name, index))
    assert re.search(said, text), text
    assert not re.search(unsaid, text), text


def test_a_level_with_only_events():
    result = case("all-or-none-level")
    terms = rows(result, "coefficients", "term")
    assert rows(result, "anova").statistic.iloc[0] == approx(126.19, abs=0.005)
    assert terms.loc["sprayb_low", ["estimate", "std_error"]].tolist() == approx([2.3308, 0.5021], abs=1e-4)
    assert terms.flag.tolist() == ["", "", "unbounded"]
    assert np.isfinite(terms.conf_low["sprayc_high"]) and terms.conf_high["sprayc_high"] == np.inf


def test_a_level_with_no_events():
    assert rows(case("group-with-no-events", 1), "anova").statistic[:4].tolist() == approx(
        [69.3, 385, 63.5, 24.4], abs=0.06
    )
    control = rows(case("group-with-no-events"), "means", "level").loc["control"]
    # The likelihood of no event in 80 is (1 - p)^80, which falls by chi-squared / 2 at the limit.
    assert (control.flag, control.estimate, control.conf_low) == ("unbounded", 0, 0)
    assert control.conf_high == approx(1 - np.exp(-3.841459 / 2 / 80), rel=1e-4)


def test_weights_that_blow_up_at_a_blank():
    assert re.search(r"blows up at rows 15 and 16.*floor", failure(case("blank-takes-all-weight")))


def test_corrected_counts():
    assert estimates(case("corrected-counts")).tolist() == approx([-2.52506, 1.43376], abs=1e-5)
    assert quantities("corrected-counts").estimate["LD50"] == approx(5.819, abs=1e-3)


def test_standards_on_one_limb():
    result = case("curve-stops-short")
    terms = rows(result, "coefficients", "term")
    assert model_row(result).rss == approx(1.338e-7, rel=1e-3)
    assert terms.estimate[["b", "c"]].tolist() == approx([-1.6905, 0.05087], rel=1e-4)
    assert (terms.flag != "").tolist() == [False, False, True, True]
    assert result.unknowns.estimate.tolist() == approx([15.62, 31.34, 124.77], abs=0.01)
    assert result.outliers.empty and not result.unknowns.flag.any()


def test_flags_of_unknowns():
    def flags(name):
        return unknowns(name)[["flag", "side"]].agg(" ".join, axis=1).str.strip().tolist()

    assert flags("dilute-a-weak-sample") == ["off_curve below", ""]
    assert flags("duplicates-disagree") == ["high_cv", ""]
    assert flags("rejected-plate-unmarked") == ["rejected"]
    assert flags("saturated-sample-vanishes") == ["", "missing"]
    assert flags("standards-need-weights") == ["below_lloq below"]
    assert flags("unknown-below-lloq") == ["below_lloq below", ""]
    assert flags("unknowns-from-log-doses") == ["", "extrapolated above"]


def test_dilutions():
    assert unknowns("dilution-as-ratio").estimate.tolist() == approx([2500, 3000], rel=0.02)
    assert unknowns("unknowns-from-log-doses").estimate.iloc[0] == approx(-9, abs=0.02)


def test_an_open_interval_is_no_bound():
    assert set(quantities("ed-bound-unsupported").flag[["ED10", "ED50"]]) == {"poorly_determined"}


def test_the_equation_has_no_letter_without_a_value():
    assert model_row(case("equation-letter-d")).equation.startswith("share = 1/(1 + (dose/7.96")


def test_checks_of_counts_are_likelihood_ratio_tests():
    p_values = rows(case("f-tests-on-counts"), "checks", "check").p_value
    assert [p_values["reset"], p_values["equal_slopes"]] == approx([0.127, 0.184], abs=5e-4)


def test_two_groups_with_no_scatter_have_no_test():
    found = rows(case("games-howell-constant"), "contrasts", "contrast")
    assert found.estimate["D - B"] == approx(1) and found.flag["D - B"] == "no_scatter"
    assert found.p_value.isna().tolist() == (found.index == "D - B").tolist()


def test_lethal_doses_count_from_zero_dose():
    assert quantities("ld-swapped").estimate[["LD10", "LD50", "LD90"]].tolist() == approx(
        [2.2155, 8.2919, 31.033], rel=1e-4
    )


def test_a_start_on_the_wrong_ridge_still_finds_the_optimum():
    # nlsLM, from p = 5, q = -0.001, s = 0.85
    found = rows(case("nonlinear-ridge"), "coefficients", "term").estimate
    assert found.tolist() == approx([5.0349, -0.00093167, 0.84753], rel=1e-4)


def test_a_ratio_that_holds_only_at_zero_is_left_out():
    assert quantities("odds-ratio-interaction").empty


@pytest.mark.parametrize(("index", "flagged"), [(0, [6, 16, 26]), (2, [7, 18]), (3, [4, 9])])
def test_outliers_do_not_hide_each_other(index, flagged):
    assert case("outliers-mask-each-other", index).outliers.row.tolist() == flagged


def test_parameters_that_run_off():
    result = case("runaway-parameter")
    assert model_row(result).rss == approx(0.10233, rel=1e-4)
    assert result.coefficients.flag.tolist() == ["poorly_determined"] * 2


def test_scale_on_new_rows():
    assert case("scale-on-new-rows").predictions.estimate[:2].tolist() == approx([0.33, 0.79], abs=0.01)


@pytest.mark.parametrize(("index", "first"), [(0, "line"), (1, "pois"), (2, "raw")])
def test_one_model_ranks_first_and_the_others_say_why_not(index, first):
    found = case("two-first-ranks", index).comparisons
    assert found.dropna(subset="rank").model.tolist() == [first]
    assert found.reason.astype(bool).sum() == len(found) - 1


@pytest.mark.parametrize("index", [0, 1])
def test_pairs_raise_no_concern_of_variance(index):
    assert not warned(case("variance-test-on-pairs", index)) & {"breusch_pagan", "levene"}


def test_the_test_the_interval_and_the_letters_agree():
    result = case("wald-against-likelihood")
    ratio = rows(result, "quantities").iloc[0]
    assert [ratio.conf_low, ratio.conf_high] == approx([1.20, 163], rel=5e-3)
    assert result.contrasts.p_value[0] == approx(model_row(result).p_value, rel=1e-4)
    assert result.means.letters.tolist() == ["b", "a"]
    assert "0.065" not in visible_text(result.html())


def test_a_line_through_a_curve_is_told_of_its_shape_and_not_of_weights():
    concerns = on_file(DATA / "curves/data/ryegrass.csv", "rootl ~ conc").concerns
    assert "lack_of_fit" in concerns.subject.tolist()
    assert not concerns.advice.str.contains("weights").any()
