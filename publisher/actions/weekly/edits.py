"""Measures how much of the model's drafts had to be changed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from publisher.articles.notices import AUTHORS
from publisher.domain.articles import Origin
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.diff import Matcher
from publisher.domain.text import HAN
from publisher.render.places import strip_pictures
from publisher.storage.articles import Articles
from publisher.storage.store import Store
from publisher.storage.weeks import DecidedArticle

# Markup and quotation marks are left out: an editor at a destination respells them unasked.
_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+|[,.!?;:，。！？；：、]")
_LINK_TARGET = re.compile(r"(?<=\])\([^)\s]*\)")
_AFTER_SENTENCE = re.compile(r"\n|(?<=[。！？.!?])")


@dataclass(frozen=True)
class Edits:
    """How much was changed in the model's drafts that people approved."""

    drafts: int
    untouched: int
    untouched_share: float
    changed_share: float  # of all their words together


def measure_edits(store: Store, decided: Sequence[DecidedArticle]) -> Edits | None:
    """Compare each draft that a person approved with its text now. Return None if there is none.

    So edits made at a destination count, even after the approval, as do rewrites on request.
    """
    counts = [
        _count_changed_words(store.articles, each.id, each.revision)
        for each in decided
        if each.origin is Origin.MODEL and not (each.is_rejected or each.is_automatic)
    ]
    if not counts:
        return None
    untouched = sum(not changed for changed, _ in counts)
    changed, words = map(sum, zip(*counts, strict=True))
    return Edits(len(counts), untouched, untouched / len(counts), changed / max(words, 1))


@lru_cache(maxsize=512)  # A revision's text never changes.
def _count_changed_words(articles: Articles, article_id: int, latest: int) -> tuple[int, int]:
    """Return how many words of an article's title and body were changed, and out of how many.

    Choosing pictures, or another of the headlines on offer, changes nothing.
    """
    revisions = articles.revisions(article_id)[:latest]
    # A retried run stores its text again, before any person has had a part in it.
    retried = takewhile(lambda each: each.author == AUTHORS[Origin.MODEL], revisions[1:])
    draft, final = [revisions[0], *retried][-1], revisions[-1].content
    is_offered = any(each.title == final.title for each in draft.report.headlines)
    title = final.title if is_offered else draft.content.title
    return _compare_texts(f"{title}\n{draft.content.markdown}", f"{final.title}\n{final.markdown}")


def _compare_texts(before: str, after: str) -> tuple[int, int]:
    """Return how many words differ, and out of how many. A word that is replaced counts once."""
    old = _split_sentences(before)
    new = old if after == before else _split_sentences(after)
    changed = kept = 0
    # Sentences first, since matching Chinese characters across a whole article is slow and loose.
    for kind, start, end, new_start, new_end in Matcher(old, new, autojunk=False).get_opcodes():
        was, now = " ".join(old[start:end]).split(), " ".join(new[new_start:new_end]).split()
        same = len(was)
        if kind != "equal":
            same = sum(
                each.size for each in Matcher(was, now, autojunk=False).get_matching_blocks()
            )
        kept, changed = kept + same, changed + max(len(was), len(now)) - same
    return changed, changed + kept


def _split_sentences(markdown: str) -> list[str]:
    """Split Markdown into sentences, each as its words with a space between them."""
    text = _LINK_TARGET.sub("", CITATION_GROUP.sub("", strip_pictures(markdown)))
    return list(filter(None, (" ".join(_WORD.findall(s)) for s in _AFTER_SENTENCE.split(text))))
