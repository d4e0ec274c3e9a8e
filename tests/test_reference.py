"""R's answers: the reference cases through the real command, and further ones through the Python API."""

import pandas as pd
import pytest

from fitbook.reference.cases import bundled_cases, run_case
from helpers import DATA, on_file, rows


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("case", bundled_cases(), ids=lambda case: case.name)
def test_reference_case(case, project):
    result = run_case(case, project.folder)
    assert result.mismatches == [], result.output
    for joined in project.results.glob("tables/*.csv"):
        parts = project.results.glob(f"datasets/*/tables/{joined.name}")
        assert sum(len(read(part)) for part in parts) == len(read(joined)), joined.name


CARS, MPG, PENGUINS, WARP = (
    "lines/data/cars.csv",
    "lines/data/mpg.csv",
    "groups/data/penguins.csv",
    "lab/data/warpbreaks.csv",
)
PUROMYCIN, DNASE = "curves/data/puromycin.csv", "lab/data/dnase.csv"
UNBALANCED = "body_mass_g ~ species * flipper_length_mm + sex"
# case: file, model, relative tolerance (that of R's own iteration or simulation)
CASES = {
    "cars": (CARS, {"formula": "dist ~ speed"}, 1e-6),
    "mpg": (MPG, {"formula": "hwy ~ displ + cyl + drv"}, 1e-8),
    "hc3": (MPG, {"formula": "hwy ~ displ + cyl + drv", "errors": "HC3"}, 1e-8),
    "poly": (MPG, {"formula": "hwy ~ poly(displ, 3) + scale(cyl)"}, 1e-9),
    "nested": (MPG, {"formula": "hwy ~ drv / displ"}, 1e-9),
    "cells": (MPG, {"formula": "hwy ~ 0 + drv + drv:I(displ > 3)"}, 1e-9),
    "crossed": (MPG, {"formula": "hwy ~ (displ + cyl + drv)^2 - cyl:drv"}, 1e-9),
    "robust": (CARS, {"formula": "dist ~ speed", "family": "robust"}, 1e-4),
    "type3": (PENGUINS, {"formula": UNBALANCED, "anova": 3}, 1e-8),
    "type1": (PENGUINS, {"formula": UNBALANCED, "anova": 1}, 1e-8),
    "oneway": (PENGUINS, {"formula": "bill_length_mm ~ species"}, 1e-8),
    "games_howell": (WARP, {"formula": "breaks ~ tension", "contrasts": "games_howell"}, 1e-4),
    "dunnett": (WARP, {"formula": "breaks ~ tension + wool", "contrasts": "dunnett"}, 1e-3),
    "poisson": (WARP, {"formula": "breaks ~ wool * tension", "family": "poisson"}, 1e-4),
    "quasi": (WARP, {"formula": "breaks ~ wool + tension", "family": "poisson", "errors": "quasi"}, 1e-6),
    "offset": (CARS, {"formula": "dist ~ offset(log(speed)) + speed", "family": "poisson"}, 1e-6),
    "ld50": (
        "lab/data/rotenone.csv",
        {"formula": "cbind(affected, total - affected) ~ log(dose)", "family": "binomial"},
        1e-6,
    ),
    "logistic": (PENGUINS, {"formula": "sex ~ body_mass_g + species", "family": "binomial"}, 1e-6),
    "michaelis_menten": (PUROMYCIN, {"formula": "rate ~ conc", "family": "michaelis_menten"}, 2e-4),
    "growth": (DNASE, {"formula": "density ~ log(conc)", "family": "logistic"}, 1e-4),
    "gompertz": (DNASE, {"formula": "density ~ log(conc)", "family": "gompertz"}, 1e-7),
    "exponential": (PUROMYCIN, {"formula": "rate ~ conc", "family": "exponential"}, 1e-7),
    "joint": (
        "r_answers/salba.csv",
        {"formula": "DryMatter ~ Dose", "family": "LL.4", "compare_by": "Herbicide"},
        1e-5,
    ),
    "power": (CARS, {"formula": "dist ~ speed", "family": "power"}, 1e-5),
}
KEY_COLUMNS = {
    "checks": ["check", "term"],
    "means": ["level"],
    "contrasts": ["contrast"],
    "quantities": ["quantity"],
    "observations": ["row"],
    "models": ["group"],
}


@pytest.mark.parametrize("case", CASES)
def test_further_answers(case):
    file, model, tolerance = CASES[case]
    subset = {PUROMYCIN: {"filter": 'state == "treated"'}, DNASE: {"filter": "Run == 1"}}.get(file, {})
    analysis = on_file(DATA / file, model, **subset)
    answers = read(DATA / "r_answers/answers.csv").query("case == @case")
    assert len(answers)
    for answer in answers.itertuples():
        table = rows(analysis, answer.table)
        keys = (
            table[KEY_COLUMNS.get(answer.table, ["term"])].astype("string").fillna("").agg(" ".join, axis=1).str.strip()
        )
        assert table[keys == answer.key][answer.column].tolist() == pytest.approx(
            [float(answer.value)], rel=tolerance
        ), answer
