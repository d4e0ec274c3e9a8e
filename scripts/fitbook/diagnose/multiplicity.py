"""Among many groups some reach p < 0.05 by chance, so each test is also adjusted over the groups."""

import math
from collections import defaultdict

from scipy import stats

from fitbook.results.estimates import Coefficient
from fitbook.results.findings import GroupFindings
from fitbook.results.measures import Measures, TermTest


def adjust_over_groups(groups: list[GroupFindings]) -> None:
    """Benjamini and Hochberg's method, for each test of each model's headline fits."""
    families = defaultdict[tuple[str, ...], list[Measures | Coefficient | TermTest]](list)
    for model in (model for group in groups for model in group.models if not model.failed):
        fit = model.headline
        families[model.name,].append(fit.measures)
        for coefficient in fit.coefficients:
            families[model.name, "coefficients", coefficient.term].append(coefficient)
        for test in fit.anova:
            families[model.name, "anova", test.term].append(test)
    for records in families.values():
        if tested := [record for record in records if not math.isnan(record.p_value)]:
            adjusted = stats.false_discovery_control([record.p_value for record in tested])
            for record, p_value in zip(tested, adjusted.reshape(-1).tolist()):
                record.p_adjusted = p_value
