"""Brings the search index up to date. It is derived, so nothing that writes need know of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from publisher.domain.articles import Article, Format, Origin
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.memories import SearchEntry
from publisher.domain.posts import Content
from publisher.domain.text import detect_language, one_line, shorten
from publisher.render.markdown import plain_text
from publisher.storage.store import Store

_CHUNK = 500  # in one transaction
_LEAD_CHARACTERS = {"zh": 120, "en": 300}
_OPENING_CHARACTERS = 2000
_MAX_TERM_LENGTH = 40


@dataclass(frozen=True)
class KeywordIndex:
    """Keeps one workflow's keyword index in step with its articles, history and notes."""

    store: Store
    workflow: str
    zone: ZoneInfo
    split: Callable[[str], set[str]]  # a line into its terms

    def terms_of(self, text: str) -> set[str]:
        """Tokenize a text into the set of terms that the index uses."""
        lines = text.splitlines()
        return {
            term for line in lines for term in self.split(line) if len(term) <= _MAX_TERM_LENGTH
        }

    def catch_up(self) -> None:
        """Index the imported history, articles and notes that are new or have changed."""
        memos, workflow = self.store.search_index, self.workflow
        history = memos.history_behind(workflow)
        for start in range(0, len(history), _CHUNK):
            memos.replace(workflow, self._with_terms(history[start : start + _CHUNK]))
        behind = memos.articles_behind(workflow)
        for start in range(0, len(behind), _CHUNK):
            texts = memos.texts_of(behind[start : start + _CHUNK])
            fresh = (memo for each in texts for memo in self._build_memos(*each))
            memos.replace(workflow, self._with_terms(fresh))
        if (notes := memos.notes_behind(workflow)) is not None:
            memos.replace_notes(workflow, self._with_terms(notes))

    def _with_terms(self, fresh: Iterable[SearchEntry]) -> dict[SearchEntry, set[str]]:
        """Map each memo to its index terms."""
        return {memo: self.terms_of(memo.text) for memo in fresh}

    def _build_memos(self, article: Article, content: Content) -> Iterator[SearchEntry]:
        """Yield an article's index entries: its own, and one per source of a roundup or digest."""
        topic = article.topic
        day = article.created_at.astimezone(self.zone).date()
        whole = SearchEntry(one_line(content.title), "", "", day, article.id, article.revision)
        if topic is None or not (topic.origin is Origin.DIGEST or topic.format is Format.ROUNDUP):
            opening = plain_text(CITATION_GROUP.sub("", content.markdown[:_OPENING_CHARACTERS]))
            yield replace(whole, story=topic.title if topic else "", lead=_lead(opening))
            return
        yield whole
        for document_id in topic.documents:
            source = self.store.items.document(document_id)
            lead = _lead(" ".join(source.passages[:3]))
            yield replace(whole, story=one_line(source.title), lead=lead, document_id=document_id)


def _lead(text: str) -> str:
    """Return the opening of a text, on one line, at the length that suits its language."""
    return shorten(one_line(text), _LEAD_CHARACTERS[detect_language(text)])
