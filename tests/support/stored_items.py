"""Stored items, made without a database."""

from datetime import UTC, datetime, timedelta
from itertools import count

from publisher.domain.stories import SourceItem, StoredItem
from publisher.sources.urls import hash_item_identity

NOW = datetime(2026, 8, 22, 12, tzinfo=UTC)
_ids = count(1)


def make_item(title, source=None, *, lead="", url=None, days=0, has_page=True, standing=None):
    """Make a stored item. By default it has a source and a site of its own."""
    number = next(_ids)
    source = source or f"source{number}"
    url = url or f"https://{source}.example/{number}"
    identity = hash_item_identity(SourceItem("", title, url, has_page=has_page))
    published = NOW - timedelta(days=days)
    return StoredItem(
        number, source, source, identity, title, lead, url, published, NOW, None, standing, has_page
    )
