"""Builds a feed's name and its items, in the same way for RSS, Atom and JSON Feed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from publisher.domain.stories import Item
from publisher.domain.text import one_line, shorten
from publisher.sources.contract import MAX_TITLE_LENGTH, Payload
from publisher.sources.urls import short_hash

_MAX_MADE_UP_TITLE_LENGTH = 80


def feed_name(title: str, base: str, payload: Payload) -> str:
    """Return the feed's title, or else its host or its file's name."""
    name = one_line(title) or urlsplit(base).hostname or Path(payload.origin).stem
    return shorten(name, MAX_TITLE_LENGTH)


def entry_item(
    key: str, title: str, url: str | None, published: datetime | None, text: str, label: str = ""
) -> Item | None:
    """Build an item from a feed entry, making up a missing title or key; None if it is blank.

    `label` names what else the entry holds, such as a picture.
    """
    key, title, label = one_line(key), shorten(one_line(title), MAX_TITLE_LENGTH), one_line(label)
    if not (key or title or url or published or text or label):
        return None
    title = (
        title or shorten(one_line(text) or label, _MAX_MADE_UP_TITLE_LENGTH) or url or "(untitled)"
    )
    return Item(key or url or short_hash(title + text), title, url, published, text=text)


def distinct(entries: Iterable[Item | None]) -> Iterator[Item]:
    """Yield the items that are not None, adding a suffix to any key that several share.

    Some feeds give several entries one id or one link.
    """
    items = [item for item in entries if item]
    uses = Counter(item.key for item in items)
    seen: Counter[str] = Counter()
    for item in items:
        key = item.key
        if uses[key] > 1:
            key += " " + short_hash(f"{item.url} {item.title}")
        seen[key] += 1
        yield replace(item, key=key if seen[key] == 1 else f"{key} {seen[key]}")
