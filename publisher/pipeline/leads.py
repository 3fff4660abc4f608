"""Finds what might be read about a subject: among the collected items, then on the web."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlsplit

from publisher.domain.errors import OutsideError
from publisher.domain.stories import Item, StoredItem, Story
from publisher.pipeline.context import StepContext
from publisher.sources.reading import holds_documents
from publisher.sources.relevance import query_terms, relevance
from publisher.sources.urls import identity_of
from publisher.sources.web_search import search_web

MAX_LEADS = 6
_MAX_CANDIDATES = 40
_MIN_RELEVANCE = 0.55


@dataclass(frozen=True)
class Lead:
    """A collected item or search result that may be read as a source."""

    identity: str
    site: str
    item: Item  # `has_page` is false if its page may not be read
    snippet: str
    is_file: bool = False  # of the user's own, which is evidence whatever it says


@dataclass(frozen=True)
class FoundLeads:
    """The results of a search for leads."""

    leads: tuple[Lead, ...]
    problem: str | None = None  # why the web could not be searched


def lead_from_item(context: StepContext, collected: StoredItem) -> Lead:
    """Turn a collected item into a lead, honouring its source's `read_pages` setting."""
    sources = [each for each in context.all_sources if each.key == collected.source]
    allowed = all(each.read_pages for each in sources)
    item = Item(
        str(collected.id),
        collected.title,
        collected.url,
        collected.published,
        text=context.store.items.text_of(collected.id),
        has_page=collected.has_page and allowed,
    )
    is_file = any(map(holds_documents, sources))
    return Lead(collected.identity, collected.source_name, item, collected.lead, is_file)


def pasted_links(context: StepContext) -> Story | None:
    """Return the links given with `--source` as one story, if each is a single article.

    Returns None if there are none, or if any is a list such as a feed.
    """
    if not context.snapshot.sources:
        return None
    keys = [source.key for source in context.sources]
    items = context.store.items.of_sources(context.run.workflow, keys)
    single = set(Counter(item.source for item in items).values()) == {1}
    return Story(tuple(items)) if single else None


def find_leads(context: StepContext, query: str) -> FoundLeads:
    """Search the collected items for the query, and the web too if a search is set up."""
    leads, problem = _search_collected_items(context, query), None
    if settings := context.services.home.settings.search:
        leads = leads[: MAX_LEADS // 2]
        try:
            hits = search_web(settings, query, context.http, context.services.zone)
        except OutsideError as error:
            hits, problem = [], f"The web search failed: {error}"
        for hit in hits:
            site = (urlsplit(hit.item.url or "").hostname or "").removeprefix("www.")
            leads.append(Lead(identity_of(hit.item), site, hit.item, hit.snippet))
    return FoundLeads(tuple(deduplicate_leads(leads)[:MAX_LEADS]), problem)


def deduplicate_leads(leads: list[Lead]) -> list[Lead]:
    """Keep only the first lead to each page."""
    firsts: dict[str, Lead] = {}
    for lead in leads:
        firsts.setdefault(lead.identity, lead)
    return list(firsts.values())


def _search_collected_items(context: StepContext, query: str) -> list[Lead]:
    """Return leads for the collected items that are relevant to the query, the best first."""
    wanted, sources = query_terms(query), [source.key for source in context.sources]
    candidates = context.store.items.holding(context.run.workflow, sources, wanted, _MAX_CANDIDATES)
    leads = [lead_from_item(context, each) for each in candidates if each.has_page or each.lead]
    scored = [(relevance(wanted, lead.item.title, lead.item.text), lead) for lead in leads]
    ranked = sorted(scored, key=lambda pair: -pair[0])
    return [lead for score, lead in ranked if score >= _MIN_RELEVANCE]
