"""The desk's two languages. English stands in the code, and Chinese in `locale/zh/*.po`."""

from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po
from flask import g, request, session

from publisher.domain.text import Language

CHINESE = Path(__file__).parent / "locale" / "zh"


def language() -> Language:
    """The one that the editor chose, else their browser's."""
    if "language" not in g:
        # Not `best_match`, which prefers the exact "en" of "zh-CN,en;q=0.5" to its first choice.
        wanted = (tag.lower().partition("-")[0] for tag in request.accept_languages.values())
        g.language = session.get("language") or next((t for t in wanted if t in ("en", "zh")), "en")
    return "zh" if g.language == "zh" else "en"


def gettext(message: str) -> str:
    return _catalogue().get(message, message) if language() == "zh" else message


def ngettext(singular: str, plural: str, count: int) -> str:
    if language() == "zh":
        return _catalogue().get(singular, plural)
    return singular if count == 1 else plural


_ = gettext


@cache
def _catalogue() -> dict[str, str]:
    """Load the Chinese translations, by English text. Chinese has no plural, so one form serves."""
    found = {}
    for path in sorted(CHINESE.glob("*.po")):
        with path.open("rb") as file:
            for message in read_po(file, "zh", charset="utf-8"):
                if message.id and message.string:
                    found[_first_form(message.id)] = _first_form(message.string)
    return found


def _first_form(forms: str | tuple[str, ...] | list[str]) -> str:
    """Return a message itself, or the first of its plural forms."""
    return forms if isinstance(forms, str) else forms[0]
