import pytest
from pytest import approx

from helpers import failure, on_file

STANDARDS = "sample;dilution;x;y\n" + "".join(f"std;;{x};{2 * x}\n" for x in range(1, 6))
MODEL = {"formula": "y ~ x", "unknowns": True}


def test_every_spelling_of_a_dilution(project):
    folds = {"1:25": 25, "1/25": 25, "25x": 25, "25": 25, "1 in 100": 100, "1:1,000": 1000, "2:10": 5, "neat": 1}
    folds |= {"01:25:00": 25, "×4": 4, "10-fold": 10}
    path = project.write("f.csv", STANDARDS + "".join(f"s{i};{text};;6\n" for i, text in enumerate(folds)))
    result = on_file(path, MODEL)
    assert result.unknowns.estimate.tolist() == approx([3 * fold for fold in folds.values()])
    assert "hours" not in result.html()


@pytest.mark.parametrize("text", ["0", "25:1", "2027-01-25", "02:40:00", "high"])
def test_what_is_no_dilution_is_named(text, project):
    assert f'"{text}" is not a dilution' in failure(on_file(project.write("f.csv", f"{STANDARDS}s;{text};;6\n"), MODEL))
