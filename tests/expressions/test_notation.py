"""R's notation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fitbook import analyze
from fitbook.errors import ExpressionError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.formula import expand, term_label
from fitbook.expressions.nodes import deparse
from fitbook.expressions.parser import parse
from fitbook.load.frame import Frame


@pytest.mark.parametrize(
    ("right", "terms", "intercept"),
    [
        ("a * b * c", "a b c a:b a:c b:c a:b:c", True),
        ("b:a + a + b - 1", "a b b:a", False),
        ("0 + (a + b) / c", "a b a:b:c", False),
        ("-1 + (a + b + c)^2 - a:b", "a b c a:c b:c", False),
        ("I(1 / a) + log(b,2)", "I(1/a) log(b,2)", True),
    ],
)
def test_terms_are_those_of_r(right, terms, intercept):
    found = expand(f"y ~ {right}")
    assert ([term_label(term).replace(" ", "") for term in found.terms], found.intercept) == (
        terms.split(),
        intercept,
    )


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^-1 * 4", 2),
        ("2^3^2", 512),
        ("8 / 2 / 2 - 1 - 1", 0),
        ("log(8, base = 2)", 3),
        ("!1 > 2", 1),
    ],
)
def test_precedence_is_that_of_r(text, value):
    assert Evaluator(Frame.of({}))(parse(text)) == pytest.approx(value)


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ('g %in% c("a", "c")', 4),
        ('g != "a" | x < 2', 5),
        ("!(x > 2)", 2),
        ("is.na(x) | x >= 6", 3),
        ('day >= "2024-01-04" & flag', 2),
        ("k == 1", 4),
        ('k == "1"', 4),
    ],
)
def test_filters(rule, kept):
    columns = {
        "x": [1, 2, 3, np.nan, 5, 6, 7],
        "g": [*"aabbcc", None],
        "k": [1, 1, 1, 1, 2, 2, 2],
        "flag": [True, False] * 3 + [True],
    }
    frame = pd.DataFrame(columns | {"y": range(7), "day": pd.date_range("2024-01-01", periods=7)})
    assert analyze(frame, "y ~ 1", filter=rule).ledger.filtered.tolist() == [7 - kept]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "system('ls')",
        "x[0]",
        "x$y",
        "lambda x: 1",
        "x; y",
        "{x}",
        "`log`(x)",
        "(" * 51 + "x" + ")" * 51,
        "x+" * 5000 + "x",
        "-" * 60 + "x",
    ],
    ids=lambda text: text[:20],
)
def test_outside_the_notation(text):
    with pytest.raises(ExpressionError):
        parse(text)


def test_long_sums_are_not_deep():
    assert len(expand("y ~ " + " + ".join(f"x{n}" for n in range(1000))).terms) == 1000
    assert deparse(parse("(" * 50 + "x" + ")" * 50)).count("(") == 50
    with pytest.raises(ExpressionError, match="over 2,000 terms"):
        expand("y ~ " + " * ".join(f"x{n}" for n in range(40)))


@given(
    st.lists(
        st.sampled_from([*"xy12()+-*/^:,~!<&|= ", "log(", "I(", "`a b`", '"t"', "==", "%in%", "c("]), max_size=12
    ).map("".join)
)
@settings(max_examples=500)
def test_what_parses_prints_as_itself(text):
    try:
        tree = parse(text)
    except ExpressionError:
        return
    assert parse(deparse(tree)) == tree
