"""Find lme4's bar terms, such as (x | subject), among those of a formula."""

from fitbook.expressions.nodes import BARS, Call, Chain, Node, Number


def _bar(node: Node) -> Chain | None:
    match node:
        case Call("(", (Chain(operators) as inner,)) if operators[0] in BARS:
            return inner
    return None


def split_bars(right: Node) -> tuple[Node, list[Chain]]:
    """The right-hand side without the bar terms that it adds, and those terms."""
    is_sum = isinstance(right, Chain) and right.operators[0] in "+-"
    signed = list(zip(("+", *right.operators), right.args)) if isinstance(right, Chain) and is_sum else [("+", right)]
    bars = [bar for sign, term in signed if sign == "+" and (bar := _bar(term))]
    if not bars:
        return right, []
    rest = [(sign, term) for sign, term in signed if sign != "+" or not _bar(term)]
    if not rest or rest[0][0] == "-":
        rest.insert(0, ("+", Number(1, "1")))
    signs, terms = zip(*rest)
    return Chain(signs[1:], terms) if len(terms) > 1 else terms[0], bars
