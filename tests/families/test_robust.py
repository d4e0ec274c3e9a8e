import pandas as pd
import pytest
from pytest import approx

from fitbook import analyze
from fitbook.errors import FitError
from helpers import estimates, model_row


def robust(x, y, formula="y ~ x"):
    return analyze(pd.DataFrame({"x": x, "y": y}), formula, family="robust", outliers="none")


SLOW = ([1, 2, 3, 4, 5, 7, 12], [5.4, 3.2, 5.5, 7.4, 10.2, 14.2, 21.3], "y ~ x + I(x^2)")


def test_a_slow_fit_is_carried_to_convergence():
    # rlm(y ~ x + I(x^2), maxit = 1e5, acc = 1e-13) takes 2,494 steps.
    result = robust(*SLOW)
    assert estimates(result).tolist() == approx([0.14887653, 2.04893281, -0.0223590269], rel=1e-5)
    assert model_row(result).sigma == approx(0.88131017, rel=1e-5)


def test_a_fit_that_runs_out_of_steps_fails(monkeypatch):
    monkeypatch.setattr("fitbook.families.robust._MOST_STEPS", 300)
    with pytest.raises(FitError, match="did not converge in 300 steps"):
        robust(*SLOW)


def test_a_scale_that_collapses_slowly_is_no_result():
    # Three of the points lie on -2.3 + 2.8 x. rlm's scale is 0.41 after 300 steps, and 5e-11 after 8,609.
    with pytest.raises(FitError, match="has no scale"):
        robust([1, 2, 3, 4, 5], [0.5, 3.3, 6.1, 11.2, 8.8])
