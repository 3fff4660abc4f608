"""Which article of a draft is ours.

Articles have no ids, and a person may reorder them or change any one field. So an article is
known by its cover, its title and its sentences together.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from hashlib import sha256
from typing import Self

from publisher.destinations.wechat.articles import Article, body_text

_SENTENCES_KEPT = 12
_SENTENCE_END = re.compile(r"[。！？；.!?;\[\]]")


@dataclass(frozen=True)
class Marks:
    """The cover, title and sentence hashes by which an article is recognized in a draft."""

    cover: str
    title: str
    sentences: str  # short hashes of its longest, with spaces between

    @classmethod
    def of(cls, held: Sequence[Article], index: int) -> Self:
        """Take the marks of the article at `index` in a draft.

        Leaves out what its neighbours say too, such as the closing notice.
        """
        article = held[index]
        shared = {
            s for at, other in enumerate(held) if at != index for s in _sentence_hashes(other)
        }
        own = [sentence for sentence in _sentence_hashes(article) if sentence not in shared]
        cover, title = article.get("thumb_media_id") or "", article.get("title") or ""
        return cls(cover, title, " ".join(own[:_SENTENCES_KEPT]))

    @classmethod
    def kept_in(cls, details: Mapping[str, str]) -> Self:
        """Rebuild the marks that are stored in a remote's details or in the ledger."""
        return cls(*(details.get(field.name, "") for field in fields(cls)))


def place_of(
    held: Sequence[Article], known: Sequence[Marks], covers: Collection[str], was_alone: bool
) -> int | None:
    """Return the index of the one article that surely matches the `known` marks, or None.

    Any of `covers` counts as its cover. A cover or a title proves nothing alone among several
    articles: a person may reuse either.
    """
    scores = [max(_match_score(article, marks, covers) for marks in known) for article in held]
    best = max(scores, default=0)
    enough = 1 if was_alone and len(held) == 1 else 2
    return scores.index(best) if best >= enough and scores.count(best) == 1 else None


def _match_score(article: Article, marks: Marks, covers: Collection[str]) -> int:
    """Score an article against marks: 1 for the cover, 1 for the title, 2 for most sentences."""
    cover, sought = article.get("thumb_media_id"), set(marks.sentences.split())
    same_cover = bool(cover) and (cover == marks.cover or cover in covers)
    same_title = bool(marks.title) and article.get("title") == marks.title
    same_text = 2 * len(sought.intersection(_sentence_hashes(article))) > len(sought)
    return same_cover + same_title + 2 * same_text


def _sentence_hashes(article: Article) -> list[str]:
    """Return hashes of an article's sentences, the longest first.

    Spaces and markup don't count: the editor rewrites both.
    """
    pieces = dict.fromkeys(_SENTENCE_END.split("".join(body_text(article).split())))
    longest_first = sorted(filter(None, pieces), key=len, reverse=True)
    return [sha256(piece.encode()).hexdigest()[:8] for piece in longest_first]
