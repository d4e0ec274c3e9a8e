"""Compare the curves of a joint fit: which parameters can be shared, and how potent each group is."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fitbook.arrays import Floats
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
_DERIVATIVES_IN_A_SEARCH = 100_000  # for each start: they grow as the square of the number of groups


def _starts_of_all_rows(fits: Sequence[Fit[Curve]]) -> list[dict[str, float]]:
    """For each fit, the first start of one curve through all its groups."""
    samples = [CurveSample.of(fit.sample, replace(fit.model, by=None, groups=("",))) for fit in fits]
    single = samples[0].curve
    params = np.empty((len(fits), single.size))
    for members, rows in pooled(samples):
        starts = own_starts(single, rows)
        params[members] = starts[np.arange(len(members)), np.isnan(starts).any(axis=2).argmin(axis=1)]
    return [single.values(own) for own in params]


def _starts(fit: Fit[Curve], smaller: Curve, of_all_rows: dict[str, float]) -> list[Floats]:
    own = [fit.model.values(fit.params, group) for group in range(len(smaller.groups))]
    # The median of the groups' values, and each of a few groups' own: one flat group can make the median useless.
    starts = [own]
    starts += [[values | {name: donor[name] for name in smaller.shared} for values in own] for donor in own[:_DONORS]]
    # A curve that has run off towards a missing plateau is no start at all, so all rows together give one too.
    starts.append([of_all_rows] * len(own))
    return [smaller.pack(start) for start in starts]


class JointFits:
    """Of one layout, to be fitted again with fewer parameters."""

    def __init__(self, fits: Sequence[Fit[Curve]]) -> None:
        self.fits = fits
        self.names = tuple(fits[0].model.slots)
        self._of_all_rows = _starts_of_all_rows(fits)

    def sharing(self, shared: Collection[str]) -> list[Fit[Curve]]:
        """With one value of these parameters for all their groups."""
        samples = [CurveSample.of(fit.sample, replace(fit.model, shared=shared)) for fit in self.fits]
        starts = np.array(list(map(_starts, self.fits, (each.curve for each in samples), self._of_all_rows)))
        smaller = samples[0].curve
        params = np.empty((len(samples), smaller.size))
        for members, rows in pooled(samples):
            for some in rows.slices(_DERIVATIVES_IN_A_SEARCH // smaller.size):
                params[members[some]] = best_from(smaller, rows.take(some), starts[members[some]])
        return [succeeded(fit) for fit in fits_at(list(map(Optimum, samples, params)))]

    def parallel(self) -> list[Fit[Curve]]:
        """With curves that differ only in their location."""
        return self.sharing([name for name in self.names if name != "e"])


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
