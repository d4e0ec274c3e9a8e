"""What a formula's bar terms mean: which effects vary, and between the levels of what."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from fitbook.errors import ExpressionError
from fitbook.expressions.bars import split_bars
from fitbook.expressions.formula import Terms, expand, sides
from fitbook.expressions.nodes import Call, Chain, Name, Node, deparse, is_call, names
from fitbook.words import quote


@dataclass(frozen=True)
class RandomEffects:
    grouping: tuple[str, ...]  # columns, the outer first; each combination of their values is a level
    effects: Terms
    correlated: bool

    @property
    def columns(self) -> list[str]:
        return [*self.grouping, *(name for term in self.effects.terms for node in term for name in names(node))]

    @property
    def factor_columns(self) -> list[str]:
        """Those that are factors even if they hold numbers."""
        marked = [node for term in self.effects.terms for node in term if is_call(node, "factor")]
        return [*self.grouping, *(name for node in marked for name in names(node))]


def _column(node: Node, bar: Chain) -> str:
    match node:
        case Name(name) | Call("factor", (Name(name),)):
            return name
    raise ExpressionError(
        f"{quote(deparse(bar))}: after the bar goes a column, or columns joined by / or :, as in (1 | block/plot)."
    )


def _meaning(response: Node, bar: Chain) -> Iterator[RandomEffects]:
    if len(bar.args) > 2:
        raise ExpressionError(f"{quote(deparse(bar))} has more than one bar. Write (1 | a/b), or (1 | a) + (1 | b).")
    effects, groupings = (expand(f"{deparse(response)} ~ {deparse(side)}") for side in bar.args)
    if effects.offsets:
        raise ExpressionError(f"{quote(deparse(bar))}: an offset cannot be a random effect.")
    for grouping in groupings.terms or [(bar.args[1],)]:
        yield RandomEffects(tuple(_column(node, bar) for node in grouping), effects, bar.operators == ("|",))


@lru_cache(maxsize=1024)
def random_effects(formula: str) -> tuple[RandomEffects, ...]:
    """(1 | a/b) gives two: those of a, and those of a:b."""
    response, right = sides(formula)
    return tuple(found for bar in split_bars(right)[1] for found in _meaning(response, bar))
