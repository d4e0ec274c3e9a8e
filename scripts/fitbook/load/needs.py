"""Which columns a dataset's settings call for."""

from typing import NamedTuple

from fitbook.config.model import ModelSpec, Unknowns
from fitbook.config.schema import DatasetSpec
from fitbook.expressions.nodes import Call, Chain, Name, Node, Text, names, walk
from fitbook.expressions.parser import is_groupwise, parse
from fitbook.load.table import Request


def dilution_column(unknowns: Unknowns) -> str:
    return unknowns.dilution or "dilution"


def nominal_column(unknowns: Unknowns) -> str | None:
    return "nominal" if unknowns.values else unknowns.nominal


def named_columns(unknowns: Unknowns) -> list[str]:
    return [name for name in (unknowns.sample, unknowns.dilution, unknowns.nominal) if name]


def _in_same_file(spec: DatasetSpec) -> list[Unknowns]:
    return [model.unknowns for model in spec.models.values() if model.unknowns and model.unknowns.in_same_file]


def dilution_columns(spec: DatasetSpec) -> set[str]:
    """Those that serve for nothing else. They are kept as text, in which 1:25 is no time of day."""
    dilutions = {dilution_column(model.unknowns) for model in spec.models.values() if model.unknowns}
    return dilutions - {name for model in spec.models.values() for name in model.columns}


def censored_columns(spec: DatasetSpec) -> set[str]:
    """Those in which a cell such as <0.5 is a bound."""
    return {name for model in spec.models.values() if model.censored for name in names(model.response)}


class _Computed(NamedTuple):
    """A column that `columns` or `controls` adds."""

    name: str
    trees: list[Node]
    per: list[str] | None

    @property
    def inputs(self) -> list[str]:
        return [*(name for tree in self.trees for name in names(tree)), *(self.per or ())]


def _computed(spec: DatasetSpec) -> list[_Computed]:
    """In their order."""
    computed = []
    for name, column in spec.columns.items():
        tree = parse(column.value)
        computed.append(_Computed(name, [tree], column.per if is_groupwise(tree) else []))
    if controls := spec.controls:
        conditions = [parse(text) for text in (controls.zero, controls.hundred) if text]
        computed.append(_Computed(controls.column, [Name(controls.response), *conditions], controls.per))
    return computed


def request_before_preparing(spec: DatasetSpec) -> Request:
    """The columns in use, without those that are computed, and with those that they are computed from."""
    request = request_for(spec)
    inputs = []
    made: set[str] = set()
    for column in _computed(spec):
        inputs += [name for name in column.inputs if name not in made]
        made.add(column.name)
    wanted = dict.fromkeys([*(name for name in request.wanted if name not in made), *inputs])
    optional = [name for name in request.optional if name not in made]
    optional += ["plate"] if any(column.per is None for column in _computed(spec)) else []
    return Request(list(wanted), optional, set(request.responses) - made, set(request.predictors) - made)


def request_for(spec: DatasetSpec) -> Request:
    """The columns that the models, the filter and the groups use."""
    wanted = [name for model in spec.models.values() for name in model.columns]
    wanted += [*spec.by, *spec.factors, *spec.reference, *names(parse(spec.filter or "1"))]
    wanted += spec.correlations.columns if spec.correlations else []
    wanted += [name for unknowns in _in_same_file(spec) for name in named_columns(unknowns)]
    optional = [name for u in _in_same_file(spec) for name in (u.sample_column, dilution_column(u))]
    responses = [name for model in spec.models.values() for name in names(model.response)]
    responses += spec.correlations.columns if spec.correlations else []
    predictors = [name for model in spec.models.values() for name in model.predictors]
    return Request(list(dict.fromkeys(wanted)), optional, set(responses) & set(wanted), set(predictors) & set(wanted))


def _read_as_text(tree: Node) -> list[str]:
    found = []
    for node in walk(tree):
        compared = isinstance(node, Chain) and any(isinstance(part, Text) for part in walk(node))
        if (compared and len(names(node)) == 1) or (isinstance(node, Call) and node.function == "factor"):
            found += names(node)
    return found


def _labelled_by(model: ModelSpec) -> list[str]:
    trees = (model.response, model.right, parse(model.weights or "1"))
    samples = model.unknowns.sample_column if model.unknowns else ""
    as_text = [name for tree in trees for name in _read_as_text(tree)]
    as_text += [name for effects in model.random_effects for name in effects.factor_columns]
    return [model.compare_by or "", samples, *as_text]


def labelled_columns(spec: DatasetSpec) -> set[str]:
    """The columns whose cells matter as typed: 1.1 and 1.10 are two levels."""
    from_models = (name for model in spec.models.values() for name in _labelled_by(model))
    computed = _computed(spec)
    trees = [parse(spec.filter or "1"), *(tree for column in computed for tree in column.trees)]
    grouping = [name for column in computed for name in (["plate"] if column.per is None else column.per)]
    return {*spec.by, *grouping, *(name for tree in trees for name in _read_as_text(tree)), *from_models}
