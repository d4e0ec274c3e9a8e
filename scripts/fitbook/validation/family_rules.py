"""What each family allows. The config's models call these through pydantic's context, and so know no family."""

from fitbook.config.model import ModelSpec
from fitbook.expressions.nodes import names
from fitbook.expressions.parser import parse
from fitbook.expressions.requirements import parse_rule
from fitbook.families import FAMILIES
from fitbook.tables import MEASURES
from fitbook.validation.result_names import check_names
from fitbook.words import listing, quote, suggest

_FAMILY_KEYS = frozenset(key for family in FAMILIES.values() for key in family.options)


class RegisteredFamilies:
    def check_name(self, family: str) -> None:
        if family not in FAMILIES:
            raise ValueError(
                f"{quote(family)} is not valid.{suggest(family, FAMILIES)} Choose from {', '.join(FAMILIES)}."
            )

    def check_model(self, spec: ModelSpec) -> None:
        family = FAMILIES[spec.family]
        for key in sorted(spec.model_fields_set & _FAMILY_KEYS - family.options):
            others = (other.name for other in FAMILIES.values() if key in other.options)
            raise ValueError(f"{key} does not apply to family {family.name}, only to {listing(others, 20)}.")
        if spec.errors not in family.errors:
            others = (other.name for other in FAMILIES.values() if spec.errors in other.errors)
            raise ValueError(
                f"errors: {spec.errors} does not apply to family {family.name}, only to {listing(others, 6)}."
            )
        if spec.weighs_by_fit and not family.fitted_weights:
            raise ValueError(f"weights cannot use fitted with family {family.name}.")
        family.check_model(spec)
        self.check_requirements(spec.require, [spec])
        for name, text in spec.derive.items():
            if not (used := names(parse(text))):
                raise ValueError(f"derive: {quote(name)} uses no coefficient or quantity.")
            if name in (*MEASURES.split(), *family.words.names, *used):
                raise ValueError(f"derive: the name {quote(name)} is in use. Choose another.")
            check_names(used, [spec], with_measures=False)

    def check_requirements(self, rules: list[str], specs: list[ModelSpec]) -> None:
        check_names([name for rule in rules for name in names(parse_rule(rule))], specs, with_measures=True)

    def check_outlier_rule(self, rule: str, name: str, spec: ModelSpec) -> None:
        if rule != "none" and rule not in FAMILIES[spec.family].outlier_rules:
            raise ValueError(f"outliers: {rule} does not apply to the {spec.family} model {quote(name)}.")
