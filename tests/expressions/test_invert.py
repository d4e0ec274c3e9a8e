import numpy as np
import pytest
from pytest import approx

from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.invert import invert
from fitbook.expressions.parser import parse

Y = np.array([0.1, 0.4, 0.9])


@pytest.mark.parametrize(
    "text",
    [
        "log(y)",
        "log(y, 3)",
        "-log10(y / 1000)",
        "log1p(y)",
        "1 / sqrt(y)",
        "asin(sqrt(y))",
        "I(2 * y^3 - 1)",
        "5 - exp(y)",
    ],
)
def test_a_transformation_is_undone(text):
    assert invert(parse(text), Evaluator(None, {"y": Y})(parse(text))) == approx(Y)


@pytest.mark.parametrize("text", ["abs(y)", "y + log(y)", "y > 1"])
def test_what_cannot_be_undone(text):
    assert invert(parse(text), Y) is None
