"""Compares the day's stories with recent articles, to drop repeats and find what is new."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, zip_longest

from publisher.checks.sentences import sentences_of
from publisher.domain.memories import Coverage, SearchEntry
from publisher.domain.posts import Content
from publisher.domain.states import ArticleStatus
from publisher.domain.stories import Document, StoredItem, Story
from publisher.domain.text import title_key
from publisher.memory.meaning import SemanticIndex
from publisher.memory.recall import Recall
from publisher.memory.resemblance import StoryQuery, find_resemblances
from publisher.render.escaping import escape_text
from publisher.sources.headlines import key_terms, turns_in, words_in
from publisher.sources.likeness import likeness

_MAX_UNKNOWN = 0.25  # of a retold sentence's words
_MIN_LIKENESS = 0.75
_EMBEDDED = 16  # of the sentences that we had: a summary retells only the first few


def sentences_in(text: str) -> list[str]:
    """Split plain text into sentences."""
    return [each.text for each in sentences_of(Content("", escape_text(text)))]


@dataclass(frozen=True)
class CoveredSentences:
    """The sentences of an article and of its sources, the most prominent first.

    A doubtful sentence counts as new: the topic agent can dismiss it, but cannot see one left out.
    """

    sentences: Sequence[str]

    def holds(self, sentence: str, *, is_headline: bool = False) -> bool:
        """Tell whether these sentences already cover the words and figures of `sentence`.

        A headline must match in full, since one other word can make another event.
        """
        terms = key_terms(sentence)
        spare = 0 if is_headline else _MAX_UNKNOWN * words_in(terms)
        unknown = words_in(terms) - words_in(terms & self._terms)
        turns = turns_in(sentence)
        return unknown <= spare and turns <= self._turns and self._has_figures_of(sentence)

    def without_paraphrases(self, sentences: Sequence[str], meaning: SemanticIndex) -> list[str]:
        """Drop the sentences that only reword or translate a covered one, going by embeddings."""
        # Vectors barely tell one figure from another, or a plan from its cancellation.
        doubtful = [s for s in sentences if self._has_figures_of(s) and not turns_in(s)]
        if not doubtful:
            return list(sentences)
        vectors = meaning.embed([*doubtful, *self.sentences[:_EMBEDDED]])
        ours = vectors[len(doubtful) :]
        retold = {
            sentence
            for sentence, vector in zip(doubtful, vectors, strict=False)
            if any(meaning.likeness(vector, each) >= _MIN_LIKENESS for each in ours)
        }
        return [sentence for sentence in sentences if sentence not in retold]

    def _has_figures_of(self, sentence: str) -> bool:
        """Tell whether every figure that the sentence claims is among the covered ones."""
        return all(not figure.isdisjoint(self._figures) for figure in _figures_in(sentence, True))

    @cached_property
    def _terms(self) -> set[str]:
        """Return the key terms of all the covered sentences."""
        return {term for sentence in self.sentences for term in key_terms(sentence)}

    @cached_property
    def _turns(self) -> set[str]:
        """Return the words of denial, delay and the like in the leading covered sentences."""
        return {turn for each in self.sentences[:_EMBEDDED] for turn in turns_in(each)}

    @cached_property
    def _figures(self) -> set[float | str]:
        """Return every value that a figure in the covered sentences could have."""
        return {v for each in self.sentences for figure in _figures_in(each, False) for v in figure}


def _figures_in(sentence: str, only_claims: bool) -> list[set[float | str]]:
    """Return the possible values of each figure in a sentence, so that 4000万 is 40 million.

    `only_claims` leaves out idioms and casual numbers.
    """
    # Their patterns are slow to compile, and many runs meet no story that they have had before.
    from publisher.checks.numbers.amounts import amounts_in
    from publisher.checks.numbers.numerals import plain

    return [
        {reading.value for reading in amount.readings} or {amount.label}
        for amount in amounts_in(plain(sentence))
        if not (only_claims and (amount.idiom or amount.casual))
    ]


MAX_DOUBTFUL = 6  # mere resemblances put to the topic agent in one run
_ROUNDS = 3
_ITEMS_READ, _PASSAGES_READ, _FACTS_KEPT = 4, 20, 4
_UNPUBLISHED = (ArticleStatus.REJECTED, ArticleStatus.EXPIRED, ArticleStatus.WITHDRAWN)


@dataclass(frozen=True)
class _Finding:
    """The earlier coverage that a story matches, and the strength of the match."""

    coverage: Coverage
    strength: float


@dataclass(frozen=True)
class RepeatFilter:
    """Shortlists stories, leaving out those that add nothing to a recent article."""

    recall: Recall
    covered: Mapping[str, int]  # each covered identity, with its article
    repeats: list[tuple[Story, Coverage]] = field(default_factory=list)  # those left out

    def shortlist(
        self, stories: Sequence[Story], best_of: Callable[[Sequence[Story]], Sequence[Story]]
    ) -> list[tuple[Story, Coverage | None]]:
        """Return the best stories that are not repeats, each with any earlier coverage of it.

        A repeat yields its place to the next story, so no model can choose it.
        """
        found: dict[int, _Finding | None] = {}
        dropped: set[int] = set()
        for _ in range(_ROUNDS):
            best = best_of([story for story in stories if story.id not in dropped])
            unseen = [story for story in best if story.id not in found]
            for story, finding in zip(unseen, self._find_coverage(unseen), strict=True):
                found[story.id] = finding
                if finding and finding.coverage.certain and not finding.coverage.new:
                    dropped.add(story.id)
                    self.repeats.append((story, finding.coverage))
            if dropped.isdisjoint(story.id for story in best):
                break
        kept = [story for story in best if story.id not in dropped]
        shown = _coverage_to_show({s.id: finding for s in kept if (finding := found[s.id])})
        return [(story, shown.get(story.id)) for story in kept]

    def _find_coverage(self, stories: Sequence[Story]) -> list[_Finding | None]:
        """Find, for each story, the earlier article that shares its items or resembles it."""
        if not stories:
            return []
        zone = self.recall.index.zone
        asked = [
            StoryQuery(s.title, s.lead, max(item.dated for item in s.items).astimezone(zone).date())
            for s in stories
        ]
        findings: list[_Finding | None] = []
        for story, alike in zip(stories, find_resemblances(self.recall, asked), strict=True):
            if memo := self._memo_sharing_items(story):
                findings.append(self._compare(story, memo, 0, linked=True))
            else:
                findings.append(
                    self._compare(story, alike.to.memo, alike.strength) if alike else None
                )
        return findings

    def _memo_sharing_items(self, story: Story) -> SearchEntry | None:
        """Return the memo of the latest article written from any of this story's items, or None."""
        earlier = [self.covered[i.identity] for i in story.items if i.identity in self.covered]
        index = self.recall.index
        own = index.store.search_index.of_articles([max(earlier)]) if earlier else []
        terms = index.terms_of("\n".join(item.title for item in story.items))
        return max(own, key=lambda each: len(each.terms & terms)).memo if own else None

    def _compare(
        self, story: Story, memo: SearchEntry, strength: float, *, linked: bool = False
    ) -> _Finding:
        """Work out what the story adds to an earlier article, and whether it is surely the same."""
        had = [item for item in story.items if item.identity in self.covered][:_ITEMS_READ]
        items = [item for item in story.items if item.identity not in self.covered][:_ITEMS_READ]
        documents, known = self._load_covered(memo, had)
        retold = [item for item in items if _is_same_story(item, memo, documents)]
        new = [each for item in items for each in sentences_in(item.lead) if not known.holds(each)]
        new += [i.title for i in items if not known.holds(i.title, is_headline=i not in retold)]
        new = list({title_key(each): each for each in new}.values())
        unmeant = self.recall.by_meaning(partial(known.without_paraphrases, new))
        coverage = Coverage(
            memo.article_id,
            memo.title,
            memo.day or items[0].dated.date(),
            memo.lead,
            tuple(new if unmeant is None else unmeant)[:_FACTS_KEPT],
            certain=linked or bool(retold),
            unpublished=self.recall.index.store.search_index.match(memo).status in _UNPUBLISHED,
        )
        return _Finding(coverage, strength)

    def _load_covered(
        self, memo: SearchEntry, items: Sequence[StoredItem]
    ) -> tuple[list[Document], CoveredSentences]:
        """Load an earlier article's sources, and the sentences that it and they already cover."""
        store = self.recall.index.store
        ours: list[str] = []
        documents: list[Document] = []
        if memo.document_id:
            documents = [store.items.document(memo.document_id)]
        elif memo.article_id and memo.revision:
            documents = store.articles.sources(memo.article_id)
            content = store.articles.revision(memo.article_id, memo.revision).content
            ours = [each.text for each in sentences_of(content)]
        theirs = (
            [each.title, *sentences_in("\n\n".join(each.passages[:_PASSAGES_READ]))]
            for each in documents
        )
        summaries = [each for item in items for each in (item.title, *sentences_in(item.lead))]
        by_turns = chain.from_iterable(zip_longest(ours, summaries, *theirs))
        return documents, CoveredSentences(
            list(dict.fromkeys(filter(None, [*memo.lines[:2], *by_turns])))
        )


def _coverage_to_show(findings: Mapping[int, _Finding]) -> dict[int, Coverage]:
    """Choose the matches to show the topic agent: all certain ones, and the strongest others."""
    doubtful = (n for n, finding in findings.items() if not finding.coverage.certain)
    weakest = sorted(doubtful, key=lambda n: -findings[n].strength)[MAX_DOUBTFUL:]
    return {n: finding.coverage for n, finding in findings.items() if n not in weakest}


def _is_same_story(item: StoredItem, memo: SearchEntry, documents: Sequence[Document]) -> bool:
    """Tell whether an item reports the same story as an earlier article.

    It does if grouping would have joined them, had they come on one day.
    """
    first_url = documents[0].url if documents else None
    had = [(each.title, each.url) for each in documents]
    had += [(title, first_url) for title in (memo.story, memo.title) if title]
    if item.lead and any(title_key(item.title) == title_key(title) for title, _ in had):
        return True
    # As if from one feed, so that a site's recurring column is never taken for a repeat.
    ours = (replace(item, id=-1, title=t, url=url, has_page=bool(url)) for t, url in had)
    return any(likeness(item, each, {item.id: "", -1: ""}) for each in ours)
