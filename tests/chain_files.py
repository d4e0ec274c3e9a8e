"""Made-up data and configs for datasets that read others' results."""

import numpy as np
import pandas as pd

DOSES = np.repeat(30 / 3.0 ** np.arange(9), 2)
CURVE = {"curve": {"family": "LL.4", "formula": "y ~ dose"}}


def curves(seed, **potencies):
    """A compound's ED50 is its keyword's value. None is no effect at all."""
    noise = np.random.default_rng(seed)
    means = {name: 100 / (1 + DOSES / (ed50 or np.inf)) for name, ed50 in potencies.items()}
    parts = [{"compound": name, "dose": DOSES, "y": noise.normal(mean, 1.5).round(2)} for name, mean in means.items()]
    return pd.concat(map(pd.DataFrame, parts))


def reading(name, datasets, model, formula, **keys):
    """A dataset with `from`, whose own model is called m."""
    return {"name": name, "from": {"datasets": datasets, "model": model}, "models": {"m": formula}, **keys}


def prepared(project, name):
    return pd.read_csv(project.results / f"datasets/{name}/tables/data.csv", dtype={"dataset_": str})
