"""What each family allows. The config's models call these through pydantic's context, and so know no family."""

from collections.abc import Callable
from functools import partial

from fitbook.config.model import ModelSpec
from fitbook.expressions.nodes import names
from fitbook.expressions.parser import parse
from fitbook.expressions.requirements import parse_rule
from fitbook.families import FAMILIES, VARIANTS, family_of
from fitbook.models.family import AnalysisName, Family
from fitbook.tables import MEASURES
from fitbook.validation.family_hints import family_hint
from fitbook.validation.result_names import check_names
from fitbook.words import listing, quote, suggest

_FAMILY_KEYS = frozenset(key for family in FAMILIES.values() for key in family.options)


def _takes(key: str, family: Family) -> bool:
    return key in family.options


def _require(what: str, spec: ModelSpec, allows: Callable[[Family], bool], most: int = 20) -> None:
    family = family_of(spec)
    if allows(family):
        return
    others = [name for name, other in FAMILIES.items() if allows(other)]
    others += [variant.of for variant in VARIANTS if allows(variant.family)]
    only = "" if spec.family in others else f", only to {listing(dict.fromkeys(others), most)}"
    raise ValueError(f"{what} does not apply to family {family.name}{only}.")


class RegisteredFamilies:
    def check_name(self, family: str) -> None:
        if family not in FAMILIES:
            hint = family_hint(family) or suggest(family, FAMILIES)
            raise ValueError(f"{quote(family)} is not valid.{hint} Choose from {', '.join(FAMILIES)}.")

    def check_model(self, spec: ModelSpec) -> None:
        family = family_of(spec)
        if spec.random_effects:
            _require("a random effect", spec, lambda other: AnalysisName.VARIANCES in other.analyses)
        # censored: false asks for nothing.
        for key in sorted(spec.model_fields_set & _FAMILY_KEYS - ({"censored"} if not spec.censored else set())):
            _require(key, spec, partial(_takes, key))
        _require(f"errors: {spec.errors}", spec, lambda other: spec.errors in other.errors, most=6)
        _require(f"contrasts: {spec.contrasts}", spec, lambda other: spec.contrasts in other.contrasts, most=6)
        if spec.weighs_by_fit and not family.fitted_weights:
            raise ValueError(f"weights cannot use fitted with family {family.name}.")
        family.check_model(spec)
        self.check_requirements(spec.require, [spec])
        for name, text in spec.derive.items():
            if not (used := names(parse(text))):
                raise ValueError(f"derive: {quote(name)} uses no coefficient or quantity.")
            if name in (*MEASURES, *family.words.names, *used):
                raise ValueError(f"derive: the name {quote(name)} is in use. Choose another.")
            check_names(used, [spec], with_measures=False)

    def check_requirements(self, rules: list[str], specs: list[ModelSpec]) -> None:
        check_names([name for rule in rules for name in names(parse_rule(rule))], specs, with_measures=True)

    def check_outlier_rule(self, rule: str, name: str, spec: ModelSpec) -> None:
        rules = family_of(spec).outlier_rules  # a family with none is never screened
        if rules and rule not in ("none", *rules):
            raise ValueError(f"outliers: {rule} does not apply to the {spec.family} model {quote(name)}.")
