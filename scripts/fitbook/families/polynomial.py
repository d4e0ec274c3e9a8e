"""A polynomial of one degree, or a scan of degrees. The config writes out the powers."""

from dataclasses import replace

from fitbook.config.model import ModelSpec
from fitbook.models.kinds import check_one_predictor, check_terms, terms_family
from fitbook.models.terms import fit_least_squares


def _describe(spec: ModelSpec) -> str:
    if spec.max_degree:
        return f"polynomials of degree 1 to {spec.max_degree}"
    return f"a polynomial of degree {spec.degree}"


def _check(spec: ModelSpec) -> None:
    check_terms(spec)
    if (spec.degree is None) == (spec.max_degree is None):
        raise ValueError("family polynomial takes either degree or max_degree.")
    check_one_predictor(spec)


_BASE = terms_family("polynomial", _describe, fit_least_squares)
FAMILY = replace(
    _BASE, options=_BASE.options | {"degree", "max_degree"}, check_model=_check, defaults={"max_degree": 3}
)
