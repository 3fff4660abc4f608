"""Reads YAML into settings, and reports each mistake with its file, line, key and fix."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from publisher.config.fields import UnknownKey, setting_name
from publisher.config.files import read_text
from publisher.domain.errors import SettingsError
from publisher.domain.secrets import keep_secret

M = TypeVar("M", bound=BaseModel)
Place = tuple[str | int, ...]

MAX_VALUES = 200_000
MAX_DEPTH = 30
_VARIABLE = re.compile(r"\$\{\s*(\w+)\s*\}")
_SECRET_NAME = re.compile("KEY|SECRET|PASS|TOKEN|COOKIE", re.IGNORECASE)
_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "tuple": "a list, with each entry on a line that starts with '- '",
    "dict": "indented 'key: value' lines",
    "model": "indented 'key: value' lines",
}


class YamlFile:
    """Every scalar is kept as typed, so that `007` and `no` stay text until a field asks."""

    def __init__(self, name: str, text: str, variables: Mapping[str, str] | None = None) -> None:
        """Without `variables`, `${NAME}` is ordinary text."""
        self.name = name
        self._variables = variables
        self._lines: dict[Place, int] = {}
        self._values = 0
        try:
            root = YAML(typ="safe", pure=True).compose(text)
            self.data = (self._plain(root, ()) if root else None) or {}
        except YAMLError as error:
            raise self._unreadable(error, text) from None
        except RecursionError:
            raise self.error((), f"it is nested more than {MAX_DEPTH} deep.") from None

    @classmethod
    def at(cls, path: Path, variables: Mapping[str, str]) -> "YamlFile":
        text = read_text(path, SettingsError) if path.exists() else ""
        return cls(str(path), text, variables)

    def read_as(self, shape: type[M], **context: Any) -> M:
        try:
            return shape.model_validate(self.data, context=context)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            cause = error.get("ctx", {}).get("error")
            place = (*error["loc"], cause.key) if isinstance(cause, UnknownKey) else error["loc"]
            raise self.error(place, explain(error)) from None

    def error(self, place: Place, problem: str) -> SettingsError:
        known = (_tidy(place[:size]) for size in range(len(place), 0, -1))
        line = next((self._lines[part] for part in known if part in self._lines), None)
        where = f"{self.name}, line {line}" if line else self.name
        key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")
        return SettingsError(": ".join(filter(None, [where, key, problem])))

    def _plain(self, node: Node, place: Place) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(place) > MAX_DEPTH:
            raise self.error((), f"it has over {MAX_VALUES} values or {MAX_DEPTH} levels.")
        self._lines.setdefault(_tidy(place), node.start_mark.line + 1)
        if isinstance(node, MappingNode):
            return self._mapping(node, place)
        if isinstance(node, SequenceNode):
            entries = (self._plain(child, (*place, n)) for n, child in enumerate(node.value))
            return [entry for entry in entries if entry is not None]
        if str(node.tag).endswith(":null"):
            return None
        return _VARIABLE.sub(lambda found: self._expand(found, place), node.value)

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            name = str(key.value).strip()
            self._lines[_tidy((*place, name))] = key.start_mark.line + 1
            if name in own:
                raise self.error((*place, name), "it is set twice. Keep one.")
            own[name] = self._plain(value, (*place, name))
        inherited = own.pop("<<") if isinstance(own.get("<<"), dict) else {}
        return {**inherited, **own}

    def _expand(self, found: re.Match[str], place: Place) -> str:
        if self._variables is None:
            return found[0]
        value = self._variables.get(found[1]) or self._variables.get(found[1].upper())
        if not value:
            raise self.error(place, f"{found[1]} is not set. Add {found[1]}=… to the .env file.")
        return keep_secret(value) if _SECRET_NAME.search(found[1]) else value

    def _unreadable(self, error: YAMLError, text: str) -> SettingsError:
        # Not str(error): that quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        number = mark.line + 1 if mark else 1
        nearby = "\n".join(text.split("\n")[max(number - 2, 0) : number])
        if "\t" in nearby:
            fix = "Use spaces, not tabs."
        elif re.search(r"^\s*[\w-]+：", nearby, re.MULTILINE):
            fix = "Use an ASCII colon and a space after each key, not '：'."
        else:
            fix = "Check the indentation and the space after each colon; quote a value with * or :."
        return SettingsError(f"{self.name}, line {number}: this is not valid YAML. {fix}")


def _tidy(place: Place) -> Place:
    return tuple(setting_name(part) if isinstance(part, str) else part for part in place)


def explain(error: ErrorDetails) -> str:
    """A pydantic error in plain words. Never repeats the value, which may be a secret."""
    kind, _, problem = error["type"].partition("_")
    if kind == "missing":
        return "it is missing. Add it."
    if error["type"] == "value_error":
        return error["msg"].removeprefix("Value error, ")
    if kind in _EXPECTED and problem in ("type", "parsing"):
        return f"it should be {_EXPECTED[kind]}."
    return re.sub(r"^\w+ should", "it should", error["msg"]) + "."
