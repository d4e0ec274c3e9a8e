import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fitbook.config.datasets import safe_name
from fitbook.errors import ConfigError
from fitbook.validation.json_schema import json_schema
from fitbook.validation.validate import read_config, validate
from helpers import DATA, LINE, ROOT, find_datasets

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
            'outliers.method: "grubbs" is not valid. Choose from stepwise, studentized, chauvenet',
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
