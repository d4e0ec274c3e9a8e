"""Random small datasets and models, most of them awkward in some way."""

import numpy as np
import pandas as pd

MODELS = [
    {"formula": "y ~ x", "predict": [{"x": 1}, {"x": 1e3}], "unknowns": [1, [2, 3]], "detection_limits": True},
    {"formula": "y ~ x", "weights": "w", "unknowns": [1], "predict": [{"x": 2}]},
    {"formula": "y ~ x", "weights": "1 / fitted^2"},
    {"formula": "y ~ 1"},
    {"formula": "y ~ 0 + x", "errors": "HC3"},
    {"formula": "log(y) ~ log(x)", "unknowns": [2]},
    {"formula": "y ~ x * z + I(x^2)", "anova": 3},
    {"formula": "y ~ poly(x, 2) + scale(z)", "anova": 1},
    {"formula": "y ~ g", "contrasts": "games_howell"},
    {"formula": "y ~ g", "contrasts": "dunnett", "predict": [{"g": "a"}]},
    {"formula": "y ~ g * h"},
    {"formula": "y ~ 0 + g:h", "errors": "HC3"},
    {"formula": "y ~ x * g + z"},
    {"formula": "y ~ x + factor(k)", "weights": "w"},
    {"formula": "y ~ x + g", "family": "robust"},
    {"formula": "y ~ x", "family": "polynomial", "max_degree": 4},
    {"formula": "k ~ x + g", "family": "poisson", "errors": "quasi"},
    {"formula": "k ~ x + offset(log(w))", "family": "poisson", "predict": [{"x": 1, "w": 2}]},
    {"formula": "cbind(k, 9 - k) ~ x", "family": "binomial"},
    {"formula": "h ~ x + z", "family": "binomial"},
    {"formula": "y ~ a * exp(b * x) + z", "family": "nonlinear", "start": {"a": 1, "b": 0.1}},
    {"formula": "y ~ x", "family": "LL.4", "compare_by": "h"},
    {"formula": "y ~ x", "family": "michaelis_menten", "compare_by": "h"},
    {"formula": "y ~ x", "family": "LL.4", "unknowns": [2], "ed_absolute": [3], "weights": "1 / y^2"},
    {"formula": "y ~ x", "family": "LL.4", "bounds": {"c": [0, 1], "b": [0.5, 3]}, "errors": "HC3"},
    {"formula": "y ~ x", "family": "LL.4", "fixed": {"e": 2, "b": 1}, "ed": []},
    *(
        {"formula": "y ~ x", "family": family}
        for family in ("LL.2", "LL.3", "LL.5", "W1.4", "W2.3", "exponential", "logistic", "gompertz", "power")
    ),
]


def awkward_case(seed):
    """A table, and the options for fitbook.analyze."""
    random = np.random.default_rng(seed)
    n = random.choice([2, 3, 4, 6, 9, 16, 40])
    x = [
        np.arange(n),
        random.uniform(0.1, 9, n),
        random.choice([0, 0.1, 1, 3, 10], n),
        np.ones(n),
        1.7e9 + 60 * np.arange(n),
    ][random.choice(5, p=[0.25, 0.3, 0.3, 0.05, 0.1])]
    unit = (x - x.min()) / (np.ptp(x) or 1)
    shape = [unit, 0 * unit, unit > 0.5, 1 / (1 + (5 * unit) ** 2)][random.integers(4)]
    y = 1 + 4 * shape + random.normal(size=n) * random.choice([0, 0.01, 0.3, 2]) + 30 * (random.random(n) < 0.03)
    columns = {
        "x": x * random.choice([1, 1, 1e-9]),
        "y": y * random.choice([1, 1, 1e-12, 1e12, -1]),
        "z": random.normal(size=n),
    }
    columns |= {
        "g": random.choice(list("abc"), n),
        "h": random.choice(["no", "yes"], n),
        "k": random.binomial(9, 0.1 + 0.8 * shape),
    }
    frame = pd.DataFrame(columns | {"w": random.uniform(0.1, 3, n)})
    frame.loc[random.random(n) < 0.05, random.choice(["x", "y", "g"])] = np.nan
    models = {f"m{index}": MODELS[index] for index in random.choice(len(MODELS), 2)}
    outliers = {
        "method": random.choice(["studentized", "chauvenet", "rout"]),
        "action": random.choice(["report", "exclude"]),
    }
    if any(model.get("family") in ("poisson", "binomial") for model in models.values()):
        outliers["method"] = "chauvenet"
    options = {
        "models": models,
        "outliers": outliers,
        "explain": bool(random.integers(2)),
        "by": ["g"] if random.random() < 0.1 else [],
    }
    return frame, options | (
        {"correlations": {"columns": ["x", "y", "k"], "methods": ["pearson", "kendall"]}} if seed % 7 == 0 else {}
    )
