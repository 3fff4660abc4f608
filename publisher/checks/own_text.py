"""Recognizes the publication's own addresses and standing text, which need no source."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from publisher.checks.sentences import Sentence, split_sentences
from publisher.checks.text_search import URL_PATTERN, find_urls, page_key
from publisher.domain.posts import Content
from publisher.domain.text import fold

# A way out of the site's folder, or another host in the query, as a redirect would take.
_LEADS_AWAY = re.compile(r"\.\.|//|\\|\?.*[^\W\d][.。]|\?.*\.[^\W\d]|\?.*[:%]", re.DOTALL)
_MAX_ADDRESS = 500


def is_own_address(address: str, own_sites: Iterable[str]) -> bool:
    """Tell whether an address is one of these sites or a page under one, and names no other."""
    page = page_key(address)
    return len(page) <= _MAX_ADDRESS and any(
        page.startswith(site)
        and (rest := page.removeprefix(site))[:1] in ("", "/", "&" if "?" in site else "?")
        and not _LEADS_AWAY.search(unquote(rest.replace("&", "?", 1) if "?" in site else rest))
        for site in map(page_key, own_sites)
    )


def remove_own_addresses(text: str, own_sites: Sequence[str]) -> str:
    """Return the text without the bare addresses of these sites."""
    return URL_PATTERN.sub(
        lambda found: found[0].removeprefix(_find_own_address(found[0], own_sites)), text
    )


def _find_own_address(text: str, own_sites: Sequence[str]) -> str:
    """Return the address that the text starts with if it is one of these sites', or ""."""
    address = next(find_urls(text), "")
    return address if is_own_address(address, own_sites) else ""


def find_standing_sentences(sentences: Iterable[Sentence], lines: Iterable[str]) -> set[str]:
    """Return, as typed, the sentences that repeat a sentence of the standing `lines`.

    Emphasis, spacing, case and the closing mark may differ. The words and links may not.
    """
    known = {_identify(each) for line in lines for each in split_sentences(Content("", line))}
    return {each.raw for each in sentences if known and _identify(each) in known}


def _identify(sentence: Sentence) -> tuple[str, tuple[str, ...]]:
    """Return a sentence's words in one spelling, and its addresses exactly."""
    words = "".join(fold(sentence.shown).split()).rstrip(".。!")
    return words, (*sentence.links, *find_urls(sentence.shown))
