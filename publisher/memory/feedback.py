"""What the editor did to a model's article, cut down to what a lesson could be drawn from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from operator import eq

from publisher.domain.articles import Origin, Revision
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.diff import Matcher
from publisher.domain.posts import Content
from publisher.domain.states import ArticleStatus
from publisher.domain.text import one_line, shorten
from publisher.storage.lessons import Decision
from publisher.storage.store import Store

_CHANGES_AN_ARTICLE = 8
_CHARACTERS = 240
_CONTEXT = 40
_BETWEEN_SENTENCES = re.compile(r"\n+|(?<=[。！？])|(?<=[.!?])\s+")


@dataclass(frozen=True)
class Change:
    place: str  # title, digest or body
    before: str  # empty for an addition
    after: str  # empty for a cut


@dataclass(frozen=True)
class Feedback:
    article: int
    title: str
    rejected_for: str | None
    requests: tuple[str, ...]
    changes: tuple[Change, ...]


def feedback_in(store: Store, decisions: Sequence[Decision]) -> list[Feedback]:
    """Of each article that has any. Nothing that was studied before is told again."""
    first = {each.article_id: each for each in reversed(decisions)}
    last = {each.article_id: each for each in decisions}
    found = (_feedback(store, first[article], last[article]) for article in last)
    return [each for each in found if each]


def _feedback(store: Store, first: Decision, last: Decision) -> Feedback | None:
    revisions = store.articles.revisions(last.article_id)
    revisions = revisions[: int(last.detail.get("revision", len(revisions)))]
    if revisions[0].origin is not Origin.MODEL:
        return None
    studied = store.lessons.revision_studied(first)
    reason = last.detail.get("reason") if last.action == ArticleStatus.REJECTED else None
    feedback = Feedback(
        last.article_id,
        shorten(revisions[-1].content.title, _CHARACTERS),
        reason and shorten(reason, _CHARACTERS),
        tuple(shorten(one_line(r.view), _CHARACTERS) for r in revisions[studied:] if r.view)[-3:],
        tuple(_by_hand(revisions[max(studied, 1) - 1 :]))[:_CHANGES_AN_ARTICLE],
    )
    return feedback if reason or feedback.requests or feedback.changes else None


def _by_hand(revisions: Sequence[Revision]) -> Iterator[Change]:
    """Each spell of editing as one, the latest first. What the writer reworked is left out."""
    starts = [n for n, each in enumerate(revisions) if not n or each.origin is Origin.MODEL]
    for start, end in reversed(list(pairwise([*starts, len(revisions)]))):
        yield from changes_between(revisions[start].content, revisions[end - 1].content)


def changes_between(before: Content, after: Content) -> Iterator[Change]:
    for place in ("title", "digest"):
        if getattr(before, place) != getattr(after, place):
            yield _change(place, getattr(before, place), getattr(after, place))
    old, new = _sentences(before.markdown), _sentences(after.markdown)
    for kind, start, end, new_start, new_end in Matcher(old, new).get_opcodes():
        if kind != "equal":
            yield _change("body", " ".join(old[start:end]), " ".join(new[new_start:new_end]))


def _sentences(markdown: str) -> list[str]:
    sentences = _BETWEEN_SENTENCES.split(CITATION_GROUP.sub("", markdown))
    return list(filter(None, map(one_line, sentences)))


def _change(place: str, before: str, after: str) -> Change:
    """A long text is shown from just before where it starts to differ."""
    long = max(len(before), len(after)) > _CHARACTERS
    shared = len(list(takewhile(bool, map(eq, before, after))))
    skipped = max(shared - _CONTEXT, 0) if long else 0
    shown = (shorten("…" * bool(skipped) + each[skipped:], _CHARACTERS) for each in (before, after))
    return Change(place, *shown)
