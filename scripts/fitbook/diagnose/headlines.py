"""Choose the values that a reader wants first from a model."""

from collections.abc import Iterator

from fitbook.results.estimates import INTERCEPT, Estimate, Role
from fitbook.results.findings import ModelFindings
from fitbook.wording.labels import Labels
from fitbook.words import sentence

_MOST_TERMS = 30


def headline_values(model: ModelFindings, labels: Labels) -> Iterator[tuple[str, Estimate]]:
    """Each under its name in the report. The model must have a fit."""
    found = model.headline
    if model.unknowns:
        pass  # a standard curve is there for its samples
    elif model.chart:
        yield "Signals in the latest run", Estimate(estimate=found.measures.latest_signals)
    elif model.repeats or found.equivalences:
        yield from ((key.label, key.value) for key in model.key_estimates)
    elif doses := [(key.label, key.value) for key in model.key_estimates if key.is_dose]:
        yield from doses
    elif model.own_results:
        yield from ((key.label, key.value) for key in model.own_results)
    elif ratios := found.of_role(Role.RATIO):
        name = sentence(model.link.ratio.replace("_", " "))
        yield from ((f"{name}, {labels.coefficient(model, each.term)}", each) for each in ratios[:_MOST_TERMS])
    else:
        terms = [each for each in found.coefficients if each.term != INTERCEPT] or found.coefficients
        scale = f", on the scale of {labels.response(model)}" if model.scale.transformed else ""
        scale = f", on the {model.link.scale} scale" if model.link.scale else scale
        yield from ((labels.coefficient(model, each.term) + scale, each) for each in terms[:_MOST_TERMS])
    yield from ((each.quantity, each) for each in found.of_role(Role.DERIVED))
