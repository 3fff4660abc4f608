"""Groups items into stories."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product

from publisher.domain.stories import StoredItem, Story
from publisher.sources.headlines import key_terms, words_in
from publisher.sources.likeness import Leads, least_retold, likeness

# These bound the work for one item, which keeps the whole near-linear.
_MIN_TERMS, _RAREST_TERMS = 3, 8
_MAX_NEARBY = 30  # Commoner terms are looked up only while the rarer ones have found fewer.
_NEIGHBOURS = 12  # earlier, and as many later, for each term
_CANDIDATES = 6
_ROUGHNESS = 0.1  # words
_TITLES_OF_A_PAGE = 3
_PAGES_OF_A_STORY = 100

_Page = list[StoredItem]  # the items with one identity


def group(items: Iterable[StoredItem], sources: Sequence[str] = ()) -> list[Story]:
    """Group the items that share a page or report one event into stories.

    The result is the same whatever the order of the items. The earliest of `sources` names a story,
    since ids only tell which feed answered first.
    """
    places = {source: place for place, source in enumerate(sources)}

    def most_useful_first(items: Iterable[StoredItem]) -> _Page:
        """Sort items with a page and a lead first, then by the order of their sources."""
        return sorted(
            items, key=lambda i: (not i.has_page, not i.lead, places.get(i.source, 0), i.id)
        )

    pages: dict[str, _Page] = defaultdict(list)
    for item in sorted(items, key=lambda item: (item.dated, item.identity, item.id)):
        pages[item.identity].append(item)
    events = _cluster_by_event(
        {identity: _distinct_titles(most_useful_first(page)) for identity, page in pages.items()}
    )
    stories = (
        Story(tuple(most_useful_first(i for page in same for i in pages[page]))) for same in events
    )
    return sorted(stories, key=lambda story: story.id)


def _distinct_titles(page: _Page) -> _Page:
    """Return the first few of a page's items that have different titles."""
    if len(page) == 1:
        return page
    by_title: dict[str, StoredItem] = {}
    for item in page:
        by_title.setdefault(item.title, item)
    return list(by_title.values())[:_TITLES_OF_A_PAGE]


def _cluster_by_event(pages: dict[str, _Page]) -> Iterable[list[str]]:
    """Cluster pages that report one event, and return the identities in each cluster.

    Joins the most similar first, and only if every page is similar to every other: no chains.
    """
    items = list(chain.from_iterable(pages.values()))
    leads = {item.id: " ".join(key_terms(item.lead)) for item in items}  # far smaller than sets
    links = sorted(
        (-score, one.identity, other.identity)
        for one, other in _candidate_pairs(items, leads)
        if (score := likeness(one, other, leads))
    )
    events = {identity: [identity] for identity in pages}
    for _, first, second in links:
        kept, joining = events[first], events[second]
        if kept is joining or len(kept) + len(joining) > _PAGES_OF_A_STORY:
            continue
        if all(
            _are_similar(pages[one], pages[other], leads) for one, other in product(kept, joining)
        ):
            kept += joining
            events.update(dict.fromkeys(joining, kept))
    return {event[0]: event for event in events.values()}.values()


def _are_similar(one: _Page, other: _Page, leads: Leads) -> bool:
    """Return whether any item of one page reports the same event as any item of the other."""
    return any(likeness(*pair, leads) for pair in product(one, other))


def _candidate_pairs(
    items: list[StoredItem], leads: Leads
) -> Iterator[tuple[StoredItem, StoredItem]]:
    """Yield the pairs of items that share enough of their rarer terms to be compared in full."""
    terms = [tuple(key_terms(item.title)) for item in items]
    holders: dict[str, list[int]] = defaultdict(list)
    for place, own in enumerate(terms):
        for term in own:
            holders[term].append(place)
    enough = [least_retold(words_in(own)) - _ROUGHNESS for own in terms]

    def is_covered(title: int, by: int, shared: set[str]) -> bool:
        """Return whether item `by` holds enough of the terms in the title of item `title`."""
        # A term may be found inside a longer one, which only costs a close look.
        found = shared.union(filter(leads[items[by].id].__contains__, terms[title]))
        return len(found) >= enough[title] and words_in(found) >= enough[title]

    chosen: list[list[int]] = []
    for place, item in enumerate(items):
        own_terms = set(terms[place])
        chosen.append(_neighbours(place, terms[place], holders))
        for near in chosen[place]:
            if near < place and place in chosen[near]:
                continue
            shared = own_terms.intersection(terms[near])
            if 3 * len(shared) < min(len(own_terms), len(terms[near])):
                continue
            if item.identity != items[near].identity and (
                is_covered(place, near, shared) or is_covered(near, place, shared)
            ):
                yield item, items[near]


def _neighbours(place: int, terms: tuple[str, ...], holders: dict[str, list[int]]) -> list[int]:
    """Return the indexes of a few items, near in time, that share this item's rarer terms."""
    by_rarity = sorted((count, term) for term in terms if (count := len(holders[term])) > 1)
    if len(by_rarity) < 2:
        return []
    nearby: list[int] = []
    for used, (count, term) in enumerate(by_rarity[:_RAREST_TERMS]):
        if used >= _MIN_TERMS and len(nearby) + min(count, 2 * _NEIGHBOURS) > _MAX_NEARBY:
            break
        at = bisect_left(holders[term], place) if count > _NEIGHBOURS else 0
        nearby += holders[term][max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
    hits = Counter(nearby)
    del hits[place]
    repeated = [near for near, count in hits.items() if count > 1]
    return sorted(repeated, key=hits.__getitem__, reverse=True)[:_CANDIDATES]
