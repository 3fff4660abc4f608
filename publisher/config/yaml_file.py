"""Reads YAML into settings, and reports each mistake with its file, line, key and fix."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from publisher.config.fields import normalize_key
from publisher.config.files import read_text
from publisher.config.validation import KeyPath, describe_first_error
from publisher.domain.errors import SettingsError
from publisher.domain.secrets import redact_error, register_secret
from publisher.i18n import join, msg

M = TypeVar("M", bound=BaseModel)

MAX_VALUES = 200_000
MAX_DEPTH = 30
_NEEDS_NO_QUOTES = re.compile(r"(?!null$)\w[\w./:?=&%+-]*(?<!:)", re.IGNORECASE)
VARIABLE = re.compile(r"\$\{\s*(\w+)\s*\}")
_SECRET_NAME = re.compile("KEY|SECRET|PASS|TOKEN|COOKIE", re.IGNORECASE)
_KEY_WITH_VALUE = re.compile(r"(?:^|\s)[\w-]+ ?(?:：|=|:(?!//))")
# What pasting from a web page or a chat brings: a code fence, and unusual spaces around a key.
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_BEFORE_VALUE = re.compile(r"^[ \xa0\u3000-]*(?:[\w-]+:[ \xa0\u3000]*)?", re.MULTILINE)
_PLAIN_SPACES = str.maketrans("\xa0\u3000", "  ")
_CURLY_QUOTED = re.compile("[“‘]([^“”‘’]*)[”’]")
_SPACE_AFTER_KEY = msg("Put an ASCII colon and a space after each key, and line the keys up.")
_QUOTE_TEMPLATE = msg("Put quotes around a value that starts with {{{{.")


class InvalidSetting(SettingsError):
    """A mistake in one value, with its place, so that a form can show it at its field."""

    def __init__(self, problem: str, place: KeyPath, where: str = "") -> None:
        key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")
        super().__init__(join(": ", [where, key, problem]))
        self.place, self.problem = _normalize_place(place), redact_error(problem)


@lru_cache(maxsize=8)  # A page of the desk may read its workflow's file several times.
def _parse_nodes(text: str) -> Node | None:
    """Parse YAML into a tree of nodes, which callers share and must not change."""
    yaml = YAML(typ="safe", pure=True)
    yaml.composer.warn_double_anchors = False  # The warning quotes the lines.
    root: Node | None = yaml.compose(text)
    return root


class YamlFile:
    """A parsed YAML file that knows each value's line, for error messages.

    Every scalar is kept as typed, so that `007` and `no` stay text until a field asks.
    """

    def __init__(self, name: str, text: str, variables: Mapping[str, str] | None = None) -> None:
        """Parse the text, expanding `${NAME}` if there are `variables`."""
        self.name = name
        self._variables = variables
        self._lines: dict[KeyPath, int] = {}
        self._blocks: set[KeyPath] = set()
        self._values = 0
        self._typed: dict[str, str] = {}  # each value with a variable in it, by what it became
        text = _BEFORE_VALUE.sub(
            lambda lead: lead[0].translate(_PLAIN_SPACES), _FENCE.sub("", text)
        )
        try:
            root = _parse_nodes(text)
            self.data = (self._convert_node(root, ()) if root else None) or {}
        except YAMLError as error:
            raise self._syntax_error(error, text) from None
        except RecursionError:
            raise self.error(
                (), msg("it is nested more than {levels} deep.", levels=MAX_DEPTH)
            ) from None

    @classmethod
    def load(cls, path: Path, variables: Mapping[str, str], text: str | None = None) -> "YamlFile":
        """Parse a YAML file, or the `text` that it is to have. A missing file reads as empty."""
        if text is None:
            text = read_text(path, SettingsError) if path.exists() else ""
        return cls(str(path), text, variables)

    def validate_as(self, shape: type[M], **context: Any) -> M:
        """Validate the data as a pydantic model, or raise `SettingsError` for its first mistake."""
        try:
            return shape.model_validate(self.data, context=context)
        except ValidationError as invalid:
            raise self.error(*describe_first_error(invalid)) from None

    def error(self, place: KeyPath, problem: str, *, within: int = 1) -> SettingsError:
        """Return a `SettingsError` that names the file, line and key of a problem.

        `within` is the line of the value, where that is a block of text.
        """
        known = (_normalize_place(place[:size]) for size in range(len(place), 0, -1))
        line = next((self._lines[part] for part in known if part in self._lines), None)
        if line and _normalize_place(place) in self._blocks:
            line += within
        return InvalidSetting(problem, place, format_location(self.name, line))

    def as_typed(self, value: Any) -> Any:
        """Return a part of `data` with each `${NAME}` back in place of its value."""
        if isinstance(value, dict):
            return {key: self.as_typed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.as_typed, value))
        return self._typed.get(value, value)

    def _convert_node(self, node: Node, place: KeyPath) -> Any:
        """Convert a YAML node into dicts, lists and texts, recording each value's line."""
        self._values += 1
        if self._values > MAX_VALUES or len(place) > MAX_DEPTH:
            raise self.error(
                (),
                msg(
                    "it has over {count} values or {levels} levels.",
                    count=MAX_VALUES,
                    levels=MAX_DEPTH,
                ),
            )
        self._lines.setdefault(_normalize_place(place), node.start_mark.line + 1)
        if str(node.tag).startswith("!") or (
            node.anchor and isinstance(node, ScalarNode) and not node.value
        ):
            raise self.error(place, msg("put quotes around a value that starts with ! or &."))
        if isinstance(node, MappingNode):
            return self._convert_mapping(node, place)
        if isinstance(node, SequenceNode):
            entries = (self._convert_node(child, (*place, n)) for n, child in enumerate(node.value))
            return [entry for entry in entries if entry is not None]
        if str(node.tag).endswith(":null"):
            return None
        assert isinstance(node, ScalarNode)
        if node.style in ("|", ">"):
            self._blocks.add(_normalize_place(place))
        return node.value if self._variables is None else self._convert_scalar(node, place)

    def _convert_scalar(self, node: ScalarNode, place: KeyPath) -> str:
        """Return a scalar's text, with curly quotes stripped and variables expanded."""
        typed: str = node.value
        if not node.style:
            # YAML joins `password:secret` to the value above it, which an error might then quote.
            joined = node.end_mark.line > node.start_mark.line or not place
            if joined and _KEY_WITH_VALUE.search(typed):
                raise self.error(place, _SPACE_AFTER_KEY)
            if quoted := _CURLY_QUOTED.fullmatch(typed):
                typed = quoted[1]
        value = VARIABLE.sub(lambda found: self._expand_variable(found, place), typed)
        if value != typed:
            self._typed[value] = typed
        return value

    def _convert_mapping(self, node: MappingNode, place: KeyPath) -> dict[str, Any]:
        """Convert a mapping node into a dict, refusing repeated keys and applying `<<` merges."""
        own: dict[str, Any] = {}
        seen: set[str] = set()
        for key, value in node.value:
            if isinstance(key, MappingNode) and place[:1] in (("steps",), ("agents",)):
                raise self.error(place, _QUOTE_TEMPLATE)
            if not isinstance(key, ScalarNode):
                raise self.error(
                    place, msg("write a variable as ${{NAME}}; quote a value with {{ or [.")
                )
            name = key.value.strip()
            if self._variables is not None and re.search("[:：=]", name):
                raise self.error(place, _SPACE_AFTER_KEY)
            self._lines[_normalize_place((*place, name))] = key.start_mark.line + 1
            if normalize_key(name) in seen:
                raise self.error((*place, name), msg("it is set twice. Keep one."))
            seen.add(normalize_key(name))
            own[name] = self._convert_node(value, (*place, name))
        inherited = own.pop("<<") if isinstance(own.get("<<"), dict) else {}
        return {**inherited, **own}

    def _expand_variable(self, found: re.Match[str], place: KeyPath) -> str:
        """Return the value of a matched `${NAME}`, registering it if its name suggests a secret."""
        variables = self._variables or {}
        value = variables.get(found[1]) or variables.get(found[1].upper())
        if not value:
            raise self.error(
                place, msg("{name} is not set. Add {name}=… to the .env file.", name=found[1])
            )
        return register_secret(value) if _SECRET_NAME.search(found[1]) else value

    def _syntax_error(self, error: YAMLError, text: str) -> SettingsError:
        """Return a `SettingsError` for invalid YAML, with its line and the likely fix."""
        # Not str(error): that quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        number = 1 + (mark.line if mark else text.count("\n", 0, getattr(error, "position", 0)))
        lines = text.split("\n")
        nearby = "\n".join(lines[max(number - 2, 0) : number])
        if not mark:
            fix = msg("Delete the invisible control character.")
        elif "quoted scalar" in str(getattr(error, "context", "")):
            number = getattr(error, "context_mark", mark).line + 1
            fix = msg("Close the quote. Put a value with a backslash in single quotes.")
        elif "\t" in nearby:
            fix = msg("Use spaces, not tabs.")
        elif re.search(r"^[ -]*\w+: +\{\{", nearby, re.MULTILINE):
            fix = _QUOTE_TEMPLATE
        elif cause := _find_wide_colon(lines, number):
            number = cause
            fix = msg("Use an ASCII colon and a space after each key, not '：'.")
        elif cause := _find_unclosed_list(lines, number):
            number = cause
            fix = msg("Close the [ on this line with a ].")
        else:
            fix = msg(
                "Check the indentation and the space after each colon; quote a value with * or :."
            )
        return SettingsError(
            msg(
                "{where}: this is not valid YAML. {fix}",
                where=format_location(self.name, number),
                fix=fix,
            )
        )


def _find_wide_colon(lines: list[str], failed_at: int) -> int | None:
    """Return the number of the line whose '：' made the parser fail, if that is the cause.

    The parser reads such lines as running text, and fails only at the next real key.
    """
    found = None
    for number in range(min(failed_at, len(lines)), 0, -1):
        line = lines[number - 1].strip()
        if re.match(r"(?:- +)?[\w-]+ ?：", line):
            found = number
        elif number < failed_at and line and not line.startswith("#"):
            break
    return found


def _find_unclosed_list(lines: list[str], failed_at: int) -> int | None:
    """Return the number of the line, up to `failed_at`, that opens a `[` and never closes it."""
    unclosed = 0
    for number, line in reversed(list(enumerate(lines, 1))):
        code = re.sub(r"(?:^|\s)#.*", "", line)
        unclosed += code.count("[") - code.count("]")
        if unclosed > 0 and number <= failed_at and re.match(r"[ -]*(?:[\w-]+: +)?\[", code):
            return number
    return None


def format_location(file: object, line: int | None) -> str:
    """Return a message that names a file and, if it is known, a line in it."""
    return msg("{file}, line {line}", file=file, line=line) if line else str(file)


def _normalize_place(place: KeyPath) -> KeyPath:
    """Normalize each key in the path to a value, as `normalize_key` does."""
    return tuple(normalize_key(part) if isinstance(part, str) else part for part in place)


def format_yaml_value(value: object) -> str:
    """Format a value as one line of YAML, quoted only where it must be."""
    if isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)
