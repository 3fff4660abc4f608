"""Words pydantic's validation errors for a person, as translatable messages."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from publisher.config.fields import UnknownKeyError
from publisher.i18n import join, msg, plural

KeyPath = tuple[str | int, ...]  # the keys and list indexes that lead to a value

_INTEGER = msg("it should be a whole number.")
_NUMBER = msg("it should be a number.")
_LIST = msg("it should be a list, with each entry on a line that starts with '- '.")
_MAPPING = msg("it should be indented 'key: value' lines.")
# By the first word of a type such as `int_parsing` or `dict_type`. Some only plugins' options use.
_WRONG_TYPE = {
    "int": _INTEGER,
    "float": _NUMBER,
    "decimal": _NUMBER,
    "bool": msg("it should be true or false."),
    "string": msg("it should be text."),
    "path": msg("it should be the path of a file or folder."),
    "url": msg("it should be a web address."),
    "date": msg("it should be a date, as in 2026-05-31."),
    "datetime": msg("it should be a date and time, as in 2026-05-31 08:00."),
    "tuple": _LIST,
    "list": _LIST,
    "set": _LIST,
    "dict": _MAPPING,
    "model": _MAPPING,
}


def describe_first_error(invalid: ValidationError) -> tuple[KeyPath, str]:
    """Return the path to a validation's first error, and that error in plain words."""
    error = invalid.errors()[0]
    cause = error.get("ctx", {}).get("error")
    key = (cause.key,) if isinstance(cause, UnknownKeyError) else ()
    return (*error["loc"], *key), describe_pydantic_error(error)


def describe_pydantic_error(error: ErrorDetails) -> str:
    """Put a pydantic error in plain words, never repeating the value, which may be a secret."""
    kind, context = error["type"], error.get("ctx", {})
    if kind in ("value_error", "assertion_error") and "error" in context:
        return str(context["error"])  # A validator's own message; `error["msg"]` is only a copy.
    if kind.startswith("missing"):
        return msg("it is missing. Add it.")
    if kind in ("literal_error", "enum"):
        others, _, last = context["expected"].rpartition(" or ")
        if not others:
            return msg("it should be {choice}.", choice=last)
        return msg(
            "it should be {others} or {last}.", others=join(", ", others.split(", ")), last=last
        )
    if kind == "finite_number":
        return msg("it should be a finite number.")
    if kind in ("int_from_float", "int_parsing_size"):
        return _INTEGER
    expected = _WRONG_TYPE.get(kind.partition("_")[0])
    if expected and kind.endswith(("_type", "_parsing")):
        return expected
    return _describe_limit(kind, context) or msg("it is not valid ({reason}).", reason=error["msg"])


def _describe_limit(kind: str, context: dict[str, Any]) -> str | None:
    """Word an error about a value's range, length or pattern. Return None for any other kind."""
    match kind:
        case "greater_than":
            return msg(
                "it should be greater than {limit}.", limit=_drop_zero_fraction(context["gt"])
            )
        case "greater_than_equal":
            return msg(
                "it should be greater than or equal to {limit}.",
                limit=_drop_zero_fraction(context["ge"]),
            )
        case "less_than":
            return msg("it should be less than {limit}.", limit=_drop_zero_fraction(context["lt"]))
        case "less_than_equal":
            return msg(
                "it should be less than or equal to {limit}.",
                limit=_drop_zero_fraction(context["le"]),
            )
        case "string_too_short":
            return plural(
                "it should have at least {count} character.",
                "it should have at least {count} characters.",
                context["min_length"],
            )
        case "string_too_long":
            return plural(
                "it should have at most {count} character.",
                "it should have at most {count} characters.",
                context["max_length"],
            )
        case "too_short":
            return plural(
                "it should have at least {count} item.",
                "it should have at least {count} items.",
                context["min_length"],
            )
        case "too_long":
            return plural(
                "it should have at most {count} item.",
                "it should have at most {count} items.",
                context["max_length"],
            )
        case "string_pattern_mismatch":
            return msg("it should match the pattern {pattern}.", pattern=context["pattern"])
    return None


def _drop_zero_fraction(limit: object) -> str:
    return str(limit).removesuffix(".0")
