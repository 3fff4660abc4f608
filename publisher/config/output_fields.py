"""The typed fields of an agent's answer, as workflow.yaml spells them."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model

from publisher.config.fields import listed
from publisher.config.suggest import did_you_mean

_PLAIN: dict[str, Any] = {
    **dict.fromkeys(("text", "string", "str"), str),
    "nonempty text": Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)],
    **dict.fromkeys(("number", "float"), float),
    **dict.fromkeys(("integer", "int", "whole number"), int),
    **dict.fromkeys(("boolean", "bool"), bool),
}
_FIELD = re.compile(r"[^\W\d]\w*")
_LIST = re.compile(r"list|list of (.+)|list\[(.+)\]", re.IGNORECASE)
_CHOICE = re.compile(r"one of:? (.+)", re.IGNORECASE)
_OPTIONAL = re.compile(r"optional (.+)", re.IGNORECASE)
_KINDS = "Use text, number, integer, boolean, list of …, one of a, b, or optional …."


def shape_of(fields: Mapping[str, Any]) -> type[BaseModel]:
    """Build the pydantic model of an agent's answer from the fields under its `output`.

    Its fields go by aliases, so that one may be called `json` or `copy`.
    """
    if not fields:
        raise ValueError("it needs at least one field, as in summary: text.")
    typed: dict[str, Any] = {}
    for name, spelt in fields.items():
        if not _FIELD.fullmatch(name):
            raise ValueError(f"{name!r} cannot name a field. Use letters, digits and _.")
        optional = isinstance(spelt, str) and _OPTIONAL.fullmatch(spelt.strip())
        kind = _parse_type(name, optional[1] if optional else spelt)
        default = None if optional else ...
        typed[f"given_{name}"] = (kind | None if optional else kind, Field(default, alias=name))
    config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, serialize_by_alias=True)
    return create_model("Answer", __config__=config, **typed)


def is_list(spelt: object) -> bool:
    """Return whether an output field's declared type is a list, optional or not."""
    words = re.sub(_OPTIONAL, r"\1", spelt.strip()) if isinstance(spelt, str) else ""
    return isinstance(spelt, list) or bool(_LIST.fullmatch(words))


def _parse_type(name: str, spelt: object) -> Any:
    """Convert a field's declared type, such as `list of text`, into a Python type."""
    if isinstance(spelt, dict):
        return shape_of(spelt)
    if isinstance(spelt, list) and len(spelt) == 1:
        return list[_parse_type(name, spelt[0])]  # type: ignore[misc]
    if spelt is None:
        raise ValueError(f"{name} has no type. Inside {{ }}, put quotes around one of a, b.")
    if not isinstance(spelt, str):
        raise ValueError(f"{name} needs one type. {_KINDS}")
    if found := _LIST.fullmatch(spelt := spelt.strip()):
        return list[_parse_type(name, found[1] or found[2] or "text")]  # type: ignore[misc]
    if found := _CHOICE.fullmatch(spelt):
        return Literal[tuple(listed(found[1]))]
    if kind := _PLAIN.get(spelt.lower()) or _PLAIN.get(spelt.lower().removesuffix("s")):
        return kind
    raise ValueError(f"{name}: {spelt!r} is not a type. {did_you_mean(spelt, _PLAIN, _KINDS)}")
