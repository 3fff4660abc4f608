"""The settings of one step, and of an agent that serves as a tool."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from publisher.config.fields import Section, listed, lower
from publisher.config.output_fields import shape_of
from publisher.config.step_shapes import STEP_SHAPES

MAX_AT_ONCE = 32
_NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)
_BRACED = re.compile(r"\s*\{\{(.*)\}\}\s*", re.DOTALL)


def _validate_name(typed: str) -> str:
    """Refuse a step's or agent's name that is not an ASCII identifier."""
    if not _NAME.fullmatch(typed):
        raise ValueError("a name starts with a letter, and has only ASCII letters, digits and _.")
    return typed


def _strip_braces(given: Any) -> Any:
    """Turn `{{ a.b }}` into the bare expression `a.b`."""
    braced = isinstance(given, str) and _BRACED.fullmatch(given)
    return braced[1].strip() if braced else given


def _split_names(given: Any) -> Any:
    """Split names at any kind of comma, even within a list: YAML reads `[a，b]` as one entry."""
    are_texts = isinstance(given, list) and all(isinstance(each, str) for each in given)
    return listed(",".join(given) if are_texts else given)


Name = Annotated[str, AfterValidator(_validate_name)]
Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]


class _AgentFields(Section):
    """The settings that steps share with agents used as tools."""

    model: str | None = None  # a tier or a name; by default the tier that suits its kind
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    max_rounds: int = Field(8, ge=1, le=50)
    instructions: str | None = None
    tools: Names = ()
    output: dict[str, Any] | None = None  # each field's type; without it, the answer is text

    @field_validator("output", mode="before")
    @classmethod
    def _validate_output(cls, given: Any) -> Any:
        """Refuse an `output` that is not a mapping of field names to known types."""
        if not isinstance(given, dict | None):
            raise ValueError("name each field, as in {items: list of text}. For text, remove it.")
        if given is not None:
            shape_of(given)
        return given


class AgentSettings(_AgentFields):
    """The settings of an agent that other agents call as a tool."""

    description: str  # tells the calling agent what it is for

    def as_step(self, name: str) -> "StepSettings":
        """Return the same settings as those of an agent step with this name."""
        return StepSettings(name=name, uses="agent", **self.model_dump(exclude={"description"}))


class StepSettings(_AgentFields):
    """The settings of one step of a workflow.

    Once checked, `needs` holds every step whose whole output it may use.
    """

    name: Name
    uses: str | None = None  # the kind of step; by default its name
    needs: Names | None = None  # by default the step before it
    for_each: Annotated[Any, BeforeValidator(_strip_braces)] = (
        None  # `step`, `step.field`, or a list
    )
    concurrency: int = Field(8, ge=1, le=MAX_AT_ONCE)
    when: Annotated[str | None, BeforeValidator(_strip_braces)] = None
    fallback: str | None = None
    confirm: Literal["before", "after"] | bool = False
    prompt: str | None = None
    cache: bool = False
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, given: Any) -> Any:
        """Read a bare word as the step's `name`."""
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="before")
    @classmethod
    def _refuse_misplaced_options(cls, given: Any) -> Any:
        """Refuse a built-in step's option that is written outside `options`."""
        kind = (given.get("uses") or given.get("name")) if isinstance(given, dict) else None
        shape = STEP_SHAPES.get(str(kind))
        for key in shape.options.model_fields if shape and shape.options else ():
            if key in given and "prompt" not in given:
                raise ValueError(f"{key} is an option of {kind}. Put it under options.")
        return given

    @field_validator("confirm", mode="before")
    @classmethod
    def _parse_confirm(cls, given: Any) -> Any:
        """Parse `confirm` as true, false, "before" or "after"."""
        yes = dict.fromkeys(("true", "yes", "on", True), True)
        no = dict.fromkeys(("false", "no", "off", False), False)
        known = yes | no | {"before": "before", "after": "after"}
        if not isinstance(given, str | bool) or lower(given) not in known:
            raise ValueError("it should be true, false, before or after.")
        return known[lower(given)]

    @field_validator("for_each")
    @classmethod
    def _validate_for_each(cls, given: Any) -> Any:
        """Refuse a `for_each` that is a mapping, rather than a step's name or a list."""
        if isinstance(given, dict):
            raise ValueError("name a step, as in plan or plan.questions, or give a list.")
        return given

    @property
    def kind(self) -> str:
        """The kind of step: `uses`, else "agent" if it has a prompt, else its name."""
        return str(lower(self.uses or ("agent" if self.prompt else self.name)))

    @property
    def source(self) -> str | None:
        """The name of the step whose output `for_each` goes through, if any."""
        return self.for_each.partition(".")[0] if isinstance(self.for_each, str) else None

    @property
    def source_fields(self) -> list[str]:
        """The field names that follow the step's name in `for_each`."""
        return self.for_each.split(".")[1:] if isinstance(self.for_each, str) else []
