"""Finds web addresses in text, and tells when two name the same page."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from publisher.domain.urls import path_and_query

_REST = r"[^\s<>\"`“”‘’…，。；：！？、（）【】《》「」|\\]*+"
ADDRESS = re.compile(rf"(?:https?://|(?<![A-Za-z0-9.@/-])www\.)[\w\[]{_REST}", re.IGNORECASE)
# A source may also name a page as `github.com/a/b`.
_WITHOUT_SCHEME = re.compile(
    rf"(?<![A-Za-z0-9.@/-])(?:[A-Za-z0-9-]{{1,63}}+\.){{1,6}}[a-z]{{2,12}}(?:/{_REST})?"
)
# Chinese prose follows an address with no space, but a path may be Chinese too.
_PROSE = re.compile(r"(?<=[A-Za-z0-9])[^\x00-\x7f]|\]\(")


def addresses_in(text: str) -> Iterator[str]:
    """Yield each web address in the text, without the punctuation or prose that follows it."""
    position = 0
    while found := ADDRESS.search(text, position):
        address = _PROSE.split(found[0], maxsplit=1)[0]
        position = found.start() + len(address)
        yield _strip_trailing_punctuation(address)


def pages_named_in(text: str) -> set[str]:
    """Return the `page_key` of every possible reading of each web address in a source's text."""
    whole = [*ADDRESS.findall(text), *_WITHOUT_SCHEME.findall(text)]
    short = [re.split(r"[^!-~]", each, maxsplit=1)[0] for each in whole]
    return {
        page_of(_strip_trailing_punctuation(each)) for each in (*whole, *short, *addresses_in(text))
    }


def page_of(address: str) -> str:
    """Normalize an address to a key that ignores scheme, `www.`, escapes, tracking and anchor."""
    if address.lower().startswith("mailto:"):
        return address.lower()
    try:
        parts = urlsplit(address if re.match(r"(?i)https?://", address) else f"//{address}")
    except ValueError:
        return address
    host = re.sub(r"^www\.|:(?:80|443)$", "", parts.netloc.lower())
    if not host.isascii():
        labels = host.split(".")
        host = ".".join(
            x if x.isascii() else f"xn--{x.encode('punycode').decode()}" for x in labels
        )
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    return f"{host}{path_and_query(host, parts)}{route}"


def _strip_trailing_punctuation(address: str) -> str:
    """Remove a sentence's punctuation and unmatched closing brackets from an address's end."""
    spare = {")": address.count(")") - address.count("("), "]": address.count("]")}
    spare["]"] -= address.count("[")
    end = len(address)
    while end and ((last := address[end - 1]) in ".,;:!?'*" or spare.get(last, 0) > 0):
        spare[last] = spare.get(last, 0) - 1
        end -= 1
    return address[:end]
