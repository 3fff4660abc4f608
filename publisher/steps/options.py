"""A running step's options."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel

from publisher.config.yaml_file import YamlFile
from publisher.domain.secrets import MASK
from publisher.steps.context import StepContext

T = TypeVar("T", bound=BaseModel)


def options_of(context: StepContext, shape: type[T]) -> T:
    home = context.services.home.path
    return shape.model_validate(given_options(context), context={"home": home})


def given_options(context: StepContext) -> dict[str, Any]:
    """With the variables and secrets that a run's snapshot does not keep."""
    home, step = context.services.home, context.step
    if MASK in json.dumps(step.options):  # A secret was spelt out in the file.
        steps = home.workflow(context.run.workflow).settings.steps
        step = next((each for each in steps if each.name == step.name), step)
    # A template has its variables already, and may be a file in which `${…}` is only text.
    templates = home.extensions.step_shapes[context.step.kind].templates
    plain = {name: value for name, value in step.options.items() if name not in templates}
    typed = json.dumps(plain, ensure_ascii=False)
    return step.options | YamlFile(f"Step {step.name}", typed, home.variables).data
