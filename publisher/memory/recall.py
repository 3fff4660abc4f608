"""Finds past articles and notes by their words and, with an embedding model, by their meaning."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from publisher.domain.errors import OutsideError
from publisher.domain.memories import RecallResult, SearchEntry
from publisher.domain.text import fold, one_line, title_key
from publisher.memory.indexing import KeywordIndex
from publisher.memory.meaning import SemanticIndex

T = TypeVar("T")

MAX_FOUND = 6
_QUERY_CHARACTERS = 300
_RAREST_TERMS = 16
_MAX_MEMOS_PER_TERM = 2000
_MAX_CANDIDATES = 100
_MIN_SHARE, _MIN_LIKENESS = 0.3, 0.3
_SECONDS_TO_EMBED = 5


@dataclass
class Recall:
    """Searches one workflow's past articles and notes, by keywords and by embeddings."""

    index: KeywordIndex
    meaning: SemanticIndex | None = None
    problem: str | None = None  # why `meaning` was given up

    def by_meaning(self, work: Callable[[SemanticIndex], T]) -> T | None:
        """Run `work` with the embedding search, or return None if there is none or it fails.

        After one failure only keywords are used, so that no wait repeats.
        """
        try:
            return work(self.meaning) if self.meaning else None
        except OutsideError as error:
            self.meaning, self.problem = None, str(error)
            return None

    def search(self, query: str) -> RecallResult:
        """Return the past articles and notes that best match the query."""
        query = one_line(query)[:_QUERY_CHARACTERS]
        if not query:
            return RecallResult((), {})
        self.index.catch_up()
        memos = self.index.store.search_index
        scores = self._keyword_scores(query)
        waiting = self.by_meaning(lambda meaning: meaning.catch_up(_SECONDS_TO_EMBED))
        near = self.by_meaning(lambda meaning: meaning.nearest(*meaning.embed([query]))) or {}
        for memo_id, likeness in near.items():
            if likeness >= _MIN_LIKENESS:
                scores[memo_id] = scores.get(memo_id, 0) + likeness
        articles: dict[object, SearchEntry] = {}
        notes: list[SearchEntry] = []
        found = memos.without_terms(scores)
        for memo in (found[n] for n in sorted(found, key=lambda n: (-scores[n], -n))):
            if memo.is_note:
                notes.append(memo)
            elif len(articles) < MAX_FOUND:
                # An imported article may have a row for each destination.
                articles.setdefault(memo.article_id or (title_key(memo.title), memo.day), memo)
        return RecallResult(
            tuple(map(memos.match, articles.values())),
            {note.title: note.lead for note in notes[:MAX_FOUND]},
            self.meaning is not None,
            waiting or 0,
            self.problem,
        )

    def _keyword_scores(self, query: str) -> dict[int, float]:
        """Score memos, by id, on the share of the query's terms that each holds.

        A rare term counts for more, and so does one in the headline.
        """
        memos, workflow = self.index.store.search_index, self.index.workflow
        wanted = sorted(self.index.terms_of(query))
        if all(len(term) == 1 for term in wanted):
            return dict.fromkeys(memos.containing(workflow, fold(query), _MAX_CANDIDATES), 1)
        counts = memos.frequencies(workflow, wanted, _MAX_MEMOS_PER_TERM)
        known = sorted(filter(counts.get, wanted), key=counts.__getitem__)[:_RAREST_TERMS]
        if not known:
            return {}
        # Half of all pairs of characters straddle two words, so an unknown one says little.
        unknown = {term: 1 if term.isascii() else 0.5 for term in wanted}
        weights = {t: 1 / math.log10(9 + n) if n else unknown[t] for t, n in counts.items()}
        whole = sum(weights.values())
        candidates = memos.holding(workflow, known, _MAX_MEMOS_PER_TERM, _MAX_CANDIDATES)
        candidates += memos.holding(workflow, known[:1], _MAX_CANDIDATES, _MAX_CANDIDATES // 4)
        scores = {}
        for each in memos.get(set(candidates)):
            share = sum(weights[term] for term in each.terms.intersection(weights)) / whole
            if share >= _MIN_SHARE:
                headline = self.index.terms_of(each.memo.lines[0])
                in_headline = sum(weights[term] for term in headline.intersection(weights)) / whole
                scores[each.id] = 0.8 * share + 0.2 * in_headline
        return scores
