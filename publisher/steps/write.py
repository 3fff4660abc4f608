"""The write step: the writer agent turns one topic's sources into a cited article."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Self

from pydantic import BaseModel

from publisher.agent.tools import Tool, tool
from publisher.domain.articles import Manuscript, Origin, Topic
from publisher.domain.citations import citations_in
from publisher.domain.journal import from_json
from publisher.domain.posts import Content
from publisher.domain.stories import Document
from publisher.domain.text import length_in_words, one_line, printable
from publisher.engine.graph import Task
from publisher.render.markdown import split_title
from publisher.steps.context import StepContext
from publisher.steps.digest import write_digest

WORDS_SHOWN = 6000  # of all sources together; the writer can ask for the rest
WORDS_PER_READ = 1500
SHORTEST_ARTICLE = 40
_WRAPPED = re.compile(r"\A(`{3,})(?:markdown|md)?\n(.*)\n\1\Z", re.DOTALL)


class Written(BaseModel):
    title: str
    markdown: str

    @classmethod
    def from_text(cls, text: str) -> Self:
        # Markdown is answered bare: inside JSON, one unescaped quote would spoil the article.
        title, body = split_title(_WRAPPED.sub(r"\2", printable(text).strip()))
        if not title:
            raise ValueError("Start with the title, on a line that begins with '# '.")
        if length_in_words(body) < SHORTEST_ARTICLE:
            raise ValueError("The article's body is missing, or far too short.")
        return cls(title=one_line(title), markdown=body)


def write(context: StepContext, task: Task) -> Manuscript | None:
    topic = from_json(Topic, task.item)
    article = context.store.articles.start(context.run, topic)
    if article is None:
        task.journal.note("covered", f"Another run has covered “{topic.title}” in the meantime.")
        return None
    documents = context.store.articles.sources(article.id)
    if topic.origin is Origin.DIGEST:
        return Manuscript(article.id, write_digest(topic, documents))
    shown = _as_shown(context, documents)
    tools = [_reader(documents)] if any(source["continues_at"] for source in shown) else []
    instructions = context.prompt("write", topic.language)
    request = context.prompt("write.task", topic.language, topic=topic, sources=shown)
    agent = context.agent(task, "writer", instructions, Written, tools)
    written = agent.run(request, journal=task.journal, check=partial(_check, documents)).value
    return Manuscript(article.id, Content(written.title, written.markdown))


def _check(documents: Sequence[Document], written: Written) -> None:
    citations = citations_in(written.markdown)
    if not citations:
        raise ValueError("It cites nothing. Mark each fact with its passage, as in [S1.2].")
    for citation in citations:
        known = 1 <= citation.source <= len(documents)
        passages = len(documents[citation.source - 1].passages) if known else 0
        if not 1 <= (1 if citation.passage is None else citation.passage) <= passages:
            raise ValueError(f"There is no passage [{citation}]. Cite only those you were given.")


def _as_shown(context: StepContext, documents: Sequence[Document]) -> list[dict[str, object]]:
    sizes = [sum(map(length_in_words, document.passages)) for document in documents]
    shares, left = {}, WORDS_SHOWN
    # Shortest first, so that what a short source does not need goes to the longer ones.
    for done, index in enumerate(sorted(range(len(documents)), key=sizes.__getitem__)):
        shares[index] = min(sizes[index], left // (len(documents) - done))
        left -= shares[index]
    shown: list[dict[str, object]] = []
    for index, document in enumerate(documents):
        text, continues_at = _passages(index + 1, document, 1, shares[index])
        day = document.published and document.published.astimezone(context.services.zone).date()
        shown.append(
            {"number": index + 1, "title": document.title, "site": document.site, "day": day}
            | {"text": text, "continues_at": continues_at}
        )
    return shown


def _passages(number: int, document: Document, first: int, words: int) -> tuple[str, int | None]:
    """Labelled passages from `first` on, and the number of the first one left out."""
    lines: list[str] = []
    for place, passage in enumerate(document.passages[first - 1 :], first):
        words -= length_in_words(passage)
        if lines and words < 0:
            return "\n".join(lines), place
        lines.append(f"[S{number}.{place}] {passage}")
    return "\n".join(lines), None


def _reader(documents: Sequence[Document]) -> Tool[..., str]:
    @tool(max_chars=12 * WORDS_PER_READ)
    def read_more(source: int, passage: int) -> str:
        """Read on in a long source, starting at this passage number."""
        if not 1 <= source <= len(documents):
            raise ValueError(f"The sources are numbered 1 to {len(documents)}.")
        document = documents[source - 1]
        if not 1 <= passage <= len(document.passages):
            raise ValueError(f"Source {source} has passages 1 to {len(document.passages)}.")
        text, continues_at = _passages(source, document, passage, WORDS_PER_READ)
        return f"{text}\n(continues at passage {continues_at})" if continues_at else text

    return read_more
