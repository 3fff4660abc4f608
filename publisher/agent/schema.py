"""JSON schemas cut down to what a model needs, since every turn pays for them again."""

from typing import Any

from pydantic import BaseModel

_NOISE = ("title", "$defs", "discriminator")
_HOLD_SCHEMAS = ("items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems")


def compact_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """References inlined; no titles, null defaults or class docstrings."""
    schema = shape.model_json_schema()
    definitions = schema.get("$defs", {})
    for described in (schema, *definitions.values()):
        described.pop("description", None)
    compact: dict[str, Any] = _compact(schema, definitions, ())
    return compact


def _compact(node: Any, definitions: dict[str, Any], inside: tuple[str, ...]) -> Any:
    if isinstance(node, list):
        return [_compact(part, definitions, inside) for part in node]
    if not isinstance(node, dict):
        return node
    node = {key: value for key, value in node.items() if key not in _NOISE}
    if reference := node.pop("$ref", None):
        name = reference.rpartition("/")[2]
        target = {"type": "object"} if name in inside else definitions[name]
        return _compact(target | node, definitions, (*inside, name))
    if node.get("default", ...) is None:
        del node["default"]
        if node.get("anyOf", [])[1:] == [{"type": "null"}]:
            only = node.pop("anyOf")[0]
            return _compact(only | node, definitions, inside)
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    for key in node.keys() & _HOLD_SCHEMAS:
        node[key] = _compact(node[key], definitions, inside)
    if "properties" in node:
        node["properties"] = {
            name: _compact(field, definitions, inside) for name, field in node["properties"].items()
        }
    return node
