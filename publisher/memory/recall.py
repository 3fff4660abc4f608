"""Indexes past articles and notes, and searches them by keywords and by embeddings.

The index is derived and catches up before each search, so nothing that writes need know of it.
"""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import TypeVar
from zoneinfo import ZoneInfo

from publisher.domain.articles import Article, Format, Origin
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.errors import OutsideError
from publisher.domain.memories import ARCHIVE, RecallResult, SearchEntry
from publisher.domain.posts import Content
from publisher.domain.questions import find_subject
from publisher.domain.terms import shorten_to_lead
from publisher.domain.text import fold, one_line
from publisher.memory.matches import build_matches, list_distinct_posts
from publisher.memory.semantic_index import SemanticIndex
from publisher.render.markdown import plain_text
from publisher.storage.store import Store
from publisher.storage.word_search import WordMatches

PAGE_SIZE = 6
MAX_PAGE = 1000  # No search finds enough to fill more.
_MAX_OPENING_LENGTH = 2000
_MAX_TERM_LENGTH = 40
T = TypeVar("T")

_MAX_QUERY_LENGTH = 300
# Of a workflow's entries, and of the archive's: the best matches, and any among the latest.
_MAX_BEST, _MAX_LATEST = 1000, 1000
_MIN_SHARE, _MIN_SHARE_OF_TEXT, _MIN_SIMILARITY = 0.3, 0.4, 0.3
_MAX_READ = 60  # of the best, whose texts are searched for the query word for word
_TITLE_WEIGHT, _PHRASE_WEIGHT = 0.2, 0.1
_RECENCY_WEIGHT, _HALF_LIFE_DAYS = 0.4, 60
_SECONDS_TO_EMBED = 5


@dataclass(frozen=True)
class KeywordIndex:
    """Keeps one workflow's keyword index in step with its articles, history and notes."""

    store: Store
    workflow: str
    zone: ZoneInfo
    split: Callable[[str], set[str]]  # a line into its terms

    def index_terms(self, text: str) -> set[str]:
        """Tokenize a text into the set of terms that the index uses."""
        lines = text.splitlines()
        return {
            term for line in lines for term in self.split(line) if len(term) <= _MAX_TERM_LENGTH
        }

    def catch_up(self) -> None:
        """Index the articles, imported history and notes that are new or have changed."""
        self.store.indexer.update_articles(self._describe_article)
        self.store.indexer.update_readings(self.index_terms)
        self.store.indexer.update_notes(self.workflow, self.index_terms)

    def _describe_article(self, article: Article, content: Content) -> dict[SearchEntry, set[str]]:
        """Map each of an article's entries to its index terms."""
        return {
            entry: self.index_terms(f"{entry.text}\n{content.short_title}")
            for entry in self._build_entries(article, content)
        }

    def _build_entries(self, article: Article, content: Content) -> Iterator[SearchEntry]:
        """Yield an article's index entries: its own, and one per source of a roundup or digest."""
        topic = article.topic
        day = article.created_at.astimezone(self.zone).date()
        whole = SearchEntry(one_line(content.title), "", "", day, article.id, article.revision)
        if topic is None or not (topic.origin is Origin.DIGEST or topic.format is Format.ROUNDUP):
            opening = plain_text(CITATION_GROUP.sub("", content.markdown[:_MAX_OPENING_LENGTH]))
            yield replace(whole, story=topic.title if topic else "", lead=shorten_to_lead(opening))
            return
        yield whole
        for document_id in topic.documents:
            source = self.store.items.document(document_id)
            lead = shorten_to_lead(" ".join(source.passages[:3]))
            yield replace(whole, story=one_line(source.title), lead=lead, document_id=document_id)


@dataclass
class Recall:
    """Searches one workflow's past articles and notes, by keywords and by embeddings."""

    index: KeywordIndex
    today: date
    semantic: SemanticIndex | None = None
    problem: str | None = None  # why `semantic` was given up

    def try_semantic(self, work: Callable[[SemanticIndex], T]) -> T | None:
        """Run `work` with the embedding search, or return None if there is none or it fails.

        After one failure only keywords are used, so that no wait repeats.
        """
        try:
            return work(self.semantic) if self.semantic else None
        except OutsideError as error:
            self.semantic, self.problem = None, str(error)
            return None

    def search(self, query: str, page: int = 1, size: int = PAGE_SIZE) -> RecallResult:
        """Return one page of the past articles and notes that best match the query."""
        return search_memories([self], query, page, size)

    def find(self, subject: str, in_archive: Mapping[int, float]) -> "_Found":
        """Score this workflow's entries by words and meaning, beside the archive's by words."""
        store, workflow = self.index.store, self.index.workflow
        self.index.catch_up()
        scores = _score_words(store.search_index.match_words(workflow, subject), _MIN_SHARE)
        notes = store.search_index.list_notes(workflow)
        noted = {n: scores.pop(n, 0) for n in notes}
        noted |= {n: 1 for n, note in notes.items() if _is_character_in(subject, note.text)}
        scores = _shortlist(store, workflow, scores) | dict(in_archive)
        waiting = self.try_semantic(lambda semantic: semantic.catch_up(_SECONDS_TO_EMBED))
        near = self.try_semantic(lambda semantic: semantic.find_nearest(*semantic.embed([subject])))
        for entry_id, similarity in (near or {}).items():
            if similarity >= _MIN_SIMILARITY:
                own = noted if entry_id in notes else scores
                own[entry_id] = own.get(entry_id, 0) + similarity
        return _Found(scores, {notes[n]: s for n, s in noted.items() if s}, waiting or 0)


@dataclass(frozen=True)
class _Found:
    """What one workflow's search found, with scores that take no account of age."""

    posts: Mapping[int, float]  # by the id of an entry
    notes: Mapping[SearchEntry, float]
    waiting: int


def search_memories(
    recalls: Sequence[Recall], query: str, page: int = 1, size: int = PAGE_SIZE
) -> RecallResult:
    """Search the archive and these workflows' memories as one, and return one page.

    The query may be a few words, or a question such as "have we written about chips?".
    """
    subject = find_subject(one_line(query)[:_MAX_QUERY_LENGTH])
    if not subject:
        return RecallResult((), {})
    store, start = recalls[0].index.store, (min(max(page, 1), MAX_PAGE) - 1) * size
    store.archive.catch_up()
    words = store.search_index.match_words(ARCHIVE, subject)
    in_archive = _shortlist(store, ARCHIVE, _score_words(words, _MIN_SHARE_OF_TEXT))
    found = [recall.find(subject, in_archive) for recall in recalls]
    scores = {n: max(each.posts.get(n, 0) for each in found) for one in found for n in one.posts}
    days = store.search_index.find_days(scores)
    ranked = _rank(scores, days, recalls[0].today)
    if len(words.weights) > 1:  # In a long text, the same words may be far apart.
        best = ranked[:_MAX_READ]
        scores |= {n: scores[n] + _PHRASE_WEIGHT for n in store.archive.find_quoting(best, subject)}
        ranked[:_MAX_READ] = _rank(scores, {n: days[n] for n in best}, recalls[0].today)
    posts = list(islice(list_distinct_posts(store, ranked), start, start + size + 1))
    noted = {note: score for each in found for note, score in each.notes.items()}
    notes = sorted(noted, key=lambda note: (-noted[note], note.title))[start:]
    return RecallResult(
        tuple(build_matches(store, recalls[0].index.zone, posts[:size], words.weights)),
        {note.title: note.lead for note in notes[:size]},
        any(recall.semantic for recall in recalls),
        sum(each.waiting for each in found),
        next((recall.problem for recall in recalls if recall.problem), None),
        more=max(len(posts), len(notes)) > size,
    )


def _score_words(words: WordMatches, min_share: float) -> dict[int, float]:
    """Score entries on how much of the query they hold, anywhere and in their titles.

    The share counts twice, so that no part of a query, however new, outranks the whole of it.
    """
    return {
        n: share * ((1 - _TITLE_WEIGHT) * share + _TITLE_WEIGHT * words.in_title.get(n, 0))
        for n, share in words.anywhere.items()
        if share >= min_share
    }


def _is_character_in(subject: str, text: str) -> bool:
    """Tell whether the subject is one character, which is no term, and the text holds it."""
    return len(subject) == 1 and fold(subject) in fold(text)


def _shortlist(store: Store, workflow: str, scores: dict[int, float]) -> dict[int, float]:
    """Keep the best of very many matches, and the latest, which their age may lift past those."""
    if len(scores) <= _MAX_BEST:
        return scores
    best = [n for _, n in heapq.nlargest(_MAX_BEST, zip(scores.values(), scores, strict=True))]
    latest = store.search_index.list_latest(workflow, _MAX_LATEST)
    return {n: scores[n] for n in (*best, *latest) if n in scores}


def _rank(scores: Mapping[int, float], days: Mapping[int, date | None], today: date) -> list[int]:
    """Order entries by their scores, of which a part fades with age. Undated ones count as old."""

    def weigh(entry_id: int) -> tuple[float, date, int]:
        day = days[entry_id] or date.min
        freshness = 0.5 ** (max((today - day).days, 0) / _HALF_LIFE_DAYS)
        return scores[entry_id] * (1 - _RECENCY_WEIGHT * (1 - freshness)), day, entry_id

    return sorted(days, key=weigh, reverse=True)
