"""Asks for an answer's shape, and reads the answer. A `ValueError` says what to mend."""

import json
import re
from typing import Any

from pydantic import BaseModel

from publisher.agent.schema import compact_schema
from publisher.llm.contract import Completion

_OBJECT_START = re.compile(r"""\{\s*(?:["'“]|\w+\s*:|//|/\*|\})""")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"', re.DOTALL)
# How models spell a tool call when their server fails to read it as one.
_TOOL_MARKUP = re.compile(
    r"<[\s/]*[|｜]+\s*(?:DSML|tool[_▁ ]?calls?)|<(?:\w+:)?(?:tool_calls?|function_calls)>"
    r"|<function=\w|<invoke name=|\[TOOL_CALLS\]"
)
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_MAX_REPAIR_LENGTH = 100_000


def is_json(output: Any) -> bool:
    return output not in (None, str) and not hasattr(output, "from_text")


def with_shape(instructions: str, output: Any) -> str:
    if not is_json(output):
        return instructions
    schema = json.dumps(compact_schema(output), ensure_ascii=False, separators=(",", ":"))
    return f"{instructions.rstrip()}\n\nAnswer with only a JSON object that fits:\n{schema}"


def read_answer(completion: Completion, output: Any) -> Any:
    if completion.finish_reason == "length":
        raise ValueError("It was cut off at the length limit, so it must be shorter.")
    if not (text := completion.text):
        raise ValueError("It is empty.")
    if _has_tool_markup(text, output):
        raise ValueError("It holds a tool call written as text. Call the tool, or only answer.")
    if is_json(output):
        return _validated(text, output)
    return text if output in (None, str) else output.from_text(text)


def _has_tool_markup(text: str, output: Any) -> bool:
    """An answer may be about such markup, and quote it as code or in a JSON string."""
    if not _TOOL_MARKUP.search(text):
        return False
    return bool(_TOOL_MARKUP.search((_STRING if is_json(output) else _CODE).sub("", text)))


def _validated(text: str, output: type[BaseModel]) -> BaseModel:
    keys = list(compact_schema(output).get("properties", ()))
    wanted = f"one JSON object with the keys {', '.join(keys)}"
    try:
        found = _decoded(text)
    except RecursionError:
        found = None
    # Where every field has a default, any object at all would pass for an empty answer.
    if not isinstance(found, dict) or (keys and not found.keys() & keys):
        raise ValueError(f"It must be {wanted}.")
    return output.model_validate_json(json.dumps(found))


def _decoded(text: str) -> object:
    """The object in `text`, whatever prose or code fence surrounds it."""
    if not (start := _OBJECT_START.search(text)):
        return None
    rest = text[start.start() :]
    candidate = rest[: rest.rfind("}") + 1]
    try:
        return json.loads(candidate)
    except ValueError as error:
        problem = ValueError(f"Its JSON is broken or unfinished ({error}).")
    # Mending closes what was cut short and drops what it can't read: either would lose content.
    if len(rest) > _MAX_REPAIR_LENGTH or (_is_open(rest) and _is_open(_STRING.sub("", rest))):
        raise problem
    import json_repair

    mended = json_repair.loads(candidate)
    if isinstance(mended, dict) and not any(mended.values()):
        raise problem
    return mended


def _is_open(text: str) -> bool:
    return text.count("{") > text.count("}") or text.count("[") > text.count("]")
