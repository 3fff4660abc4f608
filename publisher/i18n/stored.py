"""JSON as it is stored, in which a message is written as its id and values."""

import json
from typing import Any

from pydantic_core import SchemaSerializer, core_schema

from publisher.i18n.message import STORED_ID, Msg

_ANY = SchemaSerializer(core_schema.any_schema(), {"ser_json_inf_nan": "null"})


def dump_json(value: object) -> str:
    """Write a value as JSON text for storage. Dataclasses, models and times are converted too."""
    plain = _ANY.to_python(value, mode="json", context=STORED_ID)
    return json.dumps(plain, ensure_ascii=False)


def load_json(text: str | bytes) -> Any:
    """Read what `dump_json` wrote, with its messages translatable again."""
    text = text.decode() if isinstance(text, bytes) else text
    return json.loads(text, object_hook=_restore_message if STORED_ID in text else None)


def _restore_message(found: dict[str, Any]) -> object:
    """Return the message that a JSON object stands for, or the object if it is not one."""
    if STORED_ID not in found:
        return found
    try:
        return Msg(found[STORED_ID], {k: v for k, v in found.items() if k != STORED_ID})
    except (KeyError, TypeError, ValueError):
        return found
