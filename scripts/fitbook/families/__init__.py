"""One file for each family, and the registry. Importing it costs numpy and no more."""

from fitbook.families import (
    binomial,
    hormesis,
    linear,
    negative_binomial,
    nonlinear,
    poisson,
    polynomial,
    robust,
    self_starting,
    sigmoids,
)
from fitbook.models.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        linear.FAMILY,
        polynomial.FAMILY,
        robust.FAMILY,
        binomial.FAMILY,
        poisson.FAMILY,
        negative_binomial.FAMILY,
        nonlinear.FAMILY,
        *sigmoids.FAMILIES,
        *hormesis.FAMILIES,
        *self_starting.FAMILIES,
    )
}
