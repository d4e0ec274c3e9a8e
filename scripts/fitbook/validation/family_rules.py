"""What each family allows. The config's models call these through pydantic's context, and so know no family."""

from fitbook.config.model import ModelSpec
from fitbook.families import FAMILIES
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

    def check_outlier_rule(self, rule: str, name: str, spec: ModelSpec) -> None:
        if rule != "none" and rule not in FAMILIES[spec.family].outlier_rules:
            raise ValueError(f"outliers: {rule} does not apply to the {spec.family} model {quote(name)}.")
