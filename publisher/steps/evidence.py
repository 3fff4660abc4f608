"""Turns stories and leads into documents that an article can cite."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from publisher.domain.errors import PublisherError
from publisher.domain.stories import Document, Story
from publisher.sources.pages import read_page
from publisher.sources.passages import is_substantial, passages_of
from publisher.steps.context import StepContext
from publisher.steps.leads import MOST_LEADS, Lead, distinct, find_leads, lead_of
from publisher.steps.parallel import in_parallel

MOST_DOCUMENTS = 3
_STILL_CURRENT = timedelta(hours=12)


@dataclass(frozen=True)
class Evidence:
    documents: tuple[int, ...] = ()
    identities: tuple[str, ...] = ()  # of the leads that gave them
    problems: tuple[str, ...] = ()  # why the others gave none

    def __add__(self, more: "Evidence") -> "Evidence":
        return Evidence(
            self.documents + more.documents,
            self.identities + more.identities,
            tuple(dict.fromkeys(self.problems + more.problems)),
        )


def gather_for_article(context: StepContext, story: Story, query: str | None) -> Evidence:
    """One report makes a thin article, so with a web search at hand it looks for a second."""
    return gather(context, story, query, enough=2 if context.services.home.settings.search else 1)


def gather(
    context: StepContext,
    story: Story,
    query: str | None = None,
    *,
    enough: int = 1,
    most: int = MOST_DOCUMENTS,
) -> Evidence:
    """The story's own pages. A hot-search phrase has none, so it is searched for."""
    leads = distinct([lead_of(context, item) for item in story.items[: 2 * MOST_LEADS]])
    own = read_leads(context, leads[:MOST_LEADS], most)
    if len(own.documents) >= enough and any(lead.item.has_page for lead in leads):
        return own
    known = [lead.identity for lead in leads]
    return own + search_for(context, query or story.title, known, most - len(own.documents))


def search_for(
    context: StepContext, query: str, known: Sequence[str] = (), most: int = MOST_DOCUMENTS
) -> Evidence:
    found = find_leads(context, query)
    leads = [lead for lead in found.leads if lead.identity not in known]
    problem = found.problem or (None if leads else "A search found nothing more.")
    evidence = read_leads(context, leads, most)
    return evidence + Evidence(problems=(problem,) if problem else ())


def read_leads(context: StepContext, leads: Sequence[Lead], most: int = MOST_DOCUMENTS) -> Evidence:
    """Fetches no more pages than it needs."""
    evidence = Evidence()
    while leads and (lacking := most - len(evidence.documents)) > 0:
        batch, leads = leads[:lacking], leads[lacking:]
        evidence = sum(in_parallel(partial(read_lead, context), batch), evidence)
    return evidence


def read_lead(context: StepContext, lead: Lead, *, prefer_page: bool = True) -> Evidence:
    """Its page; failing that, its own text."""
    items, workflow, now = context.store.items, context.run.workflow, context.services.clock()
    item = lead.item
    # Only pages are worth remembering, and a file's text may have changed under the same title.
    identity = lead.identity if item.has_page and prefer_page else ""
    if identity and (known := items.document_read_since(workflow, identity, now - _STILL_CURRENT)):
        return Evidence((known,), (lead.identity,))
    text = item.text if is_substantial(item.text, item.title) else ""
    problem = f"{lead.site} gives only its title."
    if item.url and item.has_page and (prefer_page or not text):
        try:
            # A feed that carries whole articles is often cleaner than what a page yields.
            text = max(text, read_page(item.url, context.http, context.robots).text, key=len)
        except PublisherError as error:
            problem = str(error)
    if not text:
        return Evidence(problems=(problem,))
    document = Document(item.title, item.url, lead.site, item.published, now, passages_of(text))
    return Evidence((items.save_document(workflow, identity, document),), (lead.identity,))
