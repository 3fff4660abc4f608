"""The XML reader that feedparser is given."""

from typing import Any
from xml.sax.expatreader import ExpatParser


class _JoiningParser(ExpatParser):
    """Hands over text in one piece. Escaped HTML otherwise costs a call for every `&lt;`."""

    _parser: Any

    def reset(self) -> None:
        super().reset()
        self._parser.buffer_text = True


def create_parser() -> ExpatParser:
    """`xml.sax` looks for this name."""
    return _JoiningParser()
