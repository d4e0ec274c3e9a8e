"""What a parsed formula means: its response, and its terms by R's algebra."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from fitbook import limits
from fitbook.errors import ExpressionError
from fitbook.expressions.bars import split_bars
from fitbook.expressions.nodes import (
    SELECTION,
    Call,
    Chain,
    Name,
    Node,
    Number,
    Text,
    deparse,
    is_call,
    names,
    unwrap,
    walk,
)
from fitbook.expressions.parser import AGGREGATES, parse
from fitbook.words import quote

Term = tuple[Node, ...]
_Terms = dict[frozenset[Node], None]  # an ordered set
_INTERCEPT: frozenset[Node] = frozenset()
BASES = {"poly": "degree", "ns": "df"}  # the functions that give several columns, with the argument that counts them


@dataclass(frozen=True)
class Terms:
    terms: tuple[Term, ...]
    intercept: bool
    offsets: tuple[Node, ...]


def check_value(node: Node, over_rows: bool = False) -> Node:
    """Refuse the parts of the notation that mean something only among a formula's terms.

    `over_rows` allows aggregates and x[condition].
    """
    allowed: set[int] = set()
    for part in walk(node):
        if is_call(part, *AGGREGATES, SELECTION) and not over_rows:
            raise ExpressionError(f"{quote(deparse(part))} looks at other rows, which only an entry under columns can.")
        if isinstance(part, Chain) and part.operators[0] in ("==", "!=", "<", "<=", ">", ">=", "%in%"):
            choices = part.args[1]
            allowed |= {id(arg) for arg in part.args if isinstance(arg, Text)}
            if part.operators == ("%in%",) and isinstance(choices, Call) and choices.function == "c":
                allowed |= {id(choices), *map(id, choices.args)}
        misplaced = isinstance(part, Text) or is_call(part, "c", "cbind", "factor", "offset", *BASES)
        if (misplaced and id(part) not in allowed) or (isinstance(part, Chain) and part.operators[0] in "~:"):
            hint = " Column names go in backticks, not quotes." if isinstance(part, Text) else ""
            raise ExpressionError(f"{quote(deparse(part))} cannot be used as a value here.{hint}")
    return node


@lru_cache(maxsize=1024)
def sides(formula: str) -> tuple[Node, Node]:
    tree = parse(formula)
    if not isinstance(tree, Chain) or tree.operators != ("~",):
        raise ExpressionError(f"{quote(formula)} is not of the form response ~ predictors, such as y ~ x.")
    response, right = tree.args
    if "." in names(tree):
        raise ExpressionError(f'{quote(formula)}: name the predictors; "." for all other columns is not supported.')
    if not names(response):
        raise ExpressionError(f"{quote(formula)}: the response names no column. Names go in backticks, not quotes.")
    for part in response.args if isinstance(response, Call) and response.function == "cbind" else (response,):
        check_value(part)
    return response, right


def basis_size(call: Call) -> int:
    keyword = BASES[call.function]
    size = call.args[1] if len(call.args) > 1 else dict(call.options).get(keyword, Number(1, "1"))
    if not isinstance(size, Number) or size.value not in range(1, 31):
        raise ExpressionError(f"{quote(deparse(call))}: the {keyword} must be a whole number from 1 to 30.")
    return int(size.value)


def _variable(node: Node) -> _Terms:
    if isinstance(node, Call) and node.function in BASES:
        basis_size(node)
    if isinstance(node, Call) and node.function == "factor" and not isinstance(node.args[0], Name):
        raise ExpressionError(f"{quote(deparse(node))}: factor() takes a column name.")
    check_value(node.args[0] if isinstance(node, Call) and node.function in ("factor", "offset", *BASES) else node)
    if not names(node):
        raise ExpressionError(f"{quote(deparse(node))} is not a term. Put arithmetic inside I(), as in I(2 * x).")
    if isinstance(node, Chain) and node.operators[0] in "||":
        raise ExpressionError(f"{quote(deparse(node))}: add a random effect in brackets, as in y ~ x + (1 | subject).")
    if isinstance(node, Chain) and node.operators[0] == "%in%":
        raise ExpressionError(f"{quote(deparse(node))}: %in% is not supported among terms; nest with a / b.")
    return {frozenset([node]): None}


def _bounded(terms: Iterable[frozenset[Node]]) -> _Terms:
    found: _Terms = {}
    for term in terms:
        found[term] = None
        if len(found) > limits.MODEL_COLUMNS:
            raise ExpressionError(f"The formula expands to over {limits.MODEL_COLUMNS:,} terms, which is the limit.")
    return found


def _interact(left: _Terms, right: _Terms) -> _Terms:
    return _bounded(a | b for a, b in product(left, right))


class _Expander:
    def __init__(self) -> None:
        self.intercept = True

    def signed(self, node: Node, adding: bool) -> _Terms:
        if isinstance(node, Number) and node.value in (0, 1):
            self.intercept = bool(node.value) == adding
            return {}
        return self.expand(node)

    def expand(self, node: Node) -> _Terms:
        match node:
            case Call("(" | "+", (inner,)):
                return self.signed(inner, True)
            case Call("-", (Number() as inner,)):
                return self.signed(inner, False)
            case Call("-", _):
                raise ExpressionError(f"{quote(deparse(node))} removes a term from nothing. Did you mean I(-x)?")
            case Call("^", (base, exponent)):
                return self.power(node, self.expand(base), exponent)
            case Chain(operators, args) if operators[0] in "+-":
                terms: _Terms = {}
                for operator, arg in zip(("+", *operators), args):
                    part = self.signed(arg, operator == "+")
                    terms = _bounded([*terms, *part] if operator == "+" else (t for t in terms if t not in part))
                return terms
            case Chain(operators, args) if operators[0] in "*/:":
                terms = self.expand(args[0])
                for operator, right in zip(operators, map(self.expand, args[1:])):
                    crossed = _interact({_INTERCEPT.union(*terms): None} if operator == "/" else terms, right)
                    terms = _bounded([*{"*": terms | right, "/": terms, ":": {}}[operator], *crossed])
                return terms
        return _variable(node)

    @staticmethod
    def power(node: Node, base: _Terms, exponent: Node) -> _Terms:
        # R reads a bare x^2 as x, which is never what was meant.
        if len(base) < 2 or not isinstance(exponent, Number) or exponent.value not in range(1, 12):
            raise ExpressionError(f"In a formula, ^ crosses terms. For a power write I({deparse(node)}).")
        terms = base
        for _ in range(int(exponent.value) - 1):
            terms = _bounded([*terms, *_interact(base, terms)])
        return terms


@lru_cache(maxsize=1024)
def expand(formula: str) -> Terms:
    """The fixed terms in R's order: main effects first, each order of interaction as written."""
    response, right = sides(formula)
    right = split_bars(right)[0]
    expander = _Expander()
    found = expander.signed(right, True)
    position = {node: index for index, node in reversed(list(enumerate(walk(right))))}
    terms = sorted((tuple(sorted(term, key=position.__getitem__)) for term in found), key=len)
    if any(unwrap(variable) == unwrap(response) for term in terms for variable in term):
        raise ExpressionError(f"{quote(formula)}: the response is also among the predictors.")
    offsets = [term for term in terms if any(is_call(variable, "offset") for variable in term)]
    if any(len(term) > 1 for term in offsets):
        raise ExpressionError(f"{quote(formula)}: an offset cannot be part of an interaction.")
    if len(terms) == len(offsets) and not expander.intercept:
        raise ExpressionError(f"{quote(formula)} has nothing to estimate.")
    return Terms(tuple(t for t in terms if t not in offsets), expander.intercept, tuple(t[0] for t in offsets))


def term_label(term: Term) -> str:
    return ":".join(map(deparse, term))
