"""Columns, terms and equations under the user's labels."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from fitbook.config.model import UNNAMED
from fitbook.expressions.nodes import Call, Chain, Name, Node, Number, Text, deparse, is_call, is_logical, names, unwrap
from fitbook.expressions.parser import parse
from fitbook.results.answers import KeyEstimate
from fitbook.results.estimates import Coefficient, Estimate, Quantity, Role
from fitbook.results.findings import ModelFindings
from fitbook.results.measures import RESIDUALS
from fitbook.wording import numbers
from fitbook.words import fold

_UNIT = re.compile(r"(.+?)\s*[(\[]([^()\[\]]{1,16})[)\]]")
_OPERATORS = {"-": "−", "*": "×", "==": "=", "<=": "≤", ">=": "≥", "!=": "≠"}


class Math(NamedTuple):
    """`form` is row, frac or sup with `parts`; or name, text with `text`."""

    form: str
    text: str = ""
    parts: tuple["Math", ...] = ()


def _text(text: str) -> Math:
    return Math("text", text)


def _row(*parts: Math) -> Math:
    return Math("row", parts=parts)


def _bare(node: Node) -> Node:
    return unwrap(node) if is_call(node, "(") else node


def flat(math: Math) -> str:
    if math.form == "sup":
        base, power = map(flat, math.parts)
        return base + (numbers.superscript(int(power)) if power.isdecimal() else f"^({power})")
    return math.text + "".join(map(flat, math.parts))


def model_title(name: str) -> str:
    return "Model" if name == UNNAMED else f"Model {name}"


class Labels:
    def __init__(self, labels: Mapping[str, str]) -> None:
        self._labels = {fold(name): label for name, label in labels.items()}

    def full(self, name: str) -> str:
        return self._labels.get(fold(name), name)

    def short(self, name: str) -> str:
        return match[1] if (match := _UNIT.fullmatch(self.full(name))) else self.full(name)

    def unit(self, node: Node | None) -> str:
        """With a space before it. A transformed column has none."""
        inner = node and unwrap(node)
        match = _UNIT.fullmatch(self.full(inner.name)) if isinstance(inner, Name) else None
        return f" {match[2]}" if match else ""

    def math(self, node: Node, stacked: bool = True) -> Math:
        """Only the outermost quotients are stacked."""
        match node:
            case Number(_, text):
                return _text("π" if text == "pi" else text if text.isalpha() else numbers.plain(float(text)))
            case Text(value):
                return _text(value)
            case Name(name):
                return Math("name", self.short(name))
            case Chain(operators, args) if stacked and operators[-1] == "/":
                top = Chain(operators[:-1], args[:-1]) if len(args) > 2 else _bare(args[0])
                return Math("frac", parts=(self.math(top, False), self.math(_bare(args[-1]), False)))
            case Chain(operators, args):
                parts = [self.math(args[0], stacked)]
                for operator, arg in zip(operators, args[1:]):
                    parts += [
                        _text("/" if operator == "/" else f" {_OPERATORS.get(operator, operator)} "),
                        self.math(arg, stacked),
                    ]
                return _row(*parts)
            case Call("^", (base, power)):
                return Math("sup", parts=(self.math(base, False), self.math(_bare(power), False)))
            case Call("[", (Name(factor), Name(level))):
                return _text(f"[{self.short(factor)} = {level}]")
            case Call("I" | "factor", (inner,)):
                return self.math(inner, stacked)
            case Call("-" | "+" | "!" as sign, (inner,)):
                return _row(_text(_OPERATORS.get(sign, sign)), self.math(inner, stacked))
            case Call(function, args, options):
                inside = [
                    part for arg in (*args, *dict(options).values()) for part in (_text(", "), self.math(arg, False))
                ]
                return _row(_text(f"{function.strip('(')}("), *inside[1:], _text(")"))
        return _text(deparse(node))

    def of(self, node: Node, with_unit: bool = False) -> str:
        inner = unwrap(node)
        return self.full(inner.name) if with_unit and isinstance(inner, Name) else flat(self.math(inner, False))

    def _outcome(self, model: ModelFindings) -> Node:
        node = model.spec.response
        if model.success:
            return Chain(("==",), (node, Text(model.success)))
        return node.args[0] if isinstance(node, Call) and node.function == "cbind" else node

    def response(
        self, model: ModelFindings, with_unit: bool = False, own_scale: bool = False, rate: bool = True
    ) -> str:
        """What is modelled. `own_scale`: before any transformation. `rate`: for each unit of any exposure."""
        node = model.scale.subject if own_scale and model.scale.transformed else self._outcome(model)
        prefix = model.family.words.response_prefix
        text = prefix + ("with " if prefix and is_logical(node) else "") + self.of(node, with_unit and not prefix)
        if model.exposure and rate:
            text += f" per{self.unit(model.exposure) or ' unit'} of {self.of(model.exposure)}"
        return text

    def dose(self, model: ModelFindings, dose: Quantity) -> str:
        name = dose.name
        if dose.role is Role.DOSE_AT_RESPONSE:
            name = f"dose at a response of {dose.size:g}"
        elif model.spec.effect:
            name = f"{model.spec.effect}{dose.size:g}"
        return f"{name} of {dose.level}" if dose.level else name

    def unit_of_value(self, model: ModelFindings, value: Estimate) -> str:
        """Without a space before it. A slope has one if its response and its predictor do."""
        if not isinstance(value, Coefficient) or value.term not in model.term_parts or model.link.scale:
            return self.unit(value.unit_of).strip()
        parts = [part for part in model.term_parts[value.term] if not is_call(part, "[")]
        units = [self.unit(node).strip() for node in (model.spec.response, *parts)]
        return " per ".join(units) if all(units) else ""

    def with_unit(self, model: ModelFindings, key: KeyEstimate) -> str:
        unit = self.unit_of_value(model, key.value)
        label = key.label
        if match := _UNIT.fullmatch(label) if " per " in unit else None:
            label = match[1]  # the predictor's own unit is within the slope's
        return f"{label} ({unit})" if unit else label

    def sides(self, term: str) -> list[str]:
        """Of `a | b`: a, and the b within which it is given."""
        tree = parse(term)
        return [deparse(arg) for arg in tree.args] if isinstance(tree, Chain) and tree.operators == ("|",) else [term]

    def columns(self, term: str) -> list[str]:
        return names(parse(term))

    def predictors(self, node: Node) -> str:
        columns = names(node)
        return self.short(columns[0]) if len(columns) == 1 else self.of(node)

    def effect(self, term: str) -> str:
        """A row of the ANOVA table."""
        tree = Name(term) if term == RESIDUALS else parse(term)
        return " × ".join(map(self.of, tree.args if isinstance(tree, Chain) and tree.operators[0] == ":" else [tree]))

    def product(self, parts: tuple[Node, ...], with_unit: bool = False) -> str:
        """What a coefficient multiplies."""
        return " × ".join(re.sub(r"^\[(.*?) = (.*)\]$", r"\1: \2", self.of(part, with_unit)) for part in parts)

    def grouping(self, columns: tuple[str, ...]) -> str:
        return " × ".join(map(self.short, columns))

    def random_effect(self, grouping: tuple[str, ...], parts: tuple[Node, ...]) -> str:
        return self.grouping(grouping) + (f" (effect of {self.product(parts)})" if parts else "")

    def coefficient(self, model: ModelFindings, term: str) -> str:
        if term in model.term_parts:
            alone = len(model.term_parts[term]) == 1
            return self.product(model.term_parts[term], with_unit=alone) or "Intercept"
        letter, _, level = term.partition(":")
        words = model.family.words.names
        return f"{words[letter]} ({letter})" + (f": {level}" if level else "") if letter in words else term

    def equation(self, model: ModelFindings, fit: str) -> Math:
        left = self.math(self._outcome(model), False)
        before, after = model.link.around
        if before:
            left = _row(_text(before), left, _text(after)) if after else _text(before + flat(left))
        return _row(left, _text(" = "), self.math(model.fits[fit].equation.node))
