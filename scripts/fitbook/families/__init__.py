"""One file for each family, and the registry. Importing it costs numpy and no more."""

from fitbook.config.model import ModelSpec
from fitbook.families import (
    autoregressive,
    binomial,
    censored,
    control_chart,
    deming,
    hormesis,
    linear,
    mixed,
    negative_binomial,
    nonlinear,
    passing_bablok,
    poisson,
    polynomial,
    ranks,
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
        deming.FAMILY,
        passing_bablok.FAMILY,
        nonlinear.FAMILY,
        *sigmoids.FAMILIES,
        *hormesis.FAMILIES,
        *self_starting.FAMILIES,
        control_chart.FAMILY,
    )
}
# The first that applies is taken, and refuses the options that would call for a later one.
VARIANTS = (mixed.VARIANT, censored.VARIANT, autoregressive.VARIANT, ranks.VARIANT)


def family_of(spec: ModelSpec) -> Family:
    chosen = (variant.family for variant in VARIANTS if variant.of == spec.family and variant.applies(spec))
    return next(chosen, FAMILIES[spec.family])
