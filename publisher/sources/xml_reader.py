"""Provides a faster SAX parser for feedparser to use."""

from typing import Any
from xml.sax.expatreader import ExpatParser


class _BufferingParser(ExpatParser):
    """An Expat parser that hands over each run of text in one piece.

    Escaped HTML otherwise costs a call for every `&lt;`.
    """

    _parser: Any

    def reset(self) -> None:
        super().reset()
        self._parser.buffer_text = True


def create_parser() -> ExpatParser:
    """Return a SAX parser that buffers text. `xml.sax` looks for this name."""
    return _BufferingParser()
