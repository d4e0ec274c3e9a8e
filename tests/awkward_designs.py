"""Small, lopsided tables for the models of dependent rows, bounds, ranks and two methods."""

import numpy as np
import pandas as pd

MODELS = [
    *(
        {"formula": f"{left} ~ {right}"}
        for left in ("y", "log(y)")
        for right in (
            "x + (1 | s)",
            "g + (1 | s)",
            "x * g + (x | s)",
            "1 + (1 | s/g)",
            "x + (x || s) + (1 | g)",
            "0 + g + (g | s)",
            "ns(x, 2) + offset(w) + (1 | s)",
            "g + x + I(2 * x) + (0 + x | s)",
        )
    ),
    *({"formula": formula, "errors": "AR1"} for formula in ("y ~ x", "y ~ 1", "log(y) ~ g * x")),
    *(
        {"formula": formula, "censored": True}
        for formula in ("c ~ x", "log(c) ~ g", "1/c ~ g * x", "c ~ 1", "c ~ g + s")
    ),
    *({"formula": formula, "contrasts": "dunn"} for formula in ("y ~ g", "log(y) ~ factor(s)", "1/y ~ 0 + g")),
    *({"formula": f, "family": name} for f in ("y ~ x", "log(y) ~ log(x)") for name in ("deming", "passing_bablok")),
    *(
        {"formula": f"cbind(k, 6 - k) ~ {right}", "family": "binomial", "link": link}
        for right in ("g * log(x)", "g + log(x)", "x")
        for link in ("probit", "cloglog")
    ),
]


def awkward_design(seed):
    random = np.random.default_rng(seed)
    n = random.choice([3, 5, 8, 12, 20, 40])
    s = random.integers(0, random.choice([2, 4, 8]), n)
    g = random.integers(0, random.choice([2, 3]), n)
    x = random.integers(1, random.choice([3, 6, 100]), n) * 1.0
    noise = random.standard_t(random.choice([1.5, 30]), n) * random.choice([0, 0.01, 1, 1])
    y = np.abs(10 + random.choice([0, 1]) * x + random.choice([0, 6]) * g + random.choice([0, 2]) * np.sin(s) + noise)
    y = np.round(y, random.choice([0, 6])) * random.choice([1e-9, 1, 1, 1e9]) + 1e-12
    limit = np.quantile(y, random.choice([0, 0.3, 0.6, 0.95]))
    sign = random.choice(["<", ">"])
    c = [f"{sign}{limit:.8g}" if (value < limit) == (sign == "<") else f"{value:.8g}" for value in y]
    k = random.binomial(6, np.clip(x / x.max() + random.choice([0, 1]) * (g - 1), 0, 1))
    table = pd.DataFrame({"y": y, "x": x, "g": np.array(list("abc"))[g], "s": s, "c": c, "k": k})
    table["w"] = random.uniform(0.5, 2, n)
    table.loc[random.random(n) < 0.05, "x"] = np.nan
    options = dict(MODELS[seed % len(MODELS)])
    if options.keys().isdisjoint({"family", "contrasts"}):
        options["anova"] = int(random.integers(1, 4))
        options |= {"weights": "w"} if random.random() < 0.2 else {}
        options |= {"contrasts": "dunnett"} if random.random() < 0.2 else {}
    method = str(random.choice(["stepwise", "stepwise", "studentized", "chauvenet"]))
    return table, options | {"outliers": {"method": method, "action": str(random.choice(["report", "exclude"]))}}
