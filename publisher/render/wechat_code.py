"""Highlighted code for WeChat, whose editor drops line ends and runs of spaces."""

from collections.abc import Iterable
from html import escape

from pygments.lexers import get_lexer_by_name
from pygments.token import Token, is_token_subtype
from pygments.util import ClassNotFound

_CLASSES = (
    (Token.Comment, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Generic.Deleted, "keyword"),
    (Token.String, "string"),
    (Token.Generic.Inserted, "string"),
    (Token.Number, "number"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Tag, "name"),
)


def listing(code: str, language: str) -> str:
    """A sideways-scrolling box whose colours are classes for the theme to fill in."""
    runs: list[tuple[str, str]] = []
    for name, text in _pieces(code.expandtabs(4), language):
        # Joining neighbours saves markup, and leaves no blank span for the editor to drop.
        if runs and (name == runs[-1][0] or not text.strip()):
            runs[-1] = (runs[-1][0], runs[-1][1] + text)
        else:
            runs.append((name, text))
    if runs:
        runs[-1] = (runs[-1][0], runs[-1][1].removesuffix("\n"))
    body = "".join(
        f'<span class="{name}">{_spaced(text)}</span>' if name else _spaced(text)
        for name, text in runs
    )
    return f'<section class="listing" data-ignore-width=""><code>{body}</code></section>'


def _pieces(code: str, language: str) -> Iterable[tuple[str, str]]:
    try:
        tokens = list(get_lexer_by_name(language, stripnl=False).get_tokens(code))
    except ClassNotFound:
        return [("", code)]
    if "".join(text for _, text in tokens) != code:  # A few lexers drop what they can't read.
        return [("", code)]
    return [
        (next((name for kind, name in _CLASSES if is_token_subtype(token, kind)), ""), text)
        for token, text in tokens
    ]


def _spaced(text: str) -> str:
    return escape(text).replace(" ", "&nbsp;").replace("\n", "<br>")
