"""Simple effects, separate slopes, back-transformed means and adjusted p-values, against plain arithmetic."""

import numpy as np
import pandas as pd
from pytest import approx
from scipy import stats

from fitbook import analyze
from helpers import DATA, rows, summary

WARP = pd.read_csv(DATA / "lab/data/warpbreaks.csv")


def test_simple_effects_use_the_pooled_error():
    found = (
        rows(analyze(WARP, "breaks ~ wool * tension"), "contrasts")
        .query("term == 'wool | tension'")
        .set_index("within")
    )
    cells = WARP.groupby(["tension", "wool"]).breaks
    assert found.estimate.to_dict() == approx(cells.mean().unstack().eval("B - A").to_dict())
    assert found.conf_high["L"] - found.estimate["L"] == approx(
        stats.t.ppf(0.975, 48) * np.sqrt(2 * cells.var().mean() / 9)
    )


def test_separate_slopes_are_those_of_each_level():
    table = WARP.assign(x=np.arange(54) % 7 + 1.0)
    found = rows(analyze(table, "breaks ~ log(x) * wool"), "slopes", "level")
    own = {wool: np.polyfit(np.log(part.x), part.breaks, 1)[0] for wool, part in table.groupby("wool")}
    assert found.estimate.to_dict() == approx(own) and set(found.term) == {"log(x) | wool"}


def test_a_logged_response_gives_geometric_means_and_ratios():
    result = analyze(WARP, "log10(breaks) ~ wool", labels={"breaks": "Breaks (per loom)"})
    means = WARP.groupby("wool").breaks.agg(stats.gmean)
    assert rows(result, "means").back_estimate.tolist() == approx(means.tolist())
    assert rows(result, "contrasts").back_estimate.iloc[0] == approx(means.B / means.A)
    assert f"geometric means {means.B:.1f} per loom against {means.A:.1f} per loom" in summary(result)
    assert f"or {100 - 100 * means.B / means.A:.0f}% less" in summary(result)


def test_p_values_are_adjusted_over_the_groups():
    result = analyze(WARP, "breaks ~ wool", by="tension", outliers="none")
    first, second, third = np.sort(result.models.p_value)
    expected = [min(3 * first, 1.5 * second, third), min(1.5 * second, third), third]
    assert np.sort(result.models.p_adjusted).tolist() == approx(expected)
    assert "p < 0.05 in 1 of 3 groups, and in 0 once" in summary(result)
