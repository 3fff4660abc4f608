"""Renders highlighted code for WeChat, whose editor drops line ends and runs of spaces."""

from collections.abc import Iterable
from html import escape

from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token, is_token_subtype

# In characters. Many lexers read on to the end of the line, or of the code, from each word.
MAX_HIGHLIGHTED, MAX_HIGHLIGHTED_LINE = 10_000, 500

# For any other name, Pygments would search every installed package for a plugin.
_LANGUAGES = {name for _, names, _, _ in get_all_lexers(plugins=False) for name in names}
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
    """Render code as a sideways-scrolling box, highlighted with classes that the theme colours."""
    groups: list[tuple[str, list[str]]] = []
    for name, text in _highlight(code.expandtabs(4), language):
        # Joining neighbours saves markup, and leaves no blank span for the editor to drop.
        if groups and (name == groups[-1][0] or not text.strip()):
            groups[-1][1].append(text)
        else:
            groups.append((name, [text]))
    runs = [(name, "".join(texts)) for name, texts in groups]
    if runs:
        runs[-1] = (runs[-1][0], runs[-1][1].removesuffix("\n"))
    body = "".join(
        f'<span class="{name}">{_escape_keeping_whitespace(text)}</span>'
        if name
        else _escape_keeping_whitespace(text)
        for name, text in runs
    )
    return f'<section class="listing" data-ignore-width=""><code>{body}</code></section>'


def _highlight(code: str, language: str) -> Iterable[tuple[str, str]]:
    """Split code into pairs of CSS class and text; one plain pair if it can't be highlighted."""
    too_long = len(code) > MAX_HIGHLIGHTED or max(map(len, code.split("\n"))) > MAX_HIGHLIGHTED_LINE
    if too_long or language.lower() not in _LANGUAGES:
        return [("", code)]
    tokens = list(get_lexer_by_name(language, stripnl=False).get_tokens(code))
    if "".join(text for _, text in tokens) != code:  # A few lexers drop what they can't read.
        return [("", code)]
    return [
        (next((name for kind, name in _CLASSES if is_token_subtype(token, kind)), ""), text)
        for token, text in tokens
    ]


def _escape_keeping_whitespace(text: str) -> str:
    """Escape text as HTML, with each space as `&nbsp;` and each newline as `<br>`."""
    return escape(text).replace(" ", "&nbsp;").replace("\n", "<br>")
