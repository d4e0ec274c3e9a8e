"""Which of the columns that a dataset with `from` uses are none of its source's results."""

from collections.abc import Iterable

from fitbook.config.chaining import Sources
from fitbook.config.preparing import NAME_PART
from fitbook.config.schema import DatasetSpec
from fitbook.tables import OF_A_SAMPLE
from fitbook.validation.result_names import is_result


def layout_names(used: Iterable[str], wanted: Sources, source: DatasetSpec) -> set[str]:
    """Only the source's layout can give these."""
    others = set(used) - {"dataset", *source.by, *NAME_PART.findall(source.name_parts or "")}
    if wanted.table:
        return others - {"sample", *OF_A_SAMPLE}
    model = source.fitted_models[wanted.model]
    return {name for name in others if not is_result(name, model)}
