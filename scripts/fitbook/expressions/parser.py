"""Parse R's notation. Only the tokens, operators and functions listed here get through."""

import math
import re
from functools import lru_cache
from typing import NamedTuple, NoReturn

from fitbook import limits
from fitbook.errors import ExpressionError
from fitbook.expressions.nodes import (
    CONSTANTS,
    PLAIN_NAME,
    SELECTION,
    Call,
    Chain,
    Name,
    Node,
    Number,
    Text,
    is_call,
    is_logical,
    walk,
)
from fitbook.words import quote, suggest

_TRIGONOMETRY = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
ELEMENTARY = ("exp", "expm1", "log2", "log10", "log1p", "sqrt", "abs", *_TRIGONOMETRY)
AGGREGATES = ("mean", "median", "sd", "min", "max", "sum")
# function: (fewest arguments, most arguments, names that may be given as `name = value`)
FUNCTIONS: dict[str, tuple[int, int, tuple[str, ...]]] = {
    **dict.fromkeys((*ELEMENTARY, "exp10", "I", "scale", "factor", "as.factor", "offset", "is.na"), (1, 1, ())),
    "log": (1, 2, ("base",)),
    "poly": (1, 2, ("degree", "raw")),
    **dict.fromkeys(AGGREGATES, (1, 1, ())),
    **dict.fromkeys(("pmin", "pmax"), (2, limits.EXPRESSION_LENGTH, ())),
    "ifelse": (3, 3, ()),
    "cbind": (2, 2, ()),
    "ns": (1, 2, ("df",)),
    "c": (1, limits.EXPRESSION_LENGTH, ()),
}
_BINDING = {"~": 1, "|": 2, "||": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, "%in%": 8, ":": 9, "^": 11}
_BINDING |= dict.fromkeys(("==", "!=", "<=", ">=", "<", ">"), 5)
_PREFIX_BINDING = {"!": 4, "-": 10, "+": 10}
_SPELLINGS = {"**": "^", "&&": "&", "−": "-", "≤": "<=", "≥": ">="}
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<name>{PLAIN_NAME})
    | `(?P<quoted>(?:[^`\\]|\\.)+)`
    | "(?P<text>(?:[^"\\]|\\.)*)" | '(?P<text2>(?:[^'\\]|\\.)*)'
    | (?P<operator>\*\*|&&|\|\||%in%|[=!<>]=|[-+*/^:~|&!<>()\[\],=−≤≥])
    | (?P<other>\S))""",
    re.VERBOSE,
)


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = [*map(self._token, _TOKEN.finditer(source.rstrip())), _Token("end", "", len(source))]
        self.index = 0

    @staticmethod
    def _token(match: re.Match[str]) -> _Token:
        kind = str(match.lastgroup)
        text = _SPELLINGS.get(match[kind], match[kind]) if kind == "operator" else match[kind]
        return _Token(kind.removesuffix("2"), re.sub(r"\\([\\`\"'])", r"\1", text), match.start(kind))

    def fail(self, problem: str) -> NoReturn:
        raise ExpressionError(f"{quote(self.source)}: {problem}")

    def unexpected(self) -> NoReturn:
        token = self.tokens[self.index]
        if token.kind == "end":
            self.fail("it ends too early; a value or a closing bracket is missing.")
        hint = "Put backticks around a column name with spaces or symbols, and * between factors."
        if token.text == "=":
            hint = "Use == to compare, and ~ between response and predictors."
        self.fail(f"{quote(token.text)} at character {token.position + 1} is not allowed there. {hint}")

    def operator(self, ahead: int = 0) -> str:
        token = self.tokens[min(self.index + ahead, len(self.tokens) - 1)]
        return token.text if token.kind == "operator" else ""

    def accept(self, operator: str) -> bool:
        found = self.operator() == operator
        self.index += found
        return found

    def expression(self, floor: int, depth: int, height: int) -> Node:
        # Depth counts what a reader sees as nesting; height bounds the tree for the code that walks it.
        if depth > limits.NESTING_DEPTH or height > 3 * limits.NESTING_DEPTH:
            self.fail(f"it is nested more than {limits.NESTING_DEPTH} levels deep, which is the limit.")
        left = self.operand(depth, height + 1)
        if self.accept("["):
            left = self.selection(left, depth + 1, height + 1)
        while (binding := _BINDING.get(self.operator(), 0)) > floor:
            if self.accept("^"):
                left = Call("^", (left, self.expression(_PREFIX_BINDING["-"], depth + 1, height + 1)))
                continue
            operators, operands = [], [left]
            while _BINDING.get(self.operator()) == binding:
                operators.append(self.operator())
                self.index += 1
                operands.append(self.expression(binding, depth, height + 1))
            if binding == _BINDING["=="] and len(operators) > 1:
                self.fail("join two comparisons with &, as in x > 1 & x < 5.")
            left = Chain(tuple(operators), tuple(operands))
        return left

    def selection(self, value: Node, depth: int, height: int) -> Call:
        condition = self.expression(_BINDING["~"], depth, height)
        if not self.accept("]"):
            self.unexpected()
        if not is_logical(condition):
            self.fail("between [ and ] goes a condition. Put backticks around a column name that has brackets.")
        return Call(SELECTION, (value, condition))

    def operand(self, depth: int, height: int) -> Node:
        kind, text, _ = self.tokens[self.index]
        if kind in ("end", "other") or (kind == "operator" and text not in ("(", *_PREFIX_BINDING)):
            self.unexpected()
        self.index += 1
        if kind == "operator":
            inner = self.expression(_PREFIX_BINDING.get(text, _BINDING["~"]), depth + 1, height)
            if text == "(" and not self.accept(")"):
                self.unexpected()
            return Call(text, (inner,))
        if kind == "number":
            if not math.isfinite(float(text)):
                self.fail(f"the number {quote(text)} is too large.")
            return Number(float(text), f"{float(text):.15g}")
        if kind == "text":
            return Text(text)
        if kind == "name" and self.accept("("):
            return self.call(text, depth + 1, height)
        return Number(CONSTANTS[text], text) if kind == "name" and text in CONSTANTS else Name(text)

    def call(self, function: str, depth: int, height: int) -> Call:
        if function not in FUNCTIONS:
            self.fail(
                f"{quote(function)} is not an allowed function.{suggest(function, FUNCTIONS)} Choose from "
                f"{', '.join(FUNCTIONS)}, or put backticks around a column name that has brackets."
            )
        fewest, most, keywords = FUNCTIONS[function]
        args: list[Node] = []
        options: dict[str, Node] = {}
        while not (args or options) or self.accept(","):
            keyword = self.tokens[self.index].text
            if keyword in keywords and self.operator(1) == "=":
                self.index += 2
                options[keyword] = self.expression(_BINDING["~"], depth, height)
            else:
                args.append(self.expression(_BINDING["~"], depth, height))
        if not self.accept(")"):
            self.unexpected()
        if not fewest <= len(args) <= most:
            others = {fewest: "", fewest + 1: f" or {most}"}.get(most, " or more")
            advice = f" To compare values row by row, use p{function}()." if function in ("min", "max") else ""
            self.fail(f"{function}() takes {fewest}{others} argument(s).{advice}")
        if not all(isinstance(value, Number) for value in options.values()):
            self.fail(f"the named arguments of {function}() take a number, TRUE or FALSE.")
        return Call(function.removeprefix("as."), tuple(args), tuple(options.items()))


def is_groupwise(node: Node) -> bool:
    """Whether a row's value depends on other rows, through an aggregate or x[condition]."""
    return any(is_call(part, *AGGREGATES, SELECTION) for part in walk(node))


@lru_cache(maxsize=1024)
def parse(source: str) -> Node:
    if len(source) > limits.EXPRESSION_LENGTH:
        raise ExpressionError(
            f"{quote(source)} has {len(source):,} characters; the limit is {limits.EXPRESSION_LENGTH:,}."
        )
    parser = _Parser(source)
    tree = parser.expression(0, 0, 0)
    if parser.tokens[parser.index].kind != "end":
        parser.unexpected()
    return tree
