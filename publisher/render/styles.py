"""Copies a theme, and the user's own CSS, onto each element: WeChat keeps only inline styles."""

import re
from importlib.resources import files
from pathlib import Path

import css_inline

from publisher.domain.errors import SettingsError


def stylesheet_of(path: Path | None) -> str:
    try:
        return path.read_text("utf-8-sig") if path else ""
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"{path} cannot be read: {error}") from None


def styled(html: str, theme: str, css: str) -> str:
    base = files("publisher.render").joinpath("themes/plain.css").read_text("utf-8")
    inlined = css_inline.inline_fragment(html, base + css, load_remote_stylesheets=False)
    return re.sub(r"<[^>]+>", _lean, inlined).strip()


def _lean(tag: re.Match[str]) -> str:
    unclassed = re.sub(r' class="[^"]*"', "", tag[0])
    return re.sub(r"([:;]) ", r"\1", unclassed).replace(';"', '"')
