import tracemalloc

import numpy as np
import pandas as pd

from fitbook import analyze


def test_a_large_design_is_held_only_once_at_a_time():
    random = np.random.default_rng(0)
    rows = 30_000
    levels = 150
    table = pd.DataFrame({"g": random.integers(levels, size=rows), "y": random.standard_t(3, rows)})
    analyze(table[:1000], "y ~ factor(g)", formats=[])  # so that imports do not count
    tracemalloc.start()
    try:
        result = analyze(table, "y ~ factor(g)", formats=[])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert set(result.models.fit) == {"all", "refit"}
    assert peak < 2 * 8 * rows * levels
