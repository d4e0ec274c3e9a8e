import pytest

from fitbook.config.model import ModelSpec
from fitbook.errors import ExpressionError
from fitbook.expressions.formula import expand, term_label
from fitbook.expressions.nodes import deparse
from fitbook.expressions.random_effects import random_effects


@pytest.mark.parametrize(
    ("right", "fixed", "random"),
    [
        ("x + (1 | g)", "x", [("g", "1", True)]),
        ("(x | g)", "1", [("g", "1 x", True)]),
        ("(x || g) - 1 + x", "1 - 1 + x", [("g", "1 x", False)]),
        ("x + (0 + log(x) | factor(g))", "x", [("g", "log(x)", True)]),
        ("(1 | a/b/c) + x * z", "x * z", [("a", "1", True), ("a:b", "1", True), ("a:b:c", "1", True)]),
        ("I(x > 1 | z > 1) + (1 | a:`b c`)", "I(x > 1 | z > 1)", [("a:b c", "1", True)]),
    ],
)
def test_bar_terms_mean_what_they_do_in_lme4(right, fixed, random):
    spec = ModelSpec(formula=f"y ~ {right}")
    found = [
        (":".join(own.grouping), " ".join(["1"] * own.effects.intercept + [*map(term_label, own.effects.terms)]))
        for own in spec.random_effects
    ]
    assert deparse(spec.right) == fixed
    assert [(*pair, own.correlated) for pair, own in zip(found, spec.random_effects)] == random


def test_a_grouping_is_needed_to_fit_but_not_to_predict():
    spec = ModelSpec(formula="y ~ x + (t | g)")
    assert (spec.predictors, spec.columns) == (["x"], ["y", "x", "g", "t"])


def test_in_a_curve_s_own_formula_a_bar_is_or():
    spec = ModelSpec(formula="y ~ a + (x > 1 | z > 1)", family="nonlinear", start={"a": 1})
    assert (spec.random_effects, spec.predictors) == ((), ["x", "z"])


@pytest.mark.parametrize(
    ("right", "problem"),
    [
        ("x + 1 | g", "in brackets"),
        ("x * (1 | g)", "in brackets"),
        ("x - (1 || g)", "in brackets"),
        ("(1 | a | b)", "more than one bar"),
        ("(1 | log(g))", "after the bar goes a column"),
        ("(x | 1)", "after the bar goes a column"),
        ("(offset(x) | g)", "cannot be a random effect"),
        ("(0 | g)", "nothing to estimate"),
    ],
)
def test_misplaced_bars(right, problem):
    with pytest.raises(ExpressionError, match=problem):
        expand(f"y ~ {right}")
        random_effects(f"y ~ {right}")
