"""Compare the curves of a joint fit: which parameters can be shared, and how potent each group is."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from fitbook.infer.doses import dose_shape, log_doses_with_gradients
from fitbook.infer.hypotheses import significance
from fitbook.infer.ratios import with_log_interval
from fitbook.models.curve import Curve
from fitbook.models.curve_fit import Optimum, fits_at
from fitbook.models.curve_optima import CurveSample, best_from, own_starts, pooled
from fitbook.models.fit import Fit
from fitbook.results.estimates import Quantity, Role
from fitbook.results.measures import Significance
from fitbook.stacks import succeeded

_DONORS = 3


def sharing(fit: Fit[Curve], shared: Collection[str]) -> Fit[Curve]:
    curve = fit.model
    smaller = replace(curve, shared=shared)
    own = [curve.values(fit.params, group) for group in range(len(curve.groups))]
    # The median of the groups' values, and each of a few groups' own: one flat group can make the median useless.
    starts = [own]
    starts += [[values | {name: donor[name] for name in shared} for values in own] for donor in own[:_DONORS]]
    # A curve that has run off towards a missing plateau is no start at all, so all rows together give one too.
    single = replace(curve, by=None, groups=("",))
    ((_, together),) = pooled([CurveSample(fit.sample, single, single.inputs(fit.frame))])
    of_all = next(start for start in own_starts(single, together)[0] if not np.isnan(start).any())
    starts.append([single.values(of_all)] * len(own))
    sample = CurveSample(fit.sample, smaller, smaller.inputs(fit.frame))
    ((_, rows),) = pooled([sample])
    (params,) = best_from(smaller, rows, np.array([[smaller.pack(start) for start in starts]]))
    return succeeded(fits_at([Optimum(sample, params)])[0])


def cost_of_sharing(fit: Fit[Curve], smaller: Fit[Curve]) -> Significance:
    return significance(
        fit, fit.rank - smaller.rank, float((smaller.deviance - fit.deviance) / np.float64(fit.scale**2))
    )


def potencies(fit: Fit[Curve], role: Role, level: float) -> list[Quantity]:
    """The reference's ED50 over each other group's: above 1 means more potent than the reference."""
    groups = fit.model.groups
    size = len(groups)
    halfway = partial(dose_shape(fit).effective_dose, percent=np.full(size, 50.0))
    logs, gradients = log_doses_with_gradients(fit.model, halfway, np.tile(fit.params, (size, 1)), np.arange(size))
    ratios = np.exp(logs[0] - logs).tolist()
    errors = fit.uncertainty(gradients[0] - gradients).error.tolist()
    return [
        with_log_interval(
            Quantity(role, role.name.lower(), groups[code]), ratios[code], errors[code], fit.critical(level)
        )
        for code in range(1, size)
    ]
