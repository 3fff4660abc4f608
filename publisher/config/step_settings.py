"""The settings of one step or agent, including the typed fields of an agent's `output`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    create_model,
    field_validator,
    model_validator,
)

from publisher.config.fields import Section, did_you_mean, normalize_keyword, split_list
from publisher.config.step_kinds import BUILT_IN_STEPS
from publisher.i18n import msg

_SCALAR_TYPES: dict[str, Any] = {
    **dict.fromkeys(("text", "string", "str", "quote"), str),
    "nonempty text": Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)],
    **dict.fromkeys(("number", "float"), float),
    **dict.fromkeys(("integer", "int", "whole number"), int),
    **dict.fromkeys(("boolean", "bool"), bool),
}
_FIELD_NAME = re.compile(r"[^\W\d]\w*")
_LIST = re.compile(r"list|list of (.+)|list\[(.+)\]", re.IGNORECASE)
_CHOICE = re.compile(r"one of:? (.+)", re.IGNORECASE)
_OPTIONAL = re.compile(r"optional (.+)", re.IGNORECASE)
QUOTE_TYPE = re.compile(r"(?:optional |list of |list\[)*quotes?\]*", re.IGNORECASE)
_TYPE_HINT = msg("Use text, number, integer, boolean, list of …, one of a, b, or optional ….")

MAX_CONCURRENCY = 32
MAX_ROUNDS = 20  # of a step with `until`
_NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)
_BRACED = re.compile(r"\s*\{\{(.*)\}\}\s*", re.DOTALL)


def build_output_model(fields: Mapping[str, Any]) -> type[BaseModel]:
    """Build the pydantic model of an agent's answer from the fields under its `output`.

    Its fields go by aliases, so that one may be called `json` or `copy`.
    """
    if not fields:
        raise ValueError(msg("it needs at least one field, as in summary: text."))
    typed: dict[str, Any] = {}
    for name, declared in fields.items():
        kind, optional = parse_field_type(validate_field_name(name), declared)
        default = None if optional else ...
        typed[f"given_{name}"] = (kind | None if optional else kind, Field(default, alias=name))
    config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, serialize_by_alias=True)
    return create_model("Answer", __config__=config, **typed)


def validate_field_name(name: str) -> str:
    """Return the name, or raise `ValueError` if a template could not use it as a field."""
    if not _FIELD_NAME.fullmatch(name):
        raise ValueError(
            msg("{name} cannot name a field. Use letters, digits and _.", name=repr(name))
        )
    return name


def parse_field_type(name: str, declared: object) -> tuple[Any, bool]:
    """Return a field's Python type, and whether it is optional."""
    optional = _OPTIONAL.fullmatch(declared.strip()) if isinstance(declared, str) else None
    return _parse_type(name, optional[1] if optional else declared), bool(optional)


def is_list_type(declared: object) -> bool:
    """Return whether an output field's declared type is a list, optional or not."""
    words = re.sub(_OPTIONAL, r"\1", declared.strip()) if isinstance(declared, str) else ""
    return isinstance(declared, list) or bool(_LIST.fullmatch(words))


def _parse_type(name: str, declared: object) -> Any:
    """Convert a field's declared type, such as `list of text`, into a Python type."""
    if isinstance(declared, dict):
        return build_output_model(declared)
    if isinstance(declared, list) and len(declared) == 1:
        return list[_parse_type(name, declared[0])]  # type: ignore[misc]
    if declared is None:
        raise ValueError(
            msg("{name} has no type. Inside {{ }}, put quotes around one of a, b.", name=name)
        )
    if not isinstance(declared, str):
        raise ValueError(msg("{name} needs one type. {hint}", name=name, hint=_TYPE_HINT))
    if found := _LIST.fullmatch(declared := declared.strip()):
        return list[_parse_type(name, found[1] or found[2] or "text")]  # type: ignore[misc]
    if found := _CHOICE.fullmatch(declared):
        return Literal[tuple(split_list(found[1]))]
    if kind := _SCALAR_TYPES.get(declared.lower()) or _SCALAR_TYPES.get(
        declared.lower().removesuffix("s")
    ):
        return kind
    raise ValueError(
        msg(
            "{name}: {value} is not a type. {hint}",
            name=name,
            value=repr(declared),
            hint=did_you_mean(declared, _SCALAR_TYPES, _TYPE_HINT),
        )
    )


def _validate_name(typed: str) -> str:
    """Refuse a step's or agent's name that is not an ASCII identifier."""
    if not _NAME.fullmatch(typed):
        raise ValueError(
            msg("a name starts with a letter, and has only ASCII letters, digits and _.")
        )
    return typed


def _strip_braces(given: Any) -> Any:
    """Turn `{{ a.b }}` into the bare expression `a.b`."""
    braced = isinstance(given, str) and _BRACED.fullmatch(given)
    return braced[1].strip() if braced else given


def _split_names(given: Any) -> Any:
    """Split names at any kind of comma, even within a list: YAML reads `[a，b]` as one entry."""
    are_texts = isinstance(given, list) and all(isinstance(each, str) for each in given)
    return split_list(",".join(given) if are_texts else given)


StepName = Annotated[str, AfterValidator(_validate_name)]
NameList = Annotated[tuple[str, ...], BeforeValidator(_split_names)]


class _AgentFields(Section):
    """The settings that steps share with agents used as tools."""

    model: str | None = None  # a tier or a name; by default the tier that suits its kind
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    max_rounds: int = Field(8, ge=1, le=50)
    instructions: str | None = None
    tools: NameList = ()
    output: dict[str, Any] | None = None  # each field's type; without it, the answer is text

    @field_validator("output", mode="before")
    @classmethod
    def _validate_output(cls, given: Any) -> Any:
        """Refuse an `output` that is not a mapping of field names to known types."""
        if not isinstance(given, dict | None):
            raise ValueError(
                msg("name each field, as in {{items: list of text}}. For text, remove it.")
            )
        if given is not None:
            build_output_model(given)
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

    name: StepName
    uses: str | None = None  # the kind of step; by default its name
    needs: NameList | None = None  # by default the step before it
    # `step`, `step.field`, a list, or `inputs.name`, which once checked is {inputs: name}
    for_each: Annotated[Any, BeforeValidator(_strip_braces)] = None
    concurrency: int = Field(8, ge=1, le=MAX_CONCURRENCY)
    when: Annotated[str | None, BeforeValidator(_strip_braces)] = None
    fallback: str | None = None
    until: Annotated[str | None, BeforeValidator(_strip_braces)] = None
    rounds: int | None = Field(None, ge=1, le=MAX_ROUNDS)  # the most, with `until`
    critic: str | None = None  # the step that judges each round's result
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
        shape = BUILT_IN_STEPS.get(str(kind))
        for key in shape.options.model_fields if shape and shape.options else ():
            if key in given and "prompt" not in given:
                raise ValueError(
                    msg("{key} is an option of {kind}. Put it under options.", key=key, kind=kind)
                )
        return given

    @field_validator("confirm", mode="before")
    @classmethod
    def _parse_confirm(cls, given: Any) -> Any:
        """Parse `confirm` as true, false, "before" or "after"."""
        yes = dict.fromkeys(("true", "yes", "on", True), True)
        no = dict.fromkeys(("false", "no", "off", False), False)
        known = yes | no | {"before": "before", "after": "after"}
        if not isinstance(given, str | bool) or normalize_keyword(given) not in known:
            raise ValueError(msg("it should be true, false, before or after."))
        return known[normalize_keyword(given)]

    @field_validator("for_each")
    @classmethod
    def _validate_for_each(cls, given: Any) -> Any:
        """Refuse a `for_each` that is a mapping, rather than a step's name or a list."""
        if isinstance(given, dict) and list(given) != ["inputs"]:
            raise ValueError(msg("name a step, as in plan or plan.questions, or give a list."))
        return given

    @property
    def kind(self) -> str:
        """The kind of step: `uses`, else "agent" if it has a prompt, else its name."""
        return str(normalize_keyword(self.uses or ("agent" if self.prompt else self.name)))

    @property
    def source(self) -> str | None:
        """The name of the step whose output `for_each` goes through, if any."""
        return self.for_each.partition(".")[0] if isinstance(self.for_each, str) else None

    @property
    def source_fields(self) -> list[str]:
        """The field names that follow the step's name in `for_each`."""
        return self.for_each.split(".")[1:] if isinstance(self.for_each, str) else []
