"""One factor's groups by their ranks: Kruskal and Wallis's test, Dunn's comparisons, and the medians."""

from itertools import combinations

import numpy as np
from scipy import special

from fitbook.arrays import Floats
from fitbook.infer.contrasts import Cells
from fitbook.infer.own_scale import undo
from fitbook.models.design import Design
from fitbook.models.fit import Fit
from fitbook.numerics.letters import letter_groups
from fitbook.numerics.ranks import MeanRanks, holm, median_interval
from fitbook.results.estimates import Contrast, Quantity, ResponseScale, Role
from fitbook.results.measures import TermTest


def kruskal_wallis(ranks: MeanRanks, cells: Cells) -> TermTest:
    return TermTest(cells.term, len(ranks.means) - 1, *ranks.kruskal_wallis(), df_denominator=np.inf)


def dunn(ranks: MeanRanks, cells: Cells, level: float) -> tuple[list[Contrast], dict[int, str]]:
    """Each pair's difference of mean ranks, and each level's letters."""
    pairs = sorted((later, earlier) for earlier, later in combinations(range(len(ranks.means)), 2))
    differences, errors = ranks.dunn(*np.transpose(pairs))
    p_values = holm(2 * special.ndtr(-np.abs(differences / errors)))
    labels = cells.labels
    contrasts = []
    for (later, earlier), (difference, error, p_value) in zip(pairs, np.c_[differences, errors, p_values].tolist()):
        row = Contrast(cells.term, labels[later], labels[earlier], "dunn", estimate=difference, std_error=error)
        row.statistic = difference / error
        row.p_value = p_value
        row.df = np.inf
        contrasts.append(row)
    different = [pair for pair, p_value in zip(pairs, p_values) if p_value < 1 - level]
    return contrasts, letter_groups(np.argsort(-ranks.means, kind="stable"), different)


def own_values(fit: Fit[Design], scale: ResponseScale) -> Floats:
    """Ranks and medians need no transformation, so they are taken on the data's own scale."""
    return undo(fit, scale, fit.sample.y)


def medians(values: Floats, cells: Cells, scale: ResponseScale, level: float) -> list[Quantity]:
    found = []
    for code, label in enumerate(cells.labels):
        own = values[cells.of_row == code]
        row = Quantity(Role.MEDIAN, "median", label, method="order", unit_of=scale.subject)
        row.estimate = float(np.median(own))
        row.conf_low, row.conf_high = median_interval(own, level)
        found.append(row)
    return found
