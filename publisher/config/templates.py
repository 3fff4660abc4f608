"""The template language of prompts: filling a template in, and finding its mistakes beforehand."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from publisher.config.suggest import did_you_mean
from publisher.domain.errors import SettingsError

# Each variable, with its fields where those are known. Text and lists have none.
Known = Mapping[str, Collection[str] | None]
# What becomes of each value that a template puts in.
Shown = Callable[[object], object]

_OUR_TAGS = re.compile(
    r"<(?=\s*/?\s*(?:source|stories|article|passages|sentences|sample|view|feedback)\s*>)", re.I
)


class Mistake(Exception):
    """A syntax error or an undefined name in a template, with its line."""

    def __init__(self, line: int, problem: str, undefined: str | None = None) -> None:
        super().__init__(problem)
        self.line = line
        self.undefined = undefined


def inert(value: object) -> object:
    """Defuse our own prompt tags in a value, first writing a list or dict as JSON.

    So a page cannot close the tag that marks it as material, or pose as the editor.
    """
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return _OUR_TAGS.sub("‹", value) if isinstance(value, str) else value


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, in which a dict's keys come before its methods."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Look up an attribute, so that a field named `items` is the field and not the method."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


JINJA = _Sandbox(
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=inert,
    keep_trailing_newline=True,
)
JINJA.policies["json.dumps_kwargs"] = {"ensure_ascii": False}


def check_template(text: str, known: Known) -> None:
    """Raise `TemplateMistake` for bad syntax, or a variable or field that is not `known`."""
    tree, free = _parse(text)
    for name in tree.find_all(nodes.Name):
        if name.name in free and name.name not in known:
            hint = did_you_mean(name.name, known, f"It can use: {', '.join(sorted(known))}.")
            raise Mistake(name.lineno, f"{name.name} is undefined. {hint}", name.name)
    shadowed = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    methods = {id(call.node) for call in tree.find_all(nodes.Call)}
    for use in (each for each in tree.find_all(nodes.Getattr) if id(each) not in methods):
        owner = use.node.name if isinstance(use.node, nodes.Name) else ""
        fields = None if owner in shadowed else known.get(owner)
        if fields is not None and use.attr not in fields:
            plain = f"{owner} is text or a list, with no fields. Use it whole, or loop over it."
            hint = did_you_mean(use.attr, fields) if fields else plain
            raise Mistake(use.lineno, f"{owner}.{use.attr} is undefined. {hint}")


def variables_in(text: str) -> frozenset[str]:
    """Return the names of the variables that a template needs to be given."""
    return _parse(text)[1]


def always_prints(text: str, name: str) -> bool:
    """Return whether a template has a plain `{{ name }}` outside any condition or loop."""
    outputs = (each for each in _parse(text)[0].body if isinstance(each, nodes.Output))
    printed = (part for each in outputs for part in each.nodes if isinstance(part, nodes.Name))
    return name in variables_in(text) and any(part.name == name for part in printed)


def _blank_or_escape(value: object) -> object:
    """Return "" for None, and any other value with our prompt tags defused."""
    return "" if value is None else inert(value)


def filled(
    text: str, values: Mapping[str, object], where: str, shown: Shown = _blank_or_escape
) -> str:
    """Render a template's text with these values, or raise a `SettingsError` naming `where`."""
    try:
        return _compile(text, shown).render(values).strip()
    except (TemplateError, TypeError, ValueError, ArithmeticError) as error:
        raise SettingsError(f"{where} could not be filled in: {error}.") from None


def holds(condition: str, values: Mapping[str, object], where: str) -> bool:
    """Evaluate a Jinja expression with these values, and return whether it is true."""
    return bool(filled(f"{{% if {condition} %}}yes{{% endif %}}", values, where))


@lru_cache(maxsize=512)
def _parse(text: str) -> tuple[nodes.Template, frozenset[str]]:
    """Parse a template into its tree and undeclared variables, or raise `TemplateMistake`."""
    try:
        tree = JINJA.parse(text)
        return tree, frozenset(meta.find_undeclared_variables(tree))
    except TemplateSyntaxError as error:
        raise Mistake(error.lineno, str(error.message)) from None
    except RecursionError:
        raise Mistake(1, "it is nested too deeply.") from None


@lru_cache(maxsize=256)
def _compile(text: str, shown: Shown) -> Template:
    """Compile a template, cached, so that each printed value passes through `shown`."""
    return JINJA.overlay(finalize=shown).from_string(text)
