"""Goes beyond the reports of a story: to the originals that they link to, and a second account."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from publisher.checks.own_text import is_own_address
from publisher.domain.parallel import map_in_threads
from publisher.domain.stories import Document, Link, SourceItem
from publisher.pipeline.context import StepContext
from publisher.pipeline.evidence import Evidence, Lead, find_leads, read_lead
from publisher.sources.accounts import (
    is_copy,
    is_first_hand,
    is_official,
    is_one_account,
    tells_same_story,
)
from publisher.sources.fetching import RobotsRules
from publisher.sources.links import is_same_site
from publisher.sources.pages import read_page
from publisher.sources.passages import split_passages
from publisher.sources.urls import get_site_name, hash_item_identity

MAX_DOCUMENTS_IN_ALL = 6
MAX_LINKS_FOLLOWED = 4
MAX_ACCOUNTS_TRIED = 3
_LINK_SECONDS = 10  # The article can do without the page, so it does not wait long.


def report_further(context: StepContext, evidence: Evidence, query: str) -> Evidence:
    """Add what the reports rest on and, if there is still only one source, a second account."""
    evidence = follow_links(context, evidence)
    documents = list(map(context.store.items.document, evidence.documents))
    if evidence.searched or len(documents) >= MAX_DOCUMENTS_IN_ALL or not is_one_account(documents):
        return evidence
    evidence += _find_second_account(context, documents[0], evidence.identities, query)
    return _mark_originals(context, evidence, evidence.originals)


def follow_links(
    context: StepContext, evidence: Evidence, limit: int = MAX_DOCUMENTS_IN_ALL
) -> Evidence:
    """Add the linked pages that are about the story, up to `limit` documents, originals first.

    Links are followed one step only, and all at once.
    """
    load = context.store.items.document
    links = _list_links(context, list(map(load, evidence.documents)))
    new = [(link, report) for link, report in links if _identify(link) not in evidence.identities]
    pages = new[: min(MAX_LINKS_FOLLOWED, 2 * max(limit - len(evidence.documents), 0))]
    unread: list[Link] = []
    added: list[Document] = []
    for (link, report), found in zip(pages, _read_links(context, pages), strict=True):
        if not found.documents:
            unread.append(link)
        elif len(evidence.documents) < limit:
            page = load(found.documents[0])
            # Two links may lead to one page. A copy of the report is worth having as its origin.
            earlier = added if link.is_credited else [report, *added]
            is_new = not any(is_copy(page, of=each) for each in earlier)
            if is_new and tells_same_story(report, page, is_credited=link.is_credited):
                evidence += found
                added.append(page)
    # What an author's own account cites is its background, not its origin.
    wanted = {_identify(link) for link, by in links if link.is_credited and not is_first_hand(by)}
    pairs = zip(evidence.documents, evidence.identities, strict=True)
    credited = [document for document, identity in pairs if identity in wanted]
    evidence = replace(evidence, unread=tuple(link.url for link in unread if link.is_credited))
    return _mark_originals(context, evidence, credited)


def _list_links(context: StepContext, reports: Sequence[Document]) -> list[tuple[Link, Document]]:
    """List the reports' distinct links, each with its report: credited ones first, then in turns.

    The publication's own articles are no source for it.
    """
    turns = zip_longest(*([(link, each) for link in each.links] for each in reports))
    pairs = sorted(filter(None, sum(turns, ())), key=lambda pair: not pair[0].is_credited)
    firsts: dict[str, tuple[Link, Document]] = {}
    for link, report in pairs:
        if not _is_ours(context, link.url):
            firsts.setdefault(_identify(link), (link, report))
    return list(firsts.values())


def _read_links(context: StepContext, links: Sequence[tuple[Link, Document]]) -> list[Evidence]:
    """Read and store the linked pages at once. One that cannot be read gives no document."""
    # Anyone can plant a link, so it is not lent the trust that the sources' own hosts have.
    http = context.services.http
    read = partial(
        read_page,
        http=http,
        robots=RobotsRules(http),
        zone=context.services.zone,
        seconds=_LINK_SECONDS,
    )
    leads = [
        Lead(_identify(link), get_site_name(link.url), SourceItem(link.url, "", link.url), "")
        for link, _ in links
    ]
    return map_in_threads(partial(read_lead, context, read=read), leads)


def _mark_originals(context: StepContext, evidence: Evidence, credited: Sequence[int]) -> Evidence:
    """Mark the originals, and move them to the front, so that they are cited as S1 on.

    They are the official pages beside a report or, failing those, the pages that it credits.
    """
    official = [n for n in evidence.documents if is_official(context.store.items.document(n))]
    originals = official if 0 < len(official) < len(evidence.documents) else credited
    pairs = zip(evidence.documents, evidence.identities, strict=True)
    ordered = sorted(pairs, key=lambda pair: pair[0] not in originals)
    return replace(
        evidence,
        documents=tuple(document for document, _ in ordered),
        identities=tuple(identity for _, identity in ordered),
        originals=tuple(originals),
    )


def _find_second_account(
    context: StepContext, report: Document, known: Sequence[str], query: str
) -> Evidence:
    """Search for another publisher's own account of a report's story, and store the first."""
    # A pasted link stands in for the workflow's sources, but what they have collected still counts.
    context = replace(context, snapshot=replace(context.snapshot, sources=()))

    def is_worth_reading(lead: Lead) -> bool:
        item = lead.item
        if lead.identity in known or _is_ours(context, item.url):
            return False
        if item.url and report.url:
            return not is_same_site(item.url, report.url)
        return lead.site != report.site

    def may_be_about_it(lead: Lead) -> bool:
        """Judge a collected item leniently, by the text in its feed, before its page is fetched."""
        item, passages = lead.item, split_passages(lead.item.text)
        listed = Document(item.title, item.url, lead.site, item.published, report.read_at, passages)
        return is_worth_reading(lead) and tells_same_story(report, listed, is_credited=True)

    found = find_leads(context, query, keep=may_be_about_it, on_web=not report.is_private)
    leads = list(filter(is_worth_reading, found.leads))[:MAX_ACCOUNTS_TRIED]
    for each in map_in_threads(partial(read_lead, context), leads):
        for other in map(context.store.items.document, each.documents):
            if tells_same_story(report, other) and not is_copy(other, of=report):
                return each
    return Evidence(problems=(found.problem,) if found.problem else ())


def _is_ours(context: StepContext, url: str | None) -> bool:
    """Tell whether a page is the publication's own. Another's on the same host is not."""
    return is_own_address(url or "", context.services.home.list_own_sites(context.settings))


def _identify(link: Link) -> str:
    return hash_item_identity(SourceItem(link.url, "", link.url))
