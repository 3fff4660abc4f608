"""What plugins add to a home."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from publisher.config.step_shapes import BUILT_IN_TOOLS, STEP_SHAPES, StepShape


@dataclass(frozen=True)
class StepKind:
    shape: StepShape
    act: Callable[..., object]  # called with its `StepContext` and `Task`, as a built-in one is


@dataclass(frozen=True)
class Extensions:
    tools: Mapping[str, Any] = field(default_factory=dict)  # each a `Tool`
    steps: Mapping[str, StepKind] = field(default_factory=dict)

    @property
    def step_shapes(self) -> dict[str, StepShape]:
        return {name: kind.shape for name, kind in self.steps.items()} | STEP_SHAPES

    @property
    def tool_names(self) -> list[str]:
        return [*BUILT_IN_TOOLS, *self.tools]
