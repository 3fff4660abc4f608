"""What every format of feed shares: it gets a name, and each entry a title and its own key."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from publisher.domain.stories import Item
from publisher.domain.text import one_line, shorten
from publisher.sources.contract import LONGEST_TITLE, Payload
from publisher.sources.urls import short_hash

_LONGEST_MADE_UP_TITLE = 80


def feed_name(title: str, base: str, payload: Payload) -> str:
    name = one_line(title) or urlsplit(base).hostname or Path(payload.origin).stem
    return shorten(name, LONGEST_TITLE)


def entry_item(
    key: str, title: str, url: str | None, published: datetime | None, text: str, label: str = ""
) -> Item | None:
    """None if the entry is blank. `label` names what else it holds, such as a picture."""
    key, title, label = one_line(key), shorten(one_line(title), LONGEST_TITLE), one_line(label)
    if not (key or title or url or published or text or label):
        return None
    title = title or shorten(one_line(text) or label, _LONGEST_MADE_UP_TITLE) or url or "(untitled)"
    return Item(key or url or short_hash(title + text), title, url, published, text=text)


def distinct(entries: Iterable[Item | None]) -> Iterator[Item]:
    """Some feeds give several entries one id or one link."""
    items = [item for item in entries if item]
    uses = Counter(item.key for item in items)
    seen: Counter[str] = Counter()
    for item in items:
        key = item.key
        if uses[key] > 1:
            key += " " + short_hash(f"{item.url} {item.title}")
        seen[key] += 1
        yield replace(item, key=key if seen[key] == 1 else f"{key} {seen[key]}")
