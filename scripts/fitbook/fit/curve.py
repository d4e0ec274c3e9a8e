"""A curve: a shape whose parameters are free, fixed, or free for each group."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from fitbook.arrays import Floats, Integers, Response
from fitbook.expressions.nodes import Node
from fitbook.fit.design import level_codes
from fitbook.fit.sample import Sample
from fitbook.load.frame import Frame


class Shape(Protocol):
    """A curve's form. The `logged` parameters are positive, and are handled as their logarithms throughout."""

    names: tuple[str, ...]
    logged: tuple[str, ...]
    fixed: dict[str, float]
    rough_start: bool

    def inputs(self, frame: Frame) -> Any: ...
    def evaluate(self, values: Mapping[str, Any], inputs: Any) -> tuple[Floats, Mapping[str, Any]]:
        """The curve, and its derivative by each free parameter. Values broadcast against the rows."""

    def starts(self, sample: Sample) -> list[dict[str, float]]: ...
    def equation(self, numbers: Mapping[str, Node]) -> Node: ...


@dataclass
class Curve:
    shape: Shape
    by: str | None = None
    levels: tuple[str, ...] = ("",)
    shared: Collection[str] = ()
    slots: dict[str, Integers] = field(init=False)  # for each free parameter: its place in params, by level

    def __post_init__(self) -> None:
        self.slots, self.size = {}, 0
        for name in self.shape.names:
            if name not in self.shape.fixed:
                self.slots[name] = self.size + np.arange(len(self.levels)) * (name not in self.shared)
                self.size = int(self.slots[name][-1]) + 1

    @property
    def names(self) -> list[str]:
        """The shape's parameter behind each of params."""
        return [name for name, slots in self.slots.items() for _ in range(slots[-1] - slots[0] + 1)]

    @property
    def terms(self) -> list[str]:
        own = [name for name in self.slots if self.by and name not in self.shared]
        return [
            term for name in self.slots for term in ([f"{name}:{lv}" for lv in self.levels] if name in own else [name])
        ]

    def values(self, params: Floats, level: Any = 0) -> dict[str, Any]:
        """The shape's parameters at one level, or at each of an array of levels."""
        return {**self.shape.fixed, **{name: params[..., slots[level]] for name, slots in self.slots.items()}}

    def pack(self, by_level: Sequence[Mapping[str, float]]) -> Floats:
        params = np.zeros(self.size)
        for name, slots in self.slots.items():
            values = [values[name] for values in by_level]
            params[slots] = np.median(values) if name in self.shared else values
        return params

    def bind(self, frame: Frame) -> Response:
        shape, inputs, rows = self.shape, self.shape.inputs(frame), np.arange(len(frame))
        codes = level_codes(frame, self.by, self.levels) if self.by else None
        # Slices give views, and the single curve is evaluated many thousands of times in a screen.
        read = {name: slice(s[0], s[0] + 1) if codes is None else s[codes] for name, s in self.slots.items()}
        write = {
            name: (..., slice(None), s[0]) if codes is None else (..., rows, s[codes]) for name, s in self.slots.items()
        }

        def response(params: Floats) -> tuple[Floats, Floats]:
            values, gradients = shape.evaluate(
                {**shape.fixed, **{name: params[..., at] for name, at in read.items()}}, inputs
            )
            jacobian = np.zeros((*params.shape[:-1], len(rows), self.size))
            for name, at in write.items():
                jacobian[at] = gradients[name]
            return values, jacobian

        return response
