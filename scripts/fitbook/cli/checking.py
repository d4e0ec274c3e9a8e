"""`fitbook check`: everything that can be known to be wrong without fitting."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np

from fitbook.config.datasets import Dataset, Survey, survey
from fitbook.config.model import ModelSpec
from fitbook.config.templates import check_templates
from fitbook.errors import FitbookError, MissingColumnError
from fitbook.expressions.nodes import Call, names, walk
from fitbook.expressions.parser import parse
from fitbook.families import family_of
from fitbook.load.frame import Frame
from fitbook.load.needs import request_before_preparing
from fitbook.models.sample import Sample, complete_rows, draw_sample
from fitbook.pipeline.fingerprint import with_columns_to_hand_on
from fitbook.prepare.dataset import Loader
from fitbook.publish.output import Output
from fitbook.validation.source_names import layout_names
from fitbook.validation.validate import valid_parts
from fitbook.words import count, printable, quote, suggest


def _problems(action: Callable[[], object]) -> list[str]:
    try:
        action()
    except FitbookError as error:
        return error.with_hint.splitlines()
    return []


def _model_problems(model: ModelSpec, frame: Frame) -> Iterator[str]:
    rows, left_out = complete_rows(model, frame)
    factors = {
        name
        for part in walk(model.right)
        if isinstance(part, Call) and part.function == "factor"
        for name in names(part)
    }
    factors |= {name for name in model.columns if rows.is_factor(name) or name == model.compare_by}
    factors |= {name for effects in model.random_effects for name in effects.factor_columns}
    for name in model.columns:
        yield from _problems(partial(rows.factor if name in factors else rows.numbers, name))
    family = family_of(model)
    yield from _problems(lambda: draw_sample(family, model, rows, left_out))
    if len(rows):
        # With a stand-in for the response, so that its problems hide none of the predictors'.
        ones = np.ones(len(rows))
        yield from _problems(
            lambda: family.build_model(Sample(family, model, rows, model.response, parse("1"), ones, ones))
        )


def dataset_problems(dataset: Dataset, layouts: dict[str, set[str]], absent_columns: bool = True) -> Iterator[str]:
    """Notes in `layouts` the columns that its layout can hand on."""
    loader = Loader(dataset)
    try:
        groups = loader.from_file()
    except FitbookError as error:
        if absent_columns or not isinstance(error, MissingColumnError):
            yield from error.with_hint.splitlines()
        # One absent column must not hide what is wrong with the other models.
        if len(dataset.spec.models) > 1 and isinstance(error, MissingColumnError):
            for name, model in dataset.spec.models.items():
                alone = replace(dataset, spec=dataset.spec.model_copy(update={"models": {name: model}}))
                yield from dataset_problems(alone, {}, absent_columns=False)
        return
    layouts[dataset.name] = set(loader.origin.descriptions.layout)
    for group in groups:
        yield from (failure.with_hint for failure in group.problems.values())
        for model in dataset.spec.fitted_models.values():
            yield from _model_problems(model, group.frame)
        for name in dataset.spec.correlations.columns if dataset.spec.correlations else ():
            yield from _problems(partial(group.frame.numbers, name))


def _absent_columns(reader: Dataset, sources: list[Dataset], layouts: dict[str, set[str]]) -> Iterator[str]:
    """Of a dataset with `from`, as far as they can be known before its sources are fitted."""
    wanted = reader.spec.sources
    assert wanted
    absent = set(request_before_preparing(reader.spec).wanted) if sources else set()
    for source in sources:
        if source.spec.layout and source.name not in layouts:
            return  # it could not be read, and that has been said
        absent = layout_names(absent, wanted, source.spec) - layouts.get(source.name, set())
        # A factor's coefficient is its name with a level after it.
        prefixes = () if wanted.table else tuple(source.spec.fitted_models[wanted.model].predictors)
        absent = {name for name in absent if not name.startswith(prefixes)}
    for name in sorted(absent):
        yield f"{reader.file_name} have no column {quote(name)}."


def _data_problems(found: Survey) -> Iterator[str]:
    sound = not found.graph.problems
    datasets = with_columns_to_hand_on(found) if sound else {dataset.name: dataset for dataset in found.datasets}
    layouts: dict[str, set[str]] = {}
    for name, dataset in datasets.items():
        if not dataset.spec.sources:
            yield from (f"{name}: {problem}" for problem in dataset_problems(dataset, layouts))
    for name, sources in found.graph.sources.items() if sound else ():
        problems = _absent_columns(datasets[name], [datasets[source] for source in sources], layouts)
        yield from (f"{name}: {problem}" for problem in problems)


def check_config(path: Path) -> int:
    """2 if the config itself is wrong, 1 if a run would fail for some dataset, else 0."""
    config, wrong = valid_parts(path)
    found = survey(config) if config else Survey([], [], [])
    datasets = found.datasets
    wrong += found.problems
    if config:
        wrong += _problems(lambda: check_templates(config.templates))
        wrong += _problems(lambda: Output(Path(config.output)).check_owner(path))
    with np.errstate(all="ignore"):
        failing = list(dict.fromkeys(_data_problems(found)))
    named = [dataset.name for dataset in datasets]
    failing += [
        f"acknowledged: there is no dataset {quote(entry.dataset)}.{suggest(entry.dataset, named)}"
        for entry in (config.acknowledged if config else ())
        if entry.dataset not in named
    ]
    failing += [f"{each.folder} cannot be listed: {each.reason}." for each in found.unlisted if datasets]
    for problem in wrong + failing:
        click.echo(printable(problem))
    click.echo(
        f"{count(len(wrong + failing), 'problem') if wrong or failing else 'No problems'} found; "
        f"{count(len(datasets), 'dataset')} checked."
    )
    return 2 if wrong else int(bool(failing))
