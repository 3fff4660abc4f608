"""The product's own messages, as the desk shows them."""

import re

from markupsafe import Markup, escape

from publisher.desk.words import language
from publisher.i18n import Msg, translate_parts
from publisher.phrases import Piece, pieces

_COMMAND = re.compile(r"`([^`\n]+)`")


def worded(message: object) -> Markup:
    """For errors, flags' reasons, notes and the like, which are made and stored in English."""
    if isinstance(message, Msg):
        parts = translate_parts(message, language(), on_desk=True)
        return Markup("".join(_piece_html(Piece(part.text, part.is_value)) for part in parts))
    return Markup("".join(map(_piece_html, pieces(str(message), language()))))


def _piece_html(piece: Piece) -> str:
    """Escape one piece of a message, showing backticked commands in our own words as code."""
    text = str(escape(piece.text))
    return text if piece.blank else _COMMAND.sub(r"<code>\1</code>", text)
