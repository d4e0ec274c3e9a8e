import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from fitbook import analyze
from fitbook.config.datasets import find_datasets, safe_name
from fitbook.config.json_schema import json_schema
from fitbook.config.validate import read_config, validate
from fitbook.errors import ConfigError, ExpressionError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.formula import expand, term_label
from fitbook.expressions.nodes import deparse
from fitbook.expressions.parser import parse
from fitbook.load.frame import Frame
from helpers import DATA, LINE, ROOT

HEAD = "datasets:\n  - path: a.csv\n    models:\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEAD + "      m: {formula: y ~ x, famly: LL.4}",
            r'line 4: datasets\[1\].models.m.famly: unknown key "famly". Did you mean "family"',
        ),
        (
            HEAD + "      m: {formula: y ~ x, family: LL4}",
            r'"LL4" is not valid. Did you mean "LL.4".*linear, polynomial',
        ),
        (
            HEAD + "      m: y ~ x\n    outliers: {method: grubbs}",
            'outliers.method: "grubbs" is not valid. Choose from studentized, chauvenet',
        ),
        (HEAD + "      m: y ~ x\nlevel: 95", 'line 5: level: "95" is not valid'),
        (HEAD + "      m: {formula: y ~ log(x, 2)}", "put quotes around a formula that holds a comma"),
        (HEAD + "      m: {formula: y ~ x, start: {a: 1}}", "start does not apply to family linear"),
        (
            HEAD + "      m: {formula: y ~ x, family: LL.3, fixed: {c: 0}}",
            '"c" is not a parameter. Choose from b, d, e',
        ),
        (HEAD + "      m: {formula: y ~ x, require: [r2 > 0.9]}", '"r2" is not a column of the models table'),
        (HEAD + "      m: y ~ x\ndefaults:\n  explian: true", "line 6: defaults.explian: unknown key"),
        (HEAD + "      m: y ~ x\n    filter: !is.na(x) & x > 0", "line 5.*quotes"),
        (HEAD + "\tm: y ~ x", "line 4: this is not valid YAML"),
        ("", "is empty"),
        ("a: " + "[" * 60, "nested more than 50 levels"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "over 10 MB"),
        ("#" * 10_000_001, "over 10 MB"),
    ],
    ids=lambda value: value[-30:],
)
def test_config_errors(text, message, project):
    with pytest.raises(ConfigError, match=message):
        read_config(project.write("c.yaml", text))


def test_defaults_and_scalars(project):
    text = (
        "defaults: {models: {no: y ~ x}, by: NO}\nlevel: 9e-1\ndatasets: [{path: a, name: 010}, {path: b, by: [], "
        "factors: {g: [1.10, null]}}]"
    )
    config = read_config(project.write("c.yaml", text))
    first, second = config.datasets
    assert (config.level, first.name, first.by, list(first.models)) == (0.9, "010", ["NO"], ["no"])
    assert (second.by, second.factors) == ([], {"g": ["1.10", "null"]})


def test_the_json_schema_is_current_and_accepts_the_examples():
    schema = json.loads(json_schema())
    assert json.loads((ROOT / "workflow/schemas/config.schema.json").read_text()) == schema, (
        "run `fitbook schema` to rewrite it"
    )
    for path in [ROOT / "config/config.yaml", *DATA.glob("*/config.yaml")]:
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"datasets": [{"path": "a", "modles": {}}]}, schema)


def test_files_of_one_stem_get_distinct_names(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    for name in ("a/run.csv", "b/run.csv", "b/Other.CSV", "b/~$lock.csv"):
        project.write(name, "")
    found = find_datasets(validate({"datasets": [{"path": "*/*.csv", "models": LINE}]}))
    assert [dataset.name for dataset in found] == ["a-run", "Other", "b-run"]
    with pytest.raises(ConfigError, match="matches no file"):
        find_datasets(validate({"datasets": [{"path": "c/*.csv", "models": LINE}]}))
    with pytest.raises(ConfigError, match='Several datasets are called "n"'):
        find_datasets(validate({"datasets": [{"path": "a/run.csv", "name": "n", "models": LINE}] * 2}))


@given(st.text(max_size=300) | st.sampled_from(["..", "../../x", "/etc/x", ".", "a\\..\\b"]))
def test_no_name_leaves_its_folder(text):
    name = safe_name(text)
    assert Path("results", name).parts == ("results", name) and name[0] != "." and len(name.encode()) < 255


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
