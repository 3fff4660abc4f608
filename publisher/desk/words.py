"""Chooses the language of a request, and translates the desk's own words into it."""

from flask import g, request, session

from publisher.domain.text import Language
from publisher.i18n.catalogue import lookup


def language() -> Language:
    """Return the language that the editor chose, or else their browser's."""
    if "language" not in g:
        # Not `best_match`, which prefers the exact "en" of "zh-CN,en;q=0.5" to its first choice.
        wanted = (tag.lower().partition("-")[0] for tag in request.accept_languages.values())
        g.language = session.get("language") or next((t for t in wanted if t in ("en", "zh")), "en")
    return "zh" if g.language == "zh" else "en"


def gettext(message: str) -> str:
    return lookup(message, language()) or message


def ngettext(singular: str, plural: str, count: int) -> str:
    return gettext(singular if count == 1 else plural)


_ = gettext
