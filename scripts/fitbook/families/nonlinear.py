"""The user's own curve, from the user's own start."""

from dataclasses import replace

from fitbook.config.model import ModelSpec
from fitbook.expressions.formula import check_value
from fitbook.expressions.nodes import names
from fitbook.models.freeform import Freeform
from fitbook.models.kinds import check_parameters, check_single_response, curve_family
from fitbook.words import quote


def _check(spec: ModelSpec) -> None:
    check_single_response(spec)
    known = names(check_value(spec.right))
    if not spec.start:
        raise ValueError("family nonlinear needs start: a first guess for each parameter.")
    for key, given in (("start", spec.start), ("fixed", spec.fixed)):
        for name in given.keys() - set(known):
            raise ValueError(f"{key}: {quote(name)} is not a parameter. Choose from {', '.join(known)}.")
    check_parameters(spec, spec.named_parameters)


_BASE = curve_family("nonlinear", "a nonlinear model", Freeform, _check, {})
FAMILY = replace(_BASE, options=_BASE.options | {"start"})
