"""The report and the tables are views of the same records, and agree on every number, flag and count."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fitbook import analyze
from fitbook.config.model import ModelSpec
from fitbook.errors import FitError
from fitbook.families import FAMILIES, VARIANTS
from helpers import summary

NUMBER = r"−?(?:∞|[\d,]*\.?\d+(?: × 10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?)"
PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
FORMULAS = {
    "binomial": "cbind(k, 12 - k) ~ x + g",
    "poisson": "k ~ x * g",
    "negative_binomial": "k ~ x + g",
    "linear": "y ~ x * g",
    "linear with random effects": "y ~ x + (1 | g)",
    "linear with censored values": "bounded ~ x + g",
    "linear with Dunn's test": "y ~ g",
    "robust": "y ~ x + g",
    "nonlinear": "y ~ a * x / (b + x)",
}
KEYS = {"polynomial": {"degree": 2}, "nonlinear": {"start": {"a": 1, "b": 1}}}
KEYS |= {
    "linear with censored values": {"censored": True},
    "linear with AR1 errors": {"errors": "AR1"},
    "linear with Dunn's test": {"contrasts": "dunn"},
}


def agrees(text, value):
    """To the digits shown, of which there are two at least."""
    mantissa, _, power = text.translate(PLAIN).replace("∞", "inf").partition(" × 10")
    shown = float(f"{mantissa}e{power}" if power else mantissa)
    if shown == value or (shown == 0 and abs(value) < 1e-9):
        return True
    decimals = len(mantissa.partition(".")[2]) or len(mantissa.rstrip("0")) - len(mantissa)
    return abs(shown - value) <= min(0.5001 * 10.0 ** (int(power or 0) - decimals), 0.05001 * abs(value))


def report_tables(page):
    def cells(row):
        return [html.unescape(cell).strip() for cell in re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", row)]

    for caption, body in re.findall(r"<caption>(.*?)</caption>(.*?)</table>", page, re.DOTALL):
        header, *lines = map(cells, re.findall(r"<tr.*?</tr>", body, re.DOTALL))
        yield html.unescape(caption), pd.DataFrame(lines, columns=header)


def compare(shown, table, header):
    assert len(shown) == len(table)
    for (_, cells), (_, row) in zip(shown.iterrows(), table.iterrows()):
        assert bool(cells.get("Remark")) == bool(row.flag)
        printed = cells.get(header, "–")
        assert printed != "–" or row.flag
        assert printed == "–" or agrees(printed, row.estimate), (printed, row.estimate)
        limits = cells.get("95% CI", "–")
        if limits != "–":
            assert all(map(agrees, limits.split(" to "), (row.conf_low, row.conf_high))), (limits, row)


@pytest.mark.parametrize(
    "family", [*(name for name in FAMILIES if name != "control_chart"), *(variant.family.name for variant in VARIANTS)]
)
@given(seed=st.integers(0, 10**6))
@settings(max_examples=5)
def test_report_and_tables_agree(family, seed):
    random = np.random.default_rng(seed)
    x = np.tile([0.5, 1, 2, 3, 5, 8, 13], 3)
    share = 1 / (1 + (random.choice([0.3, 3, 40]) / x) ** 2)
    y = share + random.standard_t(3, 21) * random.choice([0.003, 0.05, 0.3])
    table = pd.DataFrame({"x": x, "g": np.repeat(list("abc"), 7), "y": y, "k": random.binomial(12, share)})
    limit = np.quantile(y, 0.2)
    table["bounded"] = [f"<{limit:.6f}" if value < limit else f"{value:.6f}" for value in y]
    formula = FORMULAS.get(family, "y ~ x")
    predictors = ModelSpec(formula=formula).predictors
    point = {name: {"x": 4, "g": "a"}[name] for name in predictors} if "g" in predictors else {"x": 30}
    keys = KEYS.get(family, {}) | {"predict": [point]}
    try:
        result = analyze(table, formula, family=family.split()[0], **keys)
    except FitError as error:
        assume("internal" in str(error))
        raise
    shown = dict(report_tables(result.html()))
    found = {name: frame.query("fit == 'all'") if "fit" in frame else frame for name, frame in result.tables.items()}
    compare(shown["Estimates"], found["coefficients"], "Estimate")
    if "Derived quantities" in shown:
        compare(shown["Derived quantities"], found["quantities"], "Estimate")
    compare(
        next(rows for caption, rows in shown.items() if caption.startswith("Predicted")),
        found["predictions"],
        "Estimate",
    )
    results = found["checks"].result.map({"pass": "Passed", "warn": "Concern", "info": "Note"}).dropna()
    assert shown["Checks"].Result.tolist() == results.tolist()
    assert (
        shown.get("Flagged rows", pd.DataFrame({"Row": []})).Row.astype(int).tolist() == found["outliers"].row.tolist()
    )

    text = summary(result)
    if stated := re.search(r"(\d+) of \d+ checks", text):
        assert int(stated[1]) == (results == "Concern").sum()
    assert all(evidence in text for evidence in found["concerns"].evidence[:6])
    triples = []
    for frame in (found[name] for name in ("coefficients", "quantities", "contrasts", "slopes", "predictions")):
        for columns in (["estimate", "conf_low", "conf_high"], ["back_estimate", "back_low", "back_high"]):
            triples += frame.reindex(columns=columns).dropna().to_numpy().tolist()
    triples += [[-estimate, -high, -low] for estimate, low, high in triples]  # "falls by"
    for texts in re.findall(rf"({NUMBER}) \(95% CI ({NUMBER}) to ({NUMBER})[;)]", text):
        assert any(all(map(agrees, texts, triple)) for triple in triples), texts


@given(seed=st.integers(0, 10**6))
@settings(max_examples=5)
def test_a_charts_report_and_tables_agree(seed):
    y = np.random.default_rng(seed).normal(np.repeat([10, 14], 12))
    result = analyze(pd.DataFrame({"x": range(24), "y": y}), "y ~ x", family="control_chart", baseline=12)
    shown = dict(report_tables(result.html()))
    compare(shown["Centre and SD of y"], result.quantities, "Estimate")
    listed = shown["Signals, latest first"][::-1]
    rules = [(int(row), rule) for row, cell in zip(listed.Row, listed.Rules) for rule in cell.split(", ")]
    assert rules == list(zip(result.signals.row, result.signals.rule))
    assert ("out of control" in summary(result)) == (result.models.latest_signals[0] > 0)
