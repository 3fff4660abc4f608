"""A workflow's named inputs: their settings, and reading their values as people type them."""

import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from publisher.config.fields import Section, did_you_mean, split_list
from publisher.config.step_settings import parse_field_type, validate_field_name
from publisher.domain.errors import UsageError
from publisher.domain.journal import JsonValue
from publisher.domain.text import fold, one_line, shorten, strip_controls
from publisher.i18n import join, msg

INPUTS = "inputs"  # the template variable, in a workflow that declares any
MAX_INPUTS = 50
MAX_INPUT_LENGTH = 20_000
MAX_ENTRIES = 1000

TypedInputs = Sequence[tuple[str, object]]  # each name and value, as a person gave them

_BOOLEANS = {
    **dict.fromkeys(("yes", "y", "true", "on", "1", "是", "是的", "对", "要", "开"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0", "否", "不", "不是", "不要", "关"), False),
}
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+"
_NUMBER = re.compile(rf"([-+]?(?:{_GROUPED}|\d+|(?=\.))(?:\.\d+)?) ?([千万亿]?)")
_MULTIPLES = {"": 1, "千": 1000, "万": 10**4, "亿": 10**8}
_MAX_NUMBER = 10**15  # Larger ones lose digits in JSON.
_MAX_PROBLEMS = 10
_ONE_VALUE = msg("it should be one value. Put quotes around text with [ or {{.")


class InputSettings(Section):
    """One named input. A bare type, as in `words: integer`, is short for its `type`."""

    type: Any = "text"  # in the words of an agent's `output`
    label: str | None = Field(None, max_length=200)
    default: Any = None  # as it was typed

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, given: Any) -> Any:
        """Read a bare type as `type`, and catch choices that YAML has split into keys."""
        if not isinstance(given, dict):
            return {"type": given}
        if "one of" in str(given.get("type")) and any(
            value is None and key not in cls.model_fields for key, value in given.items()
        ):
            raise ValueError(msg("inside {{ }}, put quotes around one of a, b."))
        return given

    @field_validator("type")
    @classmethod
    def _validate_type(cls, given: Any) -> Any:
        """Refuse a type that a person could not type into one field."""
        entry = _strip_list(parse_field_type("type", given)[0])
        if entry not in (str, int, float, bool) and get_origin(entry) not in (Literal, Annotated):
            raise ValueError(msg("an input is one value or a list of values, with no fields."))
        return given

    @field_validator("default")
    @classmethod
    def _validate_default(cls, given: Any, info: ValidationInfo) -> Any:
        if "type" in info.data:
            _parse_value(parse_field_type("type", info.data["type"])[0], given)
        return given

    @cached_property
    def _parsed_type(self) -> tuple[Any, bool]:
        return parse_field_type("type", self.type)

    @property
    def is_list(self) -> bool:
        return get_origin(self._parsed_type[0]) is list

    @property
    def entry_type(self) -> Any:
        """The Python type of the value, or of each entry if it is a list."""
        return _strip_list(self._parsed_type[0])

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.entry_type) if get_origin(self.entry_type) is Literal else ()

    @property
    def may_be_empty(self) -> bool:
        return self._parsed_type[1] or self.default in ("", [])

    @property
    def is_required(self) -> bool:
        """Whether a run cannot start unless it is given."""
        return self.default is None and not self.may_be_empty

    def parse(self, typed: object) -> JsonValue:
        """Return the value of what was typed, or raise `ValueError`. Nothing gives none, or []."""
        return _parse_value(self._parsed_type[0], typed)


def _wrap_bare_names(given: Any) -> Any:
    """Read `[a, b]` as two inputs of text."""
    is_names = isinstance(given, list) and all(isinstance(each, str) for each in given)
    return dict.fromkeys(given) if is_names else given


def _validate_names(declared: dict[str, InputSettings]) -> dict[str, InputSettings]:
    return {validate_field_name(name): each for name, each in declared.items()}


DeclaredInputs = Annotated[
    dict[str, InputSettings],
    BeforeValidator(_wrap_bare_names),
    AfterValidator(_validate_names),
    Field(max_length=MAX_INPUTS),
]


def read_defaults(declared: Mapping[str, InputSettings]) -> dict[str, JsonValue]:
    """Return each input's default. One that has none gives none, or an empty list."""
    return {name: each.parse(each.default) for name, each in declared.items()}


def split_assignment(typed: str) -> tuple[str, str]:
    """Split `name=value` at its first equals sign, or raise `UsageError`."""
    name, *value = re.split("[=＝]", typed, maxsplit=1)
    if not (value and name.strip()):
        raise UsageError(msg("--input takes NAME=VALUE, and {typed} is not.", typed=_quote(typed)))
    return name, value[0]


def parse_inputs(declared: Mapping[str, InputSettings], given: TypedInputs) -> dict[str, JsonValue]:
    """Return every input's value, given or by default. Raise `UsageError` with all the mistakes."""
    values, problems, seen = read_defaults(declared), list[str](), set[str]()
    names = {_fold_name(name): name for name in declared}
    for typed_name, typed in given:
        name = typed_name if typed_name in declared else names.get(_fold_name(typed_name))
        if name is None:
            problems.append(_describe_unknown(typed_name, declared))
        elif name in seen:
            problems.append(_describe_repeated(name, declared[name]))
        else:
            seen.add(name)
            try:
                values[name] = declared[name].parse(typed)
            except ValueError as error:
                problems.append(_describe_problem(name, declared[name], str(error)))
                continue
            if values[name] in (None, []) and not declared[name].may_be_empty:
                problems.append(_describe_problem(name, declared[name], msg("it needs a value.")))
    problems += [
        _describe_problem(name, each, msg("it needs a value."))
        for name, each in declared.items()
        if each.is_required and name not in seen
    ]
    if problems:
        raise UsageError(join("\n", list(dict.fromkeys(problems))[:_MAX_PROBLEMS]))
    return values


def _fold_name(typed: str) -> str:
    return fold(typed).strip().replace("-", "_")


def _describe_problem(name: str, settings: InputSettings, problem: str) -> str:
    shown = msg("{label} ({name})", label=settings.label, name=name) if settings.label else name
    return msg("Input {name}: {problem}", name=shown, problem=problem)


def _describe_repeated(name: str, settings: InputSettings) -> str:
    if settings.is_list:
        problem = msg("it is given twice. Give the whole list at once, as in a, b.")
    else:
        problem = msg("it is given twice. Keep one.")
    return _describe_problem(name, settings, problem)


def _describe_unknown(typed: str, declared: Mapping[str, InputSettings]) -> str:
    name = _fold_name(typed)
    if name in ("topic", "source"):
        hint: str = msg("Use --{name}.", name=name)
    elif declared:
        hint = did_you_mean(name[:100], declared)
    else:
        hint = msg("This workflow declares none under inputs.")
    return msg("There is no input {name}. {hint}", name=_quote(typed), hint=hint)


def _quote(typed: str) -> str:
    return repr(shorten(one_line(typed[:200]), 60))


def _strip_list(kind: Any) -> Any:
    return get_args(kind)[0] if get_origin(kind) is list else kind


def _parse_value(kind: Any, typed: object) -> JsonValue:
    """Parse text, or a list of texts, as a value of a type. Raise `ValueError` if it is not one."""
    if len(str(typed)) > MAX_INPUT_LENGTH:
        raise ValueError(
            msg("it should have at most {limit:,} characters.", limit=MAX_INPUT_LENGTH)
        )
    if get_origin(kind) is not list:
        return _parse_entry(kind, typed)
    kind = _strip_list(kind)
    if isinstance(typed, str):
        typed = _split_entries(typed, has_numbers=kind in (int, float))
    entries = typed if isinstance(typed, list) else [typed]
    if len(entries) > MAX_ENTRIES:
        raise ValueError(msg("it should have at most {limit:,} entries.", limit=MAX_ENTRIES))
    return [value for each in entries if (value := _parse_entry(kind, each)) is not None]


def _split_entries(typed: str, *, has_numbers: bool) -> list[Any]:
    """Split a typed list: as JSON, or by lines if it has any, or else at commas and semicolons."""
    if bracketed := re.fullmatch(r"\s*\[(.*)\]\s*", typed, re.DOTALL):
        try:
            return list(json.loads(typed, parse_float=str))
        except RecursionError:
            raise ValueError(_ONE_VALUE) from None
        except ValueError:  # Not JSON, but perhaps [a, b].
            typed = typed if "[" in bracketed[1] else bracketed[1]
    if has_numbers:
        return _split_numbers(typed)
    entries: list[str] = typed.splitlines() if "\n" in typed else split_list(typed)
    return entries


def _split_numbers(typed: str) -> list[str]:
    """Split a list of numbers, keeping the commas that group thousands."""
    parts = re.split(r"[，、;；]|,?\s+", re.sub(r" (?=[千万亿])", "", typed.lstrip()))
    if parts[1:]:
        return [
            n for part in parts for n in ([part] if _NUMBER.fullmatch(part) else part.split(","))
        ]
    if re.fullmatch(_GROUPED, typed):
        raise ValueError(
            msg(
                "{value} may be one number or several. Put a space after each comma, or leave the "
                "commas out.",
                value=_quote(typed),
            )
        )
    return typed.split(",")


def _parse_entry(kind: Any, typed: object) -> JsonValue:
    """Parse one value that is not a list. Empty text gives None."""
    if isinstance(typed, dict | list):
        raise ValueError(_ONE_VALUE)
    text = "" if typed is None else strip_controls(re.sub("\r\n?", "\n", str(typed))).strip()
    if not text:
        return None
    if kind in (int, float):
        return _parse_number(text, is_whole=kind is int)
    if kind is bool:
        if (found := _BOOLEANS.get(fold(text))) is None:
            raise ValueError(msg("{value} is neither yes nor no.", value=_quote(text)))
        return found
    if get_origin(kind) is Literal:
        return _parse_choice(text, get_args(kind))
    return text


def _parse_choice(text: str, choices: tuple[str, ...]) -> str:
    if text in choices:
        return text
    if found := next((each for each in choices if fold(each) == fold(text)), None):
        return found
    hint = did_you_mean(text[:100], choices)
    raise ValueError(msg("{value} is not a choice. {hint}", value=_quote(text), hint=hint))


def _parse_number(text: str, *, is_whole: bool) -> int | float:
    """Parse a number such as 1,200, －３ or 1.5万."""
    found = _NUMBER.fullmatch(fold(text).replace("−", "-"))
    if not (found and re.search(r"\d", found[1])):
        raise ValueError(msg("{value} is not a number.", value=_quote(text)))
    number = Decimal(found[1].replace(",", "")) * _MULTIPLES[found[2]]
    if abs(number) >= _MAX_NUMBER:
        raise ValueError(msg("{value} has more than 15 digits.", value=_quote(text)))
    if number == int(number):
        return int(number)
    if is_whole:
        raise ValueError(msg("{value} is not a whole number.", value=_quote(text)))
    return float(number)
