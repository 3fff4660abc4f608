"""Turns a story's items into documents that an article can cite."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from publisher.domain.errors import PublisherError
from publisher.domain.stories import Collected, Document, Story
from publisher.sources.pages import read_page
from publisher.sources.passages import is_substantial, passages_of
from publisher.steps.context import StepContext
from publisher.steps.parallel import in_parallel

MOST_DOCUMENTS = 3
MOST_ATTEMPTS = 6
_STILL_CURRENT = timedelta(hours=12)


@dataclass(frozen=True)
class Evidence:
    documents: tuple[int, ...]
    problems: tuple[str, ...] = ()  # why the other items gave none


def gather(context: StepContext, story: Story) -> Evidence:
    pages = list({item.identity: item for item in reversed(story.items)}.values())
    pages.sort(key=story.items.index)
    untried = pages[:MOST_ATTEMPTS]
    documents: list[int] = []
    problems: list[str] = []
    while untried and (lacking := MOST_DOCUMENTS - len(documents)):
        batch, untried = untried[:lacking], untried[lacking:]
        for found in in_parallel(partial(read_item, context), batch):
            documents += found.documents
            problems += found.problems
    return Evidence(tuple(documents), tuple(problems))


def read_item(context: StepContext, item: Collected, *, prefer_page: bool = True) -> Evidence:
    """The item's page; failing that, its own text."""
    items, workflow, now = context.store.items, context.run.workflow, context.services.clock()
    if known := items.document_read_since(workflow, item.identity, now - _STILL_CURRENT):
        return Evidence((known,))
    own = items.text_of(item.id)
    text = own if is_substantial(own, item.title) else ""
    problem = f"{item.source_name} gives only its title."
    allowed = all(source.read_pages for source in context.sources if source.key == item.source)
    if item.url and item.has_page and allowed and (prefer_page or not text):
        try:
            # A feed that carries whole articles is often cleaner than what a page yields.
            text = max(text, read_page(item.url, context.http).text, key=len)
        except PublisherError as error:
            problem = str(error)
    if not text:
        return Evidence((), (problem,))
    document = Document(
        item.title, item.url, item.source_name, item.published, now, passages_of(text)
    )
    return Evidence((items.save_document(workflow, item.identity, document),))
