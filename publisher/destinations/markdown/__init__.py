"""A folder of Markdown files with front matter, as static-site generators read them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from publisher.destinations.declaration import DestinationType
from publisher.destinations.markdown.settings import MarkdownSettings

if TYPE_CHECKING:
    from publisher.destinations.contract import Destination, DestinationContext


def _build(settings: MarkdownSettings, context: DestinationContext) -> Destination:
    """Import and build the destination."""
    from publisher.destinations.markdown.destination import MarkdownFolder

    return MarkdownFolder(settings, context)


TYPE = DestinationType(label="Markdown", settings=MarkdownSettings, build=_build)
