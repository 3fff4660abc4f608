"""Prompt templates: the built-in ones, a workflow's overrides, and filling them in."""

from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import get_args

from jinja2 import DictLoader, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from publisher.config.files import read_text
from publisher.config.suggest import did_you_mean
from publisher.config.templates import JINJA, Known, Mistake, check_template, variables_in
from publisher.domain.errors import SettingsError
from publisher.domain.text import Language

STARTERS = Path(str(files("publisher.workflows")))
BUILT_IN_PROMPTS = STARTERS / "daily" / "prompts"


def load_prompts(overrides: Path, used: Collection[str] = ()) -> dict[str, str]:
    """Return the prompt templates by "language/name", with a workflow's overrides checked.

    A file in `overrides` replaces the built-in one of its name, in every language.

    `used` names the files that are the prompts of the workflow's own steps.
    """
    prompts = dict(_built_in_prompts())
    names = sorted({key.partition("/")[2] + ".md" for key in prompts})
    for path in sorted(overrides.glob("[!.]*")):
        if path.suffix.lower() != ".md" or path.name in used:
            continue
        if path.name.lower() not in names:
            raise SettingsError(f"{path}: no step uses it. {did_you_mean(path.name, names)}")
        text = read_text(path, SettingsError)
        try:
            check_template(text, _built_in_variables())
        except Mistake as mistake:
            raise SettingsError(f"{path}, line {mistake.line}: {mistake}") from None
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
def _built_in_variables() -> Known:
    """Return the variables that any built-in prompt uses, since one may include another."""
    english = (text for key, text in _built_in_prompts().items() if key.startswith("en/"))
    return dict.fromkeys(name for text in english for name in variables_in(text))


@lru_cache(maxsize=16)
def _environment_for(templates: frozenset[tuple[str, str]]) -> SandboxedEnvironment:
    """Return a cached Jinja environment for these templates, so that each is compiled once."""
    return JINJA.overlay(loader=DictLoader(dict(templates)))


def fill(prompts: Mapping[str, str], language: Language, name: str, **values: object) -> str:
    """Render the named prompt in a language. One template may include another by file name."""
    own = {
        key.removeprefix(f"{language}/") + ".md": text
        for key, text in prompts.items()
        if key.startswith(f"{language}/")
    }
    try:
        template = _environment_for(frozenset(own.items())).get_template(f"{name}.md")
        return template.render(values).strip()
    except TemplateError as error:
        raise SettingsError(
            f"prompts/{name}.md: {error.message}. It can use: {', '.join(sorted(values))}."
        ) from None
