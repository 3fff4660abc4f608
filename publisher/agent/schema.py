"""Cuts JSON schemas down to what a model needs, since every turn pays for them again."""

from typing import Any

from pydantic import BaseModel

_DROPPED_KEYS = ("title", "$defs", "discriminator")
_SUBSCHEMA_KEYS = ("items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems")


def compact_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """Return a pydantic model's JSON schema in few tokens.

    References are inlined, and titles, null defaults and class docstrings are dropped.
    """
    schema = shape.model_json_schema()
    definitions = schema.get("$defs", {})
    for described in (schema, *definitions.values()):
        described.pop("description", None)
    compact: dict[str, Any] = _compact_node(schema, definitions, ())
    return compact


def _compact_node(node: Any, definitions: dict[str, Any], inside: tuple[str, ...]) -> Any:
    """Inline the references in one node of a schema and drop its needless keys, recursively.

    `inside` names the definitions being expanded, so that a recursive one ends.
    """
    if isinstance(node, list):
        return [_compact_node(part, definitions, inside) for part in node]
    if not isinstance(node, dict):
        return node
    node = {key: value for key, value in node.items() if key not in _DROPPED_KEYS}
    if reference := node.pop("$ref", None):
        name = reference.rpartition("/")[2]
        target = {"type": "object"} if name in inside else definitions[name]
        return _compact_node(target | node, definitions, (*inside, name))
    if node.get("default", ...) is None:
        del node["default"]
        if node.get("anyOf", [])[1:] == [{"type": "null"}]:
            only = node.pop("anyOf")[0]
            return _compact_node(only | node, definitions, inside)
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    for key in node.keys() & _SUBSCHEMA_KEYS:
        node[key] = _compact_node(node[key], definitions, inside)
    if "properties" in node:
        node["properties"] = {
            name: _compact_node(field, definitions, inside)
            for name, field in node["properties"].items()
        }
    return node
