"""Compares a digest with the body that it was written for, once that body has changed."""

import re
from itertools import groupby

from publisher.domain.flags import Flag, Report
from publisher.domain.posts import Content
from publisher.domain.text import HAN_CHARACTER, tokenize
from publisher.i18n import msg
from publisher.render.markdown import plain_text

MAX_WORDS_NAMED = 5


def check_digest(content: Content, digested_body: str) -> Report:
    """Flag a digest that repeats words which the body has lost since it was `digested_body`.

    Code cannot tell whether any other change bears on the digest, so it is shown with no flag.
    """
    if not content.digest or digested_body == content.markdown:
        return Report()
    before, after = plain_text(digested_body), plain_text(content.markdown)
    if before == after:
        return Report()
    if lost := _lost_words(content.digest, set(tokenize(before)) - set(tokenize(after))):
        words = ", ".join(lost[:MAX_WORDS_NAMED])
        reason = msg("The digest still says “{words}”, which the text no longer does.", words=words)
        return Report((Flag("digest", content.digest, reason),))
    shown = msg(
        "The text has changed since its digest was written: “{digest}”.", digest=content.digest
    )
    return Report(skipped=(shown,))


def _lost_words(digest: str, lost: set[str]) -> list[str]:
    """Return the digest's words whose terms are lost, as the digest spells them."""
    words = []
    runs = groupby(tokenize(digest), lambda term: (term in lost, bool(HAN_CHARACTER.match(term))))
    for (is_lost, is_chinese), group in runs:
        run = list(group)
        if is_lost and not is_chinese:
            words += run
        elif is_lost and len(run) > 1:  # A lone pair of characters may only straddle two words.
            words.append(_join_bigrams(run))
    found = ((word, re.search(re.escape(word), digest, re.IGNORECASE)) for word in words)
    return list(dict.fromkeys(match[0] if match else word for word, match in found))


def _join_bigrams(pairs: list[str]) -> str:
    """Join overlapping pairs of Chinese characters back into the words that they came from."""
    text = pairs[0]
    for pair in pairs[1:]:
        text += pair[1:] if text[-1] == pair[0] else f" {pair}"
    return text
