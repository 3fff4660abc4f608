"""Jinja templates for prompts: loading them, finding their mistakes early, and rendering them."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args

from jinja2 import (
    DictLoader,
    StrictUndefined,
    Template,
    TemplateError,
    TemplateNotFound,
    TemplateSyntaxError,
    meta,
    nodes,
)
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedEnvironment

from publisher.config.fields import did_you_mean
from publisher.config.files import read_text
from publisher.config.yaml_file import format_location
from publisher.domain.errors import SettingsError
from publisher.domain.text import Language
from publisher.i18n import join, msg

# Each variable, with its fields where those are known. Text and lists have none.
KnownVariables = Mapping[str, Collection[str] | None]
# What becomes of each value that a template puts in.
ValueFormatter = Callable[[object], object]

_OUR_TAGS = re.compile(
    r"<(?=\s*/?\s*(?:source|stories|article|passages|sentences|sample|guide|view|feedback"
    r"|previous|critique)\s*>)",
    re.I,
)

STARTERS = Path(str(files("publisher.workflows")))
BUILT_IN_PROMPTS = STARTERS / "daily" / "prompts"


class InvalidTemplate(Exception):
    """A syntax error or an undefined name in a template, with its line."""

    def __init__(self, line: int, problem: str, undefined: str | None = None) -> None:
        super().__init__(problem)
        self.line = line
        self.undefined = undefined


def escape_prompt_tags(value: object) -> object:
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
    finalize=escape_prompt_tags,
    keep_trailing_newline=True,
)
JINJA.policies["json.dumps_kwargs"] = {"ensure_ascii": False}


def check_template(text: str, known: KnownVariables) -> None:
    """Raise `InvalidTemplate` for bad syntax, or a variable or field that is not `known`."""
    tree, free = _parse(text)
    # Jinja counts a name that is set inside an `if` as one that must be given.
    branches = tree.find_all(nodes.If)
    free -= {n.name for each in branches for n in _list_set_names(each)}
    for name in tree.find_all(nodes.Name):
        if name.name in free and name.name not in known:
            hint = _suggest_variable(name.name, known)
            raise InvalidTemplate(
                name.lineno,
                msg("{name} is undefined. {hint}", name=name.name, hint=hint),
                name.name,
            )
    shadowed = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    methods = {id(call.node) for call in tree.find_all(nodes.Call)}
    for use in (each for each in tree.find_all(nodes.Getattr) if id(each) not in methods):
        owner = use.node.name if isinstance(use.node, nodes.Name) else ""
        fields = None if owner in shadowed else known.get(owner)
        if fields is not None and use.attr not in fields:
            plain = msg(
                "{name} is text or a list, with no fields. Use it whole, or loop over it.",
                name=owner,
            )
            hint = did_you_mean(use.attr, fields) if fields else plain
            dotted = f"{owner}.{use.attr}"
            raise InvalidTemplate(
                use.lineno,
                msg("{name} is undefined. {hint}", name=dotted, hint=hint),
            )


def _list_set_names(node: nodes.Node) -> list[nodes.Name]:
    """List the names that `set` assigns anywhere beneath a node."""
    sets = node.find_all((nodes.Assign, nodes.AssignBlock))
    return [name for each in sets for name in each.find_all(nodes.Name) if name.ctx == "store"]


def _suggest_variable(name: str, known: KnownVariables) -> str:
    """Suggest a variable that is spelt like this name, or else one with such a field."""
    if owners := sorted(each for each, fields in known.items() if name in (fields or ())):
        return did_you_mean(name, known, msg("Did you mean {name}?", name=f"{owners[0]}.{name}"))
    return did_you_mean(name, known, msg("It can use: {names}.", names=join(", ", sorted(known))))


def find_variables(text: str) -> frozenset[str]:
    """Return the names of the variables that a template needs to be given."""
    return _parse(text)[1]


def always_prints(text: str, name: str) -> bool:
    """Return whether a template has a plain `{{ name }}` outside any condition or loop."""
    outputs = (each for each in _parse(text)[0].body if isinstance(each, nodes.Output))
    printed = (part for each in outputs for part in each.nodes if isinstance(part, nodes.Name))
    return name in find_variables(text) and any(part.name == name for part in printed)


def _blank_or_escape(value: object) -> object:
    """Return "" for None, and any other value with our prompt tags defused."""
    return "" if value is None else escape_prompt_tags(value)


def render_template_text(
    text: str, values: Mapping[str, object], where: str, shown: ValueFormatter = _blank_or_escape
) -> str:
    """Render a template's text with these values, or raise a `SettingsError` naming `where`."""
    try:
        return _compile(text, shown).render(values).strip()
    except (TemplateError, TypeError, ValueError, ArithmeticError) as error:
        raise SettingsError(
            msg(
                "{where} could not be filled in: {problem}.",
                where=where,
                problem=_describe_render_error(error),
            )
        ) from None


def evaluate_condition(condition: str, values: Mapping[str, object], where: str) -> bool:
    """Evaluate a Jinja expression with these values, and return whether it is true."""
    return bool(render_template_text(f"{{% if {condition} %}}yes{{% endif %}}", values, where))


@lru_cache(maxsize=512)
def _parse(text: str) -> tuple[nodes.Template, frozenset[str]]:
    """Parse a template into its tree and undeclared variables, or raise `InvalidTemplate`."""
    try:
        tree = JINJA.parse(text)
        return tree, frozenset(meta.find_undeclared_variables(tree))
    except TemplateSyntaxError as error:
        raise InvalidTemplate(error.lineno, _describe_syntax_error(str(error.message))) from None
    except RecursionError:
        raise InvalidTemplate(1, msg("it is nested too deeply.")) from None


def _describe_syntax_error(jinja_message: str) -> str:
    """Reword Jinja's message for a syntax error, which has no code to go by, as one of ours."""
    words = jinja_message.replace("end of print statement", "}}")
    words = words.replace("end of statement block", "%}")
    quoted = re.findall(r"""(?<!\w)('[^']+'|"[^"]+")""", words)
    if words.startswith("No filter named"):
        return msg("No filter named {name}.", name=quoted[0])
    if words.startswith("No test named"):
        return msg("No test named {name}.", name=quoted[0])
    if words.startswith("Encountered unknown tag"):
        return msg("the tag {name} is unknown, or out of place.", name=quoted[0])
    if words.startswith("Unexpected end of template") and quoted:
        end = f"{{% end{quoted[-1][1:-1]} %}}"
        return msg("the {tag} block is never closed. Add {end}.", tag=quoted[-1], end=end)
    if "end of template" in words or words.startswith("Missing end of"):
        return msg("a tag is never closed. End each {{{{ with }}}}, {{% with %}} and {{# with #}}.")
    if words.startswith("expected token") and len(quoted) == 2:
        return msg(
            "unexpected {found} in place of {expected}.", expected=quoted[0], found=quoted[1]
        )
    if words.startswith("unexpected") and quoted:
        return msg("unexpected {found}.", found=quoted[0])
    if words.startswith(("Expected an expression", "expected name", "tag name expected")):
        return msg("a name or a value is missing in a tag.")
    return msg("this is not a valid template ({reason}).", reason=jinja_message)


def _describe_render_error(error: Exception) -> str:
    """Reword the usual errors of rendering as messages of ours. Others keep Python's words."""
    words = str(error)
    if isinstance(error, TemplateNotFound):
        return msg("there is no prompt {name} to include", name=error.name)
    if isinstance(error, ZeroDivisionError):
        return msg("it divides by zero")
    if found := re.fullmatch(r"('.+') is undefined", words):
        return msg("{name} is undefined", name=found[1])
    if found := re.search(r"has no attribute ('.+')$", words):
        return msg("a value has no field {name}", name=found[1])
    if found := re.search(r"has no element (.+)$", words):
        return msg("a list has no element {index}", index=found[1])
    return words


@lru_cache(maxsize=256)
def _compile(text: str, shown: ValueFormatter) -> Template:
    """Compile a template, cached, so that each printed value passes through `shown`."""
    return JINJA.overlay(finalize=shown).from_string(text)


def load_prompts(
    overrides: Path, used: Collection[str] = (), more: KnownVariables | None = None
) -> dict[str, str]:
    """Return the prompt templates by "language/name", with a workflow's overrides checked.

    A file in `overrides` replaces the built-in one of its name, in every language.

    `used` names the files that are the prompts of the workflow's own steps, and `more` has any
    variables besides those that the built-in prompts use.
    """
    prompts = dict(_built_in_prompts())
    names = sorted({key.partition("/")[2] + ".md" for key in prompts})
    for path in sorted(overrides.glob("[!.]*")):
        if path.suffix.lower() != ".md" or path.name in used:
            continue
        if path.name.lower() not in names:
            raise SettingsError(
                msg(
                    "{path}: no step uses it. {hint}",
                    path=path,
                    hint=did_you_mean(path.name, names),
                )
            )
        text = read_text(path, SettingsError)
        try:
            check_template(text, {**_built_in_variables(), **(more or {})})
        except InvalidTemplate as invalid:
            where = format_location(path, invalid.line)
            raise SettingsError(msg("{where}: {problem}", where=where, problem=invalid)) from None
        prompts |= {f"{language}/{path.stem.lower()}": text for language in get_args(Language)}
    return prompts


@cache
def _built_in_prompts() -> dict[str, str]:
    """Return the text of every built-in prompt, by "language/name"."""
    return {
        f"{path.parent.name}/{path.stem}": path.read_text(encoding="utf-8")
        for path in BUILT_IN_PROMPTS.glob("*/*.md")
    }


@cache
def _built_in_variables() -> KnownVariables:
    """Return the variables that any built-in prompt uses, since one may include another."""
    english = (text for key, text in _built_in_prompts().items() if key.startswith("en/"))
    return dict.fromkeys(name for text in english for name in find_variables(text))


@lru_cache(maxsize=16)
def _build_environment(templates: frozenset[tuple[str, str]]) -> SandboxedEnvironment:
    """Return a cached Jinja environment for these templates, so that each is compiled once."""
    return JINJA.overlay(loader=DictLoader(dict(templates)))


def render_prompt(
    prompts: Mapping[str, str], language: Language, name: str, **values: object
) -> str:
    """Render the named prompt in a language. One template may include another by file name."""
    own = {
        key.removeprefix(f"{language}/") + ".md": text
        for key, text in prompts.items()
        if key.startswith(f"{language}/")
    }
    try:
        template = _build_environment(frozenset(own.items())).get_template(f"{name}.md")
        return template.render(values).strip()
    except TemplateError as error:
        raise SettingsError(
            msg(
                "prompts/{name}.md: {problem}. It can use: {names}.",
                name=name,
                problem=_describe_render_error(error),
                names=join(", ", sorted(values)),
            )
        ) from None
