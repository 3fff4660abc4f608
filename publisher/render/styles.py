"""Copies a theme, and the user's own CSS, onto each element: WeChat keeps only inline styles."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NoReturn

import css_inline
import tinycss2

from publisher.config.files import read_text
from publisher.domain.errors import SettingsError

MAX_CSS_BYTES = 200_000
_MAX_VALUE_LENGTH = 500
_MAX_DEPTH = 8  # brackets within brackets, or variables within variables

# Tags that WeChat's editor spoils, and what stands in for each.
_CLASS_FOR_TAG = {
    "body": ".article",
    "blockquote": ".quote",
    "ul": ".list",
    "ol": ".list",
    "li": ".item",
    "a": ".link",
    "pre": ".listing",
    "figure": ".figure",
    "figcaption": ".caption",
}
# Any other function may fetch something, or run it.
_SAFE_FUNCTIONS = re.compile(
    r"var|calc|min|max|clamp|rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch)|color(?:-mix)?|cubic-bezier"
    r"|(?:-webkit-)?(?:repeating-)?(?:linear|radial|conic)-gradient"
    r"|(?:translate|scale|rotate|skew)[xy]?|repeat|minmax"
)
# WeChat removes these, and a quoted font can void the element's whole style.
_DROPPED_PROPERTIES = re.compile(
    r"(?:-\w+-)?(?:position|(?:backdrop-)?filter|font-family|content|behavior)"
)
_OPENING_TAG = re.compile(r'<\w+(?: [\w-]+="[^"]*")+')
_ATTRIBUTE = re.compile(r' ([\w-]+)="[^"]*"')

Node = Any  # tinycss2 has no types.


def read_stylesheet(path: Path | None) -> str:
    """Read and validate the user's CSS file; raise a `SettingsError` that names a bad line."""
    if path is None:
        return ""
    css = read_text(path, SettingsError, limit=MAX_CSS_BYTES)
    try:
        _build_stylesheet("plain", css)
    except SettingsError as error:
        raise SettingsError(f"{path}, {error}") from None
    return css


def inline_styles(html: str, theme: str, css: str) -> str:
    """Return the HTML with the theme and the user's CSS as inline styles, and no classes."""
    sheet = _build_stylesheet(theme, css)
    inlined = css_inline.inline_fragment(html, sheet, load_remote_stylesheets=False)
    return _OPENING_TAG.sub(lambda tag: _ATTRIBUTE.sub(_minify_attribute, tag[0]), inlined).strip()


def _minify_attribute(attribute: re.Match[str]) -> str:
    """Return a matched HTML attribute: a style compacted, a class dropped, any other as it is."""
    if attribute[1] == "style":
        return re.sub(r"([:;,]) ", r"\1", attribute[0]).replace(';"', '"')
    return "" if attribute[1] == "class" else attribute[0]


@lru_cache(maxsize=16)
def _build_stylesheet(theme: str, css: str) -> str:
    """Combine the theme and the user's CSS into one validated sheet with no variables.

    Written afresh from what was understood, with each variable replaced by its last value.
    """
    folder = files("publisher.render") / "themes"
    ours = [(folder / f"{name}.css").read_text("utf-8") for name in ("base", theme)]
    rules = [rule for sheet in (*ours, css) for rule in _parse_rules(sheet)]
    stated = [declaration for _, declarations in rules for declaration in declarations]
    variables = {each.name: each.value for each in stated if each.name.startswith("--")}
    sheet = ""
    for selector, declarations in rules:
        kept = (each for each in declarations if not each.name.startswith("--"))
        pairs = [(each.lower_name, _serialize_value(each.value, variables)) for each in kept]
        body = ";".join(f"{name}:{value}" for name, value in pairs if '"' not in value)
        sheet += f"{selector}{{{body}}}\n" if body else ""
    return sheet


def _parse_rules(css: str) -> Iterator[tuple[str, list[Node]]]:
    """Yield each CSS rule's selector and declarations; raise on bad syntax or an import."""
    for rule in tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True):
        if rule.type == "error":
            _raise_css_error(rule, "this is not a CSS rule. Write it as `p { color: #333 }`.")
        if rule.type == "qualified-rule":
            yield _translate_selector(rule.prelude), list(_safe_declarations(rule.content))
        elif rule.lower_at_keyword in ("import", "font-face"):
            _raise_css_error(rule, f"@{rule.lower_at_keyword} would fetch a file. Remove it.")


def _translate_selector(tokens: list[Node]) -> str:
    """Validate a selector, and replace the tags that WeChat spoils with their stand-in classes."""
    written = ""
    for token in _walk_tokens(tokens):
        if token.type == "hash":
            _raise_css_error(
                token, f"WeChat keeps no ids, so #{token.value} matches nothing. Use .article."
            )
        if token.type == "error" or token in ("}", ";"):
            _raise_css_error(token, "a bracket or semicolon is out of place. Remove it.")
    for token in tokens:
        is_tag = token.type == "ident" and not written.endswith((".", ":"))
        written += (is_tag and _CLASS_FOR_TAG.get(token.lower_value)) or token.serialize()
    return written.strip()


def _safe_declarations(block: list[Node]) -> Iterator[Node]:
    """Yield a rule's declarations, less those WeChat removes; raise on a broken or unsafe one."""
    for each in tinycss2.parse_blocks_contents(block, skip_comments=True, skip_whitespace=True):
        if each.type in ("qualified-rule", "at-rule"):
            _raise_css_error(each, "a rule stands inside another. Close the one before it with }.")
        if each.type != "declaration" or not re.fullmatch(r"[\w-]+", each.name):
            _raise_css_error(each, "this is not a declaration. Write it as `color: #333;`.")
        if _DROPPED_PROPERTIES.fullmatch(each.lower_name):
            continue
        for token in _walk_tokens(each.value):
            if token.type == "url" or (
                token.type == "function" and not _SAFE_FUNCTIONS.fullmatch(token.lower_name)
            ):
                name = getattr(token, "name", "url")
                _raise_css_error(token, f"{name}() is not allowed: nothing may be fetched or run.")
            if token.type in ("error", "{} block") or token in (":", "：", "；"):
                _raise_css_error(
                    each, f"the value of {each.name} is broken. Is a ; missing after it?"
                )
        yield each


def _walk_tokens(tokens: Iterable[Node], depth: int = 0) -> Iterator[Node]:
    """Yield CSS tokens and all those nested in them; raise if they nest too deeply."""
    for token in tokens:
        if depth > _MAX_DEPTH:
            _raise_css_error(token, f"brackets nest more than {_MAX_DEPTH} deep.")
        yield token
        yield from _walk_tokens(
            getattr(token, "arguments", getattr(token, "content", ())), depth + 1
        )


def _serialize_value(
    tokens: list[Node], variables: Mapping[str, list[Node]], depth: int = 0
) -> str:
    """Return a CSS value as text, with each `var()` replaced by its value."""
    written = ""
    for token in tokens:
        if token.type != "function":
            written += " " if token.type == "whitespace" else token.serialize()
        elif depth > _MAX_DEPTH:
            _raise_css_error(token, f"variables refer to one another more than {_MAX_DEPTH} deep.")
        elif token.lower_name == "var":
            # Spaced, so that two harmless halves cannot join into the name of a function.
            written += (
                f" {_serialize_value(_resolve_variable(token, variables), variables, depth + 1)} "
            )
        else:
            written += (
                f"{token.lower_name}({_serialize_value(token.arguments, variables, depth + 1)})"
            )
        if len(written) > _MAX_VALUE_LENGTH:
            _raise_css_error(token, f"a value is longer than {_MAX_VALUE_LENGTH} characters.")
    return " ".join(written.split())


def _resolve_variable(call: Node, variables: Mapping[str, list[Node]]) -> list[Node]:
    """Return the value of a `var()` call, or else its fallback; raise if it has neither."""
    parts = call.arguments
    comma = parts.index(",") if "," in parts else len(parts)
    name = tinycss2.serialize(parts[:comma]).strip()
    meant = variables.get(name) or parts[comma + 1 :]
    if not any(token.type != "whitespace" for token in meant):
        _raise_css_error(call, f"{name} has no value. Give it one in :root.")
    return meant


def _raise_css_error(node: Node, problem: str) -> NoReturn:
    """Raise a `SettingsError` that gives the problem and the node's line."""
    raise SettingsError(f"line {node.source_line}: {problem}")
