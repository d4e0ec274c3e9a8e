"""Which columns a dataset's settings call for."""

from fitbook.config.model import ModelSpec, Unknowns
from fitbook.config.schema import DatasetSpec
from fitbook.expressions.nodes import Call, Chain, Node, Text, names, walk
from fitbook.expressions.parser import parse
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


def request_for(spec: DatasetSpec) -> Request:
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
    return [model.compare_by or "", samples, *(name for tree in trees for name in _read_as_text(tree))]


def labelled_columns(spec: DatasetSpec) -> set[str]:
    """The columns whose cells matter as typed: 1.1 and 1.10 are two levels."""
    from_models = (name for model in spec.models.values() for name in _labelled_by(model))
    return {*spec.by, *_read_as_text(parse(spec.filter or "1")), *from_models}
