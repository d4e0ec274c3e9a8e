"""Family linear with random effects in its formula."""

from dataclasses import replace

from fitbook.config.model import ModelSpec
from fitbook.models.design import Design
from fitbook.models.family import AnalysisName, CheckName, Variant
from fitbook.models.kinds import generalized_family
from fitbook.models.mixed import MixedFit, fit_mixed
from fitbook.models.random_design import random_design
from fitbook.models.sample import Sample
from fitbook.models.terms import build_design


def _applies(spec: ModelSpec) -> bool:
    return bool(spec.random_effects)


def _build(sample: Sample) -> Design:
    design = build_design(sample)
    random_design(sample, len(design.columns))
    return design


_BASE = generalized_family(
    "linear with random effects",
    "a linear mixed model",
    fit_mixed,
    MixedFit.without,
    method="restricted maximum likelihood (REML)",
    intervals=(
        "In mixed models the degrees of freedom are Satterthwaite's, means and predictions are for the population, "
        "residuals are conditional on the random effects, and the SDs of those have profile-likelihood intervals."
    ),
    names={
        "repeatability": "Repeatability: the SD within a level",
        "intermediate_precision": "Intermediate precision: the SD from all sources",
        "repeatability_cv": "Repeatability as a CV (%)",
        "intermediate_precision_cv": "Intermediate precision as a CV (%)",
    },
)
VARIANT = Variant(
    "linear",
    _applies,
    replace(
        _BASE,
        build_model=_build,
        extension=MixedFit.extension,
        analyses=_BASE.analyses | {AnalysisName.VARIANCES},
        checks=(*_BASE.checks, CheckName.RANDOM_SLOPES),
        skipped_checks={
            CheckName.RUNS: "the rows of one level are not independent",
            CheckName.DURBIN_WATSON: "the random effects describe which rows are alike",
        },
    ),
)
