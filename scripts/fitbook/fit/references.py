"""Dunnett's test and equivalence compare with the first level. If that has no row, no other may take its place."""

from collections.abc import Mapping
from typing import Any

from fitbook.errors import FitError
from fitbook.load.columns import level_named
from fitbook.load.frame import Frame
from fitbook.models.fit import Fit
from fitbook.words import quote


def missing_reference(fit: Fit[Any], frame: Frame, chosen: Mapping[str, str]) -> FitError | None:
    """`frame` has the rows from which the fit's were drawn, and `chosen` is the key `reference`."""
    factors = fit.model.levels if fit.spec.contrasts == "dunnett" or fit.spec.equivalence else {}
    for name, levels in factors.items():
        # Among several factors, one with no chosen level may be a block, which has no control.
        if name in chosen or len(factors) == 1:
            wanted = chosen.get(name) or frame.columns[name].compact().levels[0]
            if level_named(levels[:1], wanted) is None:
                return FitError(
                    f"The levels of {name} are to be compared with {quote(wanted)}, which has no usable row."
                )
    return None
