"""A running step's options."""

from typing import TypeVar

from pydantic import BaseModel

from publisher.steps.context import StepContext

T = TypeVar("T", bound=BaseModel)


def options_of(context: StepContext, shape: type[T]) -> T:
    home = context.services.home.path
    return shape.model_validate(context.step.options, context={"home": home})
