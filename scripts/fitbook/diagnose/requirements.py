"""Results by name: the quantities under `derive`, and the rules under `require`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fitbook.errors import FitError
from fitbook.expressions.evaluate import Evaluator
from fitbook.expressions.nodes import names
from fitbook.expressions.parser import parse
from fitbook.expressions.requirements import parse_rule, split_name
from fitbook.infer.derive import derived
from fitbook.load.frame import Frame
from fitbook.models.fit import Fit
from fitbook.results.estimates import INTERCEPT, Estimate, Flag
from fitbook.results.findings import FitFindings
from fitbook.tables import MEASURES
from fitbook.words import listing, quote, suggest


def by_name(found: FitFindings) -> dict[str, Estimate]:
    named: dict[str, Estimate] = {}
    for each in found.coefficients:
        name = "intercept" if each.term == INTERCEPT else each.term
        named |= dict.fromkeys((each.term, name, f"{name}_estimate"), each)
    return named | {quantity.quantity: quantity for quantity in found.quantities}


def _sources(found: FitFindings, fit: Fit[Any], used: list[str], group: str) -> dict[str, Estimate]:
    named = by_name(found)
    for name, value in fit.spec.fixed.items():
        named[name] = Estimate(estimate=value, conf_low=value, conf_high=value, gradient=np.zeros(len(fit.params)))
    sources = {name: named.get(f"{name}:{group}") or named.get(name) for name in used}
    for name in (name for name in used if not sources[name]):
        choices = [key for key in named if not key.endswith("_estimate") and key != INTERCEPT]
        raise FitError(
            f"derive: this model has no {quote(name)}.{suggest(name, choices)} It has {listing(choices, 20)}."
        )
    return {name: source for name, source in sources.items() if source}


def add_derived(found: FitFindings, fit: Fit[Any], level: float) -> None:
    """A derived value is no better than the worst that went into it. With compare_by, each level gets its own."""
    for name, text in fit.spec.derive.items():
        tree = parse(text)
        groups = fit.model.levels.get(fit.spec.compare_by or "", ())
        of_each = groups and any(f"{used}:{groups[0]}" in by_name(found) for used in names(tree))
        for group in groups if of_each else [""]:
            sources = _sources(found, fit, names(tree), group)
            quantity = derived(fit, name, tree, sources, level)
            quantity.level = group
            flags = {source.flag for source in sources.values()} - {Flag.NONE}
            if Flag.NO_EFFECT in flags:
                quantity.withhold(Flag.NO_EFFECT)
            elif flags or not math.isfinite(quantity.estimate) or math.isinf(quantity.conf_high - quantity.conf_low):
                quantity.flag = Flag.POORLY_DETERMINED
            found.quantities.append(quantity)


def _value(name: str, found: FitFindings, others: Mapping[str, float]) -> tuple[float, str]:
    """The number, and how a message shows it."""
    owner, part = split_name(name)
    if name in others or name in MEASURES:
        value = float(others[name] if name in others else getattr(found.measures, name))
    elif not (estimate := by_name(found).get(owner)):
        value = math.nan
    elif estimate.flag and part == "estimate":
        return math.nan, f"{name} is flagged {estimate.flag}"
    else:
        value = getattr(estimate, part)
    shown = "not defined" if math.isnan(value) else f"{value:.6g}".replace("inf", "∞")
    return value, f"{name} is {shown}"


def broken_rules(rules: list[str], found: FitFindings, others: Mapping[str, float]) -> list[str]:
    """A rule on a value that does not exist, or is flagged, is broken too: nobody is watching."""
    broken = []
    for rule in rules:
        tree = parse_rule(rule)
        values = {name: _value(name, found, others) for name in names(tree)}
        if Evaluator(Frame.of({}), {name: np.float64(value) for name, (value, _) in values.items()})(tree) != 1:
            broken.append(f"The rule {rule} is broken: {', '.join(shown for _, shown in values.values())}.")
    return broken
