"""The names that `require` and `derive` may use. Those of levels are not known until the data are read."""

import re
from collections.abc import Collection

from fitbook.config.model import ModelSpec
from fitbook.expressions.requirements import split_name
from fitbook.families import family_of
from fitbook.tables import MEASURES
from fitbook.words import listing, quote, suggest

_QUANTITY = re.compile(r"(ED|EDabs|LD)-?[\d.e+-]+|L?LOQ|ULOQ|LOD|.*[:(].*")


def _own_names(spec: ModelSpec) -> list[str]:
    of_repeats = [] if spec.predictors else ["geometric_mean", "fold_spread"]
    return [
        "intercept",
        *of_repeats,
        *family_of(spec).words.names,
        *spec.named_parameters,
        *spec.predictors,
        *spec.derive,
    ]


def is_result(name: str, spec: ModelSpec) -> bool:
    """Whether it is a result of this model, whatever the data."""
    name = name.removesuffix("_estimate")
    return name in (*MEASURES, *_own_names(spec)) or bool(_QUANTITY.fullmatch(name) and " (" not in name)


def check_names(used: Collection[str], specs: Collection[ModelSpec], with_measures: bool) -> None:
    choices = [*(MEASURES if with_measures else []), *(name for spec in specs for name in _own_names(spec))]
    choices += ["z_prime"] if with_measures else []
    # A factor's coefficient is its name with a level after it.
    prefixes = tuple(name for spec in specs for name in spec.predictors)
    for name in (split_name(name)[0].removesuffix("_estimate") for name in used):
        if name not in choices and not _QUANTITY.fullmatch(name) and not name.startswith(prefixes):
            kinds = "a column of the models table, a coefficient" if with_measures else "a coefficient"
            raise ValueError(
                f"{quote(name)} is not {kinds} or a quantity.{suggest(name, choices)} "
                f"Choose from {listing(dict.fromkeys(choices), 60)}, or a quantity such as ED50."
            )
