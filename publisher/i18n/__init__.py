"""Messages: made in English with `msg`, stored as an id and values, and translated on display."""

from publisher.i18n.catalogue import translate, translate_parts
from publisher.i18n.message import (
    Msg,
    Text,
    advice,
    join,
    keeps_translation,
    msg,
    plural,
)

__all__ = [
    "Msg",
    "Text",
    "advice",
    "join",
    "keeps_translation",
    "msg",
    "plural",
    "translate",
    "translate_parts",
]
