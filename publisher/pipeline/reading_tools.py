"""Lays out an article's sources for the writer agent, and builds its tools for reading more."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from publisher.agent.tools import Tool, tool
from publisher.domain.stories import Document
from publisher.domain.text import Language, count_words
from publisher.pipeline.context import StepContext
from publisher.pipeline.evidence import find_leads, read_leads

MAX_WORDS_SHOWN = 6000  # of all sources together; the writer can ask for the rest
WORDS_PER_READ = 1500
MAX_SOURCES = 10
_MAX_NEW_PER_SEARCH = 2
_NOTHING_MORE = "Nothing more was found. Try once with fewer keywords, or write from what you have."


@dataclass(frozen=True)
class SourceExcerpt:
    """The part of one source that a prompt shows."""

    number: int
    title: str
    site: str
    day: date | None
    text: str  # labelled passages
    continues_at: int | None  # the first passage left out


def excerpt_sources(
    context: StepContext, documents: Sequence[Document], divisor: int = 1
) -> list[SourceExcerpt]:
    """Excerpt each document for a prompt, sharing one budget of words among them.

    The budget is divided by `divisor`, for a model that found the prompt too long.
    """
    sizes = [sum(map(count_words, document.passages)) for document in documents]
    shares, left = {}, min(sum(sizes), MAX_WORDS_SHOWN) // divisor
    # Shortest first, so that what a short source does not need goes to the longer ones.
    for done, index in enumerate(sorted(range(len(documents)), key=sizes.__getitem__)):
        shares[index] = min(sizes[index], left // (len(documents) - done))
        left -= shares[index]
    return [_excerpt_source(context, n + 1, each, 1, shares[n]) for n, each in enumerate(documents)]


def _excerpt_source(
    context: StepContext, number: int, document: Document, first: int, words: int
) -> SourceExcerpt:
    """Excerpt about `words` words of a document from passage `first`, with labels to cite."""
    lines: list[str] = []
    continues_at = None
    for place, passage in enumerate(document.passages[first - 1 :], first):
        words -= count_words(passage)
        if lines and words < 0:
            continues_at = place
            break
        lines.append(f"[S{number}.{place}] {passage}")
    day = document.published_on(context.services.zone)
    return SourceExcerpt(number, document.title, document.site, day, "\n".join(lines), continues_at)


def build_writer_tools(context: StepContext, article_id: int) -> list[Tool[..., Any]]:
    """Build the writer's tools to read on in an article's sources, and to search for more."""
    articles = context.store.articles
    article = articles.get(article_id)
    sources, add = partial(articles.sources, article_id), partial(articles.add_source, article_id)
    known = article.topic.covers if article.topic else ()
    return build_source_tools(context, article.language, sources, add, known)


def build_source_tools(
    context: StepContext,
    language: Language,
    sources: Callable[[], list[Document]],
    add: Callable[[int], int],
    known: Collection[str] = (),
    limit: int = MAX_SOURCES,
) -> list[Tool[..., Any]]:
    """Build the `read_more` and `search` tools over any list of sources.

    `add` takes a document's id and gives its number. `known` identities are not read again.
    """

    @tool(max_chars=12 * WORDS_PER_READ)
    def read_more(source: int, passage: int) -> str:
        """Read on in a long source, from this passage."""
        documents = sources()
        if not 1 <= source <= len(documents):
            raise ValueError(f"The sources are numbered 1 to {len(documents)}.")
        document = documents[source - 1]
        if not 1 <= passage <= len(document.passages):
            raise ValueError(f"Source {source} has passages 1 to {len(document.passages)}.")
        shown = _excerpt_source(context, source, document, passage, WORDS_PER_READ)
        return context.prompt("sources", language, sources=[shown])

    @tool(timeout=120, max_chars=12 * WORDS_PER_READ)
    def search(query: str) -> str:
        """Read further sources, found by two or three keywords, if a key fact is missing."""
        if len(sources()) >= limit:
            raise ValueError("The article has enough sources. Write from those.")
        found = find_leads(context, query)
        leads = [lead for lead in found.leads if lead.identity not in known]
        evidence = read_leads(context, leads, _MAX_NEW_PER_SEARCH)
        if not evidence.documents:
            return found.problem or _NOTHING_MORE
        share = WORDS_PER_READ // len(evidence.documents)
        numbers = [add(each) for each in evidence.documents]
        documents = sources()
        shown = [
            _excerpt_source(context, number, documents[number - 1], 1, share) for number in numbers
        ]
        return context.prompt("sources", language, sources=shown)

    return [read_more, search]
