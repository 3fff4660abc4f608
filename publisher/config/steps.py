"""Checks that a workflow's steps fit together, before any token is spent."""

from collections.abc import Sequence
from dataclasses import dataclass

from publisher.config.suggest import did_you_mean
from publisher.config.workflow import StepSettings
from publisher.config.yaml_file import YamlFile


@dataclass(frozen=True)
class StepShape:
    takes: str | None  # what the step before it must give
    gives: str
    for_each: bool = False  # runs once for each thing that it takes


STEP_SHAPES = {
    "collect": StepShape(None, "stories"),
    "pick": StepShape("stories", "topics"),
    "write": StepShape("topics", "articles", for_each=True),
    "prepare": StepShape("articles", "articles", for_each=True),
    "check": StepShape("articles", "articles", for_each=True),
    "deliver": StepShape("articles", "drafts", for_each=True),
}


def check_steps(steps: Sequence[StepSettings], file: YamlFile) -> tuple[StepSettings, ...]:
    """The steps, with each `for_each` filled in."""
    checked: dict[str, StepSettings] = {}
    for index, step in enumerate(steps):
        place = ("steps", index)
        if step.name in checked:
            raise file.error(place, f"two steps are named {step.name}. Rename one.")
        if step.kind not in STEP_SHAPES:
            hint = did_you_mean(step.kind, STEP_SHAPES)
            raise file.error(place, f"{step.kind!r} is not a kind of step. {hint}")
        shape = STEP_SHAPES[step.kind]
        if step.confirm and step.kind != "pick":
            raise file.error((*place, "confirm"), "only a pick step can ask for confirmation.")
        if step.for_each and not shape.for_each:
            raise file.error((*place, "for_each"), f"a {step.kind} step runs once. Remove it.")
        if step.for_each and step.for_each not in checked:
            problem = f"no earlier step is named {step.for_each!r}."
            hint = did_you_mean(step.for_each, checked)
            raise file.error((*place, "for_each"), f"{problem} {hint}")
        before = checked.get(step.for_each or steps[index - 1].name)
        if shape.takes and (before is None or STEP_SHAPES[before.kind].gives != shape.takes):
            kinds = " or ".join(k for k, other in STEP_SHAPES.items() if other.gives == shape.takes)
            raise file.error(place, f"{step.kind} works on {shape.takes}. Put it after {kinds}.")
        for_each = before.name if before and shape.for_each else None
        checked[step.name] = step.model_copy(update={"for_each": for_each})
    if STEP_SHAPES[steps[-1].kind].gives == "articles":
        raise file.error(("steps",), "the articles would never reach review. End with deliver.")
    return tuple(checked.values())
