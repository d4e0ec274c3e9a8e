"""A curve: a shape whose parameters are free, fixed, or free for each group."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fitbook.arrays import Floats, Integers, Mask, Response
from fitbook.config.model import ModelSpec
from fitbook.expressions.equation import Equation, Template, gap
from fitbook.expressions.nodes import Call, Node
from fitbook.load.frame import Frame
from fitbook.models.design import level_codes
from fitbook.models.fit import Fit
from fitbook.models.rounding import rounded
from fitbook.models.shape import Shape


@dataclass
class Curve:
    shape: Shape
    spec: ModelSpec
    by: str | None = None
    groups: tuple[str, ...] = ("",)
    shared: Collection[str] = ()
    slots: dict[str, Integers] = field(init=False)  # for each free parameter: its place in params, by group

    def __post_init__(self) -> None:
        self.slots = {}
        self.size = 0
        for name in self.shape.names:
            if name not in self.shape.fixed:
                self.slots[name] = self.size + np.arange(len(self.groups)) * (name not in self.shared)
                self.size = int(self.slots[name][-1]) + 1

    @cached_property
    def names(self) -> list[str]:
        """The shape's parameter behind each of params."""
        return [name for name, slots in self.slots.items() for _ in range(slots[-1] - slots[0] + 1)]

    @cached_property
    def logged(self) -> Mask:
        return np.array([name in self.shape.logged for name in self.names])

    @cached_property
    def terms(self) -> list[str]:
        terms = []
        for name in self.slots:
            terms += [f"{name}:{group}" for group in self.groups] if self.by and name not in self.shared else [name]
        return terms

    @property
    def levels(self) -> Mapping[str, tuple[str, ...]]:
        return {self.by: self.groups} if self.by else {}

    @property
    def term_parts(self) -> Mapping[str, tuple[Node, ...]]:
        return {}

    @property
    def form(self) -> Hashable:
        return self.shape.form

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        pairs = np.array([self.spec.limits(name) for name in self.names])
        pairs[self.logged] = np.log(np.maximum(pairs[self.logged], 0))
        return pairs[:, 0], pairs[:, 1]

    def group_codes(self, frame: Frame) -> Integers:
        return level_codes(frame, self.by, self.groups) if self.by else np.zeros(len(frame), int)

    @property
    def layout(self) -> Hashable:
        """Curves of one model with the same layout can be evaluated together."""
        return len(self.groups), self.size

    def values(self, params: Floats, group: int = 0) -> dict[str, Any]:
        """The shape's parameters in one group."""
        return {**self.shape.fixed, **{name: params[slots[group]] for name, slots in self.slots.items()}}

    def pack(self, by_group: Sequence[Mapping[str, float]]) -> Floats:
        params = np.zeros(self.size)
        for name, slots in self.slots.items():
            values = [values[name] for values in by_group]
            params[slots] = np.median(values) if name in self.shared else values
        return params

    def inputs(self, frame: Frame) -> Floats:
        """Inputs by rows: the shape's and then, if there are groups, their codes."""
        columns = [*self.shape.inputs(frame), *([self.group_codes(frame)] if self.by else [])]
        return np.array(columns, float).reshape(len(columns), len(frame))

    def evaluate(self, params: Floats, inputs: Floats) -> tuple[Floats, Floats]:
        """For a stack of curves, the values (curves by rows) and their derivatives (curves by parameters by rows)."""
        count, rows = inputs.shape[1:]
        read: dict[str, Any]
        write: dict[str, Any]
        if self.by:
            curves = np.arange(count)[:, None]
            read = {name: (curves, slots[inputs[-1].astype(int)]) for name, slots in self.slots.items()}
            write = {name: (*at, np.arange(rows)) for name, at in read.items()}
        else:
            read = {name: (..., slots[0], None) for name, slots in self.slots.items()}
            write = {name: (slice(None), slots[0]) for name, slots in self.slots.items()}
        values, gradients = self.shape.evaluate(
            self.shape.fixed | {name: params[at] for name, at in read.items()}, inputs
        )
        derivatives = np.zeros((count, self.size, rows))
        for name, at in write.items():
            derivatives[at] = gradients[name]
        return values if values.shape[1] == rows else values.repeat(rows, axis=1), derivatives

    def bind(self, frame: Frame, averaged: Collection[str] = ()) -> Response:
        inputs = self.inputs(frame)[:, None]

        def response(params: Floats) -> tuple[Floats, Floats]:
            values, derivatives = self.evaluate(params[None], inputs)
            return values[0], derivatives[0].T

        return response

    def has_effect_of(self, name: str) -> bool:
        return True

    @property
    def cells(self) -> Collection[Collection[str]]:
        return ()

    def offset(self, frame: Frame) -> float:
        return 0.0

    @cached_property
    def linear(self) -> Mask:
        """The parameters that can be solved for exactly, given the others."""
        return np.array([name in self.shape.linear and name not in self.spec.bounds for name in self.names])

    def contains(self, fit: Fit[Curve], smaller: Fit[Curve]) -> bool:
        return smaller.model.by in (None, self.by) and self.shape.held.items() <= smaller.model.shape.held.items()

    def to_estimates(self, params: Floats) -> Floats:
        return np.where(self.logged, self.estimates(params), 1)[..., None] * np.eye(self.size)

    def estimates(self, params: Floats) -> Floats:
        return np.where(self.logged, np.exp(np.clip(params, -300, 300)), params)

    @cached_property
    def _template(self) -> Template:
        """A joint fit keeps its letters, since each group has its own values."""
        names = [*self.spec.fixed, *([] if self.by else self.names)]
        gaps = {name: gap(place) for place, name in enumerate(names)}
        return Template(self.shape.equation(gaps))

    def equation(self, estimates: Sequence[float], resolutions: Sequence[float], exact: bool) -> Equation:
        numbers = [*map(rounded, self.spec.fixed.values()), *([] if self.by else map(rounded, estimates, resolutions))]
        return Equation(self._template, [Call("(", (number,)) if number.value < 0 else number for number in numbers])
