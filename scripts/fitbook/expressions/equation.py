"""An expression with gaps for numbers. It is printed once, however many fits fill the gaps."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fitbook.expressions.nodes import Name, Node, deparse, substitute

_PRINTED_GAP = re.compile(r"`\0(\d+)`")


def gap(place: int) -> Name:
    """No column can have such a name."""
    return Name(f"\0{place}")


class Template:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.pieces = _PRINTED_GAP.split(deparse(node))  # text and the gaps' places in turn


class Equation(NamedTuple):
    """The right-hand side of a fitted model."""

    template: Template
    numbers: Sequence[Node] = ()

    @property
    def node(self) -> Node:
        return substitute(self.template.node, {gap(place).name: each for place, each in enumerate(self.numbers)})

    @property
    def text(self) -> str:
        pieces = self.template.pieces.copy()
        printed = list(map(deparse, self.numbers))
        pieces[1::2] = [printed[int(place)] for place in pieces[1::2]]
        return "".join(pieces)
