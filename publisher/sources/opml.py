"""Reads and writes OPML, the list of subscriptions that feed readers exchange."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from pathlib import Path

import listparser

from publisher.config.files import MAX_TEXT_BYTES, decode, read_bytes
from publisher.domain.errors import UsageError
from publisher.domain.text import one_line, shorten
from publisher.sources.urls import web_link

MAX_FEEDS = 10_000
_MAX_NAME_LENGTH = 200
_MAX_ADDRESS_LENGTH = 4000
_PROLOG = re.compile(r"<\?xml[^<>]*>|<!--.*?(?:-->|\Z)", re.DOTALL)
_DECLARED = re.compile(rb"""\s*<\?xml[^<>]*encoding=["']([\w-]+)""")
_ADDRESS = re.compile(r"""(\sxmlUrl\s*=\s*)("[^"]*"|'[^']*')""", re.IGNORECASE)
_ANY_ADDRESS = re.compile(r"""\s((?:xml|html)?Url)\s*=\s*("[^"]*"|'[^']*')""", re.IGNORECASE)
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


@dataclass(frozen=True)
class Subscription:
    url: str
    name: str = ""


@dataclass(frozen=True)
class Outline:
    """The feeds in an OPML file, and an account of the rows that were left out."""

    feeds: tuple[Subscription, ...]
    repeated: int  # rows with the address of an earlier one
    unusable: tuple[str, ...]  # each names its row, and says why


def opml_text(path: Path) -> str:
    """Read an OPML file and return its decoded text."""
    return decode_opml(read_bytes(path, limit=MAX_TEXT_BYTES), str(path))


def decode_opml(saved: bytes, origin: str) -> str:
    """Decode OPML bytes as UTF-8, or else in the declared or a guessed encoding.

    A few Chinese names are too little to tell an encoding by, so a declared one counts.
    """
    if len(saved) > MAX_TEXT_BYTES:
        raise UsageError(f"{origin} is over the limit of {MAX_TEXT_BYTES / 1e6:g} MB. Split it.")
    text = decode(saved, origin, advice="Export OPML from your feed reader.")
    is_utf8 = saved.decode(errors="ignore").encode() == saved
    if not is_utf8 and (declared := _DECLARED.match(saved)):
        with suppress(UnicodeError, LookupError):
            return saved.decode(declared[1].decode())
    return text


def read_opml(text: str, origin: str) -> Outline:
    """Parse OPML into its feeds and its unusable rows; raise if it is not OPML or is cut off."""
    text = _PROLOG.sub("", text)
    if not re.search(r"<opml[\s>]", text, re.IGNORECASE):
        raise UsageError(f"{origin} is not OPML. Export the subscriptions from your feed reader.")
    if not re.search(r"</opml\s*>", text, re.IGNORECASE):
        raise UsageError(f"{origin} is cut off: it has no </opml>. Export it again.")
    addresses = [found[2][1:-1].strip() for found in _ADDRESS.finditer(text)]
    if len(addresses) > MAX_FEEDS:
        raise UsageError(f"{origin} has over {MAX_FEEDS:,} feeds. Split it.")
    # listparser reads it as HTML: it would guess the encoding, and see a sign in `?a=1&copy`.
    safe = _BARE_AMPERSAND.sub("&amp;", text)
    parsed = listparser.parse(f'<?xml version="1.0" encoding="UTF-8"?>{safe}'.encode())
    feeds, unusable = [], []
    for row in parsed["feeds"]:
        url = web_link(re.sub("(?i)^feed:(?=//)", "http:", row["url"]).removeprefix("feed:"))
        if url and len(url) <= _MAX_ADDRESS_LENGTH:
            name = "" if row["title"] == row["url"] else row["title"]
            feeds.append(Subscription(url, shorten(one_line(name), _MAX_NAME_LENGTH)))
        else:
            unusable.append(_describe_unusable_row(row, "its address is not an http(s) one"))
    unusable += [
        _describe_unusable_row(row, "it is a link or another list, not a feed")
        for row in parsed["lists"]
    ]
    unusable += [
        _describe_unusable_row(row, "it names a site but no feed")
        for row in parsed["opportunities"]
    ]
    unusable += ["A row with no xmlUrl"] * _count_rows_without_url(text)
    given = list(filter(None, addresses))
    return Outline(tuple(feeds), len(given) - len(set(given)), tuple(unusable))


def _count_rows_without_url(text: str) -> int:
    """Count the rows with no feed address, which listparser skips or takes for folders."""
    count = 0
    for row in re.findall(r"<outline\s[^<>]*", text, re.IGNORECASE):
        given = {name.lower(): value[1:-1].strip() for name, value in _ANY_ADDRESS.findall(row)}
        if given.get("htmlurl"):
            count += given.keys() == {"htmlurl"} and row.endswith("/")
        else:
            count += given.get("xmlurl") == ""
    return count


def _describe_unusable_row(row: dict[str, str], reason: str) -> str:
    """Return a line that names an OPML row and says why it cannot be imported."""
    label = one_line(f"{row['title']} ({row['url']})" if row["title"] else row["url"])
    return f"{shorten(label, _MAX_NAME_LENGTH)}: {reason}"


def write_opml(title: str, feeds: Iterable[Subscription]) -> str:
    """Return an OPML 2.0 document that lists the feeds."""
    rows = []
    for feed in feeds:
        name, url = escape(one_line(feed.name or feed.url)), escape(one_line(feed.url))
        rows.append(f'    <outline type="rss" text="{name}" title="{name}" xmlUrl="{url}"/>\n')
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<opml version="2.0">\n'
        f"  <head><title>{escape(one_line(title))}</title></head>\n"
        f"  <body>\n{''.join(rows)}  </body>\n</opml>"
    )
