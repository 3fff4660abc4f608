"""The write step: the writer agent turns one topic's sources into a cited article."""

import re
from functools import partial
from typing import Self

from pydantic import BaseModel

from publisher.domain.articles import Manuscript, Origin, Topic
from publisher.domain.citations import citations_in
from publisher.domain.journal import from_json
from publisher.domain.posts import Content
from publisher.domain.text import length_in_words, one_line, printable
from publisher.engine.graph import Task
from publisher.render.markdown import split_title
from publisher.steps.context import StepContext
from publisher.steps.digest import write_digest
from publisher.steps.reading_tools import reading_tools, shown_sources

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
    shown, tools = shown_sources(context, documents), reading_tools(context, article.id)
    instructions = context.prompt("write", topic.language)
    request = context.prompt("write.task", topic.language, topic=topic, sources=shown)
    agent = context.agent(task, "writer", instructions, Written, tools)
    written = agent.run(
        request, journal=task.journal, check=partial(_check, context, article.id)
    ).value
    return Manuscript(article.id, Content(written.title, written.markdown))


def _check(context: StepContext, article_id: int, written: Written) -> None:
    documents = context.store.articles.sources(article_id)
    citations = citations_in(written.markdown)
    if not citations:
        raise ValueError("It cites nothing. Mark each fact with its passage, as in [S1.2].")
    for citation in citations:
        known = 1 <= citation.source <= len(documents)
        passages = len(documents[citation.source - 1].passages) if known else 0
        if not 1 <= (1 if citation.passage is None else citation.passage) <= passages:
            raise ValueError(f"There is no passage [{citation}]. Cite only those you were given.")
