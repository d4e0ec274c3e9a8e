"""Levey-Jennings charts. The baseline 9, 10, 11 has the centre 10 and the SD 1, so that z is the value less 10."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from fitbook import analyze
from fitbook.errors import FitbookError
from helpers import model_row, rows, summary

BASELINE = [9, 10, 11]


def chart(values, days=None, formula="y ~ day", **keys):
    table = pd.DataFrame({"day": range(1, len(values) + 1) if days is None else days, "y": values})
    limits = {} if "center" in keys else {"baseline": 3}
    return analyze(table, formula, family="control_chart", require=["latest_signals == 0"], **(limits | keys))


def signals(found):
    return list(zip(found.signals.row, found.signals.rule))


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([13], []),
        ([13.1, 10], [(4, "1_3s")]),
        ([12.5, 7.5], []),
        ([7.5, 6.5], [(5, "1_3s"), (5, "2_2s")]),
        ([11.5] * 4, [(7, "4_1s")]),
        ([10.1] * 9, []),  # the baseline's 11 would make it ten
        ([10.1] * 10, [(13, "10_x")]),
        ([12.5, None, 12.5], [(5, "no_value"), (6, "2_2s")]),
        ([10, None], [(5, "no_value")]),
    ],
)
def test_the_rules(later, expected):
    found = chart(BASELINE + later)
    latest = sum(row == len(BASELINE + later) for row, _ in expected)
    assert signals(found) == expected
    assert (model_row(found).n_signals, model_row(found).latest_signals) == (len(expected), latest)
    assert found.status.status[0] == ("rejected" if latest else "ok")


@given(st.permutations(range(8)))
def test_the_order_of_the_file_plays_no_part(order):
    values = np.array([*BASELINE, 10, 12.5, 12.5, 10, 14])
    dates = pd.date_range("2026-01-28", periods=8).strftime("%d.%m.%Y")
    found = chart(values[order], dates[order], formats=[])
    assert list(zip(found.signals["at"], found.signals.rule)) == [("2026-02-02", "2_2s"), ("2026-02-04", "1_3s")]
    assert found.signals.z.tolist() == approx([2.5, 4])


@pytest.mark.parametrize("values", [[9], [9, 500], [9, None, 500]])
def test_nothing_signals_until_the_baseline_is_complete(values):
    found = chart(values)
    assert found.status.status[0] == "ok" and model_row(found).latest_signals == 0
    assert found.quantities.estimate.isna().all()
    assert "is not complete" in summary(found) and found.pdf().startswith(b"%PDF")


def test_a_gap_lengthens_the_baseline_and_does_not_signal():
    found = chart([9, None, 10, 11, 14])
    assert signals(found) == [(5, "1_3s")]
    assert found.ledger[["read", "missing", "used"]].iloc[0].tolist() == [5, 1, 4]


def test_no_run_of_the_newest_day_is_overlooked():
    found = chart([*BASELINE, 15, 10], [1, 2, 3, 4, 4])
    assert "row 4 at 4, is 5.0 SD above the centre" in found.status.message[0]


def test_given_limits_judge_every_run_and_are_shown_on_the_datas_scale():
    found = chart([10**2.35, 100], ["a", "b"], "log10(y) ~ day", center=2, sd=0.1)
    assert signals(found) == [(1, "1_3s")] and found.signals.z[0] == approx(3.5)
    assert "y is in control" in summary(found) and "limits at 3 SD are 50 to 200, as given" in summary(found)


def test_above_means_above_where_the_formula_turns_the_data_round():
    found = chart([1 / value for value in [*BASELINE, 15]], formula="1 / y ~ day")
    assert summary(found).startswith("1/y is out of control: the latest run, row 4 at 4, is 5.0 SD above")


def test_the_limits_have_the_intervals_of_a_normal_sample():
    values = np.random.default_rng(0).normal(50, 2, 25)
    found = rows(chart(values, baseline=20, level=0.9), "quantities", "quantity")
    sd = values[:20].std(ddof=1)
    of_center = stats.ttest_1samp(values[:20], 0).confidence_interval(0.9)
    assert found.loc["center", ["conf_low", "conf_high"]].tolist() == approx(list(of_center))
    assert found.loc["sd", ["conf_low", "conf_high"]].tolist() == approx(
        sd * np.sqrt(19 / stats.chi2.ppf([0.95, 0.05], 19))
    )


def test_a_stray_run_in_the_baseline_is_kept_and_pointed_out():
    values = [*BASELINE * 3, 30, 10]
    found = chart(values, baseline=10, outliers={"method": "stepwise", "action": "exclude"})
    assert found.quantities.estimate[0] == approx(12)
    assert found.concerns.subject.tolist() == ["baseline"]


def test_a_long_history_shows_its_end_and_its_whole():
    page = chart(BASELINE * 40).html()
    assert "the latest 60 of 120 runs" in page and "y in each run" in page


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"baseline": None}, "either baseline, or center and sd"),
        ({"center": 1}, "either baseline, or center and sd"),
        ({"formula": "y ~ log(day)"}, "one column that orders the runs"),
        ({"weights": "day"}, "weights does not apply"),
        ({}, "all the same"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(FitbookError, match=message):
        chart([0.1] * 5, **keys)
