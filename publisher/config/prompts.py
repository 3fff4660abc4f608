"""Prompt templates: the built-in ones, a workflow's overrides, and filling them in."""

import re
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import get_args

from jinja2 import DictLoader, StrictUndefined, TemplateError, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from publisher.config.files import read_text
from publisher.config.suggest import did_you_mean
from publisher.domain.errors import SettingsError
from publisher.domain.text import Language

STARTERS = Path(str(files("publisher.workflows")))
BUILT_IN_PROMPTS = STARTERS / "daily" / "prompts"

_OUR_TAGS = re.compile(
    r"<(?=\s*/?\s*(?:source|stories|article|passages|sentences|sample|view|feedback)\s*>)", re.I
)


def _inert(value: object) -> object:
    """A page cannot close the tag that marks it as material, or pose as the editor."""
    return _OUR_TAGS.sub("‹", value) if isinstance(value, str) else value


_JINJA = SandboxedEnvironment(
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_inert,
    keep_trailing_newline=True,
)


def load_prompts(overrides: Path) -> dict[str, str]:
    """A file in `overrides` replaces the built-in one of its name, in every language."""
    prompts = {
        f"{path.parent.name}/{path.stem}": path.read_text(encoding="utf-8")
        for path in BUILT_IN_PROMPTS.glob("*/*.md")
    }
    names = sorted({key.partition("/")[2] + ".md" for key in prompts})
    for path in sorted(overrides.glob("[!.]*")):
        if path.suffix.lower() != ".md":
            continue
        if path.name.lower() not in names:
            raise SettingsError(f"{path}: no step uses it. {did_you_mean(path.name, names)}")
        text = read_text(path, SettingsError)
        try:
            _JINJA.from_string(text)
        except TemplateSyntaxError as error:
            raise SettingsError(f"{path}, line {error.lineno}: {error.message}") from None
        prompts |= {f"{language}/{path.stem.lower()}": text for language in get_args(Language)}
    return prompts


@lru_cache(maxsize=16)
def _library_of(templates: frozenset[tuple[str, str]]) -> SandboxedEnvironment:
    """Kept, so that a template is compiled once and not for every call."""
    return _JINJA.overlay(loader=DictLoader(dict(templates)))


def fill(prompts: Mapping[str, str], language: Language, name: str, **values: object) -> str:
    """One template may include another by its file's name."""
    own = {
        key.removeprefix(f"{language}/") + ".md": text
        for key, text in prompts.items()
        if key.startswith(f"{language}/")
    }
    try:
        template = _library_of(frozenset(own.items())).get_template(f"{name}.md")
        return template.render(values).strip()
    except TemplateError as error:
        raise SettingsError(
            f"prompts/{name}.md: {error.message}. It can use: {', '.join(sorted(values))}."
        ) from None
