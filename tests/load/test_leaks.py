"""A message or a note may be mailed on, so what the models do not use appears in the hint alone."""

import pandas as pd
import pytest

import fitbook
from fitbook.errors import DataError, FitError, MissingColumnError
from helpers import line_data, on_file, visible_text
from load.saving import loaded, saved


def workbook(**sheets):
    def write(file):
        with pd.ExcelWriter(file) as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False)

    return saved(write)


CASES = {
    "absent column": ("x,secret\n1,2\n", {}),
    "absent sheet": (workbook(secret=line_data()), {"sheet": "secrte"}),
    "two sheets": (workbook(a=line_data(), secret=line_data()), {}),
    "nothing left": ("g,x,y\nsecret,1,2\n", {"filter": 'g == "a"'}),
    "filtered bad cell": ("g,x,y\na,1,2\na,2,2\nb,secret,2\n", {"filter": 'g == "a" & x > 0'}),
    "filtered level": ("g,x,y\nSECRET,1,2\nsecret,2,2\n", {"filter": 'g == "SECRET"'}),
    "subtotal's label": ("g,x,y\na,1,2\na,2,3\nsecret total,3,5\nb,1,1\n", {}),
    "subtotal's column": ("secret,x,y\na,1,2\na,2,3\nTotal,3,5\nb,1,1\n", {}),
}


@pytest.mark.parametrize("case", CASES)
def test_errors(case):
    content, keys = CASES[case]
    with pytest.raises(DataError) as caught:
        loaded(content, **keys)
    assert "secret" not in str(caught.value)
    assert "secret" in caught.value.hint


def test_notes(project):
    rows = line_data().assign(secret="secret").to_csv(index=False)
    page = visible_text(on_file(project.write("f.csv", f"secret title\n{rows}\nsecret note\n"), "y ~ x").html())
    assert "note below the data: line 24" in page
    assert "secret" not in page


def test_filtered_categories():
    frame = line_data().assign(g=pd.Categorical(["a", "secret"] * 10))
    assert "secret" not in fitbook.analyze(frame, "y ~ x", filter='g == "a"').html()


def test_analyze_raises_with_the_hint():
    with pytest.raises(MissingColumnError, match=r'no column "xx". Did you mean "x"\? The columns are'):
        fitbook.analyze(line_data(), "y ~ xx")
    with pytest.raises(FitError, match='Did you mean "high"'):
        fitbook.analyze(
            line_data().assign(g=["low", "high", "hihg", "low"] * 5), "y ~ g", factors={"g": ["low", "high"]}
        )
