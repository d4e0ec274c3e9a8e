"""Which datasets each `from` names, and the order in which they can be done."""

import fnmatch
import graphlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from fitbook.config.schema import DatasetSpec
from fitbook.words import listing, quote, suggest


@dataclass
class Graph:
    sources: dict[str, list[str]] = field(default_factory=dict)  # of each dataset with `from`, in the order of names
    waves: dict[str, int] = field(default_factory=dict)  # of the same. A dataset with a file is in wave 0
    incomplete: set[str] = field(default_factory=set)  # those that may have sources in a folder that cannot be listed
    problems: list[str] = field(default_factory=list)


def _matching(pattern: str, reader: str, model: str, specs: Mapping[str, DatasetSpec]) -> list[str]:
    """A wildcard passes over the reader itself, and over other summaries that merely have a similar name."""
    if pattern in specs:
        return [pattern]
    matches = re.compile(fnmatch.translate(pattern)).match
    return [
        name
        for name, spec in specs.items()
        if matches(name) and name != reader and (not spec.sources or model in spec.fitted_models)
    ]


def _unsuitable(reader: DatasetSpec, sources: list[str], specs: Mapping[str, DatasetSpec]) -> Iterator[str]:
    assert reader.sources
    wanted = reader.sources.model
    by_entry: dict[int, list[str]] = {}
    for name in sources:
        by_entry.setdefault(id(specs[name]), []).append(name)
    for names in by_entry.values():
        models = specs[names[0]].fitted_models
        named = listing(map(quote, names), 3)
        if wanted not in models:
            choices = f" Choose from {listing(models)}." if models else ""
            yield f"there is no model {quote(wanted)} in {named}.{choices}"
        elif reader.sources.table and not models[wanted].unknowns:
            yield f"the model {quote(wanted)} of {named} has no unknowns."


def _add_waves(graph: Graph) -> None:
    try:
        order = list(graphlib.TopologicalSorter(graph.sources).static_order())
    except graphlib.CycleError as error:
        first, *others = map(quote, reversed(error.args[1]))
        graph.problems.append(f"from: there is a cycle. {first} reads {', which reads '.join(others)}.")
        return
    for name in order:
        if name in graph.sources:
            graph.waves[name] = 1 + max((graph.waves.get(source, 0) for source in graph.sources[name]), default=0)


def graph_of(specs: Mapping[str, DatasetSpec], partly_listed: list[DatasetSpec]) -> Graph:
    """`specs` go by the datasets' names. `partly_listed` are the entries with a folder that cannot be listed."""
    graph = Graph()
    for name, spec in specs.items():
        if not spec.sources:
            continue
        model = spec.sources.model
        found = {pattern: _matching(pattern, name, model, specs) for pattern in spec.sources.datasets}
        all_named = all(pattern in specs for pattern in found)
        if not all_named and any(model in other.fitted_models for other in partly_listed):
            graph.incomplete.add(name)
        graph.sources[name] = sorted({source for sources in found.values() for source in sources})
        problems = [
            f"{quote(pattern)} matches no other dataset.{suggest(pattern, specs.keys() - {name})}"
            for pattern, sources in found.items()
            if not sources and name not in graph.incomplete
        ]
        problems += _unsuitable(spec, graph.sources[name], specs)
        graph.problems += [f"{name}: from: {problem}" for problem in problems]
    _add_waves(graph)
    return graph
