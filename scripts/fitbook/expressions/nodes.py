"""The syntax tree of an expression, and its text as R would print it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    value: float
    text: str


@dataclass(frozen=True)
class Text:
    value: str


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    """A function call. Brackets, `^` and the unary operators are calls too, as in R.

    In a fitted equation, `[` is 1 where a factor has the given level and 0 elsewhere.
    """

    function: str
    args: tuple[Node, ...]
    options: tuple[tuple[str, Node], ...] = ()


@dataclass(frozen=True)
class Chain:
    """Operands joined by operators of one precedence. Flat, so that a long sum is not a deep tree."""

    operators: tuple[str, ...]
    args: tuple[Node, ...]


Node = Number | Text | Name | Call | Chain
BARS = ("|", "||")  # "or" among values; among a formula's terms they mark random effects
COMPARISONS = ("==", "!=", "<=", ">=", "<", ">", "%in%")
PLAIN_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
SELECTION = "[]"  # the function of x[condition]
CONSTANTS = {"pi": 3.141592653589793, "TRUE": 1.0, "FALSE": 0.0}


def walk(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Call | Chain):
        for arg in node.args:
            yield from walk(arg)


def names(node: Node) -> list[str]:
    """The names that an expression uses, in the order of first use."""
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name)))


def is_call(node: Node, *functions: str) -> bool:
    return isinstance(node, Call) and node.function in functions


def unwrap(node: Node) -> Node:
    """The expression inside any outer brackets and I()."""
    while isinstance(node, Call) and node.function in ("(", "I"):
        node = node.args[0]
    return node


def grouped(node: Node) -> Node:
    """The expression, in brackets if it needs them inside a larger one."""
    return Call("(", (node,)) if isinstance(node, Chain) or is_call(node, "-", "^") else node


def is_logical(node: Node) -> bool:
    node = unwrap(node)
    return is_call(node, "!", "is.na") or (isinstance(node, Chain) and node.operators[0] in (*COMPARISONS, "&", *BARS))


def substitute(node: Node, replacements: Mapping[str, Node]) -> Node:
    match node:
        case Name(name):
            return replacements.get(name, node)
        case Call(function, args, options):
            return Call(function, tuple(substitute(arg, replacements) for arg in args), options)
        case Chain(operators, args):
            return Chain(operators, tuple(substitute(arg, replacements) for arg in args))
    return node


def backtick(name: str) -> str:
    if re.fullmatch(PLAIN_NAME, name) and name not in CONSTANTS:
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def deparse(node: Node) -> str:
    match node:
        case Number(_, text):
            return text
        case Text(value):
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        case Name(name):
            return backtick(name)
        case Chain(operators, args):
            joints = [op if op in ("/", ":") else f" {op} " for op in operators]
            return deparse(args[0]) + "".join(joint + deparse(arg) for joint, arg in zip(joints, args[1:]))
        case Call("[", (factor, Name(level))):
            return f"[{deparse(factor)} = {level}]"
        case Call("[]", (value, condition)):
            return f"{deparse(value)}[{deparse(condition)}]"
        case Call("^", (base, exponent)):
            return f"{deparse(base)}^{deparse(exponent)}"
        case Call("-" | "+" | "!" as operator, (operand,)):
            return operator + deparse(operand)
    inner = [*map(deparse, node.args), *(f"{key} = {deparse(value)}" for key, value in node.options)]
    return f"{node.function.strip('(')}({', '.join(inner)})"
