"""Lays out an article's sources for the writer agent, and builds its tools for reading more."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import accumulate, takewhile
from typing import Any

from publisher.agent.tools import Tool, tool
from publisher.domain.stories import Document, Provenance
from publisher.domain.text import Language, count_words
from publisher.llm.contract import estimate_tokens
from publisher.pipeline.context import StepContext
from publisher.pipeline.evidence import find_leads, read_leads
from publisher.sources.selection import Focus, select_passages

MAX_TOKENS_SHOWN = 7000  # of all sources together; the writer can ask for the rest
WORDS_PER_READ = 1500
MAX_SOURCES = 10
_MAX_NEW_PER_SEARCH = 2
_LABEL_TOKENS = 6
_GAP = "[…]"
_NOTHING_MORE = "Nothing more was found. Try once with fewer keywords, or write from what you have."


@dataclass(frozen=True)
class SourceExcerpt:
    """The part of one source that a prompt shows."""

    number: int
    title: str
    site: str
    day: date | None
    text: str  # labelled passages, with a mark where some are left out between them
    continues_at: int | None  # the first passage after the last one shown
    has_gaps: bool
    is_original: bool
    is_own: bool
    link: str | None = None  # by which the text can link to it, if it is an article of our own


def excerpt_sources(
    context: StepContext,
    documents: Sequence[Document],
    divisor: int = 1,
    focus: Focus | None = None,
) -> list[SourceExcerpt]:
    """Excerpt each document for a prompt, sharing one budget of tokens among them.

    The budget is divided by `divisor`, for a model that found the prompt too long.
    """
    focus = focus or Focus()
    whole = sum(measure_passage(passage) for each in documents for passage in each.passages)
    if divisor > 1:  # Then not even the cited passages may fit.
        focus = replace(focus, cited=())
    chosen = select_passages(
        documents, focus, min(whole, MAX_TOKENS_SHOWN) // divisor, measure_passage
    )
    return [
        build_excerpt(context, n, each, chosen[n - 1], is_original=n in focus.originals)
        for n, each in enumerate(documents, 1)
    ]


def measure_passage(passage: str) -> int:
    """Estimate the tokens that a passage takes in a prompt, with its label."""
    return estimate_tokens(passage) + _LABEL_TOKENS


def _excerpt_source(
    context: StepContext, number: int, document: Document, first: int, words: int
) -> SourceExcerpt:
    """Excerpt about `words` words of a document from passage `first`."""
    totals = accumulate(map(count_words, document.passages[first - 1 :]))
    count = max(len(list(takewhile(lambda total: total <= words, totals))), 1)
    return build_excerpt(context, number, document, range(first, first + count))


def build_excerpt(
    context: StepContext,
    number: int,
    document: Document,
    shown: Sequence[int],
    *,
    is_original: bool = False,
) -> SourceExcerpt:
    """Lay out these passages of a document, each labelled with its number in the whole."""
    lines: list[str] = []
    for before, place in zip([None, *shown], shown, strict=False):
        if before and place > before + 1:
            lines.append(_GAP)
        lines.append(f"[S{number}.{place}] {document.passages[place - 1]}")
    last = max(shown, default=0)
    return SourceExcerpt(
        number,
        document.title,
        document.site,
        document.published_on(context.services.zone),
        "\n".join(lines),
        continues_at=last + 1 if last < len(document.passages) else None,
        has_gaps=len(lines) > len(shown),
        is_original=is_original,
        link=document.url if document.is_background else None,
        is_own=document.provenance is Provenance.OWN,
    )


def build_writer_tools(context: StepContext, article_id: int) -> list[Tool[..., Any]]:
    """Build the writer's tools to read on in an article's sources, and to search for more."""
    articles = context.store.articles
    article = articles.get(article_id)
    sources, add = partial(articles.sources, article_id), partial(articles.add_source, article_id)
    known = article.topic.covers if article.topic else ()
    allows_search = bool(article.topic and article.topic.allows_search)
    read_more, search = build_source_tools(
        context, article.language, sources, add, known, allows_search=allows_search
    )
    # In a roundup of our week, a search would bring in others' reports of our own stories.
    return [read_more] if article.topic and article.topic.ours else [read_more, search]


def build_source_tools(
    context: StepContext,
    language: Language,
    sources: Callable[[], list[Document]],
    add: Callable[[int], int],
    known: Collection[str] = (),
    limit: int = MAX_SOURCES,
    *,
    allows_search: bool = False,
) -> list[Tool[..., Any]]:
    """Build the `read_more` and `search` tools over any list of sources.

    `add` takes a document's id and gives its number. `known` identities are not read again.
    Beside a private source, the web is searched only with `allows_search`.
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
        on_web = allows_search or not any(each.is_private for each in sources())
        found = find_leads(context, query, on_web=on_web)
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
